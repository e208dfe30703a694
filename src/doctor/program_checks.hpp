#pragma once

#include <vector>

#include "doctor/check.hpp"
#include "profile/toolchain.hpp"

// The checks of what is built with the toolchain.
namespace cukit {

// The CUDA version that a PyTorch was built with, against the toolkit.
Check check_pytorch(const Version& cuda, const Toolkit& toolkit);

// Builds config/probes/launch.cu for the profile's architectures, or else for these GPUs, and runs it.
Check check_launch(const Toolchain& toolchain, const std::vector<Gpu>& gpus);

}  // namespace cukit
