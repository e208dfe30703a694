#include "base/toml.hpp"

#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"

namespace cukit {

namespace {

// toml++ recurses once for each part of a dotted key, with no limit of its own.
void refuse_endless_keys(std::string_view text, const std::string& origin) {
  constexpr int kMostDots = 1000;
  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (line.size() <= kMostDots || std::ranges::count(line, '.') <= kMostDots) continue;
    throw Error(formatted("{}:{}: the line has more than {} dots", origin, number, kMostDots),
                "spread a long list over several lines");
  }
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& origin) {
  refuse_endless_keys(text, origin);
  try {
    return toml::parse(text, std::string_view(origin));
  } catch (const toml::parse_error& problem) {
    throw Error(formatted("{}:{}: {}", origin, problem.source().begin.line, problem.description()),
                "correct that line: the file is TOML, saved as UTF-8, with text in straight quotes "
                "('single' ones around backslashes)");
  }
}

toml::table read_toml_file(const Path& file) {
  return parse_toml(read_small_file(file, 16'000'000), file.string());
}

std::string toml_text(const toml::table& table) {
  std::ostringstream stream;
  stream << toml::toml_formatter(table, toml::format_flags::allow_literal_strings |
                                            toml::format_flags::allow_multi_line_strings |
                                            toml::format_flags::allow_unicode_strings |
                                            toml::format_flags::indent_array_elements)
         << '\n';
  return stream.str();
}

std::string toml_quoted(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

toml::array toml_array(const Strings& values) {
  toml::array array;
  for (const std::string& value : values) array.push_back(value);
  return array;
}

template <typename T>
std::optional<T> TomlReader::scalar(std::string_view key, std::string_view kind) const {
  const toml::node* const node = table_->get(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is<T>()) throw error_at(key, formatted("`{}` must be {}", key, kind));
  return node->value_exact<T>();
}

template <typename T>
std::vector<T> TomlReader::list(std::string_view key, std::string_view kind) const {
  const toml::node* const node = table_->get(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {*scalar<T>(key, kind)};
  std::vector<T> values;
  for (const toml::node& element : *node->as_array()) {
    if (!element.is<T>()) throw error_at(key, formatted("`{}` must be {}", key, kind));
    values.push_back(*element.value_exact<T>());
  }
  return values;
}

Strings TomlReader::keys() const {
  Strings names;
  for (const auto& [key, value] : *table_) names.emplace_back(key.str());
  return names;
}

std::optional<std::string> TomlReader::text(std::string_view key) const {
  return scalar<std::string>(key, "text in quotes");
}

std::string TomlReader::required_text(std::string_view key) const {
  if (std::optional<std::string> value = text(key)) return *std::move(value);
  throw error_at(key, formatted("`{}` is missing", key), formatted("add a line `{} = \"...\"`", key));
}

std::optional<std::int64_t> TomlReader::integer(std::string_view key) const {
  return scalar<std::int64_t>(key, "a whole number");
}

std::optional<bool> TomlReader::boolean(std::string_view key) const {
  return scalar<bool>(key, "true or false");
}

std::optional<Version> TomlReader::version(std::string_view key) const {
  const toml::node* const node = table_->get(key);
  if (node == nullptr) return std::nullopt;
  const std::string written =
      node->is_integer() ? std::to_string(*integer(key)) : node->value_exact<std::string>().value_or("");
  if (std::optional<Version> parsed = Version::parse(trim(written))) return parsed;
  throw error_at(key, formatted("`{}` must be a version in quotes, such as \"12.4\"", key));
}

Strings TomlReader::texts(std::string_view key) const {
  return list<std::string>(key, "a list of texts in quotes");
}

std::vector<std::int64_t> TomlReader::integers(std::string_view key) const {
  return list<std::int64_t>(key, "a list of whole numbers");
}

std::optional<TomlReader> TomlReader::table(std::string_view key) const {
  const toml::node* const node = table_->get(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_table()) throw error_at(key, formatted("`{0}` must be a table, written [{0}]", key));
  return TomlReader(*node->as_table());
}

std::vector<TomlReader> TomlReader::tables(std::string_view key) const {
  const toml::node* const node = table_->get(key);
  if (node == nullptr || (node->is_array() && node->as_array()->empty())) return {};
  if (!node->is_array_of_tables())
    throw error_at(key, formatted("`{0}` must be tables, each written [[{0}]]", key));
  std::vector<TomlReader> readers;
  for (const toml::node& element : *node->as_array()) readers.emplace_back(*element.as_table());
  return readers;
}

void TomlReader::allow_only(const Strings& known_keys) const {
  for (const std::string& key : keys()) {
    if (cukit::has(known_keys, key)) continue;
    const std::optional<std::string> meant = closest_match(key, known_keys);
    throw error_at(
        key, formatted("unknown key `{}`", key),
        meant ? formatted("did you mean `{}`?", *meant) : "the keys here are " + join(known_keys, ", "));
  }
}

Error TomlReader::error_at(std::string_view key, std::string_view problem, std::string hint) const {
  const toml::node* const node = table_->get(key);
  const toml::source_region& place = node != nullptr ? node->source() : table_->source();
  return Error(formatted("{}:{}: {}", place.path ? *place.path : "TOML", place.begin.line, problem),
               hint.empty() ? "correct that line" : std::move(hint));
}

}  // namespace cukit
