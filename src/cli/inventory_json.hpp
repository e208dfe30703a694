#pragma once

#include "cli/json_output.hpp"
#include "detect/inventory.hpp"

// The same shapes in every command. A path that is not known, as in a prediction, is null.
namespace cukit::cli {

Json json_of(const Toolkit& toolkit);
Json json_of(const HostCompiler& host);
// `driver` and `gpus`.
Json json_of(const Devices& devices);

}  // namespace cukit::cli
