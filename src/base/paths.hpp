#pragma once

#include <string>
#include <string_view>

namespace cukit {

// Whether `path` is `folder` or lies below it. Only the spellings are compared.
constexpr bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

// What follows the last slash. It is far quicker than making a Path.
inline std::string last_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace cukit
