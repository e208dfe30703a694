#pragma once

#include <cstdint>
#include <optional>

#include "os/files.hpp"

namespace cukit {

// When a compile began, for telling which files it may have seen in another state than they have now.
class StartTime {
 public:
  static StartTime now();
  explicit StartTime(std::int64_t unix_ns) : unix_ns_(unix_ns) {}

  bool may_precede_change(const os::FileStamp& stamp) const;
  // The stamp, if the file is old enough that any further change must alter it.
  std::optional<os::FileStamp> if_settled(const std::optional<os::FileStamp>& stamp) const;

 private:
  std::int64_t unix_ns_;
};

// A file written within a clock tick of the start cannot be told from one written during the compile, so
// its result would not be stored. This waits out that tick, if one of the files needs it.
void let_settle(const Paths& files);

}  // namespace cukit
