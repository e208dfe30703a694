#pragma once

#include <optional>
#include <string>

#include "os/process.hpp"

namespace cukit {

// Compiles config/probes/cache_probe.cu in `folder`, with `cukit` and with `plain`. Each is a command that
// takes nvcc's arguments, and the first must have an empty cache. Says what went wrong, unless the two
// results agree, a second compile is a hit, and an edited and a shadowing header are both noticed.
std::optional<std::string> try_cache(const Path& folder, os::Command cukit, os::Command plain);

}  // namespace cukit
