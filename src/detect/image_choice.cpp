#include "detect/image_choice.hpp"

#include <set>

#include "base/facts.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"

namespace cukit {
namespace {

constexpr std::string_view kOnlyArch = "CUKIT_ONLY_ARCH";

bool is_integrated(int architecture) {
  static const toml::table kFacts = load_facts("gpus");
  return has(TomlReader(kFacts).integers("integrated"), architecture);
}

// For one architecture, sm_90a is closer than sm_90f, and that than sm_90.
std::pair<int, int> closeness(const ImageTarget& image) {
  return {image.architecture, image.suffix == "a" ? 2 : static_cast<int>(image.suffix.size())};
}

std::optional<ImageTarget> closest_of(ImageKind kind, const std::vector<ImageTarget>& images, int gpu) {
  std::optional<ImageTarget> closest;
  for (const ImageTarget& image : images) {
    if (image.kind != kind || !image_fits(image, gpu)) continue;
    if (kind != ImageKind::Ptx && image.architecture != gpu && is_integrated(image.architecture)) continue;
    if (!closest || closeness(image) > closeness(*closest)) closest = image;
  }
  return closest;
}

}  // namespace

ImageTarget image_target(ImageKind kind, const std::string& name) {
  return {kind, parse_architecture(name).value_or(0), name.substr(name.find_last_not_of("af") + 1)};
}

bool image_fits(const ImageTarget& image, int gpu) {
  if (image.architecture > gpu) return false;
  if (image.suffix == "a") return image.architecture == gpu;
  return image.architecture / 10 == gpu / 10 || (image.kind == ImageKind::Ptx && image.suffix.empty());
}

std::vector<int> only_architectures(const HostCompiler& host) {
  if (!switch_is_on(kOnlyArch)) return {};
  const std::string written = *setting(kOnlyArch);
  std::set<int> gpus;
  try {
    for (const std::string& name : architecture_list({written})) {
      if (name == "all") return {};
      if (name != "native") {
        gpus.insert(*parse_architecture(architectures_named({name}).front()));
        continue;
      }
      const std::vector<Gpu> present = devices_for(host).gpus;
      if (present.empty()) return {};
      for (const Gpu& gpu : present) gpus.insert(gpu.arch);
    }
  } catch (const Error&) {
    throw Error(formatted("{} is `{}`", setting_name(kOnlyArch), written),
                "set it to native, to off, or to a list of GPUs such as sm_89,h100", ExitCode::Usage);
  }
  return {gpus.begin(), gpus.end()};
}

Strings only_arch_words(const std::vector<int>& gpus) {
  Strings words;
  for (const int gpu : gpus) words.push_back(formatted("{}=sm_{}", kOnlyArch, gpu));
  return words;
}

std::vector<ImageTarget> images_for(const std::vector<int>& gpus, const std::vector<ImageTarget>& images,
                                    bool is_relocatable) {
  if (gpus.empty()) return images;
  std::vector<ImageTarget> kept;
  for (const int gpu : gpus) {
    const std::optional<ImageTarget> cubin = closest_of(ImageKind::Cubin, images, gpu);
    const std::optional<ImageTarget> lto = closest_of(ImageKind::Lto, images, gpu);
    if (is_relocatable && !cubin && !lto) return images;
    for (const auto& image : {cubin ? cubin : closest_of(ImageKind::Ptx, images, gpu), lto}) {
      if (image && !has(kept, *image)) kept.push_back(*image);
    }
  }
  return kept;
}

}  // namespace cukit
