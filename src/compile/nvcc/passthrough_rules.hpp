#pragma once

#include "compile/arguments/invocation.hpp"
#include "compile/nvcc/listing.hpp"

// When cukit can do exactly what nvcc would, and when it must let nvcc do it.
namespace cukit {

// From the arguments alone, which saves asking nvcc for its plan. A command that only links is left to
// nvcc too, unless `takes_links`.
std::optional<Passthrough> objection_to(const Invocation& invocation, bool takes_links = false);

using HostWordTest = bool (*)(const std::string& word);
// Gives the listing back, unless it has a step that cukit cannot follow.
OrPassthrough<Listing> checked_listing(OrPassthrough<Listing> parsed, const Invocation& invocation,
                                       HostWordTest is_plain);

}  // namespace cukit
