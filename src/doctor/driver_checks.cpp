#include "doctor/driver_checks.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/machine_fit.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "detect/jetson.hpp"
#include "detect/names.hpp"
#include "doctor/environment_checks.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr int kCudaDriverMismatch = 803;
constexpr int kCudaSystemNotReady = 802;
constexpr int kCudaCompatUnsupported = 804;

Check check_missing_driver(const DriverState& state) {
  if (state.in_wsl) {
    return {"driver", Health::Warning, "driver-missing", "libcuda is not found; in WSL it comes from Windows",
            "install NVIDIA's Windows driver, never a Linux one, then run `wsl --shutdown`"};
  }
  if (this_jetson()) {
    return {
        "driver", Health::Warning, "driver-missing", "this is a Jetson, but libcuda is not found",
        state.in_container ? "start the container with `docker run --runtime nvidia`" : state.install_advice};
  }
  if (state.in_container && (state.has_nvidia_hardware || state.kernel_module)) {
    return {"driver", Health::Warning, "driver-missing",
            "this container was started without the GPU's driver",
            "start it with `docker run --gpus all`, which needs NVIDIA's container toolkit on the host"};
  }
  if (state.kernel_module) {
    return {"driver", Health::Problem, "libcuda-missing",
            formatted("the kernel module {} is loaded, but libcuda is not found", *state.kernel_module),
            "install the driver's libraries in the same version (Debian: `sudo apt install libcuda1`)"};
  }
  if (!state.has_nvidia_hardware) {
    return {"driver", Health::Warning, "driver-missing",
            "there is no NVIDIA driver, and no NVIDIA GPU is seen: programs can be built here, but not run",
            "nothing, on a build machine; otherwise " + state.install_advice};
  }
  return {"driver", Health::Problem, "driver-missing",
          state.uses_nouveau ? "the GPU is run by nouveau, which has no CUDA"
                             : "there is an NVIDIA GPU, but no driver",
          state.install_advice};
}

bool versions_mismatch(const DriverState& state) {
  return (state.nvml && state.nvml->status == kNvmlVersionMismatch) ||
         state.libcuda->status == kCudaDriverMismatch;
}

Check check_libcuda(const DriverState& state, const Variables& variables) {
  const LibraryReport& libcuda = *state.libcuda;
  if (libcuda.status == kCudaStubLibrary) {
    return {"driver", Health::Problem, "stub-driver",
            formatted("programs load {}, a stub that is for linking only", libcuda.file),
            advice_to_unload(libcuda.file.parent_path(), variables)};
  }
  if (libcuda.status == kCudaCompatUnsupported ||
      (libcuda.status != 0 && contains(libcuda.file.string(), "/compat"))) {
    return {
        "driver", Health::Problem, "compat-driver",
        formatted(
            "programs load {}, a forward-compatibility driver that does not suit this GPU or kernel module",
            libcuda.file),
        advice_to_unload(libcuda.file.parent_path(), variables)};
  }
  if (versions_mismatch(state)) {
    return {
        "driver", Health::Problem, "driver-not-reloaded",
        formatted("the driver's libraries ({}) and the loaded kernel module ({}) differ, as after an update",
                  libcuda.driver_version.empty() ? libcuda.file.string() : libcuda.driver_version,
                  state.kernel_module.value_or("of another version")),
        "reboot: `sudo reboot`"};
  }
  if (libcuda.status == kCudaSystemNotReady) {
    return {"driver", Health::Problem, "fabric-not-ready",
            "the driver waits for the NVSwitch fabric (error 802)",
            "run `sudo systemctl start nvidia-fabricmanager`"};
  }
  const bool expects_module = !state.in_wsl && !os::is_windows() && !this_jetson();
  if (libcuda.status != 0 && state.gpus().empty() && expects_module && !state.kernel_module) {
    return {"driver", Health::Problem, "kernel-module-missing",
            "libcuda is here, but NVIDIA's kernel module is not loaded",
            "run `sudo modprobe nvidia`; if that fails, look at `dkms status` and at Secure Boot"};
  }
  if (libcuda.status != 0 && libcuda.status != kCudaNoDevice && !variables.contains("CUDA_VISIBLE_DEVICES")) {
    return {"driver", Health::Problem, "driver-failed",
            formatted("the driver does not start: cuInit gives error {}", libcuda.status),
            this_jetson()
                ? "join the groups `video` and `render`, which may open a Jetson's GPU, and log in again"
                : "run `nvidia-smi`; after a suspend, `sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm` "
                  "often helps"};
  }
  const std::string version = state.nvml && !state.nvml->driver_version.empty()
                                  ? state.nvml->driver_version
                                  : state.kernel_module.value_or(libcuda.driver_version);
  return good(
      "driver",
      std::string(trim(formatted("{} for CUDA up to {} ({})", version, libcuda.cuda_version, libcuda.file))));
}

