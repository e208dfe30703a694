#include "exec/lost_includes.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/log_lines.hpp"
#include "exec/unknown_name.hpp"

namespace cukit {
namespace {

std::string standard_header(const std::string& name) {
  static const toml::table kFacts = load_facts("lost_includes");
  const TomlReader headers(kFacts);
  const std::string bare = replace_all(name, "std::", "");
  for (const std::string& header : headers.keys()) {
    // A header such as <float.h> puts nothing into std.
    const auto declares = [&](const std::string& glob) {
      return matches_glob(name, glob) || (!header.ends_with(".h") && matches_glob(bare, glob));
    };
    if (std::ranges::any_of(headers.texts(header), declares)) return header;
  }
  return "";
}

int declarations_in(const Path& header, const std::string& name) {
  int count = 0;
  for (const std::string& line : try_read_lines(header)) {
    const std::string code = " " + std::string(trim(line));
    if (!starts_with_any(code, {" *", " /"}) &&
        (contains(code, " " + name + "(") || code.ends_with(" " + name + ";")))
      ++count;
  }
  return count;
}

std::string thrust_header(const std::string& name, const Toolkit& toolkit) {
  const std::string file = replace_all(name, "make_", "") + ".h";
  for (const Path& folder : toolkit.include_folders) {
    for (const char* const place : {"thrust/", "thrust/iterator/"}) {
      if (is_file(folder / (place + file))) return place + file;
    }
    std::pair<int, std::string> best;
    for (const Path& header : entries_of(folder / "thrust")) {
      if (header.extension() == ".h")
        best = std::max(best, {declarations_in(header, name), "thrust/" + header.filename().string()});
    }
    if (best.first > 0) return best.second;
  }
  return "";
}

}  // namespace

Strings lost_includes(std::string_view messages, const Toolkit& toolkit) {
  constexpr std::string_view kThrust = "thrust::";
  Strings names;
  Strings headers;
  std::string buffer;
  for (const std::string_view line : lines_of(messages)) {
    const std::string name = unknown_name(without_codes(line, buffer));
    if (name.empty() || has(names, name)) continue;
    names.push_back(name);
    const std::string header = name.starts_with(kThrust) ? thrust_header(name.substr(kThrust.size()), toolkit)
                                                         : standard_header(name);
    if (!header.empty() && !has(headers, header)) headers.push_back(header);
  }
  return headers;
}

}  // namespace cukit
