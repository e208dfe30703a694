#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/version.hpp"

namespace cukit {

// What cukit can install.
enum class Tool { Cuda, Gcc, Clang, Icx, Msvc, CMake, Ninja, Libpython };

// CMake, Ninja, and Python's headers and import libraries. Builds on Windows need them beside the pair.
bool is_build_aid(Tool tool);

std::string_view tool_name(Tool tool);
// Its C++ compiler: "nvcc", "g++". All but MSVC have it in bin/.
std::string_view tool_program(Tool tool);
// In any letter case; also takes the names of the programs: nvcc, g++, clang++, icpx, cl.
std::optional<Tool> tool_named(std::string_view name);

// "cuda", "cuda@12", "gcc@13.3", "gcc@14-for-linux-aarch64".
struct ToolSpec {
  Tool tool = Tool::Cuda;
  Version version;  // empty for any
  // The platform of a cross build. GCC is then a cross compiler, and CUDA is only headers and libraries.
  std::string target;

  std::string string() const;
  // MSVC goes by its toolset, such as 14.39. A spec may also name its compiler, 19.39, or its year, 2022.
  bool covers(const Version& release) const;
};

// Returns what a spec or an ID ends in: "-for-linux-aarch64", or nothing for an empty target.
std::string target_suffix(std::string_view target);

// Also takes an install's ID, "cuda-12.4.1". Throws a usage Error for anything else.
ToolSpec parse_tool_spec(std::string_view text);

}  // namespace cukit
