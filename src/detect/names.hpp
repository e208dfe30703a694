#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "detect/inventory.hpp"

// How toolkits and compilers are named: in JSON, in messages and on the command line.
namespace cukit {

// "gcc", "clang", "msvc", "icc", "icx".
std::string_view name_of(HostFamily family);
// "standard", "debian", "conda", "pip", "hpc-sdk", "store".
std::string_view name_of(Layout layout);

// In any letter case; also "g++", "clang++", "cl", "icpc" and "icpx".
std::optional<HostFamily> parse_family(std::string_view name);

// "GCC", "Clang", ...
std::string_view title_of(HostFamily family);
// "CUDA 12.4", "GCC 12.2.0".
std::string title_of(const Toolkit& toolkit);
std::string title_of(const HostCompiler& host);

// "CUDA 13.0 with GCC 12.2.0".
std::string pair_title(const Toolkit& toolkit, const HostCompiler& host);

// Why it was passed over, with its path.
std::string sentence_of(const Rejected& candidate);

// "gcc", "gcc@13", "msvc@19.44", "msvc@14.44" or "msvc@2022": compilers that need not be installed.
struct HostSpec {
  HostFamily family = HostFamily::Gcc;
  Version version;  // empty for any

  bool matches(const HostCompiler& host) const;
  std::string string() const;
};

// The first and last compiler version of Visual Studio 2008 to 2026.
std::optional<std::pair<Version, Version>> msvc_versions_of_year(int year);

std::optional<HostSpec> parse_host_spec(std::string_view text);
// "12", "12.4" or "cuda@12.4".
std::optional<Version> parse_cuda_spec(std::string_view text);

}  // namespace cukit
