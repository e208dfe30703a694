#include "base/notes.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"

namespace cukit {

bool is_new_note(std::string_view text) {
  const Path mark = cache_folder() / "notes" / hash_of(text);
  std::error_code problem;
  if (age_of(mark) > std::chrono::minutes(10)) fs::remove(mark, problem);
  // Only one process can make the folder.
  return fs::create_directories(mark, problem) || problem;
}

}  // namespace cukit
