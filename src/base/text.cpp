#include "base/text.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <functional>

namespace cukit {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours count one each.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t substitution = a[i - 1] == b[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string detail::format_erased(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

bool long_text_contains(std::string_view text, std::string_view part) {
  return std::search(text.begin(), text.end(),
                     std::boyer_moore_horspool_searcher(part.begin(), part.end())) != text.end();
}

bool starts_with_any(std::string_view word, const Strings& beginnings) {
  return std::ranges::any_of(beginnings,
                             [&](const std::string& beginning) { return word.starts_with(beginning); });
}

bool any_starts_with(const Strings& words, const Strings& beginnings) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return starts_with_any(word, beginnings); });
}

std::string_view leading_identifier(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_identifier_letter)};
}

bool is_utf8(std::string_view text) {
  // A code point below these has a shorter spelling, which is the only valid one.
  constexpr std::array<std::uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(first));
    if (length == 1 || length > 4 || length > text.size()) return false;
    std::uint32_t code = first & (0x7fU >> length);
    for (std::size_t index = 1; index < length; ++index) {
      const auto next = static_cast<unsigned char>(text[index]);
      if (std::countl_one(next) != 1) return false;
      code = (code << 6U) | (next & 0x3fU);
    }
    if (code < kLeastOfLength[length] || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff) return false;
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return true;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

bool matches_glob(std::string_view text, std::string_view pattern) {
  if (!contains(pattern, "*")) return text == pattern;
  const std::string_view head = pattern.substr(0, pattern.find('*'));
  const std::string_view tail = pattern.substr(pattern.rfind('*') + 1);
  if (text.size() < head.size() + tail.size() || !text.starts_with(head) || !text.ends_with(tail))
    return false;
  text = text.substr(head.size(), text.size() - head.size() - tail.size());
  for (const std::string& piece :
       split(pattern.substr(head.size(), pattern.size() - head.size() - tail.size()), "*")) {
    const std::size_t found = text.find(piece);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + piece.size());
  }
  return true;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = text.find(from); !from.empty() && at != std::string_view::npos;
       at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, problem] =
      std::from_chars(text.data(), end, value);  // NOLINT(*-data-usage): bounded by end
  if (problem != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string readable_size(std::uint64_t bytes) {
  if (bytes < 1000) return formatted("{} B", bytes);
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
  double amount = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; amount >= 999.95 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  return formatted("{:.1f} {}", amount, kUnits[unit]);
}

std::optional<std::string> closest_match(std::string_view word, const Strings& candidates) {
  constexpr std::size_t kLongestTypo = 64;
  if (word.size() > kLongestTypo) return std::nullopt;
  std::optional<std::string> best;
  std::size_t best_distance = word.size() > 4 ? 3 : 2;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(lower_case(word), lower_case(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           has(std::string_view("_-+=/.,:@%"), letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

}  // namespace cukit
