#include "compat/judge.hpp"

#include <array>
#include <mutex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/memo.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "compat/repair.hpp"
#include "detect/names.hpp"
#include "detect/places.hpp"
#include "os/files.hpp"
#include "os/memory.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// The time of the last change of status is left out, so that a verdict outlives a CI cache's copy of the
// tools.
void add_tool_file(KeyBuilder& key, const Path& file) {
  const os::FileStamp stamp = os::stamp_of(file).value_or(os::FileStamp{.size = -1});
  key.add(file.string()).add_number(stamp.size).add_number(stamp.modified_ns);
}

void add_toolkit_state(KeyBuilder& key, const Toolkit& toolkit) {
  add_tool_file(key, toolkit.nvcc);
  for (const char* file : {"bin/nvcc.profile", "bin/ptxas", "nvvm/bin/cicc"})
    add_tool_file(key, toolkit.root / file);
  for (const Path& folder : toolkit.include_folders) {
    for (const char* file :
         {"cuda_runtime.h", "crt/host_config.h", "crt/math_functions.h", "thrust/version.h"}) {
      add_tool_file(key, folder / file);
    }
  }
  for (const Path& folder : toolkit.library_folders) add_tool_file(key, folder / "libcudart_static.a");
}

void add_host_state(KeyBuilder& key, const HostCompiler& host) {
  add_tool_file(key, host.path);
  key.add(running_glibc().value_or(Version()).string());
  if (host.script) key.add_stamp(host.script->file).add_list(host.script->arguments);
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX"}) {
    Strings folders = split(os::variable(name).value_or(""), os::platform().list_separator);
    // The folder that `cukit exec` adds holds nothing that the probe includes.
    std::erase_if(folders, [](const Path& folder) { return folder.parent_path() == repairs_folder(); });
    key.add_list(folders);
  }
  if (host.family == HostFamily::Gcc || host.family == HostFamily::Msvc) return;
  // These borrow the library of whichever GCC is newest.
  key.add_stamp("/usr/include/c++").add_stamp("/opt/rh");
  for (const Path& target : entries_of("/usr/lib/gcc")) key.add_stamp(target);
  for (const Path& install : store_entries()) {
    if (install.filename().string().starts_with("gcc-")) key.add(install.string());
  }
}

Memo verdict_memo(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options) {
  KeyBuilder key;
  key.add(options.standard).add_list(options.architectures);
  add_toolkit_state(key, toolkit);
  add_host_state(key, host);
  return Memo("verdict", key);
}

bool names_missing_folder(const std::string& flag) {
  const std::size_t start = flag.find('/');
  if (start == std::string::npos ||
      !(flag.starts_with("-I") || contains(flag, "-gcc-") || contains(flag, "-rpath="))) {
    return false;
  }
  const Path folder =
      flag.substr(start, flag.find(flag[flag.find('=') + 1] == '"' ? '"' : ',', start) - start);
  return flag.starts_with("-I") ? !is_file(folder / "crt" / "math_functions.h") : !is_folder(folder);
}

std::optional<Verdict> recalled_verdict(const Memo& memo) {
  constexpr std::size_t kFixedFields = 6;
  const std::optional<Strings> fields = memo.recall(kFixedFields);
  if (!fields) return std::nullopt;
  Verdict verdict{.supported = (*fields)[1] == "supported",
                  .probed = true,
                  .flags = {fields->begin() + kFixedFields, fields->end()},
                  .cause = (*fields)[2],
                  .reason = (*fields)[3],
                  .fix = (*fields)[4],
                  .log = (*fields)[5]};
  for (const Outcome outcome : {Outcome::Works, Outcome::WorksWithFlags, Outcome::Fails}) {
    if (name_of(outcome) == fields->front()) verdict.outcome = outcome;
  }
  // Probing again remakes what a repair needs.
  if (std::ranges::any_of(verdict.flags, names_missing_folder)) return std::nullopt;
  return verdict;
}

// Other failures can be cured by a change that no key can see, such as installing a linker.
bool is_lasting(const Verdict& verdict) {
  constexpr std::array kLastingCauses = {
      "gcc-too-new",          "clang-too-new",        "icx-unsupported",
      "icc-dropped",          "libstdcxx-too-new",    "libstdcxx-parameter-packs",
      "architecture-too-old", "architecture-too-new", "standard-too-new"};
  return verdict.usable() || (verdict.outcome == Outcome::Fails && has(kLastingCauses, verdict.cause));
}

void remember_verdict(const Memo& memo, const Verdict& verdict) {
  Strings fields = {std::string(name_of(verdict.outcome)),
                    verdict.supported ? "supported" : "",
                    verdict.cause,
                    verdict.reason,
                    verdict.fix,
                    verdict.log};
  append(fields, verdict.flags);
  memo.remember(fields);
}

std::unique_ptr<Lease> lease_if_possible(const Memo& memo) {
  try {
    return Lease::take(memo.file().string() + ".lock");
  } catch (const Error&) {
    return nullptr;  // with a read-only cache, each process probes for itself
  }
}

}  // namespace

Verdict judge_pair(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options,
                   const Notify& notify) {
  if (options.source) {
    const Verdict general = judge_pair(toolkit, host, {options.standard, options.architectures}, notify);
    return general.usable() ? probe_and_repair(toolkit, host, options, general) : general;
  }
  const Memo memo = verdict_memo(toolkit, host, options);
  if (std::optional<Verdict> known = recalled_verdict(memo)) return *std::move(known);
  const std::unique_ptr<Lease> lease = lease_if_possible(memo);
  if (std::optional<Verdict> known = recalled_verdict(memo)) return *std::move(known);

  if (notify) notify("probing " + pair_title(toolkit, host));
  Verdict verdict = probe_and_repair(toolkit, host, options);
  if (is_lasting(verdict)) remember_verdict(memo, verdict);
  return verdict;
}

std::vector<JudgedPair> judge_pairs(const std::vector<Toolkit>& toolkits,
                                    const std::vector<HostCompiler>& hosts, const JudgeOptions& options,
                                    const Notify& notify) {
  std::vector<JudgedPair> pairs;
  for (const Toolkit& toolkit : toolkits) {
    for (const HostCompiler& host : hosts) pairs.push_back({toolkit, host, {}});
  }
  std::mutex speaking;
  const Notify one_at_a_time = [&](std::string_view message) {
    const std::scoped_lock lock(speaking);
    if (notify) notify(message);
  };
  constexpr std::uint64_t kMemoryOfProbe = 400'000'000;
  const auto threads = std::clamp<std::uint64_t>(os::memory().available / kMemoryOfProbe, 1, job_limit());
  parallel_for(pairs.size(), static_cast<unsigned>(threads), [&](std::size_t index) {
    pairs[index].verdict = judge_pair(pairs[index].toolkit, pairs[index].host, options, one_at_a_time);
  });
  return pairs;
}

}  // namespace cukit
