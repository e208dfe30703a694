#pragma once

#include "compile/nvcc/listing.hpp"
#include "run/runner.hpp"

// The host code includes the launch stubs of the last architecture, so its cicc must parse the file even when
// nothing else of it is wanted. With many templates that takes as long as a compile. The stubs of the one
// architecture that is built can stand in, as they would if it came last in nvcc's list.
namespace cukit {

Path stubs_of(const ListedCommand& cicc);

// The stage that replaces `cicc`, or nothing if no other architecture can lend it stubs.
std::optional<Stage> stub_borrowing_stage(Stage cicc, const ListedCommand& command, const Listing& listing);

// Runs cicc after all, unless the host code is sure to link with the other stubs.
StageResult perform(const action::BorrowStubs& action, const StageJob& job);

}  // namespace cukit
