#include "cli/finding_output.hpp"

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/json_output.hpp"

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

}  // namespace cukit::cli
