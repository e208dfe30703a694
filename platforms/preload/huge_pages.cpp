// GLIBC_TUNABLES gives huge pages only to what malloc hands out. GCC's garbage collector and cicc's allocator
// map their memory themselves, so this part of the library asks the same for theirs.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace cukit::preload {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20U;
constexpr std::size_t kLargestSmallPage = std::size_t{64} << 10U;

// Nothing here may call malloc, since an allocator is the caller.
bool wants_huge_pages() {
  const char* const settings = std::getenv("GLIBC_TUNABLES");
  return settings != nullptr && std::strstr(settings, "glibc.malloc.hugetlb=1") != nullptr;
}

void* map_in_kernel(void* place, std::size_t size, int access, int flags, int file, off_t offset) {
  return reinterpret_cast<void*>(syscall(SYS_mmap, place, size, access, flags, file, offset));
}

// A huge page must start at a multiple of its size, and Linux before 6.7 does not see to that.
void* map_huge_pages(std::size_t size, int access, int flags) {
  void* const padded = map_in_kernel(nullptr, size + kHugePage, access, flags, -1, 0);
  if (padded == MAP_FAILED) return padded;
  const std::size_t after = reinterpret_cast<std::uintptr_t>(padded) % kHugePage;
  char* const start = static_cast<char*>(padded) + (kHugePage - after);
  munmap(padded, kHugePage - after);
  if (after > 0) munmap(start + size, after);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

}  // namespace
}  // namespace cukit::preload

#pragma GCC visibility push(default)
extern "C" {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
void* mmap(void* place, std::size_t size, int access, int flags, int file, off_t offset) noexcept {
  using namespace cukit::preload;
  const bool is_heap = place == nullptr && access == (PROT_READ | PROT_WRITE) &&
                       (flags & ~MAP_NORESERVE) == (MAP_PRIVATE | MAP_ANONYMOUS);
  if (is_heap && size >= kHugePage && size <= PTRDIFF_MAX && size % kLargestSmallPage == 0 &&
      wants_huge_pages()) {
    const int earlier_error = errno;
    void* const block = map_huge_pages(size, access, flags);
    errno = earlier_error;
    if (block != MAP_FAILED) return block;
  }
  return map_in_kernel(place, size, access, flags, file, offset);
}

void* mmap64(void* place, std::size_t size, int access, int flags, int file, off_t offset) noexcept
    __attribute__((alias("mmap")));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
#pragma GCC visibility pop
