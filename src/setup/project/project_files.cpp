#include "setup/project/project_files.hpp"

#include <array>
#include <deque>

#include "base/files.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

constexpr std::size_t kMostEntries = 200'000;

struct FilePattern {
  std::string_view glob;  // in lower case
  FileRole role;
};

// The first that fits decides. A copy of CUDA's header, or a CMake module for finding things, names far more
// than the project uses.
constexpr auto kFilePatterns = std::to_array<FilePattern>({
    {"cuda.h", FileRole::None},
    {"*.cu", FileRole::CudaSource},
    {"*.cuh", FileRole::CudaSource},
    {"*.c", FileRole::Source},
    {"*.cc", FileRole::Source},
    {"*.cpp", FileRole::Source},
    {"*.cxx", FileRole::Source},
    {"*.h", FileRole::Source},
    {"*.hpp", FileRole::Source},
    {"find*.cmake", FileRole::None},
    {"cmakelists.txt", FileRole::Build},
    {"*.cmake", FileRole::Build},
    {"*makefile*", FileRole::Build},
    {"*.mk", FileRole::Build},
    {"configure.ac", FileRole::Build},
    {"setup.py", FileRole::Build},
    {"meson.build", FileRole::Build},
    {"xmake.lua", FileRole::Build},
    {"premake*.lua", FileRole::Build},
    {"sconstruct", FileRole::Build},
    {"build.rs", FileRole::Build},
    {"*cgo*.go", FileRole::Build},
    {"*build*.sh", FileRole::Build},
    {"*env*.y*ml", FileRole::Environment},
    {"*conda*.y*ml", FileRole::Environment},
    {"meta.yaml", FileRole::Environment},
    {"pixi.toml", FileRole::Environment},
    {"pyproject.toml", FileRole::Requirements},
    {"*requirements*.txt", FileRole::Requirements},
    {"*dockerfile*", FileRole::Dockerfile},
    {"containerfile", FileRole::Dockerfile},
    {"devcontainer.json", FileRole::Dockerfile},
});

// The usual command builds none of these, or not all of them.
bool is_side_folder(std::string_view name) {
  constexpr std::array kGlobs = {"test*", "example*", "sample*", "bench*",  "doc",    "docs",       "*party*",
                                 "ext*",  "vendor*",  "deps",    "contrib", "legacy", "deprecated", "demo*"};
  return std::ranges::any_of(kGlobs, [&](const char* glob) { return matches_glob(name, glob); });
}

bool is_foreign_folder(const std::string& name) {
  return (name.starts_with('.') && name != ".github" && name != ".devcontainer") || name == "node_modules" ||
         name == "site-packages";
}

void add_if_telling(const Path& file, ProjectFiles& files) {
  const std::string name = file.filename().string();
  const bool is_workflow = name.ends_with("ml") && file.parent_path().filename() == "workflows";
  const FileRole role = is_workflow ? FileRole::Workflow : role_of_file(name);
  if (role != FileRole::None) files.to_read.push_back({file, role});
}

struct PendingFolder {
  Path path;
  bool is_read = true;
};

}  // namespace

FileRole role_of_file(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const FilePattern& pattern : kFilePatterns) {
    if (matches_glob(lower, pattern.glob)) return pattern.role;
  }
  return FileRole::None;
}

ProjectFiles list_project(const Path& folder) {
  ProjectFiles files;
  std::size_t entries = 0;
  for (std::deque<PendingFolder> pending = {{folder}}; !pending.empty() && entries < kMostEntries;
       pending.pop_front()) {
    const PendingFolder here = pending.front();
    const bool is_configured =
        is_file(here.path / "CMakeCache.txt") || is_folder(here.path / "meson-private");
    if (is_configured) files.build_folders.push_back(here.path);
    const bool is_read = here.is_read && (!is_configured || here.path == folder);
    std::error_code problem;
    for (fs::directory_iterator entry(here.path, problem), end; !problem && entry != end;
         entry.increment(problem), ++entries) {
      const std::string name = entry->path().filename().string();
      std::error_code unknown;
      if (entry->is_symlink(unknown)) continue;
      if (entry->is_directory(unknown)) {
        if (!is_foreign_folder(name))
          pending.push_back({*entry, is_read && !is_side_folder(lower_case(name))});
      } else if (!is_configured && (name == "config.status" || name == ".qmake.stash")) {
        files.build_folders.push_back(here.path);
      } else if (name.ends_with(".o") || name.ends_with(".obj")) {
        files.objects.push_back(*entry);
      } else if (is_read && entry->is_regular_file(unknown)) {
        add_if_telling(*entry, files);
      }
    }
  }
  return files;
}

}  // namespace cukit
