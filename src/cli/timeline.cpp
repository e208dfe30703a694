#include "cli/timeline.hpp"

#include <array>

#include "base/console.hpp"
#include "base/text.hpp"

namespace cukit::cli {
namespace {

std::string timeline_bar(const StageRecord& stage, double total) {
  constexpr int kColumns = 30;
  const int first = std::min(static_cast<int>(stage.started.count() / total * kColumns), kColumns - 1);
  const int last = std::max(static_cast<int>(stage.ended.count() / total * kColumns), first + 1);
  const bool ran = stage.outcome.work == Work::Ran;
  const std::string filled = replace_all(std::string(last - first, '#'), "#", ran ? "█" : "░");
  return formatted("|{}{}{}|", std::string(first, ' '),
                   styled(filled, ran ? Style::Warning : Style::Good, os::Stream::Err),
                   std::string(kColumns - last, ' '));
}

}  // namespace

std::string explanation_of(const OrPassthrough<CompileReport>& result) {
  if (const auto* const declined = std::get_if<Passthrough>(&result)) {
    return "nvcc ran the whole command: " + declined->reason;
  }
  const auto& report = std::get<CompileReport>(result);
  if (report.stages.empty()) return "nothing changed: the result came from the cache, and no compiler ran";
  double total = 1e-6;
  for (const StageRecord& stage : report.stages) total = std::max(total, stage.ended.count());

  constexpr std::array kWork = {"ran", "cached", "skipped"};
  std::vector<Strings> rows;
  rows.reserve(report.stages.size());
  for (const StageRecord& stage : report.stages) {
    const std::string_view work =
        stage.outcome.exit_code != 0 ? "failed" : kWork.at(static_cast<std::size_t>(stage.outcome.work));
    rows.push_back(
        {stage.source.filename().string(), stage.name, timeline_bar(stage, total),
         formatted("{:6.2f} s", (stage.ended - stage.started).count()),
         stage.outcome.why.empty() ? std::string(work) : formatted("{}: {}", work, stage.outcome.why)});
  }
  return formatted("{}\n{:.2f} s in all{}", aligned_table(rows), total,
                   report.not_stored.empty() ? "" : "; not cached as a whole: " + report.not_stored);
}

}  // namespace cukit::cli
