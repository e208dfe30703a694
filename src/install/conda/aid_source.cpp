#include "install/conda/aid_source.hpp"

#include "base/text.hpp"
#include "install/conda/channel.hpp"
#include "install/conda/solver.hpp"
#include "install/conda/source.hpp"

namespace cukit {
namespace {

std::string conda_name_of(Tool tool) {
  return std::string(tool == Tool::Libpython ? "python" : tool_name(tool));
}

// PyPy, and CPython's debug and free-threaded builds, have other interfaces than an embedded Python.
bool is_usual_cpython(const CondaRecord& record, const Version& version) {
  const std::string tag = formatted("_cp{}{}", version.part(0), version.part(1));
  return (record.build.ends_with("_cpython") || record.build.ends_with(tag)) &&
         !contains(record.build, "debug");
}

class CondaAidSource final : public Source {
 public:
  CondaAidSource(const Mirrors& mirrors, const InstallPlatform& platform)
      : mirrors_(mirrors), platform_(platform), channel_(mirrors, platform.channel_subdir) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    std::vector<Version> found;
    for (const auto& [version, package] : best_packages(spec.tool)) {
      if (version.matches(spec.version)) found.push_back(version);
    }
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    const Package own = best_packages(wanted.tool).at(wanted.version);
    // Headers and import libraries need nothing that Python itself runs on.
    if (wanted.tool == Tool::Libpython) return {own};
    const std::vector<MatchSpec> roots = {{own.name, own.version, ""}};
    const std::vector<CondaRecord> windows = {{.package = {.name = "__win", .version = "10"}, .build = "0"}};
    std::set<std::string> unknown;
    const auto candidates = [&](const std::string& name) {
      const std::vector<CondaRecord>* const records = name == "__win" ? &windows : channel_.records(name);
      if (records == nullptr) unknown.insert(name);
      return records;
    };
    std::vector<const CondaRecord*> solution;
    do {
      channel_.load(std::exchange(unknown, {}));
      solution = solve_conda(roots, candidates);
    } while (!unknown.empty());
    std::vector<Package> packages;
    for (const CondaRecord* const record : solution) {
      // The C runtime is part of Windows 10.
      if (record->package.name != "ucrt") packages.push_back(record->package);
    }
    return packages;
  }

  Location location_of(const Package& package) override { return channel_.location_of(package); }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    conda_source(mirrors_, platform_)->write_index(plan, folder);
  }

  std::optional<std::string> place(const InstallPlan& plan, const Package& package,
                                   const std::string& entry) const override {
    constexpr std::string_view kLicences = "info/licenses/";
    constexpr std::string_view kLibrary = "Library/";
    if (entry.starts_with(kLicences))
      return formatted("licenses/{}/{}", package.name, entry.substr(kLicences.size()));
    if (plan.tool == Tool::Libpython)
      return starts_with_any(entry, {"include/", "libs/python"}) ? std::optional(entry) : std::nullopt;
    // bin/ goes on PATH, so the other packages give only their DLLs.
    const bool is_needed = package.name == tool_name(plan.tool) ? entry.starts_with(kLibrary)
                                                                : matches_glob(entry, "Library/bin/*.dll");
    return is_needed ? std::optional(entry.substr(kLibrary.size())) : std::nullopt;
  }

 private:
  std::map<Version, Package> best_packages(Tool tool) {
    const std::string name = conda_name_of(tool);
    channel_.load({name});
    std::map<Version, Package> packages;
    for (const CondaRecord& record : *channel_.records(name)) {
      const std::optional<Version> version = Version::parse(record.package.version);
      if (version && (tool != Tool::Libpython || is_usual_cpython(record, *version)))
        packages.try_emplace(*version, record.package);
    }
    return packages;
  }

  Mirrors mirrors_;
  InstallPlatform platform_;
  CondaChannel channel_;
};

}  // namespace

std::unique_ptr<Source> conda_aid_source(const Mirrors& mirrors, InstallPlatform platform) {
  platform.channel_subdir = "win-64";
  return std::make_unique<CondaAidSource>(mirrors, platform);
}

}  // namespace cukit
