#include "compile/arguments/invocation.hpp"

#include <cctype>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Also what ends a file that names itself.
constexpr int kMostOptionsFiles = 200;

// One word: "-o=x", "-Iinclude", "-O2", or a name whose value, if any, is the next word.
Argument read_word(const std::string& word) {
  if (!word.starts_with('-')) return {nullptr, word, {word}};
  if (const NvccOption* const option = find_nvcc_option(word)) return {option, "", {word}};
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    const NvccOption* const option = find_nvcc_option(std::string_view(word).substr(0, equals));
    if (option != nullptr && option->value != ValueShape::None)
      return {option, word.substr(equals + 1), {word}};
  }
  const bool is_joined =
      word.size() > 2 && (has(std::string_view("DUILlO"), word[1]) ||
                          (has(std::string_view("tm"), word[1]) && parse_integer(word.substr(2))));
  if (is_joined) return {find_nvcc_option(word.substr(0, 2)), word.substr(2), {word}};
  return {nullptr, word, {word}};
}

void read_words(const Strings& words, Invocation& invocation, int& files_left) {
  for (std::size_t index = 0; index < words.size() && invocation.problem.empty(); ++index) {
    Argument argument = read_word(words[index]);
    const NvccOption* const option = argument.option;
    if (option != nullptr && option->value != ValueShape::None && find_nvcc_option(words[index]) != nullptr) {
      if (++index == words.size()) {
        invocation.problem = "an option lacks its value";
        return;
      }
      argument.value = words[index];
      argument.words.push_back(words[index]);
    }
    if (option == nullptr || option->name != "--options-file") {
      invocation.arguments.push_back(std::move(argument));
      continue;
    }
    for (const std::string& file : split(argument.value, ",")) {
      // A pipe can be read only once, and that must be by nvcc.
      const std::optional<std::string> text =
          is_file(file) && --files_left >= 0 ? try_read_file(file) : std::nullopt;
      if (!text) {
        invocation.problem = "an options file cannot be read";
        return;
      }
      invocation.options_files.emplace_back(file);
      invocation.options_texts.push_back(*text);
      read_words(split_options_text(*text), invocation, files_left);
    }
  }
}

}  // namespace

bool Invocation::has(std::string_view option) const { return !values(option).empty(); }

std::optional<std::string> Invocation::value(std::string_view option) const {
  const Strings all = values(option);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

Strings Invocation::values(std::string_view option) const {
  Strings found;
  for (const Argument& argument : arguments) {
    if (argument.option != nullptr && argument.option->name == option) found.push_back(argument.value);
  }
  return found;
}

Strings Invocation::items(std::string_view option) const { return list_items(join(values(option), ",")); }

Paths Invocation::inputs() const {
  Paths files;
  for (const Argument& argument : arguments) {
    if (argument.is_input()) files.emplace_back(argument.value);
  }
  return files;
}

Paths Invocation::cuda_sources() const {
  Paths files = inputs();
  const std::optional<std::string> language = value("--x");
  std::erase_if(files,
                [&](const Path& file) { return language ? language != "cu" : file.extension() != ".cu"; });
  return files;
}

bool Invocation::names_architecture() const {
  return has("--gpu-architecture") || has("--gpu-code") || has("--generate-code");
}

bool Invocation::takes_one_architecture() const {
  return has("--ptx") || has("--cubin") || has("--optix-ir") || has("--ltoir") || has("--preprocess");
}

std::optional<std::string> Invocation::host_compiler() const {
  return has("--compiler-bindir") ? value("--compiler-bindir") : os::variable("NVCC_CCBIN");
}

Strings Invocation::words() const {
  Strings all;
  for (const Argument& argument : arguments) append(all, argument.words);
  return all;
}

Invocation parse_invocation(const Strings& words) {
  Invocation invocation;
  int files_left = kMostOptionsFiles;
  read_words(words, invocation, files_left);
  return invocation;
}

Invocation whole_invocation(const Strings& words) {
  Strings all = split_options_text(os::variable("NVCC_PREPEND_FLAGS").value_or(""));
  append(all, words);
  append(all, split_options_text(os::variable("NVCC_APPEND_FLAGS").value_or("")));
  return parse_invocation(all);
}

Strings split_options_text(std::string_view text) {
  Strings words;
  std::string word;
  bool in_quotes = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\' && at + 1 < text.size() && (!os::is_windows() || text[at + 1] == '"')) {
      word += text[++at];
    } else if (letter == '"') {
      in_quotes = !in_quotes;
    } else if (in_quotes || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

Strings list_items(std::string_view value) {
  Strings items(1);
  bool in_quotes = false;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '"') in_quotes = !in_quotes;
    if (value.substr(at, 2) == "\\,") {
      items.back() += value[++at];
    } else if (value[at] == ',' && !in_quotes) {
      items.emplace_back();
    } else {
      items.back() += value[at];
    }
  }
  std::erase(items, "");
  return items;
}

}  // namespace cukit
