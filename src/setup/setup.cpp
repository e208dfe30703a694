#include "setup/setup.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/windows/compiler.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"
#include "install/store.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "os/system.hpp"
#include "profile/profile_folder.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/changes.hpp"
#include "setup/checks/readiness.hpp"
#include "setup/cross_tools.hpp"
#include "setup/install_plans.hpp"
#include "setup/older_glibc.hpp"
#include "setup/project/lock.hpp"
#include "setup/project/project_request.hpp"
#include "setup/project/release_choice.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

class Setup {
 public:
  Setup(const SetupOptions& options, Prompts prompts) : options_(options), prompts_(std::move(prompts)) {
    if (!options.dry_run) return;
    if (prompts_.installing == Installing::LacksConsent) prompts_.installing = Installing::Allowed;
    prompts_.consents_to_force = prompts_.add_toolset = nullptr;
    prompts_.install = [this](const std::vector<InstallPlan>& plans) {
      std::ranges::copy_if(plans, std::back_inserter(result_.downloads),
                           [](const InstallPlan& plan) { return !packages_to_fetch(plan).empty(); });
      return result_.downloads.empty();
    };
  }

  SetupResult run() {
    with_needed_components(options_.request.components);
    if (!install_locked_tools()) return result_;
    read_project_needs();
    find_scope();
    earlier_ = profile_to_follow(scope_);
    const std::optional<ProfileState> before = state_of(earlier_);
    std::optional<Profile> profile = profile_to_keep();
    const bool is_kept = profile.has_value();
    if (!is_kept) profile = new_profile(before);
    if (!profile) return result_;

    result_.profile = resolve_scope(scope_, *profile, prompts_.notify);
    check_host_override(result_.profile->toolchain, prompts_.notify);
    if (torch_) check_with_torch(result_.profile->toolchain, *torch_, prompts_.notify);
    if (!is_kept) write(*profile, before);
    add_needed_components();
    if (!options_.dry_run && folder_ != kept_choice()) keep_choice(folder_);
    advise();
    return result_;
  }

 private:
  bool names_tools() const {
    return !options_.request.cuda.empty() || !options_.request.host.empty() || options_.glibc;
  }

  // A flag beats a project's cukit.toml, so tools that flags name go into the user's own profile.
  bool follows_project() const {
    return !options_.name && !os::variable("CUKIT_PROFILE") && (!names_tools() || options_.for_python);
  }

  // A project's profile is made of what it pins, so that comes first. Returns false when a dry run stops
  // there.
  bool install_locked_tools() {
    if (!follows_project() || prompts_.installing == Installing::Forbidden) return true;
    const std::optional<Project> project = find_project();
    return !project || prompts_.install(locked_plans(*project));
  }

  void read_project_needs() {
    if (follows_project()) {
      needs_ = needs_of(folder_.folder, true);
      if (!options_.for_python && !torch_for({}))
        folder_ = choice_for_needs(folder_, needs_, prompts_.installing != Installing::Forbidden);
      if (folder_.cuda)
        prompts_.notify(formatted("This folder gets CUDA {}: {}.", *folder_.cuda, folder_.why));
    } else if (names_tools() && !options_.name) {
      // The user's word replaces cukit's own choice.
      folder_ = {.folder = folder_.folder, .components = folder_.components};
    }
  }

  // The project may build without these, so set-up succeeds without them too.
  void add_needed_components() {
    const Toolkit& toolkit = result_.profile->toolchain.toolkit;
    const Strings missing = missing_components(toolkit, components_for_needs(needs_, &toolkit));
    const std::optional<Installed> installed = missing.empty() ? std::nullopt : install_behind(toolkit);
    if (!installed || prompts_.installing != Installing::Allowed) return;
    prompts_.notify(formatted("This project uses {}.", join(missing, ", ")));
    try {
      prompts_.install({plan_growth(*installed, missing)});
    } catch (const Error& error) {
      result_.notes.push_back(formatted("warning: {}", error.what()));
    }
  }

