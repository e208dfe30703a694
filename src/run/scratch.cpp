#include "run/scratch.hpp"

#include "os/system.hpp"

namespace cukit {
namespace {

// This file names the process that uses the folder. A lock would not do, since other machines that share the
// disk may not see it.
constexpr const char* kOwnerFile = "owner";

void remove_abandoned(const Path& parent) {
  // Another machine's folder is left alone until no compile can still be running there.
  constexpr std::chrono::days kLongestCompile(3);
  std::error_code problem;
  for (fs::directory_iterator entry(parent, problem), end; !problem && entry != end;
       entry.increment(problem)) {
    const Path& folder = entry->path();
    if (!folder.filename().string().starts_with("cukit-") || !is_file(folder / kOwnerFile)) continue;
    std::error_code ignored;
    if (os::has_ended(try_read_file(folder / kOwnerFile).value_or("")) || age_of(folder) > kLongestCompile)
      fs::remove_all(folder, ignored);
  }
}

}  // namespace

Scratch::Scratch() {
  write_file_atomically(path() / kOwnerFile, os::process_identity());
  remove_abandoned(path().parent_path());
}

bool Scratch::is_intact() const { return is_file(path() / kOwnerFile); }

}  // namespace cukit
