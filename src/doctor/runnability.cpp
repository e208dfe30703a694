#include "doctor/runnability.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"
#include "compat/releases.hpp"

namespace cukit {
namespace {

const DeviceImage* closest_image(const DeviceModule& images, ImageKind kind, int architecture) {
  const DeviceImage* closest = nullptr;
  for (const DeviceImage& image : images) {
    if (image.kind != kind || !image_fits({kind, image.architecture, image.suffix}, architecture)) continue;
    if (closest == nullptr || image.architecture > closest->architecture) closest = &image;
  }
  return closest;
}

std::string rebuild_advice(int architecture) { return formatted("build it with -arch=sm_{}", architecture); }

Runnability module_runnability(const DeviceModule& images, int architecture,
                               const std::optional<Version>& driver) {
  if (const DeviceImage* const cubin = closest_image(images, ImageKind::Cubin, architecture)) {
    if (driver && !cubin->cuda.empty() && driver_fit(cubin->cuda, {"", *driver}) == DriverFit::TooOld) {
      return {Runs::Not,
              formatted("it was built with CUDA {}, and the driver supports CUDA {} at most", cubin->cuda,
                        *driver),
              formatted("update the driver, or build it with an older toolkit: `cukit install cuda@{}`",
                        *driver)};
    }
    return {Runs::Natively, formatted("it holds a cubin for {}", cubin->target())};
  }
  const DeviceImage* const ptx = closest_image(images, ImageKind::Ptx, architecture);
  if (ptx == nullptr) {
    return {Runs::Not, formatted("it holds neither a cubin nor PTX that suits sm_{}", architecture),
            rebuild_advice(architecture)};
  }
  if (const std::optional<Version> needed = release_writing_ptx(ptx->ptx);
      driver && needed && *needed > *driver) {
    return {Runs::Not,
            formatted("it has no cubin for sm_{}, and its PTX {} (CUDA {}) is too new for the driver, which "
                      "supports CUDA {}",
                      architecture, ptx->ptx, *needed, *driver),
            formatted("{} with CUDA {} or older; or update the driver",
                      driver_fit(*needed, {"", *driver}) == DriverFit::TooOld
                          ? "build it"
                          : rebuild_advice(architecture) + ", or",
                      *driver)};
  }
  return {Runs::ThroughJit,
          formatted("the driver compiles its {} PTX when it is first loaded", ptx->target()),
          "to spare that wait, " + rebuild_advice(architecture)};
}

// Nothing unless the file keeps the inputs of its device link (-rdc), and each suits this GPU.
std::optional<Runnability> relinking(const std::vector<DeviceModule>& modules, int architecture,
                                     const std::optional<Version>& driver) {
  std::optional<Runnability> result;
  for (const DeviceModule& images : modules) {
    if (images.empty() || !images.front().is_spare) continue;
    if (module_runnability(images, architecture, driver).runs == Runs::Not) return std::nullopt;
    result = {Runs::ThroughJit, "the driver compiles and links its relocatable PTX when it is first loaded",
              "to spare that wait, " + rebuild_advice(architecture)};
  }
  return result;
}

}  // namespace

std::string_view name_of(Runs runs) {
  constexpr std::array kNames = {"native", "jit", "partly", "no"};
  return kNames.at(static_cast<std::size_t>(runs));
}

Runnability runnability_of(const std::vector<DeviceModule>& modules, int architecture,
                           const std::optional<Version>& driver_cuda) {
  std::optional<Runnability> worst;
  std::optional<Runnability> relinked = relinking(modules, architecture, driver_cuda);
  std::size_t loadable = 0;
  std::size_t failing = 0;
  for (const DeviceModule& images : modules) {
    if (std::ranges::count(images, ImageKind::Lto, &DeviceImage::kind) == std::ssize(images)) continue;
    if (images.front().is_spare) continue;
    Runnability one = module_runnability(images, architecture, driver_cuda);
    // A device link gives one module, of cubins alone.
    if (one.runs == Runs::Not && relinked &&
        std::ranges::count(images, ImageKind::Ptx, &DeviceImage::kind) == 0) {
      one = *std::exchange(relinked, std::nullopt);
    }
    ++loadable;
    failing += one.runs == Runs::Not ? 1 : 0;
    if (!worst || one.runs > worst->runs) worst = std::move(one);
  }
  if (!worst && relinked) return *relinked;
  if (!worst) return {Runs::Not, "it holds only code for link-time optimisation", "link it with -dlto"};
  if (failing == 0 || failing == loadable) return *worst;
  return {Runs::Partly, formatted("{} of its {} modules have no code that it can load", failing, loadable),
          "a library may keep those for other GPUs; if their kernels are needed, " + worst->fix};
}

}  // namespace cukit
