#include "compile/nvcc/early_device_compile.hpp"

#include <thread>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cache/generated_text.hpp"

namespace cukit {
namespace {

constexpr std::chrono::milliseconds kModuleIdPoll(20);

// A copy of the id that appears whole, once its tool has succeeded.
Path final_id_file(const Path& id_file) { return id_file.string() + ".final"; }
// The exit code and messages of an early run that was not stopped.
Path early_result_file(const Path& own_id_file) { return own_id_file.string() + ".result"; }

}  // namespace

std::vector<Stage> early_device_stages(Stage cicc, const ListedCommand& command, const Listing& listing) {
  const Path id_file = command.value_of("--module_id_file_name").value_or("");
  const ListedCommand* const writer = writer_of(listing, id_file);
  if (writer == nullptr || writer->role != Role::HostFrontEnd || !cicc.products.empty()) return {cicc};
  // The early run's id is one of its outputs, wherever it came from, so a cached run can be checked too.
  Stage early = cicc;
  early.action = action::CompileDeviceEarly{id_file, !has(writer->words, "--frandom-seed")};
  early.module_id = cicc.outputs.front().string() + ".module_id";
  std::ranges::replace(early.command.arguments, id_file.string(), early.module_id.string());
  std::erase(early.inputs, id_file);
  early.outputs.push_back(early.module_id);

  cicc.action = action::CheckModuleId{id_file};
  cicc.name += " id check";
  cicc.order_only_inputs = {early.module_id};
  cicc.weight = 1;
  return {early, cicc};
}

StageResult perform(const action::WriteModuleId& action, const StageJob& job) {
  Stage stage = job.stage;
  StageResult result = job.run(stage);
  // Two objects with one id cannot be linked as relocatable code, so an id that differs by process is not
  // reused.
  if (result.exit_code == 0 && has(stage.command.arguments, "--device-c") && !stage.module_id.empty() &&
      is_per_process_id(try_read_file(action.file).value_or(""))) {
    job.runner.depend_on(Uncacheable{"relocatable code with no external name gets a new id each time"});
    stage.caching = Caching::Watched;
    if (is_reused(result)) result = job.run(stage);
  }
  if (const std::optional<std::string> id = try_read_file(action.file); id && result.exit_code == 0)
    try_write_file_atomically(final_id_file(action.file), *id);
  return result;
}

StageResult perform(const action::CompileDeviceEarly& action, const StageJob& job) {
  std::stop_source either;
  const std::stop_callback on_stop(job.stop, [&] { either.request_stop(); });
  // No other process can work out an id that holds cudafe++'s process id, so that ends this run.
  const auto look_for_id = [&] {
    std::optional<std::string> id = try_read_file(final_id_file(action.id_file));
    if (id && action.id_may_differ_by_process && is_per_process_id(*id)) either.request_stop();
    return id;
  };
  Stage stage = job.stage;
  std::jthread watcher;
  if (const std::optional<std::string> id = look_for_id()) {
    write_file(stage.module_id, *id);
  } else {
    stage.unkeyed_arguments = {kMakeModuleId};
    watcher = std::jthread([&](const std::stop_token& ended) {
      while (pause_for(kModuleIdPoll, ended) && !look_for_id()) continue;
    });
  }
  StageResult result = either.stop_requested() ? StageResult() : job.runner.run(stage, either.get_token());
  if (either.stop_requested()) {
    return {.work = Work::Skipped,
            .why = "only cudafe++ knows this file's module id",
            .placement = {.bytes_sent = result.placement.bytes_sent}};
  }
  // The id check reports this run's messages and exit code, if it finds that the run counts.
  const Printed printed = std::exchange(result.printed, {});
  write_file(early_result_file(stage.module_id),
             Packer().number(std::exchange(result.exit_code, 0)).text(printed.out).text(printed.err).take());
  return result;
}

StageResult perform(const action::CheckModuleId& action, const StageJob& job) {
  const Path& own_id_file = job.stage.order_only_inputs.front();
  if (const std::optional<std::string> early = try_read_file(early_result_file(own_id_file))) {
    Unpacker fields(*early);
    const auto exit_code = static_cast<int>(fields.number());
    const Printed printed{std::string(fields.text()), std::string(fields.text())};
    // Errors in the source do not depend on the id.
    if (try_read_file(own_id_file) == read_file(action.id_file) ||
        contains(printed.err, " detected in the compilation of ")) {
      return {exit_code, printed, Work::Skipped, "the module ids agree"};
    }
  }
  return job.run(job.stage);
}

}  // namespace cukit
