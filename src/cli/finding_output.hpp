#pragma once

#include <string>
#include <vector>

#include "doctor/explain.hpp"
#include "os/process.hpp"
#include "os/terminal.hpp"

namespace cukit::cli {

// A finding's line of the log, without control codes or bytes that are not UTF-8.
std::string printable_evidence(const Finding& finding);

// A paragraph for each finding: its cause, its line of the log and its fix.
std::string findings_text(const std::vector<ExplainedFinding>& findings, os::Stream stream);

}  // namespace cukit::cli
