#include "run/remote/remote_run.hpp"

#include "base/lease.hpp"
#include "base/text.hpp"
#include "net/connection.hpp"
#include "net/patience.hpp"
#include "net/reapi/execution.hpp"
#include "net/reapi/storage.hpp"

namespace cukit {
namespace {

// An input or an output may have been evicted, and a result that the server had kept may be damaged.
bool may_succeed_again(const Error& problem, bool was_cached, reapi::Client& storage,
                       const reapi::EncodedAction& encoded) {
  const auto* const refusal = dynamic_cast<const GrpcError*>(&problem);
  if (refusal == nullptr) return was_cached && dynamic_cast<const ServerTooSlow*>(&problem) == nullptr;
  if (refusal->retry_delay().count() > 0) return false;
  // This code also means that no worker has the properties.
  if (refusal->status() == GrpcCode::FailedPrecondition)
    return !reapi::missing_blobs(storage, encoded.blobs).empty();
  return refusal->status() == GrpcCode::NotFound;
}

void upload_tool(reapi::Client& storage, const std::vector<const reapi::Blob*>& blobs) {
  try {
    reapi::upload(storage, blobs);
  } catch (const Error& problem) {
    throw ToolRefused(problem.what());
  }
}

// Gives the largest missing file of the tool, if there is one.
const reapi::Blob* missing_tool(const reapi::Action& action, const std::vector<const reapi::Blob*>& missing) {
  const reapi::Blob* largest = nullptr;
  for (const auto& [path, file] : action.inputs) {
    const auto is_it = [&](const reapi::Blob* blob) { return blob->digest == file.blob.digest; };
    if (file.is_executable && std::ranges::any_of(missing, is_it) &&
        (largest == nullptr || file.blob.digest.size > largest->digest.size)) {
      largest = &file.blob;
    }
  }
  return largest;
}

}  // namespace

std::string describe_failure(const Stage& stage, const reapi::ActionOutputs& outputs) {
  const std::string said = printable(outputs.err);
  return formatted("{} ended with code {} on a worker{}", stage.command.program.filename(), outputs.exit_code,
                   said.empty() ? "" : formatted(" ({})", said));
}

RemoteRun::RemoteRun(const Cluster& cluster, const StageAction& action, bool skips_cache)
    : cluster_(cluster), action_(action), skips_cache_(skips_cache) {
  std::packaged_task<Result(std::stop_token)> task([this](const std::stop_token& stop) { return run(stop); });
  result_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

void RemoteRun::enter(Phase phase) {
  if (phase == phase_) return;
  phase_began_ = Clock::now();
  phase_ = phase;
}

// All the compiles of a build miss a tool at the same moment. One uploads it, while the others wait and then
// ask again. Returns whether the server lacked the tool.
bool RemoteRun::upload_missing(reapi::Client& client, const reapi::EncodedAction& encoded) const {
  std::unique_ptr<Lease> lease;
  for (bool lacked_tool = false;; lacked_tool = true) {
    const std::vector<const reapi::Blob*> missing = reapi::missing_blobs(client, encoded.blobs);
    const reapi::Blob* const tool = missing_tool(action_.action(), missing);
    if (tool == nullptr) lease.reset();
    if (tool == nullptr || lease) {
      (lease ? upload_tool : reapi::upload)(client, missing);
      return lacked_tool;
    }
    const Path lock_file = cluster_.lock_folder() / tool->digest.hash;
    lease = Lease::try_take(lock_file);
    while (!lease && !Lease::is_free(lock_file)) client.channel().sleep_for(std::chrono::milliseconds(100));
  }
}

RemoteRun::Result RemoteRun::run(const std::stop_token& stop) {
  const Clock::time_point began = Clock::now();
  reapi::Client client(cluster_.server(), {silence_limit()}, stop);
  std::optional<reapi::Client> own_storage;
  reapi::Client& storage =
      cluster_.storage() ? own_storage.emplace(*cluster_.storage(), Patience{silence_limit()}, stop) : client;
  if (!client.capabilities().executes) throw Error("it executes no actions");
  storage.require_storage();
  reapi::Action action = action_.action();
  action.properties = cluster_.server().properties;
  const reapi::EncodedAction encoded = reapi::encode_action(action, client.capabilities().has_output_paths);
  const Stage& stage = action_.stage();
  for (reapi::Client* const each : {&client, &storage})
    each->describe_action(encoded.digest.hash, stage.command.program.filename().string(),
                          stage.source.string());
  for (bool is_second_try = false;; is_second_try = true) {
    reapi::Executed executed;
    try {
      enter(Phase::Uploading);
      const bool lacked_tool = upload_missing(storage, encoded);
      bytes_sent_ = storage.channel().bytes_sent();
      const Clock::time_point started = Clock::now();
      enter(Phase::Running);
      executed =
          reapi::execute(client, encoded.digest, skips_cache_ || is_second_try,
                         [this](bool is_queued) { enter(is_queued ? Phase::Queued : Phase::Running); });
      const Seconds executing = Clock::now() - started;
      Result result{reapi::fetch_outputs(storage, action, executed.result, kLargestEntry),
                    executed.was_cached, (phase_ == Phase::Running ? phase_began_.load() : started) - began};
      // Some servers keep failures, even that of a worker that ran out of memory.
      if (result.outputs.exit_code != 0 && result.was_cached && !is_second_try) continue;
      if (result.outputs.exit_code == 0) action_.localize(result.outputs);
      if (!lacked_tool) result.transfer_time = Clock::now() - began - executing;
      return result;
    } catch (const Error& problem) {
      if (is_second_try || !may_succeed_again(problem, executed.was_cached, storage, encoded)) throw;
    }
  }
}

}  // namespace cukit
