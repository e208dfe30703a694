#pragma once

#include <string>
#include <string_view>

#include "detect/inventory.hpp"

// glibc 2.41 began to declare, as noexcept, math functions that CUDA had long declared without it.
namespace cukit {

// The functions that a failed compile says were declared in two ways.
Strings clashing_math_functions(std::string_view log);

// The header with noexcept on its declarations and definitions of those C functions.
std::string with_noexcept(std::string_view header, const Strings& functions);

// An include folder that stands before the toolkit's, with corrected copies of its math headers and of the
// headers that lead to them. The toolkit is only read.
Path write_math_overlay(const Toolkit& toolkit, const Strings& functions);

}  // namespace cukit
