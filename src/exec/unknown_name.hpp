#pragma once

#include <string>
#include <string_view>

namespace cukit {

// The name that a compiler's error says is not declared: "FLT_MAX", "std::sort" or "thrust::sort". Empty for
// another kind of line, or a member of something else.
std::string unknown_name(std::string_view line);

}  // namespace cukit
