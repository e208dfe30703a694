#include "run/warm/keeper.hpp"

#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cache/storage/packing.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr const char* kJobFile = "job";

enum class JobKind { Paused, Background };

void pack_command(Packer& fields, const os::Command& command) {
  fields.text(command.program.string()).texts(command.arguments).number(std::ssize(command.environment));
  for (const auto& [name, value] : command.environment)
    fields.text(name).number(value ? 1 : 0).text(value.value_or(""));
}

os::Command unpack_command(Unpacker& fields) {
  os::Command command{fields.text(), fields.texts()};
  for (std::int64_t left = fields.number(); left > 0; --left) {
    std::optional<std::string>& value = command.environment[std::string(fields.text())];
    const bool is_set = fields.number() != 0;
    value = fields.text();
    if (!is_set) value.reset();
  }
  return command;
}

std::optional<os::Completed> start_keeper(const Resident& resident, Packer& job,
                                          const os::CaptureOptions& options) {
  write_file(resident.folder() / kJobFile, job.take());
  // This would lead it to a build tool's tokens.
  const os::EnvironmentChanges unset = {{"MAKEFLAGS", std::nullopt}};
  return os::start_resident({os::current_executable(), {"warm", "keep", resident.folder().string()}, unset},
                            options);
}

constexpr std::chrono::milliseconds kKeeperPause(500);

std::uint64_t size_of_files(const Path& folder) {
  std::uint64_t size = 0;
  for (const Path& file : entries_of(folder)) size += os::stamp_of(file).value_or(os::FileStamp()).size;
  return size;
}

void keep_files(const Path& folder, Unpacker& job, const std::stop_token& stop) {
  os::keep_in_background();
  const std::string failure_key(job.text());
  while (!job.at_end()) {
    os::Command command = unpack_command(job);
    command.folder = folder;
    const os::Completed result = os::capture(command, {.stop = stop});
    if (result.ending != os::Ending::Exited || !is_folder(folder)) return;
    if (!result.succeeded() || !result.out.empty() || !result.err.empty()) return write_note(failure_key, "");
  }
  mark_ready(folder, size_of_files(folder));
  while (pause_for(kKeeperPause, stop)) continue;
}

}  // namespace

std::optional<os::Completed> start_paused(const Resident& resident, const os::PausedJob& job,
                                          const os::CaptureOptions& options) {
  Packer fields;
  pack_command(fields.number(static_cast<std::int64_t>(JobKind::Paused)), job.command);
  fields.text(job.input).texts(job.sources).number(job.stderr_as_terminal ? 1 : 0);
  return start_keeper(resident, fields, options);
}

bool start_in_background(const Resident& resident, const std::vector<os::Command>& commands,
                         const std::string& failure_key) {
  Packer fields;
  fields.number(static_cast<std::int64_t>(JobKind::Background)).text(failure_key);
  for (const os::Command& command : commands) pack_command(fields, command);
  return start_keeper(resident, fields, {}).has_value();
}

void keep_resident(const Path& folder) {
  const std::optional<std::string> bytes = try_read_file(folder / kJobFile);
  if (!bytes || !is_resident(folder)) {
    throw Error(formatted("{} is not the folder of a resident", folder),
                "compiles run this command themselves", ExitCode::Usage);
  }
  os::become_keeper();
  const std::unique_ptr<Lease> lock = keeper_lock(folder);
  std::stop_source unwanted;
  const std::jthread watcher([&](const std::stop_token& done) {
    while (pause_for(kKeeperPause, done) && !is_unwanted(folder) && !os::is_awaited()) continue;
    unwanted.request_stop();
  });
  Unpacker job(*bytes);
  if (static_cast<JobKind>(job.number()) == JobKind::Background) {
    keep_files(folder, job, unwanted.get_token());
  } else {
    const os::PausedJob paused{unpack_command(job), std::string(job.text()), job.texts(), job.number() != 0};
    os::keep_paused(folder, paused, unwanted.get_token());
  }
  remove_own_folder(folder);
}

}  // namespace cukit
