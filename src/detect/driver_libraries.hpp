#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/inventory.hpp"

// What the driver's two libraries say when loaded at run time.
namespace cukit {

inline constexpr int kCudaStubLibrary = 34;
inline constexpr int kCudaNoDevice = 100;
inline constexpr int kNvmlVersionMismatch = 18;

struct LibraryReport {
  Path file;
  int status = 0;  // the library's own error code; zero for success
  std::string driver_version;
  Version cuda_version;
  std::vector<Gpu> gpus;
};

// Each gives nothing when the library is not there.

// libcuda, without starting it: only its file, status and CUDA version. Takes milliseconds.
std::optional<LibraryReport> peek_at_libcuda();
// libcuda, started: the GPUs that CUDA_VISIBLE_DEVICES leaves to programs. May take seconds.
std::optional<LibraryReport> ask_libcuda();
// NVML: the driver's version and every GPU.
std::optional<LibraryReport> ask_nvml();

// The version of the loaded kernel module, which WSL, Windows and some containers do not show.
std::optional<std::string> kernel_module_version();
bool is_wsl();

}  // namespace cukit
