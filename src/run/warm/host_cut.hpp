#pragma once

#include "os/types.hpp"
#include "run/warm/cut.hpp"

// Reads the C++ that cudafe++ writes for the host compiler, to find the part that can be precompiled.
namespace cukit {

struct HostCut {
  std::size_t offset = 0;
  // GCC keeps no `#pragma GCC diagnostic` in a precompiled header. These lines start the tail, and turn
  // off from there on what the head had turned off. Options would silence the head's earlier lines too.
  std::string pragmas;
};

// The last place between two declarations that comes before the cut of the preprocessed text, and at which no
// pragma is in force that a precompiled header would lose.
std::optional<HostCut> host_cut(std::string_view generated, std::string_view preprocessed, const Cut& cut);

// Whether two runs of GCC wrote the same assembly, but for the numbers of labels that reach no object.
bool is_same_assembly(std::string_view one, std::string_view other);

}  // namespace cukit
