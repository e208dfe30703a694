#include "setup/checks/fast_path.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/lease.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "compat/probe.hpp"
#include "detect/names.hpp"
#include "os/system.hpp"
#include "setup/checks/cache_trial.hpp"

namespace cukit {
namespace {

// The compiles of the proof carry this variable, and take the fast path without asking.
constexpr const char* kProvingVariable = "_CUKIT_PROVING";

Memo proof_memo(const Toolchain& toolchain) {
  KeyBuilder key;
  key.add_stamp(toolchain.toolkit.nvcc).add_list(toolchain.flags);
  for (const Path& file : entries_of(toolchain.host.path.parent_path())) {
    if (is_file(file)) key.add_stamp(file);
  }
  return {"fast-path", key};
}

// Returns why the proof failed, or an empty text.
std::string prove_pair(const Toolchain& toolchain, const Memo& memo) {
  const TempDir folder;
  const os::Command plain = isolated_nvcc(toolchain.toolkit, toolchain.host, toolchain.flags);
  // A home of its own keeps out the user's profiles, settings, statistics and remote cache.
  os::Command cukit{os::current_executable(), {plain.program.string()}, plain.environment};
  append(cukit.arguments, plain.arguments);
  for (const auto& [name, value] : os::all_variables()) {
    if (name.starts_with("CUKIT_") || name == "CL" || name == "_CL_") cukit.environment[name] = std::nullopt;
  }
  cukit.environment["CUKIT_HOME"] = (folder.path() / "home").string();
  cukit.environment[kProvingVariable] = "1";
  std::string failure =
      try_cache(folder.path() / "probe", cukit, {plain.program, plain.arguments, cukit.environment})
          .value_or("");
  memo.remember({failure});
  return failure;
}

}  // namespace

std::optional<Passthrough> objection_to_pair(const Toolchain& toolchain, const Path& cl) {
  if (os::variable(kProvingVariable)) return std::nullopt;
  std::error_code absent;
  if (toolchain.host.family != HostFamily::Msvc || !fs::equivalent(cl, toolchain.host.path, absent))
    return Passthrough{"the host compiler is not the profile's cl.exe"};
  const Memo memo = proof_memo(toolchain);
  std::optional<Strings> failure = memo.recall(1);
  try {
    const auto lock = failure ? nullptr : Lease::try_take(Path(memo.file()) += ".lock");
    if (lock) failure = memo.recall(1);
    if (lock && !failure) failure = Strings{prove_pair(toolchain, memo)};
  } catch (const Error&) {
    return Passthrough{"the fast path cannot be proven on a full or read-only disk"};
  }
  if (!failure) return Passthrough{"another compile is proving the fast path"};
  if (failure->front().empty()) return std::nullopt;
  return Passthrough{"the fast path failed its proof; `cukit doctor` says why"};
}

Check check_fast_path(const Toolchain& toolchain) {
  const Memo memo = proof_memo(toolchain);
  std::string failure = "it needs Microsoft's cl.exe";
  if (toolchain.host.family == HostFamily::Msvc)
    failure = memo.recall(1) == Strings{""} ? "" : prove_pair(toolchain, memo);
  const std::string pair = pair_title(toolchain.toolkit, toolchain.host);
  if (failure.empty())
    return good("fast path", formatted("the cache and the parallel stages are proven with {}", pair));
  return {"fast path", Health::Warning, "fast-path-off",
          formatted("the cache and the parallel stages are off, and nvcc.exe compiles: with {}, {}", pair,
                    failure),
          "results are still right; to report this, attach the file that `cukit doctor --self-test` writes"};
}

}  // namespace cukit
