#pragma once

#include <optional>
#include <string>

#include "base/version.hpp"
#include "os/types.hpp"

namespace cukit {

// A project's cukit.toml. It comes with someone else's code, so it names versions and never a program,
// a path or an address.
struct Project {
  Path file;
  std::optional<Version> cuda;
  std::optional<std::string> host;    // a family, perhaps with a version: "gcc@13", "msvc"
  Strings components;                 // "cublas"
  Strings architectures;              // "sm_90", "compute_80"
  std::optional<std::string> engine;  // "nvcc" or "clang"
  std::optional<std::string> source;  // "conda-forge", "pypi" or "nvidia"
  Strings platforms;                  // to lock, beside this machine's
  std::optional<bool> portable;       // whether paths below its folder are compiled as relative

  Path lock_file() const { return file.parent_path() / "cukit.lock"; }
};

// The nearest cukit.toml in the folder or above it.
std::optional<Path> find_project_file(const Path& folder);
Project read_project(const Path& file);
// Both of those, from the current folder.
std::optional<Project> find_project();

}  // namespace cukit