// The driver reads the list up to its first entry that names no GPU.
std::size_t valid_device_entries(const Strings& entries, std::optional<std::size_t> gpus) {
  const auto invalid = std::ranges::find_if(entries, [&](const std::string& entry) {
    if (entry.starts_with("GPU-") || entry.starts_with("MIG-")) return false;
    const std::int64_t index = parse_integer(entry).value_or(-1);
    return index < 0 || (gpus && std::cmp_greater_equal(index, *gpus));
  });
  return invalid - entries.begin();
}

std::optional<Check> check_visible_devices(const DriverState& state, const Variables& variables) {
  const auto variable = variables.find("CUDA_VISIBLE_DEVICES");
  if (variable == variables.end()) return std::nullopt;
  const std::string setting = formatted("CUDA_VISIBLE_DEVICES={}", shell_quoted(variable->second));
  const Strings entries = split(variable->second, ", ");
  const std::size_t present = state.nvml ? state.nvml->gpus.size() : 0;
  const std::size_t valid =
      valid_device_entries(entries, present > 0 ? std::optional(present) : std::nullopt);
  const std::string unset =
      os::is_windows() ? "run `set CUDA_VISIBLE_DEVICES=`" : "run `unset CUDA_VISIBLE_DEVICES`";
  const bool driver_shows_none =
      state.libcuda && state.libcuda->status != kCudaStubLibrary && !state.can_launch();
  if (valid == 0 || (driver_shows_none && !versions_mismatch(state))) {
    return Check{"visible GPUs", state.libcuda ? Health::Problem : Health::Warning, "gpus-hidden",
                 setting + " hides every GPU", unset + ", or number the GPUs from 0"};
  }
  if (valid < entries.size()) {
    return Check{
        "visible GPUs", Health::Warning, "gpus-hidden",
        formatted("{}: `{}` names no GPU, so the list is ignored from there on", setting, entries[valid]),
        unset};
  }
  return good("visible GPUs", setting);
}

}  // namespace

std::vector<Gpu> DriverState::gpus() const {
  if (nvml && !nvml->gpus.empty()) return nvml->gpus;
  return libcuda ? libcuda->gpus : std::vector<Gpu>();
}

DriverState observe_driver() {
  return {.has_nvidia_hardware = !nvidia_cards().empty(),
          .uses_nouveau = is_folder("/sys/module/nouveau"),
          .in_wsl = is_wsl(),
          .in_container = is_file("/.dockerenv") || is_file("/run/.containerenv"),
          .kernel_module = kernel_module_version(),
          .libcuda = ask_libcuda(),
          .nvml = ask_nvml()};
}

Checks check_driver(const DriverState& state, const Variables& variables) {
  Checks checks;
  if (state.kernel_module) checks.push_back(good("kernel module", *state.kernel_module));
  checks.push_back(state.libcuda ? check_libcuda(state, variables) : check_missing_driver(state));
  const bool driver_is_sound = checks.back().health == Health::Good;
  for (const Gpu& gpu : state.gpus())
    checks.push_back(good("GPU", formatted("{} (sm_{})", gpu.name, gpu.arch)));
  if (std::optional<Check> visible = check_visible_devices(state, variables)) {
    checks.push_back(*std::move(visible));
  } else if (driver_is_sound && !state.can_launch()) {
    checks.push_back(
        {"GPU", Health::Problem, "no-gpu", "the driver shows programs no GPU",
         "run `nvidia-smi`; a container needs `--gpus all`, and a cluster job must ask for a GPU"});
  }
  return checks;
}

Checks check_toolkit_fit(const Toolkit& toolkit, const Devices& devices) {
  Checks checks;
  const std::string other_toolkit =
      toolkit_advice(devices) + (toolkit_to_install(devices) ? ", then `cukit config`" : "");
  if (const std::optional<std::string> shortfall = board_shortfall(toolkit, devices)) {
    return {{"Jetson and toolkit", Health::Problem, "jetpack-mismatch", *shortfall, other_toolkit, true}};
  }
  if (const std::optional<std::string> shortfall = driver_shortfall(toolkit.version, devices)) {
    checks.push_back(driver_fit(toolkit.version, *devices.driver) == DriverFit::TooOld
                         ? Check{"driver and toolkit", Health::Problem, "driver-too-old", *shortfall,
                                 other_toolkit + "; or update the driver", true}
                         : Check{"driver and toolkit", Health::Warning, "ptx-too-new", *shortfall,
                                 "build with -arch=native, as `cukit build` does; or " + other_toolkit});
  } else if (devices.driver) {
    checks.push_back(
        good("driver and toolkit", formatted("the driver runs all that {} builds", title_of(toolkit))));
  }
  if (const std::optional<std::string> shortfall = gpu_shortfall(toolkit.version, devices)) {
    checks.push_back(
        {"GPU and toolkit", Health::Problem, "gpu-unsupported", *shortfall, other_toolkit, true});
  } else if (!devices.gpus.empty()) {
    checks.push_back(good("GPU and toolkit", formatted("{} builds for every GPU here", title_of(toolkit))));
  }
  return checks;
}

}  // namespace cukit
