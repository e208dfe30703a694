#include "compile/host/arguments.hpp"

#include <array>

#include "base/text.hpp"
#include "compile/arguments/outputs.hpp"

namespace cukit {
namespace {

// Each has a value, in the same word or the next. nvcc has the first list too.
constexpr std::array kSharedWithValue = {"-o", "-MF", "-MT", "-I", "-isystem", "-include"};
constexpr std::array kOwnWithValue = {"-MQ",       "-D",      "-U",         "-B",
                                      "-x",        "-iquote", "-idirafter", "-imacros",
                                      "-isysroot", "--param", "--sysroot",  "-target"};
// These have a value too, which is for the linker or another tool.
constexpr std::array kPassingOn = {"-L", "-Xclang", "-Xassembler", "-Xpreprocessor"};
constexpr std::array kSharedSwitches = {"-c", "-MD", "-MMD", "-MP"};

std::optional<Argument> next_host_argument(const Strings& words, std::size_t& index) {
  const std::string& word = words[index++];
  if (has(kSharedSwitches, word)) return Argument{find_nvcc_option(word), "", {word}};
  if (starts_with_any(word, host_option_rules().not_plain)) return std::nullopt;
  const auto starts_it = [&](const char* option) { return word.starts_with(option); };
  const auto* const shared = std::ranges::find_if(kSharedWithValue, starts_it);
  const auto* const own = std::ranges::find_if(kOwnWithValue, starts_it);
  if (shared == kSharedWithValue.end() && own == kOwnWithValue.end())
    return is_plain_host_word(word) ? std::optional(Argument{nullptr, word, {word}}) : std::nullopt;

  const std::string name = shared != kSharedWithValue.end() ? *shared : *own;
  Argument argument{.value = word.substr(name.size()), .words = {word}};
  if (word == name && index == words.size()) return std::nullopt;
  if (word == name) argument.words.push_back(argument.value = words[index++]);
  if (argument.value.starts_with('@') || (name == "-x" && argument.value != "c" && argument.value != "c++"))
    return std::nullopt;
  // -MQ differs from -MT only for letters that make treats specially.
  if (name == "-MQ" && argument.value.find_first_of(" \t#$:") != std::string::npos) return std::nullopt;
  if (shared != kSharedWithValue.end() || name == "-MQ") {
    argument.option = find_nvcc_option(name == "-MQ" ? "-MT" : name);
  } else {
    argument.value = word;
  }
  return argument;
}

// An argument that the command does not have, and that is therefore never passed on.
void imply(Invocation& invocation, std::string_view option, std::string value) {
  invocation.arguments.push_back({find_nvcc_option(option), std::move(value), {}});
}

bool has_plain_outputs(const Invocation& invocation) {
  for (const char* const option : {"--output-file", "--dependency-output", "--dependency-target-name"}) {
    if (invocation.values(option).size() > 1) return false;
  }
  if (predicted_outputs(invocation).empty()) return false;
  if (!wants_dependencies(invocation))
    return !invocation.has("--dependency-output") && !invocation.has("--dependency-target-name");
  // The compiler would escape or shorten such a name in its rule.
  const std::string target = invocation.value("--dependency-target-name")
                                 .value_or(predicted_outputs(invocation).front().product.string());
  return target.find_first_of(" \t#$:") == std::string::npos && !target.starts_with("./");
}

}  // namespace

bool is_host_option_with_value(const std::string& word) {
  return has(kSharedWithValue, word) || has(kOwnWithValue, word) || has(kPassingOn, word);
}

bool is_host_source(const Path& file) {
  return has(std::array{".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C"}, file.extension().string());
}

std::optional<Invocation> host_compile_invocation(const os::Command& command) {
  if (!has(command.arguments, "-c")) return std::nullopt;
  Invocation invocation;
  for (std::size_t index = 0; index < command.arguments.size();) {
    std::optional<Argument> argument = next_host_argument(command.arguments, index);
    if (!argument) return std::nullopt;
    invocation.arguments.push_back(*std::move(argument));
  }
  const Paths inputs = invocation.inputs();
  if (inputs.size() != 1 || !is_host_source(inputs.front()) || !has_plain_outputs(invocation))
    return std::nullopt;
  imply(invocation, "--x", "cu");
  imply(invocation, "--compiler-bindir", command.program.string());
  return invocation;
}

Strings preprocessing_arguments(const Invocation& invocation, const Path& output) {
  Strings words = {"-E", "-w", "-o", output.string()};
  for (const Argument& argument : invocation.arguments) {
    const bool is_for_outputs =
        argument.option != nullptr && starts_with_any(argument.option->short_name, {"-c", "-o", "-M"});
    if (!is_for_outputs) append(words, argument.words);
  }
  return words;
}

}  // namespace cukit
