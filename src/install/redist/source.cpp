#include "install/redist/source.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/archive/tree.hpp"
#include "install/components.hpp"
#include "install/flat_layout.hpp"
#include "install/redist/manifest.hpp"
#include "net/address.hpp"
#include "net/transfer.hpp"

namespace cukit {
namespace {

class RedistSource final : public Source {
 public:
  RedistSource(const Mirrors& mirrors, InstallPlatform platform)
      : address_(mirrors.addresses.front()), network_(mirrors.network), platform_(std::move(platform)) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    if (spec.version.size() >= 3) return {spec.version};
    std::vector<Version> found = listed_releases("cuda");
    // Older manifests hold no toolkit. A mirror with one folder also has those of products, which are lower
    // still.
    std::erase_if(found, [](const Version& version) { return version < Version{11, 4, 2}; });
    for (const std::string& release : found.empty() ? facts_.texts("releases") : Strings()) {
      if (const std::optional<Version> version = Version::parse(release)) found.push_back(*version);
    }
    std::erase_if(found, [&](const Version& version) { return !version.matches(spec.version); });
    // Every series starts at .0, also one that is newer than the list.
    if (found.empty() && spec.version.size() == 2)
      found.push_back({spec.version.part(0), spec.version.part(1), 0});
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    std::map<std::string, Package> chosen;
    const auto take = [&](const std::map<std::string, Package>& archives, const std::string& name) {
      if (!archives.contains(name)) {
        throw Unavailable(
            formatted("CUDA {} has no archive {} for {}", wanted.version, name, platform_.name));
      }
      chosen[name] = archives.at(name);
    };
    const std::map<std::string, Package> toolkit = archives_of("cuda", wanted.version, wanted.version);
    if (!wanted.borrowed) {
      for (const std::string& name : facts_.texts("compiler")) take(toolkit, name);
      for (const std::string& name : facts_.texts("compiler_parts")) {
        if (toolkit.contains(name)) take(toolkit, name);
      }
    }
    for (const Component& component : separate_components(wanted.components, wanted.version)) {
      if (component.redist_archives.empty()) throw Unavailable("there is no archive of " + component.name);
      const std::optional<std::string>& product = component.redist_product;
      const std::map<std::string, Package> archives =
          product ? archives_of(*product, product_release(*product, component.version, wanted.version),
                                wanted.version)
                  : toolkit;
      for (const std::string& name : component.redist_archives) take(archives, name);
    }
    std::vector<Package> packages;
    packages.reserve(chosen.size());
    for (const auto& [name, package] : chosen) packages.push_back(package);
    return packages;
  }

  Location location_of(const Package& package) override {
    const std::string product = component_of(package).redist_product.value_or("cuda");
    Location location{{folder_of(product) + "/" + package.path}, network_};
    // A preview's manifest leads out of its folder, to a pool on the same server. A plan keeps no such steps.
    AddressParts above = AddressParts::of(folder_of(product));
    while (package.path.starts_with("pool/") && contains(above.path, "/")) {
      above.path.erase(above.path.rfind('/'));
      location.addresses.push_back(above.string() + "/" + package.path);
    }
    return location;
  }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    const auto copy = [&](const std::string& product, const Version& release) {
      write_file_atomically(folder / manifest_name(release), manifest_text(product, release));
    };
    copy("cuda", plan.version);
    for (const Package& package : plan.packages) {
      const std::optional<std::string> product = component_of(package).redist_product;
      const std::optional<Version> version = Version::parse(package.version);
      if (product && version) copy(*product, product_release(*product, version->first(3), plan.version));
    }
  }