  // PyTorch decides where it is installed, since it is the strictest about the release.
  void match_python(const Path& program) {
    result_.python = program;
    try {
      torch_ = torch_of(program);
    } catch (const Error& without_torch) {
      const PythonFolders python = folders_of_python(program);
      const CudaPackages packages = cuda_packages_in(python);
      if (packages.titles.empty())
        throw Error(formatted("{}, and no other package there uses CUDA", without_torch.what()),
                    without_torch.hint());
      prompts_.notify(formatted("This Python has {}{}.", join(packages.titles, ", "),
                                packages.cuda.empty() ? "" : formatted(", for CUDA {}", packages.cuda)));
      scope_ = scope_for_packages(scope_, python, packages, !follows_project() || options_.request.target);
    }
  }

  void find_scope() {
    scope_ = options_.name                                        ? named_scope(*options_.name)
             : follows_project() || os::variable("CUKIT_PROFILE") ? general_scope(folder_)
                                                                  : named_scope(name_in_use());
    if (options_.request.target && scope_.project) {
      // The profile in use decides a project's target, so that is the one to write.
      scope_.place = named_scope(name_in_use()).place;
      scope_.request = scope_.stated = request_of(*scope_.project, *options_.request.target);
    }
    if (options_.request.target ? !options_.request.target->empty() : is_cross(scope_)) {
      if (!options_.for_python) return;
      throw Error("a cross build cannot match this machine's PyTorch", "add `--target native`",
                  ExitCode::Usage);
    }
    if (options_.for_python) {
      match_python(options_.python ? *options_.python : python_to_match());
    } else if (follows_project()) {
      torch_ = torch_for({});
      if (torch_) result_.python = torch_->environment;
    }
    if (!torch_) return;
    prompts_.notify(formatted("PyTorch {} was built with CUDA {}.", torch_->version, torch_->cuda));
    if (const std::optional<Disagreement> disagreement = project_disagreement(scope_, *torch_)) {
      const std::string cure =
          formatted("write {} in {}, or install a PyTorch for the project's CUDA",
                    scope_.project ? formatted("cuda = \"{}\"", torch_->cuda) : torch_->cuda.string(),
                    scope_.project ? "cukit.toml" : ".cuda-version");
      if (disagreement->stops_builds && options_.for_python)
        throw Error(disagreement->sentence, cure, ExitCode::NoToolchain);
      result_.notes.push_back(formatted("warning: {}; {}", disagreement->sentence, cure));
      if (disagreement->stops_builds) torch_.reset();
    }
    if (torch_) scope_ = scope_for_torch(scope_, *torch_, !follows_project() || options_.request.target);
  }

  // Tools that the user named stay while they work. A person's own file stays even when they do not.
  std::optional<Profile> profile_to_keep() {
    const bool asks_for_more = names_tools() || options_.request.target || torch_ || options_.for_python ||
                               options_.architectures || !options_.request.components.empty();
    if (asks_for_more || !is_file(scope_.place.file)) return std::nullopt;
    Profile profile = read_profile(scope_.place.file);
    if (profile.automatic) return std::nullopt;
    try {
      resolve_scope(scope_, profile, prompts_.notify);
    } catch (const Error& error) {
      if (!is_sealed(read_file(scope_.place.file))) throw;
      prompts_.notify(error.what());
      return std::nullopt;
    }
    result_.notes.emplace_back("This profile works, so it stays as it is; `cukit config` chooses again.");
    return profile;
  }

