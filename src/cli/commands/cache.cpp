#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cache/stats.hpp"
#include "cache/storage/local_storage.hpp"
#include "cache/storage/remote_cache.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "run/warm/residents.hpp"

namespace cukit::cli {
namespace {

int run_cache_stats(const Arguments& arguments) {
  const CacheStats stats = cache_stats();
  if (arguments.has("--zero")) zero_stats();
  const std::unique_ptr<RemoteCache> remote = RemoteCache::from_settings();
  if (const std::optional<std::string> trouble = remote ? remote->trouble() : std::nullopt)
    print_warning(*trouble);
  if (arguments.has("--json")) {
    print_json({{"folder", entries_folder().string()},
                {"files", stats.files},
                {"bytes", stats.bytes},
                {"limit", stats.limit},
                {"hits", stats.hits},
                {"remote_hits", stats.remote_hits},
                {"partial_hits", stats.partial_hits},
                {"misses", stats.misses},
                {"seconds_saved", stats.saved.count()},
                {"handed_to_nvcc", stats.handed_to_nvcc}});
    return 0;
  }
  std::vector<Strings> rows = {{"folder", entries_folder().string()},
                               {"size", formatted("{} of {}, in {} files", readable_size(stats.bytes),
                                                  readable_size(stats.limit), stats.files)},
                               {"hits", std::to_string(stats.hits)},
                               {"of them remote", std::to_string(stats.remote_hits)},
                               {"partial hits", std::to_string(stats.partial_hits)},
                               {"misses", std::to_string(stats.misses)},
                               {"time saved", formatted("{:.1f} s", stats.saved.count())}};
  for (const auto& [reason, count] : stats.handed_to_nvcc) {
    rows.push_back({"handed to nvcc", formatted("{} ({})", count, reason)});
  }
  print_line(aligned_table(rows));
  return 0;
}

int run_cache_clear(const Arguments& /*arguments*/) {
  const std::uint64_t bytes = cache_stats().bytes;
  stop_residents();
  clear_cache();
  print_note(formatted("removed {}", readable_size(bytes)));
  return 0;
}

int run_cache_push(const Arguments& arguments) {
  const std::unique_ptr<RemoteCache> remote = RemoteCache::from_settings();
  if (!remote) {
    print_note("no remote cache is in use");
    return 0;
  }
  remote->push(!arguments.has("--no-wait"));
  if (const std::optional<std::string> trouble = remote->trouble())
    throw Error(*trouble,
                "check CUKIT_REMOTE_CACHE and its credentials, or set CUKIT_REMOTE_CACHE_READONLY=1");
  print_note("nothing is left to upload");
  return 0;
}

int run_cache_limit(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    const std::optional<std::uint64_t> limit = parse_size(arguments.operands.front());
    if (!limit) {
      throw Error(formatted("`{}` is not a size", arguments.operands.front()), "write it as 500MB or 10GB",
                  ExitCode::Usage);
    }
    set_cache_limit(*limit);
  }
  print_line(readable_size(cache_limit()));
  return 0;
}

Command describe_cache() {
  return {
      .name = "cache",
      .topic = Topic::Compile,
      .summary = "Show, empty or limit the compile cache",
      .example = "cukit cache stats",
      .subcommands = {{.name = "stats",
                       .summary = "Show the cache's size, and what happened to each compile",
                       .example = "cukit cache stats",
                       .options = {json_option(), {"--zero", "", "then set the counts to zero"}},
                       .run = run_cache_stats},
                      {.name = "push",
                       .summary = "Wait until the remote cache has all that compiles have queued for it",
                       .example = "cukit cache push",
                       .options = {{"--no-wait", "", "leave the work to an upload that is already running"}},
                       .run = run_cache_push},
                      {.name = "clear",
                       .summary = "Remove every entry, reset the counts and stop what is warm",
                       .example = "cukit cache clear",
                       .run = run_cache_clear},
                      {.name = "limit",
                       .summary = "Show or set how large the cache may grow",
                       .example = "cukit cache limit 10GB",
                       .operands = {"SIZE", Count::AtMostOne, "such as 500MB or 10GB"},
                       .run = run_cache_limit}}};
}

const Registration kCacheCommand(describe_cache);

}  // namespace
}  // namespace cukit::cli
