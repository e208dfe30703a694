#pragma once

#include <string>

#include "detect/inventory.hpp"
#include "exec/journal.hpp"

namespace cukit {

// What a folder's earlier builds have left, which must not meet the results of other tools.
class StaleProducts {
 public:
  StaleProducts(const Path& folder, const Journal& journal);

  // Names something that cukit did not make, and what the user can do about it. Empty if
  // there is nothing of the kind.
  const std::string& obstacle() const { return obstacle_; }

  // Deletes what compilers wrote under `cukit exec`, and has CMake and Meson look for their tools again. The
  // files are those that a new build folder would get.
  void clear(const Toolkit& earlier, const std::string& cmake_file, const std::string& meson_file) const;

  // These write the build files of CMake, Meson, qmake and autoconf again, with the options that they were
  // first given. They must run in the new build.
  const std::vector<os::Command>& regenerators() const { return regenerators_; }

 private:
  Paths products_;
  Paths cmake_folders_;
  Paths meson_folders_;
  std::vector<os::Command> regenerators_;
  std::string obstacle_;
};

// CMakeCache.txt without what it has found out about the compilers and CUDA. The user's options stay.
std::string cache_without_tools(std::string_view cache, const Strings& stale_folders);

}  // namespace cukit
