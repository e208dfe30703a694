#pragma once

#include <string_view>

#include "os/types.hpp"

namespace cukit {

// What a file's name says that it can tell about a project. The last four state a CUDA release, and the
// earlier of those are closer to how the project is really built.
enum class FileRole { None, Build, CudaSource, Source, Environment, Requirements, Dockerfile, Workflow };

FileRole role_of_file(std::string_view name);

struct ProjectFile {
  Path path;
  FileRole role = FileRole::None;
};

struct ProjectFiles {
  std::vector<ProjectFile> to_read;  // none of examples, tests or others' code
  Paths objects;
  Paths build_folders;  // those that CMake, Meson, qmake or autoconf has configured
};

// Follows no link, and stops after 200,000 entries.
ProjectFiles list_project(const Path& folder);

}  // namespace cukit
