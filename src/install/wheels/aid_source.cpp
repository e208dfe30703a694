#include "install/wheels/aid_source.hpp"

#include "base/text.hpp"
#include "install/wheels/package_index.hpp"
#include "install/wheels/source.hpp"
#include "net/transfer.hpp"

namespace cukit {
namespace {

class WheelAidSource final : public Source {
 public:
  WheelAidSource(const Mirrors& mirrors, InstallPlatform platform)
      : index_(mirrors), platform_(std::move(platform)) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    std::vector<Version> found;
    for (const auto& [version, wheel] : wheels_of(spec.tool)) {
      if (version.matches(spec.version)) found.push_back(version);
    }
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    const Wheel wheel = wheels_of(wanted.tool).at(wanted.version);
    const std::string project(tool_name(wanted.tool));
    return {{.name = project,
             .version = wheel.version,
             .path = project + "/" + wheel.file,
             .sha256 = wheel.sha256,
             .size = wheel.size,
             .licence = facts_.table(project)->required_text("licence")}};
  }

  Location location_of(const Package& package) override {
    // Anyone can publish a wheel, so a lock file must not be able to name just any.
    if (!facts_.has(package.name) || !package.path.starts_with(package.name + "/")) {
      throw Error(formatted("{} is not the wheel of CMake or Ninja", package.path),
                  "do not trust this cukit.lock: delete it and run `cukit lock`");
    }
    return index_.location_of(package.name, package.path.substr(package.name.size() + 1));
  }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    wheel_source({}, platform_)->write_index(plan, folder);
  }

  std::optional<std::string> place(const InstallPlan& /*plan*/, const Package& package,
                                   const std::string& entry) const override {
    constexpr std::string_view kLicences = ".dist-info/licenses/";
    if (const std::size_t at = entry.find(kLicences); at != std::string::npos)
      return "licenses/" + entry.substr(at + kLicences.size());
    // No build reads the manual, which is half of CMake's files.
    if (contains(entry, "/Help/") || entry.ends_with("-gui.exe")) return std::nullopt;
    const TomlReader folders = *facts_.table(package.name)->table("folders");
    for (const std::string& folder : folders.keys()) {
      if (const std::size_t at = entry.find(folder); at != std::string::npos)
        return folders.required_text(folder) + entry.substr(at + folder.size());
    }
    return std::nullopt;
  }

 private:
  std::map<Version, Wheel> wheels_of(Tool tool) {
    std::map<Version, Wheel> wheels;
    for (const Wheel& wheel : index_.wheels_of(std::string(tool_name(tool)))) {
      const std::optional<Version> version = Version::parse(wheel.version);
      if (version && !wheel.yanked && wheel_fits(wheel, platform_)) wheels[*version] = wheel;
    }
    return wheels;
  }

  PackageIndex index_;
  InstallPlatform platform_;
  TomlReader facts_ = *source_facts("pypi").table("build_aids");
};

}  // namespace

std::unique_ptr<Source> wheel_aid_source(const Mirrors& mirrors, const InstallPlatform& platform) {
  return std::make_unique<WheelAidSource>(mirrors, platform);
}

}  // namespace cukit
