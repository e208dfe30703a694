#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "os/types.hpp"

namespace cukit {

namespace detail {

std::string format_erased(fmt::string_view pattern, fmt::format_args values);

template <typename T>
decltype(auto) shown(const T& value) {
  if constexpr (requires { value.string(); }) {
    return value.string();
  } else {
    return value;
  }
}

template <typename... T>
std::string format_shown(fmt::string_view pattern, const T&... values) {
  return format_erased(pattern, fmt::make_format_args(values...));
}

}  // namespace detail

// fmt::format, compiled once rather than in every file. It also takes what has a string(): paths, versions.
template <typename... T>
std::string formatted(fmt::format_string<decltype(detail::shown(std::declval<const T&>()))...> pattern,
                      const T&... values) {
#if FMT_VERSION >= 100000
  return detail::format_shown(pattern.get(), detail::shown(values)...);
#else
  return detail::format_shown(pattern, detail::shown(values)...);
#endif
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The same for megabytes of text, where it pays to skip ahead rather than stop at each first letter.
bool long_text_contains(std::string_view text, std::string_view part);

template <typename Range, typename T>
bool has(const Range& range, const T& element) {
  return std::find(std::begin(range), std::end(range), element) != std::end(range);
}

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

bool starts_with_any(std::string_view word, const Strings& beginnings);
bool any_starts_with(const Strings& words, const Strings& beginnings);

// A * in the pattern stands for any text.
bool matches_glob(std::string_view text, std::string_view pattern);

// ASCII letters, digits and the underscore.
constexpr bool is_identifier_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}
std::string_view leading_identifier(std::string_view text);

bool is_utf8(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);

// The non-empty pieces between any of the separator characters.
Strings split(std::string_view text, std::string_view separators);

// Every line, blank ones too, without its LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);

// Nothing unless the whole text is a number.
std::optional<std::int64_t> parse_integer(std::string_view text);

// "812 B", "53.2 MB".
std::string readable_size(std::uint64_t bytes);

// The candidate that a mistyped word most likely meant, if any is close.
std::optional<std::string> closest_match(std::string_view word, const Strings& candidates);

// One word for a POSIX shell, quoted only where it must be.
std::string shell_quoted(std::string_view word);

}  // namespace cukit
