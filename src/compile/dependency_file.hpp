#pragma once

#include "compile/arguments/invocation.hpp"
#include "run/runner.hpp"

namespace cukit {

DependencyStyle dependency_style(const Invocation& invocation, const Path& source);

// Writes the file that nvcc would for -MD and -MMD.
StageResult perform(const action::WriteDependencyFile& action, const StageJob& job);

// The same layout for a list of headers, with every letter that make would misread escaped.
std::string dependency_rule(const Paths& headers, const Path& source, const DependencyStyle& style);

// The prerequisites in a file that a compiler's -MD wrote.
Paths parse_make_rule(std::string_view rule);

}  // namespace cukit