  // From the strongest layer to the weakest: the flags, the project or PyTorch, and the earlier profile.
  ToolRequest whole_request(const Profile& profile, const std::optional<ProfileState>& before) const {
    ToolRequest earlier{.target = cross_target_of(earlier_)};
    // A new target keeps the release in use, unless it has one of its own.
    const std::optional<std::string>& target = options_.request.target;
    if (target && before && install_platform(*target).usual_cuda.empty())
      earlier.cuda = before->toolkit.version.first(2).string();
    return layered({options_.request,
                    {.architectures = effective_profile(scope_, profile).architectures},
                    scope_.request,
                    earlier});
  }

  // Only an install of cukit's own can grow; for any other toolkit, cukit installs its own copy of that
  // release. Returns false when a dry run stops at the download.
  bool grow(const Toolkit& toolkit, ToolRequest& request) {
    if (request.cuda.empty()) request.cuda = toolkit.version.first(2).string();
    // The choice of a cross build's tools asks for what the target's libraries lack.
    if (!request.target->empty()) return true;
    const Strings wanted = components_to_install(request, toolkit.version);
    const std::string shortfall = toolkit_shortfall(toolkit, {.components = wanted});
    if (shortfall.empty()) return true;
    const std::optional<Installed> installed = install_behind(toolkit);
    if (!installed) {
      prompts_.notify(formatted("{}, and cukit cannot add to {}", shortfall, toolkit.root));
      return true;
    }
    if (prompts_.installing == Installing::Forbidden)
      throw Error(shortfall, "run this again without --no-install", ExitCode::NoToolchain);
    if (prompts_.installing == Installing::LacksConsent) {
      throw Error(
          shortfall,
          formatted("{} to install {}", prompts_.how_to_consent, join(options_.request.components, " and ")),
          ExitCode::NoToolchain);
    }
    prompts_.notify(shortfall);
    const InstallRequest addition{.spec = {Tool::Cuda, installed->plan.version},
                                  .components = wanted,
                                  .from = request.from,
                                  .in_use = installed->folder};
    return prompts_.install(plans_for({addition}, prompts_.notify));
  }

  std::optional<Profile> new_profile(const std::optional<ProfileState>& before) {
    Profile profile = earlier_profile(scope_);
    if (options_.architectures) profile.architectures = *options_.architectures;
    // Architectures that were named for one kind of machine do not pass to another.
    const std::optional<std::string>& target = options_.request.target;
    const bool retargets = target && *target != cross_target_of(earlier_);
    if (retargets && !options_.architectures) profile.architectures.clear();
    ToolRequest request = whole_request(profile, before);
    if (options_.glibc) {
      const std::optional<Path> compiler = compiler_for_glibc(*options_.glibc, request, prompts_);
      if (!compiler) return std::nullopt;
      request.host = compiler->string();
    }
    const SetupFacts facts{.names_tools = names_tools(),
                           .names_architectures = options_.architectures.has_value(),
                           .adds_components = !options_.request.components.empty(),
                           .matches_torch = torch_ || options_.for_python,
                           .has_own_profile = scope_.is_for_environment || scope_.is_for_folder,
                           .is_cross = !request.target->empty(),
                           .earlier_was_named = before && !earlier_.automatic};
    if (facts.is_cross && profile.architectures.empty())
      profile.architectures = install_platform(*request.target).usual_architectures;
    if (facts.adds_components && before &&
        satisfies(earlier_, {.cuda = request.cuda, .target = request.target}) &&
        !grow(before->toolkit, request))
      return std::nullopt;
    result_.choice = choose_or_install(request, keeps_tools(facts) ? earlier_ : Profile(), prompts_);
    if (!result_.choice.chosen && result_.downloads.empty()) throw no_pair_error(result_.choice);
    if (!result_.choice.chosen) {
      if (!needs_.linked.empty())
        result_.notes.push_back(formatted("This project also uses {}.", join(needs_.linked, ", ")));
      return std::nullopt;
    }
    profile = profile_with_pair(profile, *result_.choice.chosen);
    const bool toolkit_changed = !before || before->toolkit.root != result_.choice.chosen->toolkit.root;
    profile.automatic = stays_automatic(facts, toolkit_changed, profile.allow_unsupported);
    return profile;
  }

