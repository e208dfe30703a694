#include "cli/finding_output.hpp"

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/json_output.hpp"
#include "doctor/interactive.hpp"
#include "os/output_relay.hpp"

namespace cukit::cli {

std::string printable_evidence(const Finding& finding) {
  std::string line = finding.evidence;
  std::erase_if(line, [](unsigned char letter) { return letter < ' ' || letter == '\x7f'; });
  return Json::parse(Json(line).dump(-1, ' ', false, Json::error_handler_t::ignore)).get<std::string>();
}

std::string findings_text(const std::vector<ExplainedFinding>& findings, os::Stream stream) {
  Strings blocks;
  for (const Finding& finding : findings) {
    blocks.push_back(formatted("{}\n  seen: {}\n  fix: {}", styled(finding.cause, Style::Bold, stream),
                               styled(printable_evidence(finding), Style::Dim, stream), finding.fix));
  }
  return join(blocks, "\n\n");
}

void run_and_explain(const os::Command& command, const Toolkit& toolkit) {
  if (os::is_terminal(os::Stream::In) && is_interactive(command)) os::replace_process(command);
  os::run_with_relay(command, [&](std::string_view output) {
    try {
      const std::vector<ExplainedFinding> findings = explain(output, {.profile_toolkit = toolkit});
      if (!findings.empty()) print_note("\ncukit: " + findings_text(findings, os::Stream::Err));
    } catch (const std::exception& problem) {
      // The exit code must stay the command's.
      print_warning(formatted("cannot explain the failure: {}", problem.what()));
    }
  });
}

}  // namespace cukit::cli
