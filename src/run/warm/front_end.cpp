#include "run/warm/front_end.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "cache/output_files.hpp"
#include "run/runner.hpp"
#include "run/warm/paused_tool.hpp"

namespace cukit {
namespace {

// A front end holds about this many bytes for each one that it has read.
constexpr std::uint64_t kFrontEndGrowth = 100;

const Path& text_input(const ToolRun& run) { return run.stage.inputs.front(); }
Path head_file(const Path& folder, const ToolRun& run) {
  return folder / "head" / text_input(run).filename();
}

std::optional<PausedTool> pause_after(std::string_view head, const ToolRun& run) {
  std::optional<Resident> resident = run.create_resident(head.size() * kFrontEndGrowth);
  if (!resident) return std::nullopt;
  write_file_atomically(head_file(resident->folder(), run), head);
  // Its other input, the module id, differs between compiles. Were it read early, its absence would end the
  // tool.
  return PausedTool::start(*std::move(resident), run, {.input = text_input(run).filename().string()},
                           [](os::Access access, const std::string& /*path*/) { return access; });
}

// Errors in the source end with a count. Any other failure may come from having been paused.
bool succeeded_or_found_errors(const os::Completed& result) {
  return result.exit_code == 0 ||
         (contains(result.err, " detected in the compilation of ") && !contains(result.err, "atastrophic"));
}

std::optional<os::Completed> run_fork(PausedTool& tool, const ToolRun& run) {
  std::optional<os::Completed> result = tool.resume(run, [](os::Access, const std::string&) {});
  if (!result || !succeeded_or_found_errors(*result)) return std::nullopt;
  const std::string work = (tool.folder() / "work").string();
  const Paths written = run.moved_to(run.scratch).stage.outputs;
  for (std::size_t index = 0; index < written.size() && result->succeeded(); ++index) {
    const std::optional<std::string> content = try_read_file(written[index]);
    if (!content) continue;
    const bool names_work = long_text_contains(*content, work);
    if (names_work && content->find('\0') != std::string::npos) return std::nullopt;
    if (names_work || written[index] != run.stage.outputs[index])
      write_output_file(run.stage.outputs[index], replace_all(*content, work, run.scratch.string()));
  }
  return result;
}

// The messages, and then each output, which is removed.
Strings take_outcome(const os::Completed& result, const ToolRun& run) {
  Strings outcome = {std::to_string(result.exit_code), result.out, result.err};
  for (const Path& output : run.stage.outputs) {
    outcome.push_back(try_read_file(output).value_or("no file"));
    fs::remove(output);
  }
  return outcome;
}

// Gives nothing if it could not be found out this time.
std::optional<bool> probe_resuming(const ToolRun& real) {
  const TempDir folder(real.scratch);
  ToolRun run = real.moved_to(folder.path());
  run.recorder = nullptr;
  for (std::size_t index = 1; index < run.stage.inputs.size(); ++index)
    fs::copy_file(real.stage.inputs[index], run.stage.inputs[index]);
  // The probe's warnings must stay warnings. The added option also gives its resident a key of its own.
  Strings& words = run.stage.command.arguments;
  std::erase_if(words,
                [](const std::string& word) { return word == "--promote_warnings" || word == "-Werror"; });
  words.insert(words.begin(), {"--diag_warning", "177"});
  const std::string text(embedded_file("probes/warm_probe.ii"));
  std::optional<PausedTool> tool = pause_after(text.substr(0, text.rfind("\n# ") + 1), run);
  if (!tool) return std::nullopt;
  for (const std::string_view value : {"1", "sizeof(T) + 2"}) {
    write_file(text_input(run), replace_all(text, "VALUE", value));
    const os::Completed fresh = run.run_afresh();
    const Strings expected = take_outcome(fresh, run);
    const std::optional<os::Completed> resumed = run_fork(*tool, run);
    if (!fresh.succeeded() || !resumed || run.stop.stop_requested()) return std::nullopt;
    if (take_outcome(*resumed, run) != expected) return false;
  }
  return true;
}

bool is_proven_resumable(const ToolRun& run) {
  const Memo proof("resumes", KeyBuilder().add_stamp(program_file(run.stage.command)));
  return proof.recall_or_try([&] { return probe_resuming(run); }).value_or(false);
}

std::optional<os::Completed> resume_and_keep(std::optional<PausedTool> tool, const ToolRun& run) {
  std::optional<os::Completed> result = tool ? run_fork(*tool, run) : std::nullopt;
  if (tool && result) tool->keep(run);
  return result;
}

}  // namespace

std::optional<os::Completed> resume_front_end(const ToolRun& run) {
  std::optional<PausedTool> tool = PausedTool::find(run);
  if (!tool || !read_file(text_input(run)).starts_with(read_file(head_file(tool->folder(), run))))
    return std::nullopt;
  return resume_and_keep(std::move(tool), run);
}

std::optional<os::Completed> start_front_end(const ToolRun& run, std::size_t cut) {
  if (!is_proven_resumable(run)) return std::nullopt;
  return resume_and_keep(pause_after(read_file(text_input(run)).substr(0, cut), run), run);
}

}  // namespace cukit
