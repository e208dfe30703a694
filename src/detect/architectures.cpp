#include "detect/architectures.hpp"

#include "base/facts.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

struct Architecture {
  std::string_view kind;
  int number;
  std::string variant;
};

std::optional<Architecture> read_architecture(std::string_view written) {
  std::string number = lower_case(trim(written));
  const std::string_view kind = number.starts_with("compute_") ? "compute_" : "sm_";
  if (number.starts_with(kind)) number.erase(0, kind.size());
  std::string variant;
  if (number.ends_with('a') || number.ends_with('f')) {
    variant = number.back();
    number.pop_back();
  }
  if (number.size() > 2 && number[number.size() - 2] == '.') number.erase(number.size() - 2, 1);
  const std::int64_t value = parse_integer(number).value_or(0);
  if (value < 10 || value > 999) return std::nullopt;
  return Architecture{kind, static_cast<int>(value), variant};
}

// Reads nvcc's and PyTorch's "90+PTX" and CMake's "90-real" and "90-virtual", beside the plain forms.
Strings numbered_architectures(std::string_view written) {
  const std::string word = lower_case(trim(written));
  const std::size_t end = std::min(word.find_first_of("+-"), word.size());
  const std::optional<Architecture> read = read_architecture(word.substr(0, end));
  if (!read) return {};
  const auto named = [&](std::string_view kind) {
    return formatted("{}{}{}", kind, read->number, read->variant);
  };
  const std::string suffix = word.substr(end);
  if (suffix.empty() || suffix == "-real") return {named(read->kind)};
  if (suffix == "-virtual") return {named("compute_")};
  if (suffix == "+ptx") return {named(read->kind), named("compute_")};
  return {};
}

Strings architectures_of_gpu(std::string_view written) {
  const toml::table facts = load_facts("gpus");
  const TomlReader reader(facts);
  std::string name = join(split(lower_case(written), " \t-_"), "");
  const bool with_ptx = name.ends_with("+ptx");
  if (with_ptx) name.resize(name.size() - 4);
  for (const std::string& prefix : reader.texts("ignored_prefixes")) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  for (const std::string& suffix : reader.texts("ignored_suffixes")) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  Strings names;
  for (const TomlReader& row : reader.tables("architecture")) {
    if (has(row.texts("names"), name)) names.push_back(formatted("sm_{}", row.integer("number").value_or(0)));
  }
  if (with_ptx && !names.empty()) names.push_back(replace_all(names.back(), "sm_", "compute_"));
  return names;
}

enum class Keywords { Refused, Kept };

Strings architectures_of_item(std::string_view item, Keywords keywords) {
  if (const std::string word = lower_case(trim(item));
      keywords == Keywords::Kept && is_architecture_keyword(word))
    return {word};
  Strings names = numbered_architectures(item);
  if (names.empty()) names = architectures_of_gpu(item);
  if (!names.empty()) return names;
  // Spaces separate architectures only where they are not part of a name such as "RTX 4090".
  const Strings words = split(item, " \t");
  if (words.size() < 2) {
    throw Error(formatted("`{}` is not a GPU architecture", item),
                "write it as sm_90, compute_80, 8.6 or sm_90+PTX, or name a GPU such as h100",
                ExitCode::Usage);
  }
  for (const std::string& word : words) append(names, architectures_of_item(word, keywords));
  return names;
}

Strings read_architectures(const Strings& written, Keywords keywords) {
  Strings names;
  for (const std::string& text : written) {
    Strings items = split(text, ",;");
    std::erase_if(items, [](const std::string& item) { return trim(item).empty(); });
    // A list may be blank, but a single name may not.
    if (items.empty() && keywords == Keywords::Refused) items = {text};
    for (const std::string& item : items) {
      for (const std::string& name : architectures_of_item(item, keywords)) {
        if (!has(names, name)) names.push_back(name);
      }
    }
  }
  return names;
}

}  // namespace

std::optional<int> parse_architecture(std::string_view written) {
  const std::optional<Architecture> read = read_architecture(written);
  return read ? std::optional(read->number) : std::nullopt;
}

Strings architectures_named(const Strings& written) { return read_architectures(written, Keywords::Refused); }

bool is_architecture_keyword(std::string_view word) {
  return word == "all" || word == "all-major" || word == "native";
}

Strings architecture_list(const Strings& written) { return read_architectures(written, Keywords::Kept); }

Strings architecture_arguments(const Strings& architectures) {
  Strings arguments;
  for (const std::string& name : architectures) {
    // Only the short form is allowed with -ptx and -cubin, and only it knows words such as "native".
    const bool is_short = architectures.size() == 1 || !contains(name, "_");
    arguments.push_back(
        is_short ? "-arch=" + name
                 : formatted("-gencode=arch={},code={}", replace_all(name, "sm_", "compute_"), name));
  }
  return arguments;
}

}  // namespace cukit
