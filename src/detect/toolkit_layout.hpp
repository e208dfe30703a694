#pragma once

#include <optional>
#include <string_view>

#include "detect/inventory.hpp"

namespace cukit {

// What marks a shim (profile/shim.hpp): its copy of the profile, and its link to the real nvcc. On
// Windows that is a file which holds the path.
inline constexpr std::string_view kShimProfile = "cukit-profile.toml";
inline constexpr std::string_view kShimNvcc = "toolkit-nvcc";

// From what `nvcc --version` prints.
std::optional<Version> parse_nvcc_version(std::string_view text);

// The toolkit around a real nvcc, read from its folders alone.
Toolkit toolkit_around(const Path& nvcc, const Version& version);

// The first of the toolkit's include folders that holds the header, such as "crt/host_config.h".
std::optional<Path> find_header(const Toolkit& toolkit, const Path& header);

// The file that -l finds in the toolkit, which may be a stub.
std::optional<Path> find_library(const Toolkit& toolkit, std::string_view library);

// Whether only a library's headers are installed. They bring a link to it that leads nowhere yet.
bool awaits_library(const Toolkit& toolkit, std::string_view library);

// Says whether a file beside nvcc is the toolkit's. Debian and conda keep nvcc among unrelated programs.
bool belongs_to_toolkit(const Toolkit& toolkit, const Path& program);

// Windows has no run paths, so a program finds the toolkit's DLLs only with these on PATH.
Paths dll_folders(const Toolkit& toolkit);

// Those of the toolkit's folders that lie outside its root, as the HPC SDK's libraries do. nvcc searches
// none.
Paths folders_apart(const Toolkit& toolkit, Paths folders);

}  // namespace cukit
