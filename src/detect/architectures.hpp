#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "os/types.hpp"

// GPU architectures, as people write them and as nvcc takes them.
namespace cukit {

// 90 for "sm_90", "sm_90a", "compute_90", "90" or "9.0".
std::optional<int> parse_architecture(std::string_view written);

// Returns the proper names, without repeats. It also reads "9.0+PTX", "90-virtual", names of GPUs such as
// "h100", and lists of these. Throws a usage Error for any other word.
Strings architectures_named(const Strings& written);

// "all", "all-major" and "native" mean something only for a given toolkit and machine.
bool is_architecture_keyword(std::string_view word);

// Like architectures_named(), but keeps those keywords.
Strings architecture_list(const Strings& written);

// nvcc's options: "sm_90" is that GPU's code, and "compute_90" is PTX. A lone "sm_90" gets its PTX too.
Strings architecture_arguments(const Strings& architectures);

}  // namespace cukit
