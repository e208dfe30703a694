#pragma once

#include "setup/python/cuda_packages.hpp"
#include "setup/resolve.hpp"

// An attached Python finds its toolkit without `cukit exec`. One .pth file in its site-packages runs
// config/attach.py as Python starts, and names a shim; nothing else of the environment changes.
namespace cukit {

inline constexpr std::string_view kAttachmentName = "cukit-attach.pth";
// That file sets this variable.
inline constexpr std::string_view kAttachedVariable = "_CUKIT_ATTACHED";

bool is_attached(const PythonFolders& python);

// Throws an Error unless this user may write the file.
void require_writable(const PythonFolders& python);

void attach(const PythonFolders& python, const ResolvedProfile& resolved);

// Returns whether it was attached.
bool detach(const PythonFolders& python);

}  // namespace cukit
