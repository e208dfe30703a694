#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/types.hpp"

namespace cukit {

// Throws an Error that names the file and the system's reason.
std::string read_file(const Path& file);
// The same, with a quick refusal of a file, pipe or device that has more bytes.
std::string read_small_file(const Path& file, std::int64_t largest);
// Nothing for an absent file; one that is there but cannot be read throws.
std::optional<std::string> read_file_if_present(const Path& file);
// Nothing for a file that is absent or cannot be read.
std::optional<std::string> try_read_file(const Path& file);

void write_file(const Path& file, std::string_view bytes);
// Readers see the old file or the whole new one. Missing folders are made.
void write_file_atomically(const Path& file, std::string_view bytes);
// For what can be worked out again: a full or read-only disk is no error.
bool try_write_file_atomically(const Path& file, std::string_view bytes);

// Adds to the end in one write, so that several processes need no lock. A failure is no error.
void try_append_to_file(const Path& file, std::string_view bytes);

// The lines of a file that may not be there, such as one of the kernel's. None if it cannot be read.
Strings try_read_lines(const Path& file);

// These follow links and never throw.
bool is_file(const Path& path);
bool is_folder(const Path& path);
// The time since the file was written; nothing if it is not there.
std::optional<std::chrono::duration<double>> age_of(const Path& file);

// Absolute, with links resolved as far as the path exists.
Path real_path(const Path& path);
// Sorted; empty for a folder that cannot be listed.
Paths entries_of(const Path& folder);

// The folders of a list such as PATH.
Paths split_search_path(std::string_view list);
// The first executable of that name in the folders. The platform's suffix (.exe) may be left out.
std::optional<Path> find_program(std::string_view name, const Paths& folders);
std::optional<Path> find_on_path(std::string_view name);

// Twelve random letters and digits, for names that must not collide.
std::string random_name();

// A private folder that is removed with its owner.
class TempDir {
 public:
  explicit TempDir(const Path& parent = temporary_folder());
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const Path& path() const { return path_; }
  static Path temporary_folder();

 private:
  Path path_;
};

}  // namespace cukit
