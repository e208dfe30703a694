#include "cache/generated_text.hpp"

#include <array>
#include <map>

#include "base/source_lines.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"

namespace cukit {
namespace {

using Lines = std::vector<std::string_view>;

bool asks_for_lines(const std::string& text) {
  return long_text_contains(text, "builtin_LINE") || long_text_contains(text, "builtin_source_location") ||
         long_text_contains(text, "builtin_COLUMN") || long_text_contains(text, "__LINE__");
}

// Numbers the lines of one file in the order in which code first comes from them.
class LineOrder {
 public:
  // Returns the number of a line that code has come from before.
  std::optional<std::size_t> earlier(std::int64_t line) {
    const auto place = std::ranges::lower_bound(seen_, line, {}, &Seen::first);
    if (place != seen_.end() && place->first == line) return place->second;
    seen_.emplace(place, line, seen_.size());
    return std::nullopt;
  }

 private:
  using Seen = std::pair<std::int64_t, std::size_t>;
  std::vector<Seen> seen_;
};

// A marker's file and whether that is a system header remain, since they decide which warnings appear. So
// does which code shares a line, since GCC's -O0 puts a nop between jumps that do not.
std::string code_of(const Lines& lines, std::size_t size) {
  std::string code;
  code.reserve(size);
  std::pair<std::string_view, bool> place;
  std::pair<std::string_view, bool> written_place;
  std::map<std::string_view, LineOrder> files;
  LineOrder* file = &files[""];
  std::int64_t number = 1;
  for (const std::string_view line : lines) {
    if (const std::optional<LineMarker> marker = line_marker(line)) {
      number = marker->line;
      if (!contains(line, "\"")) continue;
      place = {marker->file, marker->is_system_header()};
      // What comes before the first header is cudafe++'s own, though it is numbered as the source's lines.
      if (files.size() == 2 && !files.contains(place.first)) {
        for (auto& [name, order] : files) order = {};
      }
      file = &files[place.first];
      continue;
    }
    if (!trim(line).empty()) {
      if (place != written_place)
        code.append("# 0 \"").append(place.first).append(place.second ? "\" 3\n" : "\"\n");
      written_place = place;
      if (const std::optional<std::size_t> twin = file->earlier(number))
        code.append("# = ").append(std::to_string(*twin)).push_back('\n');
      code.append(line).push_back('\n');
    }
    number += 1 + std::ranges::count(line, '\n');
  }
  return code;
}

// The index of the #endif of the `#if 0` at `first`; nothing if it has an #else, or no end.
std::optional<std::size_t> end_of_dead_block(const Lines& lines, std::size_t first) {
  int depth = 0;
  for (std::size_t index = first; index < lines.size(); ++index) {
    const std::optional<Directive> directive = directive_in(lines[index]);
    if (!directive) continue;
    if (directive->name.starts_with("if")) ++depth;
    if (directive->name.starts_with("el") && depth == 1) return std::nullopt;
    if (directive->name == "endif" && --depth == 0) return index;
  }
  return std::nullopt;
}

// The standard headers and PyTorch's use a file's name in messages alone.
bool may_compute_from_name(std::string_view marker) {
  return !is_standard_header(marker.substr(marker.find('"') + 1)) &&
         !contains(marker, "-packages/torch/include/");
}

}  // namespace

std::string without_line_numbers(const std::string& text, bool options_record_lines) {
  return options_record_lines || asks_for_lines(text) ? text : code_of(logical_lines(text), text.size());
}

std::string without_device_code(const std::string& generated, bool options_record_lines) {
  const Lines lines = logical_lines(generated);
  Lines live;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto end = lines[index] == "#if 0" ? end_of_dead_block(lines, index) : std::nullopt;
    if (!end) {
      live.push_back(lines[index]);
      continue;
    }
    // The block's length still counts, unless a marker renumbers what follows.
    if (*end + 1 == lines.size() || !line_marker(lines[*end + 1])) {
      for (std::size_t dead = index; dead <= *end; ++dead)
        live.insert(live.end(), std::ranges::count(lines[dead], '\n') + 1, "");
    }
    index = *end;
  }
  if (!options_record_lines && !asks_for_lines(generated)) return code_of(live, generated.size());
  std::string code;
  code.reserve(generated.size());
  for (const std::string_view line : live) code.append(line).push_back('\n');
  return code;
}

bool asks_for_file_name(std::string_view text) {
  constexpr std::array kWays = {"builtin_FILE", "source_location", "SourceLocation::current"};
  if (std::ranges::none_of(kWays, [&](const char* way) { return long_text_contains(text, way); }))
    return false;
  std::string_view marker;
  for (const std::string_view line : logical_lines(text)) {
    if (line_marker(line)) {
      marker = line;
    } else if (std::ranges::any_of(kWays, [&](const char* way) { return contains(line, way); }) &&
               may_compute_from_name(marker)) {
      return true;
    }
  }
  return false;
}

std::string with_file_names(std::string_view text,
                            const std::function<std::string(std::string_view)>& rewrite) {
  std::string result;
  result.reserve(text.size());
  std::size_t copied = 0;
  for (const std::string_view line : logical_lines(text)) {
    if (!line_marker(line) && !line.starts_with("\t.file\t")) continue;
    const auto start = static_cast<std::size_t>(line.data() - text.data());
    result.append(text.substr(copied, start - copied)).append(rewrite(line));
    copied = start + line.size();
  }
  return result.append(text.substr(copied));
}

bool is_per_process_id(std::string_view module_id) {
  const Strings parts = split(trim(module_id), "_");
  return parts.size() > 2 && parse_integer(parts.back()) && parts[parts.size() - 2].size() == 8;
}

}  // namespace cukit
