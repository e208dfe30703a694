#pragma once

#include <string>
#include <vector>

#include "detect/inventory.hpp"

// Which of a file's device images a GPU can use.
namespace cukit {

enum class ImageKind { Cubin, Ptx, Lto };

struct ImageTarget {
  ImageKind kind = ImageKind::Cubin;
  int architecture = 0;
  std::string suffix;  // "a" for one GPU alone, "f" for one family

  bool operator==(const ImageTarget&) const = default;
};

// `name` is as in "sm_90a" or "90a".
ImageTarget image_target(ImageKind kind, const std::string& name);

// Whether a GPU can run the image. LTO code fits the GPUs that a cubin for its architecture would.
bool image_fits(const ImageTarget& image, int gpu);

// The GPUs that CUKIT_ONLY_ARCH names, ascending. None means that all device code is built, as it is when
// `native` finds no GPU. Throws a usage Error for a mistake in the value.
std::vector<int> only_architectures(const HostCompiler& host);

// What tells results for these GPUs from others in a key.
Strings only_arch_words(const std::vector<int>& gpus);

// The images that the driver would load on these GPUs: for each the closest cubin, or else the closest PTX.
// Relocatable code also keeps the closest LTO code. It keeps everything if a GPU would need PTX, since its
// device link then runs for every architecture.
std::vector<ImageTarget> images_for(const std::vector<int>& gpus, const std::vector<ImageTarget>& images,
                                    bool is_relocatable);

}  // namespace cukit
