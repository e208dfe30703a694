#include "setup/checks/cluster_check.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/clang/compiler.hpp"
#include "net/connection.hpp"
#include "os/system.hpp"
#include "run/remote/cluster.hpp"
#include "run/remote/remote_run.hpp"

namespace cukit {
namespace {

constexpr const char* kClusterSubject = "remote execution";
constexpr const char* kTrialPtx =
    ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry trial() { ret; }\n";
constexpr const char* kWorkerFix =
    "set CUKIT_REMOTE_PROPERTIES to choose Linux workers with this machine's kind of processor";

std::string fix_for_cluster(const Error& problem) {
  if (!problem.hint().empty()) return problem.hint();
  if (contains(lower_case(problem.what()), "certificate"))
    return "check CUKIT_REMOTE_CA_CERT, CUKIT_REMOTE_CLIENT_CERT and CUKIT_REMOTE_CLIENT_KEY";
  const auto* const refusal = dynamic_cast<const GrpcError*>(&problem);
  if (refusal != nullptr &&
      has(std::array{GrpcCode::Unauthenticated, GrpcCode::PermissionDenied}, refusal->status()))
    return "give your token in CUKIT_REMOTE_HEADERS, such as `authorization=Bearer TOKEN`";
  if (contains(problem.what(), "no storage") || contains(problem.what(), "UNIMPLEMENTED"))
    return "if its storage has another address, set CUKIT_REMOTE_CAS to that";
  return "check the server, CUKIT_REMOTE_EXEC (grpcs:// with TLS, grpc:// without), CUKIT_REMOTE_CAS, "
         "CUKIT_REMOTE_INSTANCE and CUKIT_REMOTE_PROPERTIES";
}

RemoteRun::Result await_trial(RemoteRun& run) {
  while (!run.wait_for(std::chrono::milliseconds(100))) {
    if (run.phase() >= RemoteRun::Phase::Queued && run.time_in_phase() > silence_limit())
      throw Error(formatted("no worker finished a small action within {} s", silence_limit().count()),
                  kWorkerFix);
  }
  return run.take();
}

// Returns what the check says of a cluster that works.
std::string try_cluster(const Cluster& cluster, const Toolkit& toolkit) {
  const TempDir folder;
  const Path ptx = folder.path() / "trial.ptx";
  const Path cubin = folder.path() / "trial.cubin";
  write_file(ptx, kTrialPtx);
  const Stage stage{.command = {toolkit_program(toolkit, "ptxas"),
                                {"-arch=sm_75", ptx.string(), "-o", cubin.string()},
                                {{"TMPDIR", folder.path().string()}}},
                    .inputs = {ptx},
                    .outputs = {cubin}};
  if (remote_tool_of(stage) == nullptr) throw StaysHere("only Linux sends stages");
  if (!os::capture(stage.command).succeeded()) throw StaysHere("ptxas fails here");

  const StageAction action(stage, stage.command, Context({}, {}, false), nullptr);
  const auto began = std::chrono::steady_clock::now();
  RemoteRun run(cluster, action, /*skips_cache=*/true);
  const reapi::ActionOutputs outputs = await_trial(run).outputs;
  const Seconds time = std::chrono::steady_clock::now() - began;
  if (outputs.exit_code != 0) throw Error(describe_failure(stage, outputs), kWorkerFix);
  if (outputs.files.begin()->second != read_file(cubin))
    throw Error("a worker's cubin differs from this machine's",
                "unset CUKIT_REMOTE_EXEC, and tell the server's owner");
  cluster.forget_failures();
  return formatted("{} ran ptxas in {:.2f} s, with {} sent, and gave the same cubin",
                   cluster.server().shown_address, time.count(), readable_size(run.bytes_sent()));
}

}  // namespace

Checks check_cluster(const Toolkit& toolkit) {
  std::optional<Cluster> cluster;
  try {
    cluster = Cluster::from_settings();
  } catch (const Error& problem) {
    return {{kClusterSubject, Health::Problem, "remote-exec-settings", problem.what(), problem.hint()}};
  }
  if (!cluster) return {};
  // Compiles still work without the cluster, so its failure is only a warning.
  try {
    return {good(kClusterSubject, try_cluster(*cluster, toolkit))};
  } catch (const Error& problem) {
    return {{kClusterSubject, Health::Warning, "remote-exec-failed",
             formatted("{} failed: {}", cluster->server().shown_address, problem.what()),
             fix_for_cluster(problem)}};
  } catch (const StaysHere& reason) {
    return {{kClusterSubject, Health::Warning, "remote-exec-unused",
             formatted("nothing can be sent: {}", reason.what()), "unset CUKIT_REMOTE_EXEC"}};
  }
}

}  // namespace cukit
