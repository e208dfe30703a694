#pragma once

#include <string>

#include "exec/journal.hpp"

namespace cukit {

// What a folder's earlier builds have left, which must not meet the results of other tools.
class StaleProducts {
 public:
  StaleProducts(const Path& folder, const Journal& journal);

  // Names something that cukit did not make, or cannot renew, and what the user can do about it. Empty if
  // there is nothing of the kind.
  const std::string& obstacle() const { return obstacle_; }

  // Deletes what compilers wrote under `cukit exec`, and has CMake look for its tools again, with
  // the new toolchain file in place of an earlier one of cukit's.
  void clear(const Toolkit& earlier, const std::string& toolchain_file) const;

 private:
  Paths products_;
  Paths cmake_folders_;
  std::string obstacle_;
};

// CMakeCache.txt without what it has found out about the compilers and CUDA. The user's options stay.
std::string cache_without_tools(std::string_view cache, const Strings& stale_folders);

}  // namespace cukit
