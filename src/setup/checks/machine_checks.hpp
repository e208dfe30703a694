#pragma once

#include "base/console.hpp"
#include "doctor/driver_checks.hpp"

namespace cukit {

// All of `cukit doctor`'s checks, in the order of the chain from the kernel module to a running kernel.
Checks check_machine(const DriverState& driver, const Notify& notify);

}  // namespace cukit
