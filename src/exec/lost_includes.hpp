#pragma once

#include <string_view>

#include "detect/inventory.hpp"

namespace cukit {

// The standard and Thrust headers that declare the names which a compiler's messages call unknown. A project
// lacks such an #include when the releases that it was written for brought the header in by themselves.
Strings lost_includes(std::string_view messages, const Toolkit& toolkit);

}  // namespace cukit
