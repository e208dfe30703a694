// The folder of the local compile cache. It holds its users' code, so what cukit puts there is private,
// unless the folder is shared on purpose: then it is open to whoever may write to the folder itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/types.hpp"

namespace cukit {

// CUKIT_CACHE_DIR, or else a folder in the user's cache folder.
Path compile_cache_folder();
// Holds manifests and entries, and nothing else: any file under it may be removed to make room.
Path entries_folder();
// Holds the counters and the log.
Path records_folder();

// Makes those folders, and gives them their permissions. Returns a note if this user cannot write there.
std::optional<std::string> prepare_cache_folder();

// Both write a file in one of them. No failure of the disk is an error.
bool write_cache_file(const Path& file, std::string_view bytes);
void append_to_cache_file(const Path& file, std::string_view bytes);

}  // namespace cukit
