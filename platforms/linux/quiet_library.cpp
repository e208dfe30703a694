#include "quiet_library.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/system.hpp"

namespace cukit::os {

std::string_view quiet_library();

const std::string& quiet_library_path() {
  // A file in memory loads even where the disk allows no programs.
  static const Descriptor kLibrary(memfd_create("cukit-quiet", MFD_CLOEXEC));
  static const std::string kPath = [] {
    const std::string_view bytes = quiet_library();
    rlimit file_size{};
    std::error_code problem;
    // The user's own library may stand in for the same functions, and /proc may be another container's.
    const bool is_usable = !variable("LD_PRELOAD") && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                           file_size.rlim_cur >= bytes.size() &&
                           fs::read_symlink("/proc/self", problem) == std::to_string(getpid()) &&
                           ::write(kLibrary.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
    return is_usable ? formatted("/proc/{}/fd/{}", getpid(), kLibrary.get()) : "";
  }();
  return kPath;
}

}  // namespace cukit::os
