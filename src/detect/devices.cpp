#include <chrono>

#include "base/files.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "detect/driver_libraries.hpp"
#include "detect/jetson.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Waking a GPU can take seconds, so its answer is kept until a reboot, another container or another driver.
// Nothing where there is no sign of a GPU to wake.
std::optional<Memo> devices_memo(const Path& libcuda) {
  KeyBuilder key;
  key.add_stamp(libcuda).add_list(try_read_lines("/proc/sys/kernel/random/boot_id"));
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"})
    key.add(os::variable(name).value_or(""));
  if (os::is_windows()) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return Memo("devices", key.add_number(std::chrono::duration_cast<std::chrono::hours>(now).count()));
  }
  bool has_node = false;
  for (const Path& node : entries_of("/dev")) {
    const std::string name = node.filename().string();
    if (!name.starts_with("nvidia") && name != "dxg") continue;
    key.add(name);
    has_node = true;
  }
  if (!has_node) return std::nullopt;
  return Memo("devices", key.add(kernel_module_version().value_or("")));
}

std::optional<Devices> recalled_devices(const Memo& memo) {
  const std::optional<Strings> fields = memo.recall(2);
  if (!fields) return std::nullopt;
  Devices devices{.driver = Driver{(*fields)[0], Version::parse((*fields)[1]).value_or(Version())}};
  for (std::size_t index = 2; index + 1 < fields->size(); index += 2) {
    devices.gpus.push_back({(*fields)[index], parse_architecture((*fields)[index + 1]).value_or(0)});
  }
  return devices;
}

void remember_devices(const Memo& memo, const Devices& devices) {
  Strings fields = {devices.driver->version, devices.driver->cuda_version.string()};
  for (const Gpu& gpu : devices.gpus) append(fields, {gpu.name, std::to_string(gpu.arch)});
  memo.remember(fields);
}

// NVML comes first because it makes no CUDA context; Jetson and some containers have only libcuda.
Devices ask_devices(const LibraryReport& libcuda) {
  const LibraryReport nvml = ask_nvml().value_or(LibraryReport());
  Devices devices{.gpus = nvml.gpus};
  if (devices.gpus.empty()) {
    const LibraryReport started = ask_libcuda().value_or(LibraryReport());
    if (started.status == kCudaStubLibrary) return devices;
    devices.gpus = started.gpus;
  }
  const Version cuda = libcuda.cuda_version.empty() ? nvml.cuda_version : libcuda.cuda_version;
  if (cuda.empty()) return {};
  const std::string version = nvml.driver_version.empty()
                                  ? kernel_module_version().value_or(libcuda.driver_version)
                                  : nvml.driver_version;
  devices.driver = Driver{version.empty() ? "unknown" : version, cuda};
  return devices;
}

Devices devices_of_driver() {
  const std::optional<LibraryReport> libcuda = peek_at_libcuda();
  if (!libcuda) return {};
  const std::optional<Memo> memo = devices_memo(libcuda->file);
  if (std::optional<Devices> known = memo ? recalled_devices(*memo) : std::nullopt) return *std::move(known);
  Devices devices = ask_devices(*libcuda);
  if (memo && !devices.gpus.empty()) remember_devices(*memo, devices);
  return devices;
}

}  // namespace

Devices detect_devices() {
  Devices devices = devices_of_driver();
  devices.jetson = this_jetson();
  // A Jetson's GPU is part of its chip, so it is known even where the driver cannot be asked.
  if (devices.gpus.empty() && devices.jetson && devices.jetson->gpu) devices.gpus = {*devices.jetson->gpu};
  return devices;
}

Devices devices_for(const HostCompiler& host) {
  return host.cross_processor.empty() ? detect_devices() : Devices();
}

Strings nvidia_cards() {
  Strings cards;
  for (const Path& device : entries_of("/sys/bus/pci/devices")) {
    if (has(try_read_lines(device / "vendor"), "0x10de") &&
        any_starts_with(try_read_lines(device / "class"), {"0x03"}))
      append(cards, try_read_lines(device / "device"));
  }
  return cards;
}

}  // namespace cukit
