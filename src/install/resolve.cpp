#include "base/settings.hpp"
#include "base/text.hpp"
#include "detect/jetson.hpp"
#include "install/board.hpp"
#include "install/components.hpp"
#include "install/extend.hpp"
#include "install/install.hpp"
#include "install/source.hpp"
#include "install/store.hpp"
#include "net/transfer.hpp"

namespace cukit {
namespace {

std::vector<SourceKind> sources_to_try(const SourceChoice& from, Tool tool, const InstallPlatform& platform) {
  std::optional<SourceKind> named = from.source;
  if (const auto written = setting("CUKIT_SOURCE"); written && !named && tool == Tool::Cuda) {
    named = source_named(*written);
  }
  std::vector<SourceKind> kinds;
  for (const std::string& name : source_names()) {
    const SourceKind kind = source_named(name);
    if (kind == named.value_or(kind) && source_serves(kind, tool, platform)) kinds.push_back(kind);
  }
  // Their makers' wheels come first. conda-forge serves a machine that has no pip to name an index.
  if (is_build_aid(tool)) std::ranges::reverse(kinds);
  return kinds;
}

InstallPlatform platform_of(const InstallRequest& request) {
  return package_platform(request.spec.tool, request.platform, request.spec.target);
}

// The newest version that the source has whole. Throws the reason why the very newest failed.
InstallPlan plan_from(SourceKind kind, const InstallRequest& request, const Notify& notify) {
  const InstallPlatform platform = platform_of(request);
  const std::unique_ptr<Source> source = open_source(kind, request.from.mirror, platform, request.spec.tool);
  Wanted wanted{
      .tool = request.spec.tool,
      .components = with_needed_components(request.components),
      .portable = request.portable,
      .with_headers = request.spec.tool == Tool::Cuda && request.spec.target.empty() && !request.portable,
      .glibc = request.glibc};
  std::vector<Version> versions = sorted_versions(*source, request.spec);
  if (versions.empty()) throw Unavailable("it has no such version");
  if (request.suits) std::erase_if(versions, [&](const Version& version) { return !request.suits(version); });
  if (!request.portable) {
    std::erase_if(versions,
                  [&](const Version& version) { return board_refusal({wanted.tool, version}).has_value(); });
  }
  if (versions.empty()) throw Unavailable("none of its versions suits this machine");
  std::optional<std::string> first_lack;
  for (; !versions.empty(); versions.pop_back()) {
    wanted.version = versions.back();
    try {
      InstallPlan plan{wanted.tool,
                       wanted.version,
                       kind,
                       install_platform(request.platform).name,
                       component_names(wanted.components),
                       packages_needed(*source, wanted, platform),
                       request.spec.target};
      check_plan(plan, wanted.components);
      if (first_lack)
        notify(formatted("{} cannot serve {}; taking {}", source_name(kind), *first_lack, plan.version));
      return plan;
    } catch (const Unavailable& lack) {
      if (!first_lack) first_lack = formatted("{}: {}", wanted.version, lack.what());
    }
  }
  throw Unavailable(*first_lack);
}

std::string hint_for_no_source(Tool tool, const InstallPlatform& platform) {
  if (is_build_aid(tool))
    return platform.is_windows() ? "leave out --source" : "use your system's package manager";
  if (tool == Tool::Msvc && !platform.is_windows())
    return "to fetch it for a Windows machine, add `--platform windows-x86_64 --download-only DIR`";
  if (platform.is_windows() && tool != Tool::Cuda && tool != Tool::Msvc)
    return "on Windows nvcc needs Microsoft's compiler: run `cukit install msvc`";
  if (tool != Tool::Cuda || platform.cuda_sources.empty()) return "leave out --source";
  return formatted("that source's Arm packages are for servers; pass `--source {}`",
                   platform.cuda_sources.front());
}

// Tries sources in turn, and remembers why each was passed over.
class Resolver {
 public:
  Resolver(const InstallRequest& request, std::vector<SourceKind> kinds, const Notify& notify)
      : request_(request), kinds_(std::move(kinds)), notify_(notify) {}

  // A toolkit comes from one source where one has it all.
  std::optional<InstallPlan> plan_afresh(const Strings& components) {
    if (std::optional<InstallPlan> whole = from_one_source(components);
        whole || components.empty() || kinds_.size() == 1)
      return whole;
    const std::optional<InstallPlan> bare = from_one_source({});
    return bare ? with_components(*bare, components) : std::nullopt;
  }

  // The toolkit's own source is asked for all of them. Failing that, each comes from wherever it can.
  std::optional<InstallPlan> with_components(const InstallPlan& base, const Strings& components) {
    Strings missing = with_needed_components(components);
    std::erase_if(missing, [&](const std::string& component) { return base.has_components({component}); });
    // One folder cannot hold two versions, and other projects may rely on the one that is there.
    for (const std::string& component : missing) {
      if (has(base.components, component_named(component).name)) return std::nullopt;
    }
    std::vector<SourceKind> kinds = kinds_;
    std::erase_if(kinds, [&](SourceKind kind) { return !can_extend(base, kind); });
    if (std::erase(kinds, base.source) > 0) kinds.insert(kinds.begin(), base.source);
    if (missing.size() > 1 && has(kinds, base.source)) {
      if (std::optional<InstallPlan> plan = extended(base, missing, {base.source})) return plan;
    }
    std::optional<InstallPlan> plan = base;
    for (const std::string& component : missing) {
      if (plan) plan = extended(*plan, {component}, kinds);
    }
    return plan;
  }

  Error failure() const {
    return Error(formatted("cannot install {}:\n  {}", request_.spec, join(reasons_, "\n  ")), hint());
  }

