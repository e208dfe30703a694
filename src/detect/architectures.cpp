#include "detect/architectures.hpp"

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

}  // namespace

std::optional<std::string> architecture_named(std::string_view written) {
  const std::optional<Architecture> read = read_architecture(written);
  return read ? std::optional(formatted("{}{}{}", read->kind, read->number, read->variant)) : std::nullopt;
}

std::optional<int> parse_architecture(std::string_view written) {
  const std::optional<Architecture> read = read_architecture(written);
  return read ? std::optional(read->number) : std::nullopt;
}

Strings architectures_named(const Strings& written) {
  Strings names;
  for (const std::string& word : written) {
    const std::optional<std::string> name = architecture_named(word);
    if (!name) {
      throw Error(formatted("`{}` is not a GPU architecture", word), "write it as sm_90, compute_80 or 8.6",
                  ExitCode::Usage);
    }
    if (!has(names, *name)) names.push_back(*name);
  }
  return names;
}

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
