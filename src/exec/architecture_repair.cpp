#include "exec/architecture_repair.hpp"

#include <array>

#include "base/text.hpp"
#include "detect/architectures.hpp"

namespace cukit {
namespace {

constexpr std::string_view kListPunctuation = ",[]\"\\' ";

std::string virtual_of(const std::string& image) { return "compute" + image.substr(image.find('_')); }

// Zero for a word that nvcc itself should judge.
int number_of(const std::string& name) {
  if (!starts_with_any(name, {"sm_", "compute_", "lto_"})) return 0;
  return parse_architecture(virtual_of(name)).value_or(0);
}

bool is_known(const std::string& name, const std::vector<int>& known) {
  return number_of(name) == 0 || has(known, number_of(name));
}

bool has_ptx(const CodeRequests& requests) { return any_starts_with(images_of(requests), {"compute_"}); }

}  // namespace

CodeRequests code_requests_of(const Invocation& invocation) {
  CodeRequests requests;
  if (const std::optional<std::string> named = invocation.value("--gpu-architecture")) {
    Strings images = split(join(invocation.values("--gpu-code"), ","), kListPunctuation);
    if (images.empty() && number_of(*named) != 0) images = {*named};
    if (!invocation.has("--gpu-code") && images.size() == 1 && named->starts_with("sm_"))
      images.push_back(virtual_of(*named));
    requests.push_back({number_of(*named) != 0 ? virtual_of(*named) : *named, images});
  }
  for (const std::string& value : invocation.values("--generate-code")) {
    CodeRequest& request = requests.emplace_back();
    for (const std::string& item : split(value, kListPunctuation)) {
      const std::string name = item.starts_with("code=") || item.starts_with("arch=") ? item.substr(5) : item;
      if (item.starts_with("arch=")) {
        request.from = name;
      } else if (!name.empty()) {
        request.images.push_back(name);
      }
    }
  }
  return requests;
}

CodeRequests code_requests_for(const Strings& architectures) {
  return code_requests_of(parse_invocation(architecture_arguments(architectures)));
}

Strings images_of(const CodeRequests& requests) {
  Strings images;
  for (const CodeRequest& request : requests) append(images, request.images);
  return images;
}

Strings unknown_architectures(const CodeRequests& requests, const std::vector<int>& known) {
  Strings names = images_of(requests);
  for (const CodeRequest& request : requests) names.push_back(request.from);
  Strings unknown;
  for (const std::string& name : names) {
    const std::string plain = formatted("sm_{}", number_of(name));
    if (!is_known(name, known) && !has(unknown, plain)) unknown.push_back(plain);
  }
  return unknown;
}

CodeRequests without_unknown(const CodeRequests& requests, const std::vector<int>& known) {
  CodeRequests kept;
  for (CodeRequest request : requests) {
    const bool is_keyword = request.images.empty();
    std::erase_if(request.images, [&](const std::string& image) { return !is_known(image, known); });
    if (is_known(request.from, known)) {
      if (is_keyword || !request.images.empty()) kept.push_back(request);
      continue;
    }
    for (const std::string& image : request.images) {
      if (number_of(image) != 0) kept.push_back({virtual_of(image), {image}});
    }
  }
  if (!kept.empty() && has_ptx(requests) && !has_ptx(kept)) {
    CodeRequest& newest =
        *std::ranges::max_element(kept, {}, [](const CodeRequest& one) { return number_of(one.from); });
    if (!newest.images.empty()) newest.images.push_back(newest.from);
  }
  return kept;
}

CodeRequests made_from(const CodeRequests& requests, int newest) {
  const std::string older = formatted("compute_{}", newest);
  CodeRequests changed;
  for (const CodeRequest& request : requests) {
    const bool stays = number_of(request.from) <= newest;
    for (const std::string& image : request.images) {
      const std::string real = formatted("sm_{}", number_of(image));
      const CodeRequest one = stays ? CodeRequest{request.from, {image}}
                                    : CodeRequest{older, {image.starts_with("sm_") ? real : older}};
      if (!has(images_of(changed), one.images.front())) changed.push_back(one);
    }
  }
  return changed;
}

Invocation with_code_requests(Invocation invocation, const CodeRequests& requests) {
  std::erase_if(invocation.arguments, [](const Argument& argument) {
    return argument.option != nullptr &&
           has(std::array{"--gpu-architecture", "--gpu-code", "--generate-code"}, argument.option->name);
  });
  const bool takes_one = invocation.takes_one_architecture();
  Strings words;
  for (const CodeRequest& request : requests) {
    if (takes_one && !words.empty()) break;
    if (takes_one || request.images.empty()) {
      words.push_back("-arch=" + (request.images.empty() ? request.from : request.images.front()));
      continue;
    }
    for (const std::string& image : request.images)
      words.push_back(formatted("-gencode=arch={},code={}", request.from, image));
  }
  const std::vector<Argument> arguments = parse_invocation(words).arguments;
  invocation.arguments.insert(invocation.arguments.begin(), arguments.begin(), arguments.end());
  return invocation;
}

}  // namespace cukit