 private:
  std::string hint() const {
    if (this_jetson() && request_.spec.tool == Tool::Cuda && !request_.portable)
      return "JetPack has a toolkit of its own: run `sudo apt install nvidia-jetpack`";
    if (!hint_.empty()) return hint_;
    if (is_build_aid(request_.spec.tool)) return "name another version, or another mirror";
    if (request_.spec.target.empty()) return "`cukit list --available` shows the versions of each source";
    if (request_.spec.tool != Tool::Cuda)
      return "install your distribution's cross compiler (Debian: g++-aarch64-linux-gnu), or name a newer "
             "--cuda";
    return formatted("name a release with --cuda; `cukit list --available --platform {}` shows them",
                     request_.spec.target);
  }

  std::optional<InstallPlan> from_one_source(const Strings& components) {
    InstallRequest request = request_;
    request.components = components;
    return first_plan(kinds_, [&](SourceKind kind) { return plan_from(kind, request, notify_); });
  }

  std::optional<InstallPlan> extended(const InstallPlan& base, const Strings& components,
                                      const std::vector<SourceKind>& kinds) {
    return first_plan(kinds,
                      [&](SourceKind kind) { return plan_extension(base, components, kind, request_); });
  }

  std::optional<InstallPlan> first_plan(const std::vector<SourceKind>& kinds,
                                        const std::function<InstallPlan(SourceKind)>& plan) {
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      try {
        return plan(kinds[index]);
      } catch (const Error& error) {
        if (error.code() == ExitCode::Usage) throw;
        const std::string reason = formatted("{}: {}", source_name(kinds[index]), error.what());
        if (has(reasons_, reason)) continue;
        reasons_.push_back(reason);
        if (hint_.empty()) hint_ = error.hint();
        if (index + 1 < kinds.size())
          notify_(formatted("{}; trying {}", reason, source_name(kinds[index + 1])));
      }
    }
    return std::nullopt;
  }

  const InstallRequest& request_;
  std::vector<SourceKind> kinds_;
  const Notify& notify_;
  Strings reasons_;
  std::string hint_;
};

// CMake's default generator on Windows needs these, and only NVIDIA's own server has them.
InstallPlan with_msbuild_files(const InstallPlan& plan, const InstallRequest& request,
                               const std::vector<SourceKind>& kinds, const Notify& notify) {
  if (!has(kinds, SourceKind::Nvidia)) return plan;
  const std::optional<InstallPlan> whole =
      Resolver(request, {SourceKind::Nvidia}, notify).with_components(plan, {"msbuild"});
  if (!whole) notify("NVIDIA's MSBuild files are not to be had, so CMake will need `-G Ninja`");
  return whole.value_or(plan);
}

}  // namespace

InstallPlan plan_install(const InstallRequest& request, const Notify& notify) {
  if (request.spec.tool != Tool::Cuda && !request.components.empty()) {
    throw Error(formatted("{} has no components", request.spec), "use --with when installing cuda",
                ExitCode::Usage);
  }
  with_needed_components(request.components);
  if (const std::optional<Error> refusal = request.portable ? std::nullopt : board_refusal(request.spec))
    throw Error(*refusal);
  const InstallPlatform platform = platform_of(request);
  const std::vector<SourceKind> kinds = sources_to_try(request.from, request.spec.tool, platform);
  if (kinds.empty()) {
    throw Error(formatted("{} for {} is not to be had from {}", request.spec, platform.name,
                          request.from.source ? source_name(*request.from.source) : "any source"),
                hint_for_no_source(request.spec.tool, platform));
  }
  Resolver resolver(request, kinds, notify);
  Strings components = request.components;
  const std::optional<Installed> base = request.portable ? std::nullopt : install_to_grow(request);
  if (base) {
    if (std::optional<InstallPlan> plan = resolver.with_components(base->plan, components)) return *plan;
    append(components, base->plan.components);
  }
  const std::optional<InstallPlan> plan = resolver.plan_afresh(components);
  if (!plan) throw resolver.failure();
  if (base) {
    notify(formatted("{} cannot take {}, so a second toolkit with all its components goes beside it",
                     base->id(), join(request.components, ", ")));
  }
  return platform.is_windows() && plan->tool == Tool::Cuda ? with_msbuild_files(*plan, request, kinds, notify)
                                                           : *plan;
}

std::vector<Offer> list_available(const SourceChoice& from, const std::string& platform_name,
                                  const Notify& notify) {
  const InstallPlatform platform = install_platform(platform_name);
  std::vector<Offer> offers;
  // A Jetson's compilers come from a source that has none of its toolkits.
  std::vector<SourceKind> kinds = sources_to_try(from, Tool::Cuda, platform);
  if (!platform.cuda_sources.empty()) append(kinds, sources_to_try(from, Tool::Gcc, platform));
  append(kinds, sources_to_try(from, Tool::Msvc, platform));
  for (const SourceKind kind : kinds) {
    try {
      const std::unique_ptr<Source> source = open_source(kind, from.mirror, platform);
      for (const Tool tool : {Tool::Cuda, Tool::Gcc, Tool::Clang, Tool::Icx, Tool::Msvc}) {
        if (!source_serves(kind, tool, platform)) continue;
        std::vector<Version> versions = sorted_versions(*source, {.tool = tool});
        if (!versions.empty()) offers.push_back({tool, kind, std::move(versions)});
      }
    } catch (const Error& error) {
      if (error.code() == ExitCode::Usage || from.source) throw;
      notify(formatted("{}: {}", source_name(kind), error.what()));
    }
  }
  return offers;
}

}  // namespace cukit
