#include "detect/image_choice.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace cukit {
namespace {

std::vector<ImageTarget> images_named(std::string_view names) {
  std::vector<ImageTarget> images;
  for (const std::string& name : split(names, " ")) {
    const ImageKind kind = name[0] == 's'   ? ImageKind::Cubin
                           : name[0] == 'c' ? ImageKind::Ptx
                                            : ImageKind::Lto;
    images.push_back(image_target(kind, name.substr(name.find('_') + 1)));
  }
  return images;
}

struct ImageCase {
  const char* images;
  std::vector<int> gpus;
  const char* kept;
};

TEST(ImageChoice, EachGpuKeepsItsClosestCubinOrElseItsClosestPtx) {
  for (const auto& [images, gpus, kept] :
       std::vector<ImageCase>{{"sm_75 sm_80 sm_86 sm_90 compute_90", {89}, "sm_86"},
                              {"sm_80 compute_86", {86}, "sm_80"},
                              {"sm_80 sm_87 sm_88", {89}, "sm_80"},
                              {"sm_80 sm_87 sm_88", {87}, "sm_87"},
                              {"sm_90 sm_90a compute_90", {90}, "sm_90a"},
                              {"compute_80 sm_90a compute_90a compute_90", {120}, "compute_90"},
                              {"sm_100 sm_100f sm_100a", {103}, "sm_100f"},
                              {"sm_100f compute_100f compute_75", {120}, "compute_75"},
                              {"sm_80 sm_90 compute_90", {80, 86, 100}, "sm_80 compute_90"},
                              {"sm_90a", {89}, ""},
                              {"sm_80 compute_80", {}, "sm_80 compute_80"}}) {
    EXPECT_EQ(images_for(gpus, images_named(images), false), images_named(kept)) << images;
  }
}

TEST(ImageChoice, RelocatableCodeKeepsWhatItsDeviceLinkReads) {
  for (const auto& [images, gpus, kept] :
       std::vector<ImageCase>{{"sm_80 sm_90 compute_90", {89}, "sm_80"},
                              {"lto_80 sm_80 lto_90 sm_90", {90}, "sm_90 lto_90"},
                              {"lto_80 lto_90", {86}, "lto_80"},
                              {"sm_80 sm_90 compute_90", {120}, "sm_80 sm_90 compute_90"}}) {
    EXPECT_EQ(images_for(gpus, images_named(images), true), images_named(kept)) << images;
  }
}

}  // namespace
}  // namespace cukit