  std::optional<std::string> place(const InstallPlan& /*plan*/, const Package& package,
                                   const std::string& entry) const override {
    const std::size_t top_end = entry.find('/');
    if (top_end == std::string::npos) return std::nullopt;
    std::string path = entry.substr(top_end + 1);
    if (path == "LICENSE") return formatted("licenses/{}/LICENSE", package.name);
    if (const Component& component = component_of(package); !component.redist_programs.empty())
      return component.name + "/" + path;
    // CMake looks for them where NVIDIA's installer puts them.
    if (path.starts_with("visual_studio_integration")) return "extras/" + path;
    // Most archives have lib/, and lib64 is to be a link to it.
    if ((path + "/").starts_with("lib64/")) return "lib" + path.substr(std::string_view("lib64").size());
    return path;
  }

  // The programs' depth in such an archive has changed between releases.
  void finish_package(const InstallPlan& /*plan*/, const Package& package, const Path& folder,
                      const Path& /*prefix*/) const override {
    const Component& component = component_of(package);
    if (component.redist_programs.empty() || platform_.is_windows()) return;
    Paths places = {folder / component.name};
    append(places, entries_of(folder / component.name / component.name));
    for (const std::string& name : component.redist_programs) {
      if (const std::optional<Path> program = find_program(name, places))
        offer_link(folder, {"bin/" + name, "../" + program->lexically_relative(folder).string()});
    }
  }

  void finish_tree(const InstallPlan& /*plan*/, const Path& tree, const Path& /*prefix*/) const override {
    if (!platform_.is_windows()) complete_flat_layout(tree, platform_.processor());
  }

 private:
  // A part of the compiler belongs to none, and gets an empty one.
  static const Component& component_of(const Package& package) {
    static const Component kNone;
    for (const Component& component : known_components()) {
      if (has(component.redist_archives, package.name)) return component;
    }
    return kNone;
  }

  // NVIDIA has a folder for each product. Any other mirror has them all in one.
  std::string folder_of(const std::string& product) const {
    constexpr std::string_view kTail = "/cuda/redist";
    if (!address_.ends_with(kTail)) return address_;
    return formatted("{}/{}/redist", address_.substr(0, address_.size() - kTail.size()), product);
  }

  // Returns nothing for a mirror that does not list its folder.
  std::vector<Version> listed_releases(const std::string& product) const {
    std::string listing;
    if (const std::optional<Path> folder = local_file_of(folder_of(product))) {
      for (const Path& file : entries_of(*folder)) listing += file.filename().string() + "\n";
    } else {
      Transfer transfer({{folder_of(product) + "/"}, network_});
      Failures().attempt([&] { listing = read_page(transfer); });
    }
    return releases_in_listing(listing);
  }

  Version product_release(const std::string& product, const Version& asked, const Version& cuda) const {
    if (asked.empty()) {
      const std::optional<TomlReader> usual = facts_.table("products")->table(product);
      if (const auto release = usual ? usual->version(cuda.first(1).string()) : std::nullopt) return *release;
      throw Unavailable(formatted("no release of {} is known for CUDA {}", product, cuda));
    }
    Version newest = {asked.part(0), asked.part(1), asked.part(2)};
    for (const Version& release : listed_releases(product)) {
      if (release.matches(asked.first(std::min<std::size_t>(asked.size(), 3))))
        newest = std::max(newest, release);
    }
    return newest;
  }

  static std::string manifest_name(const Version& release) { return formatted("redistrib_{}.json", release); }

  std::string manifest_text(const std::string& product, const Version& release) const {
    Transfer transfer({{folder_of(product) + "/" + manifest_name(release)}, network_});
    return read_page(transfer);
  }

  std::map<std::string, Package> archives_of(const std::string& product, const Version& release,
                                             const Version& cuda) const {
    return parse_redist_manifest(manifest_text(product, release), manifest_name(release),
                                 platform_.redist_key, cuda.part(0));
  }

  std::string address_;
  NetworkSettings network_;
  InstallPlatform platform_;
  TomlReader facts_ = source_facts("nvidia");
};

}  // namespace

std::unique_ptr<Source> redist_source(const Mirrors& mirrors, const InstallPlatform& platform) {
  return std::make_unique<RedistSource>(mirrors, platform);
}

}  // namespace cukit
