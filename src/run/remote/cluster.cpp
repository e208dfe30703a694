#include "run/remote/cluster.hpp"

#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/connection.hpp"
#include "net/patience.hpp"

namespace cukit {
namespace {

bool would_fail_again(const Error& problem) {
  using enum GrpcCode;
  if (const auto* const refusal = dynamic_cast<const GrpcError*>(&problem))
    return has(
        std::array{InvalidArgument, PermissionDenied, FailedPrecondition, Unimplemented, Unauthenticated},
        refusal->status());
  return dynamic_cast<const ServerTooSlow*>(&problem) != nullptr ||
         dynamic_cast<const ToolRefused*>(&problem) != nullptr;
}

}  // namespace

std::optional<Cluster> Cluster::from_settings() {
  const std::optional<std::string> address = setting("CUKIT_REMOTE_EXEC");
  if (!address || switch_is_off("CUKIT_REMOTE_EXEC")) return std::nullopt;
  const std::string strategy = lower_case(trim(setting("CUKIT_REMOTE_STRATEGY").value_or("auto")));
  if (strategy != "auto" && strategy != "always")
    throw Error(formatted("{} is `{}`", setting_name("CUKIT_REMOTE_STRATEGY"), strategy),
                "set it to auto or always", ExitCode::Usage);
  // A wrong CUKIT_TIMEOUT must not pass for the server's failure later.
  silence_limit();
  std::optional<reapi::Server> server = reapi::Server::at(*address, "CUKIT_REMOTE_EXEC");
  const std::optional<std::string> cas = setting("CUKIT_REMOTE_CAS");
  std::optional<reapi::Server> storage = cas ? reapi::Server::at(*cas, "CUKIT_REMOTE_CAS") : std::nullopt;
  if (!server || (cas && !storage)) return std::nullopt;
  return Cluster(*std::move(server), std::move(storage), strategy == "always");
}

Cluster::Cluster(reapi::Server server, std::optional<reapi::Server> storage, bool takes_everything)
    : server_(std::move(server)),
      storage_(std::move(storage)),
      trouble_(server_.shown_address, RemoteTrouble::Service::Execution),
      takes_everything_(takes_everything) {}

void Cluster::record_failure(const Error& problem) const {
  trouble_.record(problem.what());
  const auto* const refusal = dynamic_cast<const GrpcError*>(&problem);
  if (refusal != nullptr && refusal->retry_delay().count() > 0) {
    trouble_.pause(refusal->retry_delay());
  } else if (would_fail_again(problem)) {
    trouble_.pause(2 * silence_limit());
  }
}

Seconds Cluster::transfer_time() const {
  constexpr std::int64_t kUsualMilliseconds = 200;
  const std::optional<std::string> text = try_read_file(transfer_time_file());
  return std::chrono::milliseconds((text ? parse_integer(*text) : std::nullopt).value_or(kUsualMilliseconds));
}

Seconds Cluster::overhead() const {
  // A worker needs about this long to lay out an action's files and start it.
  constexpr std::chrono::milliseconds kStartTime(100);
  return transfer_time() + kStartTime;
}

void Cluster::record_transfer_time(Seconds time) const {
  const auto average = std::chrono::ceil<std::chrono::milliseconds>((3 * transfer_time() + time) / 4);
  try_write_file_atomically(transfer_time_file(), std::to_string(average.count()));
}

}  // namespace cukit
