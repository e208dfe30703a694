#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "base/version.hpp"
#include "detect/image_choice.hpp"

// The GPU code inside a file.
namespace cukit {

// "cubin", "ptx", "lto".
std::string_view name_of(ImageKind kind);

struct DeviceImage {
  ImageKind kind = ImageKind::Cubin;
  int architecture = 0;
  std::string suffix;  // "a" for one GPU alone, "f" for one family
  Version ptx;         // of PTX
  Version cuda;        // of a cubin that says which toolkit made it
  std::uint64_t size = 0;
  bool is_spare = false;  // an input of the device link, kept for GPUs that its result does not suit

  // "sm_90a", "compute_80", "lto_80".
  std::string target() const;
};

// One source file's images, of which the driver takes one.
using DeviceModule = std::vector<DeviceImage>;

// Whether this is an ELF file that is shorter than its header says.
bool is_cut_off_elf(std::istream& file);

// Takes a cubin, PTX, a fat binary, or anything that embeds those uncompressed: an object, archive, library
// or executable of any platform. Reads in pieces. The empty cubins that nvcc's link step adds are left out.
std::vector<DeviceModule> read_device_code(std::istream& file);

}  // namespace cukit
