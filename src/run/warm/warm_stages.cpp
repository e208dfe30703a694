#include "run/warm/warm_stages.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/resident.hpp"
#include "run/warm/front_end.hpp"
#include "run/warm/host_header.hpp"
#include "run/warm/preprocessor.hpp"

namespace cukit {
namespace {

// A compile after this long, as in a nightly build, is no sign that someone is editing the file.
constexpr Seconds kLongestEditingPause = std::chrono::hours(8);

// A resident's files may be damaged, or removed by `cukit warm stop`. The tool then runs afresh, so this
// gives an empty result in place of the error.
template <typename Function>
auto ignoring_errors(const Function& function) -> decltype(function()) {
  try {
    return function();
  } catch (const std::runtime_error&) {
    return decltype(function())();
  } catch (const std::out_of_range&) {
    return decltype(function())();
  }
}

}  // namespace

WarmMode warm_mode() {
  const std::string written = lower_case(setting("CUKIT_WARM").value_or("auto"));
  if (written == "auto") return WarmMode::Auto;
  if (switch_is_off("CUKIT_WARM")) return WarmMode::Off;
  if (has(Strings{"on", "1", "yes", "true"}, written)) return WarmMode::On;
  throw Error(formatted("{} is `{}`", setting_name("CUKIT_WARM"), written), "set it to auto, on or off",
              ExitCode::Usage);
}

WarmStages::WarmStages(WarmMode mode)
    : mode_(mode != WarmMode::Off && os::can_monitor_programs() ? mode : WarmMode::Off) {
  if (mode_ != WarmMode::Off) ignoring_errors(remove_abandoned_residents);
}

void WarmStages::remember(const ToolRun& run, Cut cut) {
  const std::scoped_lock lock(mutex_);
  preprocessed_.push_back({run.stage.source, run.stage.outputs.front(), std::move(cut)});
  is_active_ = true;
}

std::optional<WarmStages::Preprocessed> WarmStages::find(const Path& path, Path Preprocessed::* field) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(preprocessed_, path, field);
  return found == preprocessed_.end() ? std::nullopt : std::optional(*found);
}

void WarmStages::cut_if_edited(const ToolRun& run, const os::Completed& result) {
  std::string text = read_file(run.stage.outputs.front());
  const Outline outline(text);
  const std::string key = run.key();
  const std::optional<std::string> earlier = read_note(key, kLongestEditingPause);
  write_note(key, outline.fingerprint());
  const bool is_edited = earlier && earlier != outline.fingerprint();
  const std::optional<Cut> cut =
      is_edited || mode_ == WarmMode::On ? outline.cut_for(earlier.value_or("")) : std::nullopt;
  if (!cut || os::is_traced()) return;
  remember(run, *cut);
  if (run.stage.phase != Phase::GccPreprocessing) return;
  // This takes one more run of the preprocessor, which the front ends need not wait for.
  const std::scoped_lock lock(mutex_);
  background_.push_back(std::async(std::launch::async, [run, cut = *cut, text = std::move(text),
                                                        printed = Printed{result.out, result.err}] {
    ignoring_errors([&] { start_preprocessor(run, cut, text, printed); });
  }));
}

LocalResult WarmStages::preprocess(const ToolRun& run) {
  if (std::optional<ResumedPreprocessor> resumed =
          ignoring_errors([&] { return resume_preprocessor(run); })) {
    remember(run, std::move(resumed->cut));
    // The next residents are then cut by the latest edit, and not by the one that made these.
    ignoring_errors(
        [&] { write_note(run.key(), Outline(read_file(run.stage.outputs.front())).fingerprint()); });
    return {std::move(resumed->result), true};
  }
  os::Completed result = run.run_afresh();
  if (result.succeeded() && !result.read_input) ignoring_errors([&] { cut_if_edited(run, result); });
  return {std::move(result)};
}

LocalResult WarmStages::parse(ToolRun run) {
  // An early cicc is given cudafe++'s module id if that is ready. A resident keeps the arguments that it
  // started with, so it always works out its own.
  Strings& arguments = run.stage.command.arguments;
  if (is_active_ && !run.stage.module_id.empty() && !has(arguments, kMakeModuleId))
    arguments.emplace(arguments.begin(), kMakeModuleId);
  if (std::optional<os::Completed> resumed = ignoring_errors([&] { return resume_front_end(run); }))
    return {*std::move(resumed), true};
  const std::optional<Preprocessed> input = find(run.stage.inputs.front(), &Preprocessed::file);
  std::optional<os::Completed> result =
      input ? ignoring_errors([&] { return start_front_end(run, input->cut.offset); }) : std::nullopt;
  return {result ? *std::move(result) : run.run_afresh()};
}

LocalResult WarmStages::compile_host(const ToolRun& run) {
  if (std::optional<os::Completed> resumed = ignoring_errors([&] { return compile_with_host_header(run); }))
    return {*std::move(resumed), true};
  const std::optional<Preprocessed> input = find(run.stage.source, &Preprocessed::source);
  if (!input) return {run.run_afresh()};
  DependencyRecorder own = run.new_recorder();
  os::Completed result = run.run_afresh(&own);
  const Observation observed = own.finish();
  const auto* const dependencies = std::get_if<Dependencies>(&observed);
  if (dependencies != nullptr && result.succeeded() && result.err.empty())
    ignoring_errors([&] { start_host_header(run, *dependencies, read_file(input->file), input->cut); });
  return {std::move(result)};
}

LocalResult WarmStages::run(const ToolRun& run) {
  const Phase phase = run.stage.phase;
  if (mode_ == WarmMode::Off || phase == Phase::Other || phase == Phase::HostSource || !can_have_residents())
    return {run.run_afresh()};
  if (phase == Phase::Parsing) return parse(run);
  return phase == Phase::GccCodeGeneration ? compile_host(run) : preprocess(run);
}

}  // namespace cukit
