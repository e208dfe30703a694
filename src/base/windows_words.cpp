#include "base/windows_words.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// Backslashes are special only before a quote, the closing one included.
std::string in_double_quotes(std::string_view word, std::string_view inner_quote) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') {
      quoted.append(backslashes, '\\').append(inner_quote);
    } else {
      quoted += letter;
    }
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace

std::string windows_quoted(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string_view::npos) return std::string(word);
  return in_double_quotes(word, R"(\")");
}

Strings windows_words(std::string_view line) {
  Strings words;
  bool in_word = false;
  bool in_quotes = false;
  std::size_t backslashes = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool separates = !in_quotes && (letter == ' ' || letter == '\t');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (letter == '"') {
      std::string& word = words.back();
      word.resize(word.size() - (backslashes + 1) / 2);
      if (backslashes % 2 == 1) {
        word += '"';
      } else if (in_quotes && line.substr(at + 1).starts_with('"')) {
        word += line[++at];
      } else {
        in_quotes = !in_quotes;
      }
    } else if (in_word) {
      words.back() += letter;
    }
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return words;
}

std::string cmd_quoted(std::string_view word) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\t'; };
  if (const auto control = std::ranges::find_if(word, is_control); control != word.end()) {
    throw Error(formatted("a batch file cannot take the line break or control character after `{}`",
                          std::string(word.begin(), control)),
                "remove it from that name or argument");
  }
  // Beside its operators, cmd.exe splits a batch file's arguments at = , and ;.
  if (!word.empty() && word.find_first_of(" \t\"&|<>^%!()=,;") == std::string_view::npos) {
    return std::string(word);
  }
  return in_double_quotes(word, R"("")");
}

bool survives_cmd_call(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char letter) {
    return letter < ' ' || has(std::string_view("\"%^&|<>()"), static_cast<char>(letter));
  });
}

}  // namespace cukit
