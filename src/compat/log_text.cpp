#include "compat/log_text.hpp"

#include <cstring>
#include <set>

#include "base/text.hpp"
#include "compat/log_lines.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

constexpr std::string_view kFullWidthColon = "：";

bool is_significant(char letter) {
  return letter > ' ' && letter < '\x7f' && letter != '"' && letter != '\'' && letter != '`';
}

Pattern::Step value_step(std::string_view written) {
  if (written.empty()) return {.kind = Pattern::Kind::WordEnd};
  const std::string name(written.substr(0, written.find(':')));
  if (written.ends_with(":number")) return {Pattern::Kind::Number, name};
  return {written.ends_with(":file") ? Pattern::Kind::FileName : Pattern::Kind::Word, name};
}

// Takes the first line off the text. A very long line is taken in pieces, which bounds the work of a match.
std::string_view take_line(std::string_view& text) {
  constexpr std::size_t kLongestLine = 4000;
  const std::string_view line =
      text.substr(0, std::min(text.substr(0, kLongestLine).find('\n'), kLongestLine));
  text.remove_prefix(line.size());
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// Tells from four letters of a log which patterns may lie there. Each pattern is filed under the four of its
// letters that the fewest others share, since hundreds start with "error".
class PatternIndex {
 public:
  static constexpr std::size_t kKeyLength = 4;
  struct Entry {
    std::size_t pattern;
    std::size_t offset;  // of the four letters
  };

  explicit PatternIndex(const std::vector<Pattern>& patterns) : buckets_(1U << 16U) {
    for (std::size_t index = 0; index < patterns.size(); ++index) {
      const std::string& start = patterns[index].start();
      if (start.size() < kKeyLength) {
        if (!start.empty()) short_ones_.push_back(index);
        continue;
      }
      std::size_t best = 0;
      for (std::size_t offset = 0; offset + kKeyLength <= start.size(); ++offset) {
        if (candidates(&start[offset]).size() <= candidates(&start[best]).size()) best = offset;
      }
      buckets_[key_at(&start[best])].push_back({index, best});
    }
  }

  const std::vector<Entry>& candidates(const char* letters) const { return buckets_[key_at(letters)]; }
  const std::vector<std::size_t>& short_ones() const { return short_ones_; }

 private:
  static std::uint32_t key_at(const char* letters) {
    std::uint32_t word = 0;
    std::memcpy(&word, letters, kKeyLength);
    return (word * 2'654'435'761U) >> 16U;
  }

  std::vector<std::vector<Entry>> buckets_;
  std::vector<std::size_t> short_ones_;
};

}  // namespace

Pattern::Pattern(std::string_view written)
    : steps(1), starts_line(written.starts_with('^')), ends_line(written.ends_with('$')) {
  if (starts_line) written.remove_prefix(1);
  if (ends_line) written.remove_suffix(1);
  for (std::size_t index = 0; index < written.size(); ++index) {
    const char letter = written[index];
    if (const std::size_t close = written.find('}', index);
        letter == '{' && close != std::string_view::npos) {
      steps.push_back(value_step(written.substr(index + 1, close - index - 1)));
      steps.emplace_back();
      index = close;
    } else if (letter == '*') {
      steps.push_back({.kind = Kind::TextAfterGap});
    } else if (is_significant(letter)) {
      steps.back().text += lower_case(std::string(1, letter == '\\' ? '/' : letter));
    }
  }
}

LogText::LogText(std::string_view log) {
  std::string buffer;
  std::size_t frame_indent = std::string_view::npos;
  bool last_was_kept = false;
  const bool is_numbered = is_numbered_log(log);
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    const std::string_view printed = is_numbered ? without_line_number(without_byte_order_mark(line)) : line;
    const std::string_view plain = without_labels(without_codes(printed, buffer));
    const std::size_t indent = plain.find_first_not_of(" \t\r");
    if (indent == std::string_view::npos) continue;
    const bool is_caret = is_caret_line(plain);
    if (is_caret && last_was_kept) drop_quoted_line();
    // A quoted #error is the message itself.
    const bool is_quote = indent > frame_indent || (is_numbered_quote(plain) && !contains(plain, "#error"));
    last_was_kept = !is_caret && !is_quote;
    if (last_was_kept) add_line(printed, plain);
    frame_indent = is_traceback_frame(plain) ? indent : std::string_view::npos;
  }
  lower_letters_ = lower_case(letters_);
}

void LogText::add_line(std::string_view printed, std::string_view plain) {
  if (!lines_.empty() && lines_.back().start == letters_.size()) lines_.pop_back();
  lines_.push_back({letters_.size(), printed});
  bool after_space = true;
  for (std::size_t index = 0; index < plain.size(); ++index) {
    char letter = plain[index];
    if (letter == kFullWidthColon.front() && plain.substr(index).starts_with(kFullWidthColon)) letter = ':';
    // Python, Go and JSON escape the quotes and backslashes of a message that they pass on.
    if (letter == '\\' && starts_with_any(plain.substr(index + 1, 1), {"\\", "\"", "'"})) continue;
    if (is_significant(letter)) {
      letters_ += letter == '\\' ? '/' : letter;
      starts_word_.push_back(after_space);
    }
    after_space = !is_significant(letter);
  }
}

void LogText::drop_quoted_line() {
  const std::string_view line = std::string_view(letters_).substr(lines_.back().start);
  // Whoever pasted the log may have left the source line out, and then the caret follows the message.
  if (line.starts_with("#error") || (contains(line, "):error") && !line.ends_with(';'))) return;
  letters_.resize(lines_.back().start);
  starts_word_.resize(letters_.size());
}

LogText::LineAt LogText::line_at(std::size_t position) const {
  return std::prev(std::ranges::upper_bound(lines_, position, std::less(), &Line::start));
}

