#include "run/warm/tool_run.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "os/resident.hpp"
#include "run/runner.hpp"

namespace cukit {
namespace {

// A wrapper may start a server, which must not inherit the compilers' library. A watched tool is no wrapper.
bool is_compiler(const Stage& stage, bool is_watched) {
  const bool compiles = stage.tool == ToolKind::Preprocessor || stage.phase == Phase::Parsing;
  return compiles && !stage.prints_context &&
         (is_watched || program_kind(program_file(stage.command)) == ProgramKind::Known);
}

}  // namespace

ToolRun ToolRun::moved_to(const Path& folder) const {
  ToolRun moved = *this;
  moved.scratch = folder;
  const auto new_place = [&](const std::string& text) {
    if (has(stage.products, Path(text)))
      return (folder / ("product" + Path(text).extension().string())).string();
    return replace_all(text, scratch.string(), folder.string());
  };
  for (std::string& word : moved.stage.command.arguments) word = new_place(word);
  for (Path& file : moved.stage.inputs) file = new_place(file.string());
  for (Path& file : moved.stage.outputs) file = new_place(file.string());
  moved.stage.products.clear();
  moved.stage.command.environment["TMPDIR"] = folder.string();
  return moved;
}

std::string ToolRun::key() const {
  const os::Command command = moved_to("scratch").stage.command;
  Hasher key;
  context->add_to_key(key.add(command.program.string()), command.arguments);
  key.add_list(context->working_folders()).add(os::process_surroundings());
  key.add(context->condition(Condition::Kind::Messages).value);
  for (const Path& folder : own_search_folders) key.add(folder.string());
  return hex_of(key.finish()).substr(0, 32);
}

std::optional<Resident> ToolRun::create_resident(std::uint64_t expected_memory) const {
  return Resident::create(
      key(), {.source = fs::absolute(stage.source), .stage = stage.name, .memory = expected_memory});
}

DependencyRecorder ToolRun::new_recorder() const {
  return {*context,
          {stage.tool, scratch, stage.inputs, stage.outputs, stage.keyed_elsewhere, own_search_folders}};
}

os::Completed ToolRun::run_afresh(os::FileMonitor* observer) const {
  FileListener both([&](os::Access access, const std::string& path) {
    if (recorder != nullptr) recorder->before(access, path);
    observer->before(access, path);
  });
  os::CaptureOptions options{.stop = stop,
                             .stderr_as_terminal = context->to_terminal(),
                             .monitor = recorder,
                             .input = os::Input::Detected,
                             .is_compiler = is_compiler(stage, recorder != nullptr)};
  if (observer != nullptr) options.monitor = &both;
  return os::capture(stage.command, options);
}

}  // namespace cukit