  void write(const Profile& profile, const std::optional<ProfileState>& before) {
    const std::optional<ProfileState> after = state_of(profile);
    const bool existed = is_file(scope_.place.file);
    const bool is_comparable = existed && before && after;
    const Strings changes = is_comparable ? changes_between(*before, *after) : Strings();
    const bool is_same =
        is_comparable && before->toolkit.root == after->toolkit.root &&
        before->host.path == after->host.path && before->architectures == after->architectures &&
        profile.automatic == earlier_.automatic && profile.allow_unsupported == earlier_.allow_unsupported;
    if (!is_same && !options_.dry_run) result_.profile = adopt_profile(scope_, profile, prompts_.notify);
    append(result_.notes, changes);
    if (changes.empty() && is_comparable) result_.notes.emplace_back("the profile has these tools already");
    if (!existed && scope_.is_for_environment)
      result_.notes.emplace_back(
          "this profile belongs to the environment; your other profiles stay as they are");
  }

  void advise() {
    const Toolchain& toolchain = result_.profile->toolchain;
    if (const Strings usual = architectures_for_build_tools(toolchain); usual != toolchain.architectures) {
      result_.notes.push_back(formatted(
          "there is no GPU {}, so `cukit exec` and `cukit env` have build tools compile for {}; "
          "`cukit config --arch LIST` names others, and fewer build faster",
          toolchain.host.cross_processor.empty() ? "here" : "to ask in a cross build", join(usual, ", ")));
    }
    if (const auto note = names_tools() && !torch_ ? note_on_environment(scope_.place.name) : std::nullopt)
      result_.notes.push_back(*note);
    if (const auto warning = warning_of_old_runtime(toolchain.host)) result_.notes.push_back(*warning);
    const bool uses_uv = torch_ && torch_->environment && is_made_by_uv(*torch_->environment);
    result_.next_command =
        torch_ ? formatted("cukit exec -- {}pip install --no-build-isolation .", uses_uv ? "uv " : "")
        : options_.for_python ? "cukit attach, so that its Python finds the toolkit"
                              : "cukit run FILE.cu";
    if (const std::string target = cross_target_of(toolchain.toolkit, toolchain.host); !target.empty()) {
      result_.notes.push_back(
          formatted("this profile builds for {}; `cukit setup --target native` undoes that", target));
      result_.next_command =
          formatted("cukit build {}FILE.cu", options_.name ? formatted("--profile {} ", *options_.name) : "");
    }
  }

  const SetupOptions& options_;
  Prompts prompts_;
  FolderChoice folder_ = kept_choice();
  ProjectNeeds needs_;
  ProfileScope scope_;
  std::optional<Torch> torch_;
  Profile earlier_;
  SetupResult result_;
};

}  // namespace

bool keeps_tools(const SetupFacts& facts) {
  return facts.adds_components || facts.matches_torch || facts.names_architectures || facts.has_own_profile;
}

bool stays_automatic(const SetupFacts& facts, bool toolkit_changed, bool is_forced) {
  if (facts.names_tools || facts.is_cross || is_forced) return false;
  if (facts.adds_components && toolkit_changed) return false;
  if (facts.matches_torch && !facts.has_own_profile) return false;
  return !keeps_tools(facts) || !facts.earlier_was_named;
}

SetupResult set_up(const SetupOptions& options, const Prompts& prompts) {
  if (options.for_python && !options.request.cuda.empty())
    throw Error("--cuda and --for-python both choose the toolkit", "leave one out", ExitCode::Usage);
  // An environment with a profile of its own would otherwise go on building for this machine's glibc.
  SetupOptions meant = options;
  if (options.glibc && !options.name && options.request.cuda.empty())
    meant.for_python |= active_scope().is_for_environment;
  return Setup(meant, prompts).run();
}

}  // namespace cukit
