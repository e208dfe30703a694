#pragma once

#include <string>

#include "compat/verdict.hpp"
#include "detect/inventory.hpp"
#include "os/process.hpp"

namespace cukit {

enum class ProbeEnding { Passed, Failed, CouldNotRun };

struct ProbeResult {
  ProbeEnding ending = ProbeEnding::CouldNotRun;
  std::string log;
  Path loaded_libstdcxx;  // what the probe loaded when it started, if it did and the platform says
};

// nvcc with this host compiler, apart from the user's NVCC_ variables and in English.
os::Command isolated_nvcc(const Toolkit& toolkit, const HostCompiler& host, const Strings& arguments);

// One attempt: builds config/probes/probe.cu and starts it, or compiles the user's own source.
ProbeResult run_probe(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options,
                      const Strings& flags);

// The line that best says why a compiler failed.
std::string first_error_in(std::string_view log);

}  // namespace cukit
