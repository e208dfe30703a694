// What the static libraries, built against this machine's glibc, call and glibc 2.28 lacks.
#include <sys/random.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's own names are reserved
extern "C" void arc4random_buf(void* buffer, std::size_t size) noexcept {
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t count = getrandom(static_cast<char*>(buffer) + filled, size - filled, 0);
    if (count < 0 && errno != EINTR) std::abort();
    if (count > 0) filled += count;
  }
}
