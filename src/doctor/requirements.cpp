#include "doctor/requirements.hpp"

#include "base/home.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "install/components.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

void need_driver(DriverNeed& need, const Version& cuda, bool takes_minor_compatibility) {
  if (cuda.empty()) return;
  const Release release = release_of(cuda).value_or(Release());
  const DriverNeed own = takes_minor_compatibility && !release.driver_floor.empty()
                             ? DriverNeed{{cuda.part(0), 0}, release.driver_floor.first(2)}
                             : DriverNeed{cuda.first(2), release.driver().first(2)};
  if (std::tie(own.cuda, own.version) > std::tie(need.cuda, need.version)) need = own;
}

void add_driver_for(const DeviceModule& images, Requirements& needs) {
  Version made_by;
  bool has_cubin = false;
  for (const DeviceImage& image : images) {
    has_cubin |= image.kind == ImageKind::Cubin;
    const Version of_ptx =
        image.kind == ImageKind::Ptx ? release_writing_ptx(image.ptx).value_or(Version()) : Version();
    made_by = std::max({made_by, image.cuda, of_ptx});
    need_driver(needs.driver_for_ptx, of_ptx, false);
  }
  need_driver(needs.driver, made_by, has_cubin);
}

void add_symbol_version(const std::string& name, Requirements& needs) {
  // Packed relocations are the one need that has no number.
  if (name == "GLIBC_ABI_DT_RELR") add_symbol_version("GLIBC_2.36", needs);
  const std::string family = name.substr(0, name.find('_'));
  const Version version = Version::parse(name.substr(name.find('_') + 1)).value_or(Version());
  if (family == "GLIBC") needs.glibc = std::max(needs.glibc, version);
  if (family == "GLIBCXX") needs.glibcxx = std::max(needs.glibcxx, version);
  if (family == "CXXABI") needs.cxxabi = std::max(needs.cxxabi, version);
}

bool is_cuda_library(const std::string& name) {
  Strings beginnings = {"libcuda.", "libcudart", "libnvidia-", "libnpp"};
  for (const Component& component : known_components()) {
    for (const std::string& library : component.libraries) beginnings.push_back("lib" + library);
  }
  return starts_with_any(name, beginnings);
}

bool is_system_library(const std::string& name) {
  return starts_with_any(name, {"ld-linux", "libc.", "libm.", "libdl.", "librt.", "libpthread.", "libutil.",
                                "libstdc++.", "libgcc_s."});
}

bool is_in_home(const std::string& path) {
  Paths homes = store_folders();
  append(homes, {os::home_folder().value_or(""), shims_folder(), repairs_folder()});
  return std::ranges::any_of(
      homes, [&](const Path& home) { return home.has_relative_path() && is_within(path, home.string()); });
}

}  // namespace

Requirements requirements_of(const std::vector<Binary>& binaries) {
  std::set<std::string> own;
  for (const Binary& binary : binaries) own.insert({last_name(binary.name), binary.links.name});
  Requirements needs;
  for (const Binary& binary : binaries) {
    for (const DeviceModule& images : binary.modules) add_driver_for(images, needs);
    for (const std::string& version : binary.links.versions) add_symbol_version(version, needs);
    for (const std::string& library : binary.links.libraries) {
      if (is_in_home(library)) needs.home_paths.insert(library);
      if (own.contains(library) || is_system_library(library)) continue;
      (is_cuda_library(last_name(library)) ? needs.cuda_libraries : needs.other_libraries).insert(library);
    }
    std::ranges::copy_if(binary.links.run_paths, std::inserter(needs.home_paths, needs.home_paths.end()),
                         is_in_home);
  }
  return needs;
}

}  // namespace cukit
