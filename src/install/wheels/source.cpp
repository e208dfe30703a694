#include "install/wheels/source.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/archive/reader.hpp"
#include "install/components.hpp"
#include "install/conda/match.hpp"
#include "install/download.hpp"
#include "install/flat_layout.hpp"
#include "install/wheels/package_index.hpp"
#include "net/transfer.hpp"

namespace cukit {
namespace {

class WheelSource final : public Source {
 public:
  WheelSource(Mirrors mirrors, InstallPlatform platform)
      : index_(std::move(mirrors)), platform_(std::move(platform)) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    const Version oldest = *facts_.version("oldest");
    if (spec.version < oldest.first(spec.version.size())) {
      throw Unavailable(formatted("NVIDIA's wheels hold nvcc only from CUDA {}", oldest));
    }
    std::vector<Version> found;
    for (const Wheel& wheel : index_.wheels_of(release_project_)) {
      const std::optional<Version> version = Version::parse(wheel.version);
      if (version && !wheel.yanked && *version >= oldest && version->matches(spec.version)) {
        found.push_back(version->first(3));
      }
    }
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    std::vector<Package> packages = {choose(release_project_, wanted.version.string() + ".*", wanted)};
    const std::map<std::string, std::string> pins = wheel_requirements(metadata_of(packages.front()));
    Strings projects = wanted.borrowed ? Strings() : facts_.texts("compiler");
    std::map<std::string, std::string> asked;
    for (const Component& component : separate_components(wanted.components, wanted.version)) {
      if (component.wheels.empty()) throw Unavailable("there is no wheel of " + component.name);
      if (platform_.is_windows() && !component.libraries.empty() &&
          !has(facts_.texts("linkable_on_windows"), component.name)) {
        throw Unavailable(formatted("the Windows wheel of {} has no .lib to link with", component.name));
      }
      append(projects, component.wheels);
      if (!component.version.empty()) asked[component.wheels.front()] = component.version.string() + ".*";
    }
    for (const std::string& pattern : projects) {
      // Until CUDA 13, every name ended in CUDA's major version.
      const std::string suffixed = wheel_project(pattern + "-cu{major}", wanted.version);
      const std::string project = pins.contains(suffixed) ? suffixed : wheel_project(pattern, wanted.version);
      if (has_package(packages, project)) continue;
      // Headers and a name with CUDA's version in it have releases of their own. Others belong to this one.
      if (project == pattern && !header_wheel(project) && !pins.contains(project)) {
        throw Unavailable(formatted("CUDA {} has no wheel {}", wanted.version, project));
      }
      packages.push_back(choose(project, pins.contains(project) ? pins.at(project) : asked[pattern], wanted));
    }
    return packages;
  }

  Location location_of(const Package& package) override {
    // Anyone can publish a wheel, so a lock file must not be able to name just any.
    if (!is_nvidias(package.name) || !package.path.starts_with(package.name + "/")) {
      throw Error(formatted("{} is not one of NVIDIA's CUDA wheels", package.path),
                  "do not trust this cukit.lock: delete it and run `cukit lock`");
    }
    return index_.location_of(package.name, package.path.substr(package.name.size() + 1));
  }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    for (const Package& package : plan.packages) {
      const Path file = folder / package.name / "index.html";
      const std::optional<std::string> page = read_file_if_present(file);
      std::vector<Wheel> wheels = page ? parse_wheel_page(*page) : std::vector<Wheel>();
      const std::string name = Path(package.path).filename().string();
      std::erase_if(wheels, [&](const Wheel& wheel) { return wheel.file == name; });
      wheels.push_back(
          {.file = name, .sha256 = package.sha256, .size = fs::file_size(folder / package.path)});
      write_file_atomically(file, wheel_page_text(wheels));
    }
  }

