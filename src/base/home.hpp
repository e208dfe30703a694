#pragma once

#include "os/types.hpp"

// Where cukit keeps its state: all under CUKIT_HOME when that is set, else in the user's usual folders.
// No folder is made until something is written to it. A folder that cukit must write to and cannot has a
// stand-in, in the user's cache or among the temporary files.
namespace cukit {

// Replaces the ~ of a leading ~/ with the user's home folder.
Path with_home_expanded(const std::string& written);

// What people write and keep: profiles/, settings.toml, config/.
Path settings_folder();
// A file under profiles/, or its stand-in when it is not there and cannot be made.
Path profile_path(const Path& relative);
// The folder that new profiles go to.
Path writable_profiles_folder();

// The user's own installs of toolkits and compilers, one folder each.
Path store_folder();
// That one, and then the read-only ones of CUKIT_STORES.
Paths store_folders();
// A path into an install is gone once its store has moved. Returns where it is now, or else the same path.
Path after_store_move(const Path& path);

// These two outlive the cache, because profiles, build folders and programs come to name them: the files
// that make a pair work, and the folders that stand in for toolkits.
Path repairs_folder();
Path shims_folder();
// When each install and profile was last used, and by what.
Path uses_folder();
// What can be worked out again, and may be deleted at any time.
Path cache_folder();
// The same folder, never its stand-in: what a read-only home already holds can still be read.
Path own_cache_folder();

}  // namespace cukit
