#pragma once

#include <optional>
#include <string>

#include "compat/releases.hpp"
#include "compat/verdict.hpp"
#include "detect/names.hpp"

// Verdicts from the tables alone, for toolkits and compilers that need not be installed.
namespace cukit {

// What of the machine bears on a pair.
struct SystemTraits {
  std::optional<Version> glibc;
  std::string processor;
};
SystemTraits this_system();

// The compiler that a spec stands for; without a version, the newest that the release takes.
HostCompiler imagined_host(const HostSpec& spec, const Release& release);

// 20 for "c++20", "gnu++20" or "20".
std::optional<int> parse_standard(std::string_view text);

Verdict predict_pair(const Release& release, const HostCompiler& host, const JudgeOptions& options,
                     const SystemTraits& system);

}  // namespace cukit