  std::optional<std::string> place(const InstallPlan& /*plan*/, const Package& package,
                                   const std::string& entry) const override {
    Strings steps = split(entry, "/");
    if (steps.front().ends_with(".dist-info") && lower_case(steps.back()).starts_with("license") &&
        steps.back() != "licenses") {
      return formatted("licenses/{}/{}", package.name, steps.back());
    }
    if (const std::optional<TomlReader> headers = header_wheel(package.name)) {
      for (const std::string& folder : headers->texts("folders")) {
        if (entry.starts_with(folder)) return "include/" + entry.substr(folder.size());
      }
    }
    if (steps.front() == "cutensor") steps.insert(steps.begin(), "nvidia");
    // nvidia/cu13/bin/nvcc, nvidia/cudnn/include/cudnn.h
    if (steps.size() < 3 || steps.front() != "nvidia" || steps.back() == "__init__.py") return std::nullopt;
    steps.erase(steps.begin(), steps.begin() + 2);
    if (platform_.is_windows() && steps.size() > 1 && steps[0] == "bin" && steps[1] == "x86_64")
      steps[1] = "x64";
    return join(steps, "/");
  }

  void finish_tree(const InstallPlan& /*plan*/, const Path& tree, const Path& /*prefix*/) const override {
    if (!platform_.is_windows()) complete_flat_layout(tree, platform_.processor());
  }

 private:
  std::optional<TomlReader> header_wheel(const std::string& project) const {
    return facts_.table("header_wheels")->table(project);
  }

  bool is_nvidias(const std::string& project) const {
    Strings known = facts_.texts("compiler");
    for (const Component& component : known_components()) append(known, component.wheels);
    const std::string stem = project.substr(0, project.find_last_not_of("0123456789") + 1);
    const bool has_major = stem.ends_with("-cu") && project.size() == stem.size() + 2;
    return project == release_project_ || has(known, project) ||
           (has_major && (has(known, stem + "{major}") || has(known, stem.substr(0, stem.size() - 3))));
  }

  Package choose(const std::string& project, const std::string& condition, const Wanted& wanted) {
    // A range starts at the release's own version; what comes later in it belongs to later releases.
    const bool lowest = contains(condition, ">=");
    const Wheel* best = nullptr;
    bool withdrawn = false;
    for (const Wheel& wheel : index_.wheels_of(project)) {
      const bool is_final = Version::parse(wheel.version.substr(0, wheel.version.find(".post"))).has_value();
      if (!is_final || !wheel_fits(wheel, platform_) || !version_meets(wheel.version, condition)) continue;
      const auto installed = std::ranges::find(wanted.preferred, wheel.sha256, &Package::sha256);
      if (installed != wanted.preferred.end()) return *installed;
      withdrawn = withdrawn || wheel.yanked;
      if (wheel.yanked) continue;
      if (best == nullptr || std::is_lt(compare_package_versions(wheel.version, best->version)) == lowest)
        best = &wheel;
    }
    if (best == nullptr) {
      throw Unavailable(withdrawn
                            ? formatted("NVIDIA has withdrawn the wheel {}{}", project, condition)
                            : formatted("there is no wheel {}{} for {}", project, condition, platform_.name));
    }
    Package package{.name = project,
                    .version = best->version,
                    .path = project + "/" + best->file,
                    .sha256 = best->sha256,
                    .size = best->size,
                    .licence = "LicenseRef-NVIDIA-End-User-License-Agreement"};
    if (const auto headers = header_wheel(project)) package.licence = headers->required_text("licence");
    check_package(package);
    return package;
  }

  std::string metadata_of(const Package& package) {
    constexpr std::size_t kLongest = 4'000'000;
    std::string metadata;
    DownloadProgress unseen;
    download({.package = package, .location = location_of(package)}, unseen, [&](const ByteSource& bytes) {
      ArchiveReader reader(bytes, ArchiveReader::Format::Zip, package.path);
      while (const std::optional<ArchiveEntry> entry = reader.next_entry()) {
        if (!entry->path.ends_with(".dist-info/METADATA")) continue;
        for (std::string_view block = reader.next_block(); !block.empty(); block = reader.next_block()) {
          if (metadata.append(block).size() > kLongest)
            throw BadArchive(package.path, "its METADATA is too long");
        }
      }
    });
    return metadata;
  }

  PackageIndex index_;
  InstallPlatform platform_;
  TomlReader facts_ = source_facts("pypi");
  std::string release_project_ = facts_.required_text("release_wheel");
};

}  // namespace

std::unique_ptr<Source> wheel_source(const Mirrors& mirrors, const InstallPlatform& platform) {
  return std::make_unique<WheelSource>(mirrors, platform);
}

}  // namespace cukit
