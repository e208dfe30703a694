#include "install/conda/source.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/archive/tree.hpp"
#include "install/components.hpp"
#include "install/conda/channel.hpp"
#include "install/conda/compiler_setup.hpp"
#include "install/conda/relocate.hpp"
#include "install/conda/solver.hpp"
#include "install/flat_layout.hpp"
#include "install/release_order.hpp"
#include "net/transfer.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

class CondaSource final : public Source {
 public:
  CondaSource(const Mirrors& mirrors, const InstallPlatform& platform)
      : platform_(platform), channel_(mirrors, platform.channel_subdir) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    const std::string name = main_package(spec.tool);
    channel_.load({name});
    std::vector<Version> found;
    for (const CondaRecord& record : *channel_.records(name)) {
      const std::optional<Version> own = Version::parse(record.package.version);
      if (!own) continue;
      for (const Version& version : spec.tool == Tool::Cuda ? releases_with_nvcc(*own) : std::vector{*own}) {
        if (version.matches(spec.version) || *own == spec.version) found.push_back(version);
      }
    }
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    // Each round can show more names that are needed. It takes one round unless they are unexpected.
    std::set<std::string> unknown;
    std::vector<Package> packages;
    do {
      channel_.load(std::exchange(unknown, {}));
      packages = solve(roots_of(wanted), wanted, unknown);
    } while (!unknown.empty());
    if (wanted.with_headers) add_headers(wanted, packages);
    return packages;
  }

  Location location_of(const Package& package) override { return channel_.location_of(package); }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    std::set<std::string> names;
    for (const Package& package : plan.packages) names.insert(package.name);
    channel_.load(names);
    for (const std::string& subdir : {platform_.channel_subdir, std::string("noarch")}) {
      const Path file = folder / subdir / "repodata.json";
      nlohmann::json index = nlohmann::json::parse(try_read_file(file).value_or("{}"), nullptr, false);
      if (!index.is_object())
        throw Error(formatted("{} is not a conda index", file), "choose another folder");
      index["info"]["subdir"] = subdir;
      for (const Package& package : plan.packages) {
        const std::optional<std::string> record = channel_.record_text(package);
        if (!record || !package.path.starts_with(subdir + "/")) continue;
        index[package.path.ends_with(".conda") ? "packages.conda" : "packages"]
             [package.path.substr(subdir.size() + 1)] = nlohmann::json::parse(*record);
      }
      write_file_atomically(file, index.dump());
    }
  }

  std::optional<std::string> place(const InstallPlan& plan, const Package& package,
                                   const std::string& entry) const override {
    constexpr std::string_view kLicences = "info/licenses/";
    if (entry.starts_with(kLicences))
      return formatted("licenses/{}/{}", package.name, entry.substr(kLicences.size()));
    if (entry.starts_with("info/") && entry != "info/paths.json") return std::nullopt;
    if (std::ranges::any_of(skipped_, [&](const std::string& part) { return contains(entry, part); })) {
      return std::nullopt;
    }
    // Without the shared C++ library a cross compiler links the static one, so the target's may be older.
    if (platform_.is_cross && contains(entry, "/libstdc++.so")) return std::nullopt;
    // A program would link with the stub of a library that has yet to come, and then fail to start.
    if (plan.tool == Tool::Cuda && contains(entry, "/stubs/") && has(headers_, package.name))
      return std::nullopt;
    const std::string top = entry.substr(0, entry.find('/'));
    if (plan.tool != Tool::Cuda || (top != "include" && top != "bin")) return entry;
    // cuda-gdb needs Python and OpenSSL, which must not hide the user's own on PATH or from #include.
    if (!is_cudas(package)) return std::nullopt;
    // cuDNN and NCCL keep their headers apart from the toolkit's, where nvcc would not look.
    return top == "include" ? target_folder() + "/" + entry : entry;
  }

  std::string place_borrowed(const std::string& path) const override {
    return starts_with_any(path + "/", {"include/", "lib/"}) ? target_folder() + "/" + path : path;
  }

  void finish_package(const InstallPlan& plan, const Package& package, const Path& folder,
                      const Path& prefix) const override {
    relocate_package(
        folder, package.path, [&](const std::string& entry) { return place(plan, package, entry); }, prefix);
    fs::remove_all(folder / "info");
  }

  void finish_tree(const InstallPlan& plan, const Path& tree, const Path& prefix) const override {
    if (plan.tool != Tool::Cuda) {
      set_up_conda_compiler(plan, platform_, tree, prefix);
      return;
    }
    // As NVIDIA's installer has them. lib/ keeps what the toolkit's own programs run on, out of the linker's
    // sight.
    offer_link(tree, {"include", target_folder() + "/include"});
    offer_link(tree, {"lib64", target_folder() + "/lib"});
    offer_link(tree, {target_folder() + "/nvvm", "../../nvvm"});
    if (plan.is_mixed()) complete_flat_layout(tree / target_folder(), platform_.processor());
    Strings beginnings;
    for (const Component& component : known_components()) {
      if (!has(plan.components, component.name)) continue;
      beginnings.push_back("lib" + component.name);
      for (const std::string& library : component.libraries) beginnings.push_back("lib" + library);
    }
    for (const Path& library : entries_of(tree / "lib")) {
      if (const std::string name = library.filename().string(); starts_with_any(name, beginnings))
        offer_link(tree, {formatted("{}/lib/{}", target_folder(), name), "../../../lib/" + name});
    }
  }

 private:
  // One folder cannot hold two files of a package, so one that is installed is the only choice. And a library
  // that another package pulls in must be one that its headers can join later.
  std::vector<CondaRecord> usable_records(const std::string& name, const std::vector<Package>& installed) {
    std::vector<CondaRecord> records = *channel_.records(name);
    const auto kept =
        std::ranges::find_if(records, [&](const CondaRecord& one) { return has(installed, one.package); });
    if (kept != records.end()) return {*kept};
    if (!has(headers_, name + "-dev")) return records;
    const std::vector<CondaRecord> headers = usable_records(name + "-dev", installed);
    const auto has_headers = [&](const CondaRecord& library) {
      return std::ranges::any_of(
          headers, [&](const CondaRecord& one) { return one.package.version == library.package.version; });
    };
    std::vector<CondaRecord> ordered;
    std::ranges::copy_if(records, std::back_inserter(ordered), has_headers);
    std::ranges::remove_copy_if(records, std::back_inserter(ordered), has_headers);
    return ordered;
  }

  // Passes over the names that the channel has not loaded, and adds them to `unknown`.
  std::vector<Package> solve(const std::vector<MatchSpec>& roots, const Wanted& wanted,
                             std::set<std::string>& unknown) {
    std::map<std::string, std::vector<CondaRecord>> own_lists;
    for (const auto& [name, version] :
         {std::pair{"__glibc", glibc_for(wanted).string()}, {"__linux", "4.18"}, {"__unix", "0"}}) {
      own_lists[name] = {{.package = {.name = name, .version = version}, .build = "0"}};
    }
    const auto candidates = [&](const std::string& name) -> const std::vector<CondaRecord>* {
      if (own_lists.contains(name) || name.starts_with("__")) return &own_lists[name];
      const std::vector<CondaRecord>* const records = channel_.records(name);
      if (records == nullptr) unknown.insert(name);
      if (records == nullptr) return records;
      if (wanted.preferred.empty() && !has(headers_, name + "-dev")) return records;
      return &(own_lists[name] = usable_records(name, wanted.preferred));
    };
    std::vector<Package> packages;
    for (const CondaRecord* const record : solve_conda(roots, candidates))
      packages.push_back(record->package);
    return packages;
  }

  // Each is solved for together with its library, so that the library can join it later.
  void add_headers(Wanted wanted, std::vector<Package>& packages) {
    wanted.preferred = packages;
    const Strings small = facts_.texts("small_components");
    Strings names = headers_;
    append(names, small);
    for (const std::string& name : names) {
      if (has_package(packages, name)) continue;
      std::vector<MatchSpec> roots = roots_of(wanted);
      roots.push_back(MatchSpec::parse(name));
      std::set<std::string> unknown;
      std::vector<Package> solution;
      if (!Failures().attempt([&] { solution = solve(roots, wanted, unknown); })) continue;
      // A package that needs no library holds it itself, and is not small.
      if (!has(small, name) && !has_package(solution, name.substr(0, name.rfind("-dev")))) continue;
      packages.push_back(*std::ranges::find(solution, name, &Package::name));
      wanted.preferred.push_back(packages.back());
    }
  }

  // The other packages of a toolkit are what its programs run on.
  static bool is_cudas(const Package& package) {
    return package.name.starts_with("cuda-") ||
           std::ranges::any_of(known_components(), [&](const Component& component) {
             return (!component.is_group() && contains(package.name, component.name)) ||
                    std::ranges::any_of(component.libraries, [&](const std::string& library) {
                      return package.name.starts_with("lib" + library);
                    });
           });
  }

  std::string target_folder() const { return "targets/" + platform_.cuda_target; }

  TomlReader tool_facts(Tool tool) const { return *facts_.table("tools")->table(tool_name(tool)); }

  std::string main_package(Tool tool) const {
    return replace_all(tool_facts(tool).required_text("package"), "{subdir}", platform_.conda_subdir);
  }

  Version glibc_for(const Wanted& wanted) const {
    const Version portable = *facts_.version("portable_glibc");
    const Version own =
        platform_.name == install_platform().name ? running_glibc().value_or(portable) : portable;
    return std::min(own, wanted.glibc.value_or(wanted.portable ? portable : own));
  }

  std::vector<MatchSpec> roots_of(const Wanted& wanted) const {
    const std::optional<Version> nvcc =
        wanted.tool == Tool::Cuda ? nvcc_of_release(wanted.version) : std::nullopt;
    std::vector<MatchSpec> roots = {{main_package(wanted.tool), nvcc.value_or(wanted.version).string(), ""}};
    Strings others = tool_facts(wanted.tool).texts("with");
    for (const Component& component : separate_components(wanted.components, wanted.version)) {
      if (component.conda_packages.empty()) throw Unavailable("it has no package of " + component.name);
      append(others, component.conda_packages);
      if (!component.version.empty())
        others.push_back(formatted("{} {}.*", component.conda_packages.front(), component.version));
    }
    for (std::string& spec : others) {
      spec = replace_all(spec, "{subdir}", platform_.conda_subdir);
      spec = replace_all(spec, "{series}", wanted.version.first(2).string());
      roots.push_back(MatchSpec::parse(replace_all(spec, "{glibc}", glibc_for(wanted).string())));
    }
    return roots;
  }

  InstallPlatform platform_;
  TomlReader facts_ = source_facts("conda-forge");
  Strings skipped_ = facts_.texts("skipped");
  Strings headers_ = facts_.texts("headers");
  CondaChannel channel_;
};

}  // namespace

std::unique_ptr<Source> conda_source(const Mirrors& mirrors, const InstallPlatform& platform) {
  return std::make_unique<CondaSource>(mirrors, platform);
}

}  // namespace cukit
