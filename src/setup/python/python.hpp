#pragma once

#include <optional>
#include <string>

#include "base/version.hpp"
#include "os/types.hpp"
#include "setup/python/python_environment.hpp"

namespace cukit {

struct Torch {
  std::string version;              // "2.11.0+cu130"
  Version cuda;                     // what it was built with: 13.0
  Path folder;                      // site-packages/torch
  Path python_headers;              // where Python.h should be
  std::optional<Path> environment;  // nothing for a system's Python
};

// Returns the PyTorch that this Python would import; a folder stands for that environment's Python. Throws an
// Error when there is none, or it was built without CUDA.
Torch torch_of(const Path& python);

// Whether that would succeed.
bool has_cuda_torch(const Path& python);

// Returns the PyTorch of the environment that the command will work in, if it has one that uses CUDA.
std::optional<Torch> torch_for(const Strings& command);

// Returns a note for a user who has just named tools for this profile, if the active environment overrules
// it.
std::optional<std::string> note_on_environment(const std::string& profile_name);

}  // namespace cukit
