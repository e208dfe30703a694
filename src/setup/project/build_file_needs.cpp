// Finds libraries, paths and releases in the files of any build system, by their words and not their syntax.
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "install/components.hpp"
#include "setup/other_toolkits.hpp"
#include "setup/project/needs.hpp"

namespace cukit {
namespace {

constexpr std::string_view kDigitsAndDots = "0123456789.";

std::string_view without_comment(std::string_view line) {
  return contains(line, "#cgo") ? line : line.substr(0, line.find('#'));
}

// Calls `visit` with what follows each place where `start` stands.
template <typename Visit>
void for_each_after(std::string_view line, std::string_view start, const Visit& visit) {
  for (std::size_t at = line.find(start); at != std::string_view::npos; at = line.find(start, at + 1))
    visit(line.substr(at + start.size()));
}

std::string_view leading_number(std::string_view text) {
  text = text.substr(0, text.find_first_not_of(kDigitsAndDots));
  return text.substr(0, text.find_last_not_of('.') + 1);
}

bool is_plausible_release(const Version& cuda) {
  return cuda.part(0) >= 9 && cuda.part(0) < 20 && cuda.part(1) < 10;
}

// The text follows the word "cuda": "-version=12.6", ": ['11.8', '12.4']", "12x".
std::vector<Version> releases_after_cuda(std::string_view text) {
  const std::size_t name_end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-"), text.size());
  text.remove_prefix(name_end);
  std::vector<Version> releases;
  // A lower limit, such as >=11.8, prefers nothing, so `>` is no separator.
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t=~:@,[\"'"), text.size()));
    const std::string_view number = leading_number(text);
    const std::optional<Version> release = Version::parse(number);
    if (!release || !is_plausible_release(*release)) break;
    releases.push_back(release->first(std::min<std::size_t>(release->size(), 2)));
    text.remove_prefix(number.size());
  }
  return releases;
}

void read_libraries(std::string_view line, ProjectNeeds& needs) {
  const auto add = [&](std::string_view library) {
    const std::optional<Component> component = component_with_library(library);
    // Projects can mostly do without a library that is released apart, such as cuDNN.
    if (component && is_part_of_toolkit(*component)) needs.linked.push_back(component->name);
  };
  for (const std::string_view start : {"-l", "CUDA::"})
    for_each_after(line, start, [&](std::string_view rest) { add(leading_identifier(rest)); });
  // FindCUDA's variables: CUDA_curand_LIBRARY, CUDA_CUBLAS_LIBRARIES.
  for_each_after(line, "${CUDA_",
                 [&](std::string_view rest) { add(lower_case(rest.substr(0, rest.find("_LIBRAR")))); });
}

void read_fixed_paths(std::string_view line, ProjectNeeds& needs) {
  for_each_after(line, "/usr/local/cuda-", [&](std::string_view rest) {
    if (!leading_number(rest).empty())
      needs.fixed_paths.push_back(formatted("/usr/local/cuda-{}", leading_number(rest)));
  });
  if (contains(line, "/opt/cuda")) needs.fixed_paths.emplace_back("/opt/cuda");
}

// An architecture that the newest release lacks is a hint at the last release that has it.
void read_old_architectures(std::string_view line, const std::string& name, std::size_t number,
                            ProjectNeeds& needs) {
  const auto weigh = [&](std::string_view rest) {
    const auto architecture = static_cast<int>(parse_integer(leading_number(rest)).value_or(0));
    const auto releases = releases_targeting(architecture);
    if (releases && releases->second != known_releases().back().cuda && releases->second > needs.hint.cuda)
      needs.hint = {releases->second, formatted("{}:{} builds for sm_{}", name, number, architecture)};
  };
  for (const std::string_view start : {"compute_", "sm_"}) for_each_after(line, start, weigh);
}

}  // namespace

Strings read_build_file(std::string_view text, const std::string& name, ProjectNeeds& needs) {
  if (const std::string lower = lower_case(text); !contains(lower, "cu") && !contains(lower, "nv")) return {};
  std::string words;
  std::size_t number = 0;
  for (const std::string_view whole : lines_of(text)) {
    const std::string_view line = without_comment(whole);
    ++number;
    words.append(line).push_back(' ');
    read_libraries(line, needs);
    read_fixed_paths(line, needs);
    read_old_architectures(line, name, number, needs);
  }
  words = lower_case(words);
  Strings mentioned;
  for (const Component& component : known_components()) {
    if (!component.libraries.empty() && is_part_of_toolkit(component) && contains(words, component.name))
      mentioned.push_back(component.name);
  }
  return mentioned;
}

ReleaseSign stated_release(std::string_view text, const std::string& name) {
  const std::string lower = lower_case(text);
  ReleaseSign newest;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(lower)) {
    ++number;
    std::vector<Version> releases;
    for_each_after(without_comment(line), "cuda",
                   [&](std::string_view rest) { append(releases, releases_after_cuda(rest)); });
    // Wheels write 12.1 as cu121, and any 12 as cu12.
    for_each_after(without_comment(line), "cu1", [&](std::string_view rest) {
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
      if (digits.size() == 1) releases.push_back({10 + digits[0] - '0'});
      if (digits.size() == 2) releases.push_back({10 + digits[0] - '0', digits[1] - '0'});
    });
    for (const Version& release : releases) {
      if (std::pair(release, release.size()) > std::pair(newest.cuda, newest.cuda.size()))
        newest = {release, formatted("{}:{} names CUDA {}", name, number, release)};
    }
  }
  return newest;
}

}  // namespace cukit
