#pragma once

#include "base/files.hpp"
#include "os/process.hpp"

namespace cukit {

// The temporary folder of one compile. If cukit is killed, a guard ends the stages and removes it. If the
// guard is killed too, the next compile removes it.
class Scratch {
 public:
  Scratch();

  const Path& path() const { return folder_.path(); }
  // False once something has cleaned the temporary folder under this compile.
  bool is_intact() const;

 private:
  TempDir folder_;
  os::OrphanGuard guard_{folder_.path()};
};

}  // namespace cukit
