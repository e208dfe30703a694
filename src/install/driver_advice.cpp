#include "install/driver_advice.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/jetson.hpp"
#include "os/system.hpp"

namespace cukit {

namespace {

Strings os_release_words(std::string_view os_release, std::string_view key, std::string_view separators) {
  for (const std::string_view line : lines_of(os_release)) {
    if (line.starts_with(key)) return split(line.substr(key.size()), separators);
  }
  return {};
}

// Without a working driver only the bus knows the GPU. NVIDIA numbers Turing's devices from 0x1e00.
bool has_gpu_before_turing() {
  constexpr int kTuring = 75;
  const auto is_old = [](const Gpu& gpu) { return gpu.arch < kTuring; };
  return std::ranges::any_of(detect_devices().gpus, is_old) ||
         std::ranges::any_of(nvidia_cards(), [](const std::string& device) { return device < "0x1e00"; });
}

}  // namespace

std::string driver_install_advice(std::string_view os_release, bool is_before_turing) {
  const toml::table facts = load_facts("drivers");
  const Strings version = os_release_words(os_release, "VERSION_ID=", "\"'.");
  // Its own name first, then those that it is like, nearest first.
  Strings ids = os_release_words(os_release, "ID=", "\"' ");
  append(ids, os_release_words(os_release, "ID_LIKE=", "\"' "));
  for (const std::string& id : ids) {
    for (const TomlReader& row : TomlReader(facts).tables("distribution")) {
      const bool fits_version =
          !row.has("versions") || (!version.empty() && has(row.texts("versions"), version.front()));
      if (!has(row.texts("ids"), id) || !fits_version) continue;
      return "run " +
             row.required_text(is_before_turing && row.has("before_turing") ? "before_turing" : "command");
    }
  }
  return formatted("install your distribution's NVIDIA driver package{}",
                   is_before_turing ? ", of branch 580 or older and with the closed modules" : "");
}

std::string driver_install_advice() {
  if (os::is_windows()) return "run the installer from https://www.nvidia.com/drivers";
  if (this_jetson()) return "run `sudo apt install nvidia-jetpack`";
  if (os::variable("WSL_DISTRO_NAME")) return "install NVIDIA's Windows driver, never a Linux one";
  return driver_install_advice(join(try_read_lines("/etc/os-release"), "\n"), has_gpu_before_turing());
}

}  // namespace cukit
