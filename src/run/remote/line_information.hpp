#pragma once

#include <optional>
#include <string>

#include "os/process.hpp"

// The .file directives of PTX are the only place where cicc and ptxas look at the machine that they run on.
namespace cukit {

// Whether this ptxas records the time and size of each source, as that of CUDA 13.2 does and 13.5 does not.
// It assembles an empty kernel in `folder` with and without its source, and gives nothing if that fails.
std::optional<bool> records_source_stamps(os::Command ptxas, const Path& folder);

// A worker lacks the sources, so this writes each one's time and size into its .file directive, where such a
// ptxas looks first. Gives nothing if a directive has an unknown form.
std::optional<std::string> with_source_stamps(std::string_view ptx, os::FileMonitor* monitor);

// cicc completes a relative name with its working folder. This replaces the worker's, whose last part is
// `remote_name`, with the local one.
std::string with_working_folder(std::string_view ptx, std::string_view remote_name,
                                const std::string& folder);

}  // namespace cukit
