#include "compat/log_text.hpp"

#include <cctype>

#include "base/text.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

// Without colour codes, and without the zero bytes that UTF-16 puts between ASCII letters.
std::string without_codes(std::string_view line) {
  std::string plain;
  bool in_code = false;
  for (const char letter : line) {
    if (letter == '\x1b') {
      in_code = true;
    } else if (in_code) {
      in_code = std::isalpha(static_cast<unsigned char>(letter)) == 0;
    } else if (letter != '\0') {
      plain += letter;
    }
  }
  return plain;
}

bool is_significant(char letter) {
  return letter > ' ' && letter < '\x7f' && letter != '"' && letter != '\'' && letter != '`';
}

// GCC and Clang quote source as "  12 | text".
bool is_numbered_quote(std::string_view line) {
  const std::size_t bar = line.substr(0, 24).find(" | ");
  return bar != std::string_view::npos && line.starts_with(' ') && parse_integer(trim(line.substr(0, bar)));
}

// nvcc and Python quote it on a line of its own, above a caret.
bool is_caret_line(std::string_view line) {
  return contains(line, "^") && line.find_first_not_of("^~ \t\r") == std::string_view::npos;
}

}  // namespace

// Text to find, perhaps after a gap; or, when `name` is set, a word to take.
struct LogText::Step {
  std::string text;
  std::string name;
  bool after_gap = false;
};

LogText::LogText(std::string_view log) {
  for (const std::string_view line : lines_of(log)) add_line(line);
  lower_letters_ = lower_case(letters_);
}

void LogText::add_line(std::string_view line) {
  const std::string plain = replace_all(without_codes(line), "\xEF\xBC\x9A", ":");  // the full-width colon
  if (is_caret_line(plain) && !lines_.empty()) {
    // Older Clangs quote an #error's line after the message, so nothing is lost with it.
    letters_.resize(lines_.back().start);
    starts_word_.resize(letters_.size());
    return;
  }
  if (is_numbered_quote(plain) || trim(plain).empty()) return;
  if (!lines_.empty() && lines_.back().start == letters_.size()) lines_.pop_back();
  lines_.push_back({letters_.size(), line});
  bool after_space = true;
  for (const char letter : plain) {
    if (is_significant(letter)) {
      letters_ += letter == '\\' ? '/' : letter;
      starts_word_.push_back(after_space);
    }
    after_space = !is_significant(letter);
  }
}

std::vector<LogText::Step> LogText::steps_of(std::string_view pattern) {
  std::vector<Step> steps(1);
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    const char letter = pattern[index];
    if (const std::size_t close = pattern.find('}', index);
        letter == '{' && close != std::string_view::npos) {
      steps.push_back({.name = std::string(pattern.substr(index + 1, close - index - 1))});
      steps.emplace_back();
      index = close;
    } else if (letter == '*') {
      steps.push_back({.after_gap = true});
    } else if (is_significant(letter)) {
      steps.back().text += lower_case(std::string(1, letter == '\\' ? '/' : letter));
    }
  }
  return steps;
}

bool LogText::is_pattern(std::string_view pattern) { return !steps_of(pattern).front().text.empty(); }

std::vector<LogText::Line>::const_iterator LogText::line_at(std::size_t position) const {
  return std::prev(std::ranges::upper_bound(lines_, position, std::less(), &Line::start));
}

std::size_t LogText::end_of_word(std::size_t position) const {
  constexpr std::size_t kLongestWord = 64;
  std::size_t end = position;
  while (end < std::min(letters_.size(), position + kLongestWord) &&
         (end == position || !starts_word_[end]) &&
         (std::isalnum(static_cast<unsigned char>(letters_[end])) != 0 ||
          contains("_.+", {&letters_[end], 1}))) {
    ++end;
  }
  while (end > position && letters_[end - 1] == '.') --end;
  return end;
}

bool LogText::match_rest(const std::vector<Step>& steps, std::size_t position, Captures& captures) const {
  constexpr std::size_t kLongestGap = 400;
  const std::string_view text = lower_letters_;
  for (std::size_t index = 1; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (!step.name.empty()) {
      const std::size_t end = end_of_word(position);
      if (end == position) return false;
      captures[step.name] = letters_.substr(position, end - position);
      position = end;
      continue;
    }
    std::size_t gap = 0;
    if (step.after_gap) {
      const auto next_line = std::next(line_at(position - 1));
      gap = std::min(kLongestGap, (next_line == lines_.end() ? text.size() : next_line->start) - position);
      gap -= gap > 0 ? 1 : 0;
    }
    const std::size_t found = text.substr(position, gap + step.text.size()).find(step.text);
    if (found == std::string_view::npos) return false;
    position += found + step.text.size();
  }
  return true;
}

std::optional<LogText::Match> LogText::find(std::string_view pattern,
                                            const std::function<bool(const Match&)>& accept) const {
  constexpr std::size_t kLongestEvidence = 1000;
  const std::vector<Step> steps = steps_of(pattern);
  const std::string& first = steps.front().text;
  if (first.empty()) return std::nullopt;
  os::throw_if_interrupted();
  const std::boyer_moore_horspool_searcher searcher(first.begin(), first.end());
  for (auto at = lower_letters_.begin();
       (at = std::search(at, lower_letters_.end(), searcher)) != lower_letters_.end(); ++at) {
    const auto position = static_cast<std::size_t>(at - lower_letters_.begin());
    Match match;
    if (!match_rest(steps, position + first.size(), match.captures)) continue;
    match.line = trim(without_codes(line_at(position)->printed.substr(0, kLongestEvidence)));
    if (!accept || accept(match)) return match;
  }
  return std::nullopt;
}

}  // namespace cukit
