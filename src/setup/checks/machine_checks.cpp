#include "setup/checks/machine_checks.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cache/storage/cache_folder.hpp"
#include "cache/storage/remote_cache.hpp"
#include "compat/choice.hpp"
#include "detect/detect.hpp"
#include "detect/windows/processor.hpp"
#include "doctor/environment_checks.hpp"
#include "doctor/program_checks.hpp"
#include "doctor/user_tools.hpp"
#include "os/system.hpp"
#include "setup/active.hpp"
#include "setup/checks/cluster_check.hpp"
#include "setup/checks/fast_path.hpp"
#include "setup/python/python.hpp"

namespace cukit {
namespace {

// The profile's toolchain or, before there is a profile, the one that the first compile would choose.
std::optional<Toolchain> toolchain_to_check(Checks& checks, const Notify& notify) {
  const auto describe = [](const Toolchain& toolchain) {
    return formatted("{} ({}) with {} ({})", title_of(toolchain.toolkit), toolchain.toolkit.root,
                     title_of(toolchain.host), toolchain.host.path);
  };
  try {
    if (std::optional<Toolchain> toolchain = existing_toolchain(notify)) {
      checks.push_back(good("profile", formatted("`{}`: {}", toolchain->profile_name, describe(*toolchain))));
      return toolchain;
    }
  } catch (const Error& problem) {
    checks.push_back({"profile", Health::Problem, "profile-broken", problem.what(), problem.hint(), true});
    return std::nullopt;
  }
  const Inventory inventory = detect_inventory();
  // A toolkit that does not suit the machine is still examined, so that the later checks can say why.
  const Choice choice = choose_pair(inventory, {.toolkit_named = true}, notify);
  if (!choice.chosen) {
    checks.push_back({"toolchain", Health::Problem, "no-toolchain", choice.problem, choice.fix, true});
    return std::nullopt;
  }
  Toolchain toolchain{
      .toolkit = choice.chosen->toolkit, .host = choice.chosen->host, .flags = choice.chosen->verdict.flags};
  checks.push_back(good("profile", "none yet; the first compile will take " + describe(toolchain)));
  checks.back().cured_by_new_profile = true;
  return toolchain;
}

std::optional<Version> cuda_of_active_pytorch() {
  try {
    return torch_of(default_python()).cuda;
  } catch (const Error&) {
    return std::nullopt;  // no Python, no PyTorch, or one without CUDA
  }
}

Check check_local_cache() {
  constexpr const char* kSubject = "cache";
  if (!os::is_windows() && !os::can_monitor_programs()) {
    return {kSubject, Health::Warning, "cache-cannot-watch",
            "nothing can be cached, because this system does not show cukit which files a compiler reads",
            "results are still right; to cache them, mount /proc, and allow seccomp and process_vm_readv, "
            "and before Linux 5.5 ptrace"};
  }
  if (const std::optional<std::string> note = prepare_cache_folder())
    return {kSubject, Health::Warning, "cache-not-writable", *note, "set CUKIT_CACHE_DIR"};
  return good(kSubject, formatted("results are kept in {}", compile_cache_folder()));
}

Checks check_remote_cache() {
  constexpr const char* kSubject = "remote cache";
  std::unique_ptr<RemoteCache> remote;
  try {
    remote = RemoteCache::from_settings();
  } catch (const Error& problem) {
    return {{kSubject, Health::Problem, "remote-cache-settings", problem.what(), problem.hint()}};
  }
  if (!remote) return {};
  if (remote->is_reachable()) return {good(kSubject, "it can be read")};
  return {{kSubject, Health::Warning, "remote-cache-failed", remote->trouble().value_or("it cannot be read"),
           "check the server, CUKIT_REMOTE_CACHE and its credentials"}};
}

}  // namespace

Checks check_machine(const DriverState& driver, const Notify& notify) {
  const Variables variables = os::all_variables();
  Checks checks = check_driver(driver, variables);
  if (is_windows_on_arm()) {
    checks.push_back({"processor", Health::Warning, "windows-on-arm", std::string(kWindowsOnArmNote),
                      "run the programs on x64 Windows, or build for this machine in WSL"});
  }
  const std::optional<Toolchain> toolchain = toolchain_to_check(checks, notify);
  if (!toolchain) {
    append(checks, check_environment(std::nullopt, variables));
    append(checks, check_user_tools(std::nullopt, variables, notify));
    return checks;
  }
  if (!has(toolchain->toolkit.components, "thrust")) {
    checks.push_back(
        {"toolkit", Health::Warning, "cccl-missing",
         formatted("{} lacks CCCL, which Thrust, CUB and cuda_fp16.h need", toolchain->toolkit.root),
         "add it (conda: cuda-cccl, pip: nvidia-cuda-cccl), or run `cukit install cuda`"});
  }
  append(checks, check_toolkit_fit(toolchain->toolkit, devices_for(toolchain->host)));
  append(checks, check_environment(toolchain->toolkit, variables));
  append(checks, check_user_tools(toolchain->toolkit, variables, notify));
  if (!toolchain->host.cross_processor.empty()) return checks;
  if (const auto cuda = cuda_of_active_pytorch()) checks.push_back(check_pytorch(*cuda, toolchain->toolkit));
  append(checks, check_cluster(toolchain->toolkit));
  if (!switch_is_off("CUKIT_CACHE")) checks.push_back(check_local_cache());
  append(checks, check_remote_cache());
  if (os::is_windows()) checks.push_back(check_fast_path(*toolchain));
  // After a problem the launch would only fail again, in vaguer words.
  if (driver.can_launch() && std::ranges::count(checks, Health::Problem, &Check::health) == 0) {
    checks.push_back(check_launch(*toolchain, driver.libcuda->gpus));
  }
  return checks;
}

}  // namespace cukit
