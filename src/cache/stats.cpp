#include "cache/stats.hpp"

#include <charconv>
#include <cmath>

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "cache/storage/local_storage.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

constexpr std::uint64_t kDefaultLimit = 5'000'000'000;
// A running total, so that a compile need not measure the folder. Each trim corrects it.
constexpr const char* kBytesCounter = "bytes";
constexpr const char* kSavedCounter = "milliseconds saved";

using Counters = std::map<std::string, std::int64_t>;

// Each compile adds lines such as "1 hit", and a reader sums them, so nobody waits for a lock.
Path counters_file() { return records_folder() / "counters"; }
Path limit_file() { return settings_folder() / "cache.toml"; }

Counters read_counters(const Path& file = counters_file()) {
  Counters counters;
  for (const std::string_view line : try_read_lines(file)) {
    const std::size_t space = line.find(' ');
    const std::optional<std::int64_t> count = parse_integer(line.substr(0, space));
    if (count && space != std::string_view::npos) counters[std::string(line.substr(space + 1))] += *count;
  }
  return counters;
}

void add_to_counters(const Counters& counters) {
  std::string text;
  for (const auto& [name, count] : counters) text += formatted("{} {}\n", count, name);
  append_to_cache_file(counters_file(), text);
}

// Returns the sums, and leaves them all at zero.
Counters take_counters() {
  const Path taken = formatted("{}.{}", counters_file(), random_name());
  std::error_code ignored;
  fs::rename(counters_file(), taken, ignored);
  Counters counters = read_counters(taken);
  fs::remove(taken, ignored);
  return counters;
}

struct StoredFile {
  Path path;
  os::FileStamp stamp;
};

std::vector<StoredFile> stored_files() {
  std::vector<StoredFile> files;
  for (const Path& shard : entries_of(entries_folder())) {
    for (const Path& file : entries_of(shard)) {
      if (const std::optional<os::FileStamp> stamp = os::stamp_of(file)) files.push_back({file, *stamp});
    }
  }
  return files;
}

// Keeps the most recently used files that fit.
void trim_to(std::uint64_t bytes) {
  std::vector<StoredFile> files = stored_files();
  std::ranges::sort(files, std::greater(), [](const StoredFile& file) { return file.stamp.modified_ns; });
  std::int64_t kept = 0;
  for (const StoredFile& file : files) {
    std::error_code ignored;
    if (std::cmp_less_equal(kept + file.stamp.size, bytes)) {
      kept += file.stamp.size;
    } else {
      fs::remove(file.path, ignored);
    }
  }
  add_to_counters({{kBytesCounter, kept - read_counters()[kBytesCounter]}});
}

}  // namespace

void record_compile(const LogRecord& record, std::uint64_t bytes_added) {
  constexpr std::int64_t kLongestCounters = 32'000;
  add_to_counters(
      {{record.outcome == CompileOutcome::Passthrough ? record.why : std::string(name_of(record.outcome)), 1},
       {kSavedCounter, std::chrono::round<std::chrono::milliseconds>(record.saved).count()},
       {kBytesCounter, bytes_added}});
  if (!record.sources.empty()) append_to_log(record);
  if (os::stamp_of(counters_file()).value_or(os::FileStamp()).size > kLongestCounters)
    add_to_counters(take_counters());
  if (bytes_added == 0 || std::cmp_less_equal(read_counters()[kBytesCounter], cache_limit())) return;
  // Going below the limit leaves room for many compiles before the next trim.
  if (const auto trimming = Lease::try_take(cache_folder() / "trim.lock")) trim_to(cache_limit() / 10 * 8);
}

CacheStats cache_stats() {
  Counters counters = read_counters();
  const auto take = [&](std::string_view name) {
    const auto node = counters.extract(std::string(name));
    return node ? node.mapped() : 0;
  };
  take(kBytesCounter);
  const auto count = [&](CompileOutcome outcome) { return take(name_of(outcome)); };
  CacheStats stats{.remote_hits = count(CompileOutcome::RemoteHit),
                   .partial_hits = count(CompileOutcome::PartialHit),
                   .misses = count(CompileOutcome::Miss) + count(CompileOutcome::Failed),
                   .saved = std::chrono::milliseconds(take(kSavedCounter))};
  stats.hits = count(CompileOutcome::Hit) + stats.remote_hits;
  stats.handed_to_nvcc = counters;
  stats.limit = cache_limit();
  for (const StoredFile& file : stored_files()) {
    ++stats.files;
    stats.bytes += file.stamp.size;
  }
  return stats;
}

void zero_stats() { add_to_counters({{kBytesCounter, take_counters()[kBytesCounter]}}); }

void clear_cache() {
  trim_to(0);
  take_counters();
  clear_log();
  std::error_code ignored;
  fs::remove_all(cache_folder() / "remotes", ignored);
}

std::uint64_t cache_limit() {
  if (!is_file(limit_file())) return kDefaultLimit;
  const toml::table table = read_toml_file(limit_file());
  const TomlReader settings(table);
  settings.allow_only({"limit"});
  const std::optional<std::uint64_t> limit = parse_size(settings.required_text("limit"));
  if (!limit) throw settings.error_at("limit", "`limit` must be a size, such as \"5 GB\"");
  return *limit;
}

void set_cache_limit(std::uint64_t bytes) {
  write_file_atomically(limit_file(), formatted("limit = \"{}\"\n", bytes));
  trim_to(bytes);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::string written = lower_case(trim(text));
  double amount = 0;
  const auto [stop, problem] =
      std::from_chars(written.data(), written.data() + written.size(), amount, std::chars_format::fixed);
  std::string_view unit = trim(stop);
  if (unit.ends_with('b')) unit.remove_suffix(1);
  const bool is_binary = unit.size() == 2 && unit.ends_with('i');
  const std::size_t power =
      unit.empty() ? 0 : std::string_view("kmgt").find(unit.substr(0, is_binary ? 1 : 2)) + 1;
  if (problem != std::errc() || (!unit.empty() && (power == 0 || (unit.size() > 1 && !is_binary))))
    return std::nullopt;
  amount *= std::pow(is_binary ? 1024.0 : 1000.0, static_cast<double>(power));
  if (std::isnan(amount) || amount < 0 || amount > 1e18) return std::nullopt;
  return static_cast<std::uint64_t>(amount);
}

}  // namespace cukit
