#pragma once

#include <string>

#include "detect/inventory.hpp"
#include "doctor/cure.hpp"
#include "doctor/explain.hpp"

// Reads a build's end: what would cure its failure, and what the user should hear of its success.
namespace cukit {

// nvcc quotes a call to a function that is a macro without the function's name. This puts the source's own
// line below each such error, where its file can be read.
std::string with_source_lines(std::string_view log);

// All the components that the findings or cukit's own messages name, and the first release and compiler.
Cure cure_in(const std::vector<ExplainedFinding>& findings, std::string_view log);

std::string repair_note(const Strings& phrases);

// Each of `compiles` lists one compile's images, as "sm_80,compute_80". Empty unless some GPU here can run
// none.
std::string note_on_unusable_code(const Strings& compiles, const std::vector<Gpu>& gpus);

}  // namespace cukit
