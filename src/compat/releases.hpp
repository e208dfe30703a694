#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "detect/inventory.hpp"

// What NVIDIA supports in each CUDA release: config/compatibility.toml.
namespace cukit {

// An empty Version, or zero, stands for a figure that no source gives.
struct Release {
  Version cuda;  // 12.4
  // The newest accepted. 13 covers every 13.x, and 4.8 every 4.8.x.
  Version max_gcc;
  Version max_clang;
  Version max_icc;
  Version min_gcc;
  Version min_clang;
  Version min_msvc;  // the compiler's own: 19.10 is _MSC_VER 1910
  Version max_msvc;
  Version linux_driver;
  Version windows_driver;
  Version driver_floor;  // the least driver that runs its cubins, through minor-version compatibility
  Version ptx;           // the PTX version that it writes
  std::vector<int> architectures;
  int newest_standard = 0;  // 17 for C++17

  // Empty for a family that this release does not take.
  Version newest(HostFamily family) const;
  Version oldest(HostFamily family) const;
  // The driver that came with it on this platform.
  Version driver() const;
};

// Oldest first.
const std::vector<Release>& known_releases();

// The release of a version such as 12.4.131; "12" alone means its newest. Nothing for one not in the table.
std::optional<Release> release_of(const Version& cuda);

// Ascending; empty for a release that the table lacks.
std::vector<int> architectures_of(const Version& cuda);

// Whether the toolkit can make code that runs on that GPU. A release that the table lacks is given
// the benefit of the doubt.
bool targets_gpu(const Version& cuda, int architecture);

// The first and the last release known to target an architecture.
std::optional<std::pair<Version, Version>> releases_targeting(int architecture);
// The first release that writes this version of PTX, and so the least CUDA version of a driver that reads it.
std::optional<Version> release_writing_ptx(const Version& ptx);

enum class DriverFit {
  Full,
  CubinsOnly,  // the same major version: native code runs, but the driver cannot compile this PTX
  TooOld
};
DriverFit driver_fit(const Version& cuda, const Driver& driver);

// The newest release that the driver fully supports and that targets every GPU; without a driver, the
// newest known. Nothing when no release does.
std::optional<Release> best_release_for(const Devices& devices);

}  // namespace cukit
