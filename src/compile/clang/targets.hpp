#pragma once

#include <functional>

#include "compile/arguments/invocation.hpp"

namespace cukit {

// One device pass, and what becomes of its PTX. Architectures are bare: "90", "90a".
struct DeviceTarget {
  std::string architecture;
  Strings assembled_for;
  bool keeps_ptx = false;

  bool operator==(const DeviceTarget&) const = default;
};

// What the words native, all and all-major stand for.
struct ArchitectureNames {
  std::vector<int> known;           // to the toolkit, ascending; empty for a release that cukit does not know
  std::function<Strings()> native;  // "sm_90", or "compute_90" for a GPU that is newer than the toolkit
};

// What -arch, -code and -gencode ask for, ascending and never empty. Throws an Error for a mistake in them.
std::vector<DeviceTarget> device_targets(const Invocation& invocation, const ArchitectureNames& names);

// Only what these GPUs would load; all of it if there are none.
std::vector<DeviceTarget> targets_for(const std::vector<int>& gpus, std::vector<DeviceTarget> targets);

// The architecture that nvcc compiles for when it is not told.
std::string default_architecture(const ArchitectureNames& names);

// The value of __CUDA_ARCH_LIST__: "800,900".
std::string architecture_list(const std::vector<DeviceTarget>& targets);

}  // namespace cukit
