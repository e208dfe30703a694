#include "run/warm/paused_tool.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "run/runner.hpp"
#include "run/warm/keeper.hpp"

namespace cukit {
namespace {

constexpr const char* kHeadRecord = "dependencies";

void point_work_at(const Path& folder, const Path& target) {
  fs::remove(folder / "work");
  fs::create_directory_symlink(target, folder / "work");
}

Printed printed_in(const Path& folder) {
  return {read_file(folder / "stdout"), read_file(folder / "stderr")};
}

// A fork's failed writes cannot be counted, so its outputs are trusted only while there is room to spare.
bool has_spare_room(const Path& folder) {
  constexpr std::uintmax_t kSpareBytes = 64'000'000;
  return fs::space(folder).available > kSpareBytes;
}

}  // namespace

std::optional<PausedTool> PausedTool::find(const ToolRun& run) {
  std::optional<Resident> resident = Resident::claim(run.key());
  if (!resident) return std::nullopt;
  const std::string record = read_file(resident->folder() / kHeadRecord);
  Unpacker fields(record);
  std::optional<Dependencies> dependencies = Dependencies::decode(fields.text());
  if (!dependencies || dependencies->check(*run.context).change) return std::nullopt;
  return PausedTool(*std::move(resident), *std::move(dependencies),
                    {std::string(fields.text()), std::string(fields.text())});
}

std::optional<PausedTool> PausedTool::start(Resident resident, const ToolRun& run, os::PausedJob pause,
                                            const Listener& listener) {
  const Path& folder = resident.folder();
  fs::create_directories(folder / "head");
  point_work_at(folder, folder / "head");
  const ToolRun moved = run.moved_to(folder / "work");
  pause.command = moved.stage.command;
  pause.command.environment["CCACHE_DISABLE"] = "1";
  pause.stderr_as_terminal = run.context->to_terminal();

  DependencyRecorder recorder = moved.new_recorder();
  program_file(pause.command, &recorder);
  FileListener monitor([&](os::Access access, const std::string& path) {
    if (!path.starts_with(folder.string())) recorder.before(listener(access, path), path);
  });
  const std::optional<os::Completed> paused =
      start_paused(resident, pause, {.stop = run.stop, .monitor = &monitor});
  if (!paused || !paused->succeeded()) return std::nullopt;
  Observation observed = recorder.finish();
  auto* const dependencies = std::get_if<Dependencies>(&observed);
  if (dependencies == nullptr || !has_spare_room(folder)) return std::nullopt;

  Printed printed = printed_in(folder);
  write_file(folder / kHeadRecord,
             Packer().text(dependencies->encode()).text(printed.out).text(printed.err).take());
  mark_ready(folder, paused->peak_memory);
  return PausedTool(std::move(resident), std::move(*dependencies), std::move(printed));
}

std::optional<os::Completed> PausedTool::resume(const ToolRun& run, const FileListener::Function& listener) {
  point_work_at(folder(), run.scratch);
  fs::resize_file(folder() / "stdout", printed_.out.size());
  fs::resize_file(folder() / "stderr", printed_.err.size());
  const std::string work = (folder() / "work").string();
  FileListener monitor([&](os::Access access, const std::string& path) {
    const std::string real = replace_all(path, work, run.scratch.string());
    if (real.starts_with(folder().string())) return;
    if (run.recorder != nullptr) run.recorder->before(access, real);
    listener(access, real);
  });
  std::optional<os::Completed> result =
      os::resume_resident(folder(), {.stop = run.stop, .monitor = &monitor});
  // A fork that was given up may still have its outputs open, so the fresh run must write new files.
  for (const Path& output : result ? Paths() : run.moved_to(run.scratch).stage.outputs) fs::remove(output);
  if (!result || !has_spare_room(folder()) || !has_spare_room(run.scratch)) return std::nullopt;
  const Printed printed = printed_in(folder());
  result->out = replace_all(printed.out, work, run.scratch.string());
  result->err = replace_all(printed.err, work, run.scratch.string());
  return result;
}

void PausedTool::keep(const ToolRun& run) {
  resident_.keep();
  if (run.recorder != nullptr) run.recorder->inherit(dependencies_);
}

}  // namespace cukit
