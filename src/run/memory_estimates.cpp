#include "run/memory_estimates.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

// A history holds about 15,000 runs, and then loses its older half.
constexpr std::int64_t kLongestHistory = 512'000;
// One source may be compiled with several sets of macros, so more than its last run counts.
constexpr std::size_t kOwnRuns = 3;
constexpr std::size_t kOtherRuns = 16;

const toml::table& memory_facts() {
  static const toml::table kFacts = load_facts("memory");
  return kFacts;
}

struct EarlierRun {
  double guess = 0;
  double peak = 0;
};

// Returns the latest lines that hold `part`, the newest first. Damaged lines are passed over.
std::vector<EarlierRun> latest_runs(std::string_view history, std::string_view part, std::size_t most) {
  std::vector<EarlierRun> runs;
  for (std::size_t found = 0;
       runs.size() < most && (found = history.rfind(part)) != std::string_view::npos;) {
    const std::size_t start = history.rfind('\n', found) + 1;
    const Strings fields = split(history.substr(start, history.find('\n', start) - start), " ");
    history = history.substr(0, std::min(start, found));
    if (fields.size() != 3) continue;
    const std::int64_t guess = parse_integer(fields[1]).value_or(0);
    const std::int64_t peak = parse_integer(fields[2]).value_or(0);
    if (guess > 0 && peak > 0) runs.push_back({static_cast<double>(guess), static_cast<double>(peak)});
  }
  return runs;
}

}  // namespace

MemoryHistory::MemoryHistory(const Stage& stage)
    : key_(KeyBuilder().add(real_path(stage.source).string()).add(stage.name).key().substr(0, 12)) {
  const TomlReader guesses = *TomlReader(memory_facts()).table("guesses");
  std::string kind = stage.name.substr(0, stage.name.find(' '));
  if (!guesses.has(kind)) kind = "other";
  file_ = cache_folder() / "memory" / kind;
  const TomlReader row = *guesses.table(kind);
  std::int64_t guess = row.integer("megabytes").value_or(0) * 1'000'000;
  for (const Path& input : stage.inputs)
    guess += row.integer("per_input_byte").value_or(0) * os::stamp_of(input).value_or(os::FileStamp()).size;
  guess_ = std::max<std::int64_t>(guess, 1);
}

MemoryEstimate MemoryHistory::estimate() const {
  const std::string history = try_read_file(file_).value_or("");
  const auto guess = static_cast<double>(guess_);
  double own = 0;
  // An input that has grown since then needs more.
  for (const EarlierRun& run : latest_runs(history, key_, kOwnRuns))
    own = std::max(own, run.peak * std::max(guess / run.guess, 1.0));
  if (own > 0) return {static_cast<std::uint64_t>(own)};

  std::vector<double> shortfalls = {1};
  for (const EarlierRun& run : latest_runs(history, " ", kOtherRuns))
    shortfalls.push_back(std::max(run.peak / run.guess, 1.0));
  // The upper quartile rises with a project's heavy files, but not with a single outlier.
  std::ranges::sort(shortfalls);
  return {static_cast<std::uint64_t>(guess * shortfalls[shortfalls.size() * 3 / 4]), true};
}

void MemoryHistory::record(std::uint64_t peak) const {
  if (peak == 0) return;
  const std::optional<os::FileStamp> stamp = os::stamp_of(file_);
  std::error_code ignored;
  if (!stamp) fs::create_directories(file_.parent_path(), ignored);
  if (const auto history = stamp && stamp->size > kLongestHistory ? try_read_file(file_) : std::nullopt)
    try_write_file_atomically(file_, history->substr(history->find('\n', history->size() / 2) + 1));
  try_append_to_file(file_, formatted("{} {} {}\n", key_, guess_, peak));
}

std::optional<std::string> out_of_memory_line(std::string_view printed) {
  const Strings patterns = TomlReader(memory_facts()).texts("out_of_memory");
  for (const std::string_view line : lines_of(printed)) {
    // Compilers indent the source lines that they quote.
    const auto fits = [&](const std::string& pattern) { return matches_glob(trim(line), pattern); };
    if (!line.starts_with(' ') && std::ranges::any_of(patterns, fits)) return std::string(trim(line));
  }
  return std::nullopt;
}

}  // namespace cukit
