#pragma once

#include "detect/inventory.hpp"
#include "doctor/check.hpp"

namespace cukit {

// Has a worker assemble a small kernel with this toolkit's ptxas, and compares the cubin with a local one.
// Gives no check unless remote execution is set.
Checks check_cluster(const Toolkit& toolkit);

}  // namespace cukit