std::size_t LogText::end_of(LineAt line) const {
  return std::next(line) == lines_.end() ? letters_.size() : std::next(line)->start;
}

std::size_t LogText::end_of_value(Pattern::Kind kind, std::size_t position) const {
  constexpr std::size_t kLongestValue = 200;
  const auto belongs = [&](char letter) {
    if (kind == Pattern::Kind::Number) return letter == '.' || (letter >= '0' && letter <= '9');
    return is_identifier_letter(letter) ||
           contains(kind == Pattern::Kind::Word ? ".+" : ".+-/", {&letter, 1});
  };
  std::size_t end = position;
  while (end < std::min(letters_.size(), position + kLongestValue) &&
         (end == position || !starts_word_[end]) && belongs(letters_[end])) {
    ++end;
  }
  while (end > position && letters_[end - 1] == '.') --end;
  return end;
}

std::optional<LogText::Match> LogText::match_at(const Pattern& pattern, std::size_t position) const {
  constexpr std::size_t kLongestGap = 400;
  const std::string_view text = lower_letters_;
  const std::size_t line_start = line_at(position)->start;
  if (pattern.starts_line && line_start != position) return std::nullopt;
  Match match;
  for (const auto& [kind, wanted] : pattern.steps) {
    if (kind == Pattern::Kind::WordEnd) {
      if (position < text.size() && !starts_word_[position] && is_identifier_letter(text[position]))
        return std::nullopt;
      continue;
    }
    if (kind != Pattern::Kind::Text && kind != Pattern::Kind::TextAfterGap) {
      const std::size_t end = end_of_value(kind, position);
      if (end == position) return std::nullopt;
      match.captures[wanted] = letters_.substr(position, end - position);
      position = end;
      continue;
    }
    const std::size_t gap =
        kind == Pattern::Kind::Text ? 0 : std::min(kLongestGap, end_of(line_at(position - 1)) - position);
    const std::size_t found = text.substr(position, gap + wanted.size()).find(wanted);
    if (found == std::string_view::npos) return std::nullopt;
    position += found + wanted.size();
    if (!wanted.empty()) match.reach = position - line_start;
    match.literal_length += wanted.size();
  }
  if (pattern.ends_line && end_of(line_at(position - 1)) != position) return std::nullopt;
  return match;
}

LogText::Match LogText::described(Match match, std::size_t position) const {
  constexpr std::size_t kLongestEvidence = 240;
  constexpr std::size_t kLead = 80;
  const auto line = line_at(position);
  std::string buffer;
  const std::string_view plain = trim(without_labels(without_codes(line->printed, buffer)));
  std::size_t column = 0;
  for (std::size_t letter = line->start; letter < position && column < plain.size(); ++column) {
    if (is_significant(plain[column])) ++letter;
  }
  const std::size_t first = plain.size() > kLongestEvidence && column > kLead ? column - kLead : 0;
  match.line = plain;
  match.evidence = formatted("{}{}{}", first > 0 ? "..." : "",
                             replace_all(plain.substr(first, kLongestEvidence), "\t", " "),
                             first + kLongestEvidence < plain.size() ? "..." : "");
  return match;
}

std::optional<LogText::Match> LogText::find(std::string_view pattern,
                                            const std::function<bool(const Match&)>& accept) const {
  const Pattern parsed(pattern);
  if (parsed.start().empty()) return std::nullopt;
  for (std::size_t at = 0; (at = lower_letters_.find(parsed.start(), at)) != std::string::npos; ++at) {
    if (std::optional<Match> found = match_at(parsed, at)) {
      if (Match match = described(*std::move(found), at); !accept || accept(match)) return match;
    }
  }
  return std::nullopt;
}

std::vector<std::vector<LogText::Match>> LogText::find_all(std::string_view log,
                                                           const std::vector<Pattern>& patterns) {
  constexpr std::size_t kPiece = 1 << 20;
  constexpr std::size_t kLookAhead = 1 << 14;  // for a wrapped message, or the caret under a quoted line
  constexpr std::size_t kMostMatches = 100;
  const PatternIndex index(patterns);
  const char* const log_start = log.data();
  std::vector<std::vector<Match>> matches(patterns.size());
  std::vector<std::set<std::size_t>> lines_seen(patterns.size());
  while (!log.empty()) {
    os::throw_if_interrupted();
    std::string_view rest = log.substr(std::min(kPiece, log.size()));
    take_line(rest);
    const LogText text(log.substr(0, log.size() - rest.size() + kLookAhead));
    const std::string_view letters = text.lower_letters_;
    const auto consider = [&](std::size_t which, std::size_t at) {
      if (matches[which].size() == kMostMatches || !letters.substr(at).starts_with(patterns[which].start()))
        return;
      std::optional<Match> found = text.match_at(patterns[which], at);
      if (!found) return;
      const auto line = text.line_at(at);
      if (line->printed.data() >= rest.data()) return;
      const std::string_view whole = letters.substr(line->start, text.end_of(line) - line->start);
      if (!lines_seen[which].insert(std::hash<std::string_view>()(whole)).second) return;
      found->offset = line->printed.data() - log_start;
      matches[which].push_back(text.described(*std::move(found), at));
    };
    for (std::size_t at = 0; at + PatternIndex::kKeyLength <= letters.size(); ++at) {
      for (const auto& [which, offset] : index.candidates(&letters[at])) {
        if (offset <= at) consider(which, at - offset);
      }
    }
    for (const std::size_t which : index.short_ones()) {
      const std::string& start = patterns[which].start();
      for (std::size_t at = 0; (at = letters.find(start, at)) != std::string_view::npos; ++at)
        consider(which, at);
    }
    log = rest;
  }
  return matches;
}

}  // namespace cukit
