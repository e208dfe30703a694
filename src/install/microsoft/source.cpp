#include "install/microsoft/source.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/microsoft/layout.hpp"
#include "install/microsoft/manifest.hpp"
#include "net/address.hpp"

namespace cukit {
namespace {

// Returns the path of the first channel that is for such a toolset.
std::optional<std::string> channel_for(const ToolSpec& spec) {
  for (const TomlReader& channel : source_facts("microsoft").tables("channels")) {
    for (int minor = channel.version("oldest")->part(1); minor <= channel.version("newest")->part(1);
         ++minor) {
      if (spec.covers({14, minor})) return channel.required_text("path");
    }
  }
  return std::nullopt;
}

std::string nuget_path(const std::string& name, const std::string& version) {
  return formatted("v3-flatcontainer/{0}/{1}/{0}.{1}.nupkg", name, version);
}

class MicrosoftSource final : public Source {
 public:
  explicit MicrosoftSource(const Mirrors& mirrors)
      : address_(mirrors.addresses.front()), network_(mirrors.network) {}

  std::vector<Version> versions(const ToolSpec& spec) override {
    const std::optional<std::string> channel = channel_for(spec);
    if (!channel) return {};
    std::vector<Version> found;
    const StudioPackages& known = packages_in(*channel);
    for (const auto& [toolset, lead] : studio_toolsets(known)) {
      // A preview comes only by its own number, which no earlier toolset meets.
      if (toolset == studio_preview(known) && spec.covers({14, toolset.part(1) - 1})) continue;
      if (spec.covers(toolset) && channel_for({Tool::Msvc, toolset}) == channel) found.push_back(toolset);
    }
    return found;
  }

  std::vector<Package> packages_for(const Wanted& wanted) override {
    const StudioPackages& known = packages_in(channel_for({Tool::Msvc, wanted.version}).value());
    const std::string lead = studio_toolsets(known).at(wanted.version);
    std::vector<Package> packages;
    for (const std::string& part : facts_.texts("toolset")) {
      const auto found = known.find(lead + lower_case(part));
      if (found == known.end()) throw Unavailable(formatted("the toolset has no package {}", part));
      packages.push_back(found->second);
    }
    if (const std::optional<Package> runtime = runtime_for(lead, known)) packages.push_back(*runtime);
    for (const std::string& name : sdk_packages_.keys()) {
      const TomlReader pinned = sdk_packages_.table(name).value();
      packages.push_back({.name = name,
                          .version = sdk_.required_text("version"),
                          .path = nuget_path(name, sdk_.required_text("version")),
                          .sha256 = pinned.required_text("sha256"),
                          .size = static_cast<std::uint64_t>(pinned.integer("size").value_or(0)),
                          .licence = sdk_.required_text("licence")});
    }
    return packages;
  }

  // Anyone can publish on NuGet, so a lock file leads there only for the SDK's own packages.
  Location location_of(const Package& package) override {
    const bool is_sdk =
        sdk_packages_.has(package.name) && package.path == nuget_path(package.name, package.version);
    return on_server(is_sdk ? "nuget_address" : "address", package.path);
  }

  // A manifest's size for an archive is often not that of the file with its hash.
  bool has_exact_sizes() const override { return false; }

  void write_index(const InstallPlan& plan, const Path& folder) override {
    const std::optional<std::string> path = channel_for({Tool::Msvc, plan.version});
    if (!path) throw Error(formatted("{} is in none of Microsoft's channels", plan.id()), "update cukit");
    StudioChannel channel{.manifest = *path + ".vsman"};
    const std::optional<std::string> earlier = read_file_if_present(folder / channel.manifest);
    StudioPackages packages = earlier ? parse_studio_manifest(*earlier, channel.manifest) : StudioPackages();
    for (const Package& package : plan.packages) {
      if (sdk_packages_.has(package.name)) continue;
      packages[lower_case(package.name)] = package;
      channel.licence = package.licence;
    }
    write_file_atomically(folder / channel.manifest, studio_manifest_text(packages));
    write_file_atomically(folder / *path, studio_channel_text(channel));
  }

  std::optional<std::string> place(const InstallPlan& /*plan*/, const Package& package,
                                   const std::string& entry) const override {
    return sdk_packages_.has(package.name) ? place_in_sdk(entry, package.version) : place_in_toolset(entry);
  }

  void finish_tree(const InstallPlan& plan, const Path& tree, const Path& /*prefix*/) const override {
    write_vcvars(tree, plan.id());
  }

 private:
  std::optional<Package> runtime_for(const std::string& own_lead, const StudioPackages& known) const {
    const std::string ending = lower_case(facts_.required_text("runtime"));
    if (known.contains(own_lead + ending)) return known.at(own_lead + ending);
    std::optional<Package> newest;
    for (const auto& [toolset, lead] : studio_toolsets(known)) {
      if (known.contains(lead + ending) && toolset != studio_preview(known)) newest = known.at(lead + ending);
    }
    return newest;
  }

  // Microsoft has three servers. A mirror has the paths of all three under its one address.
  Location on_server(std::string_view server, const std::string& path) const {
    const bool is_mirror = address_ != facts_.required_text("address");
    return {{(is_mirror ? address_ : facts_.required_text(server)) + "/" + path}, network_};
  }

  // The hash that a channel gives for its manifest is never that of the file, so only TLS vouches for it.
  const StudioPackages& packages_in(const std::string& channel_path) {
    constexpr std::size_t kLargestManifest = 128'000'000;
    if (const auto known = channels_.find(channel_path); known != channels_.end()) return known->second;
    Transfer first(on_server("channel_address", channel_path));
    const std::string channel_text = read_page(first);
    const StudioChannel channel = parse_studio_channel(channel_text, shown_address(first.final_address()));
    Transfer second(on_server("address", channel.manifest));
    const std::string manifest_text = read_page(second, kLargestManifest);
    StudioPackages packages = parse_studio_manifest(manifest_text, shown_address(second.final_address()));
    for (auto& [id, package] : packages) package.licence = channel.licence;
    return channels_[channel_path] = std::move(packages);
  }

  std::string address_;
  NetworkSettings network_;
  TomlReader facts_ = source_facts("microsoft");
  TomlReader sdk_ = facts_.table("sdk").value();
  TomlReader sdk_packages_ = sdk_.table("packages").value();
  std::map<std::string, StudioPackages> channels_;
};

}  // namespace

std::unique_ptr<Source> microsoft_source(const Mirrors& mirrors) {
  return std::make_unique<MicrosoftSource>(mirrors);
}

bool microsoft_may_have(const ToolSpec& spec) { return channel_for(spec).has_value(); }

}  // namespace cukit
