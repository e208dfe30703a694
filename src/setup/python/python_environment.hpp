#pragma once

#include <optional>

#include "os/types.hpp"

// Finds the virtual or conda environment that a command will work in. No Python is started.
namespace cukit {

// Returns the Python of a folder that is an environment or holds one, and any other path as it is.
Path python_at(const Path& path);

// Returns the real path of a folder that is a virtual or conda environment, or an embedded Python such as
// ComfyUI's.
std::optional<Path> environment_at(const Path& folder);

// Takes the environment that the command's program lies in, the one that uv would use if the program is uv,
// the activated one, or that of the first Python on PATH.
std::optional<Path> environment_for(const Strings& command);

// Returns the first Python on PATH. Throws an Error when there is none.
Path default_python();

// Returns the Python that `--for-python` means, which may be that of a .venv that nobody has activated.
Path python_to_match();

bool is_made_by_uv(const Path& environment);

}  // namespace cukit
