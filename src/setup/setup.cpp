#include "setup/setup.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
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
#include "setup/project/lock.hpp"
#include "setup/project/project_request.hpp"
#include "setup/target.hpp"

namespace cukit {
namespace {

class Setup {
 public:
  Setup(const SetupOptions& options, const SetupPrompts& prompts) : options_(options), prompts_(prompts) {}

  SetupResult run() {
    with_needed_components(options_.request.components);
    if (!install_locked_tools()) return result_;
    find_target();
    earlier_ = profile_to_follow(target_);
    const std::optional<ProfileState> before = state_of(earlier_);
    std::optional<Profile> profile = profile_to_keep();
    const bool is_kept = profile.has_value();
    if (!is_kept) profile = new_profile(before);
    if (!profile) return result_;

    result_.profile = resolve_target(target_, *profile, prompts_.notify);
    check_host_override(result_.profile->toolchain, prompts_.notify);
    if (torch_) check_with_torch(result_.profile->toolchain, *torch_, prompts_.notify);
    if (!is_kept) write(*profile, before);
    advise();
    return result_;
  }

 private:
  bool names_tools() const { return !options_.request.cuda.empty() || !options_.request.host.empty(); }

  // A flag beats a project's cukit.toml, so tools that flags name go into the user's own profile.
  bool follows_project() const {
    return !options_.name && !os::variable("CUKIT_PROFILE") && (!names_tools() || options_.for_python);
  }

  // The functions that install return false when a dry run has to stop there.
  bool install(const std::vector<InstallPlan>& plans) {
    if (!options_.dry_run) {
      prompts_.install(plans);
      return true;
    }
    std::ranges::copy_if(plans, std::back_inserter(result_.downloads),
                         [](const InstallPlan& plan) { return !packages_to_fetch(plan).empty(); });
    return result_.downloads.empty();
  }

  // `preferred` narrows the requests to a source or a release, which may turn out not to serve.
  bool install(const std::vector<InstallRequest>& preferred, const std::vector<InstallRequest>& requests) {
    std::vector<InstallPlan> plans;
    try {
      plans = plans_for(preferred, prompts_.notify);
    } catch (const Error& error) {
      const auto narrowing = [](const InstallRequest& one) {
        return std::pair(one.spec.string(), one.from.source);
      };
      if (std::ranges::equal(preferred, requests, {}, narrowing, narrowing)) throw;
      prompts_.notify(error.what());
      plans = plans_for(requests, prompts_.notify);
    }
    return install(plans);
  }

  // A project's profile is made of what it pins, so that comes first.
  bool install_locked_tools() {
    if (!follows_project() || options_.installing == Installing::Forbidden) return true;
    const std::optional<Project> project = find_project();
    return !project || install(locked_plans(*project));
  }

  void find_target() {
    target_ = options_.name                                        ? named_target(*options_.name)
              : follows_project() || os::variable("CUKIT_PROFILE") ? general_target()
                                                                   : named_target(name_in_use());
    if (options_.request.target && target_.project) {
      // The profile in use decides a project's target, so that is the one to write.
      target_.place = named_target(name_in_use()).place;
      target_.request = request_of(*target_.project, *options_.request.target);
    }
    if (options_.request.target ? !options_.request.target->empty() : is_cross(target_)) {
      if (!options_.for_python) return;
      throw Error("a cross build cannot match this machine's PyTorch", "add `--target native`",
                  ExitCode::Usage);
    }
    if (options_.for_python) {
      torch_ = torch_of(options_.python ? *options_.python : python_to_match());
    } else if (follows_project()) {
      torch_ = torch_for({});
    }
    if (!torch_) return;
    prompts_.notify(formatted("PyTorch {} was built with CUDA {}.", torch_->version, torch_->cuda));
    if (const std::optional<Disagreement> disagreement = project_disagreement(target_, *torch_)) {
      const std::string cure = formatted(
          "write cuda = \"{}\" in cukit.toml, or install a PyTorch for the project's CUDA", torch_->cuda);
      if (disagreement->stops_builds && options_.for_python)
        throw Error(disagreement->sentence, cure, ExitCode::NoToolchain);
      result_.notes.push_back(formatted("warning: {}; {}", disagreement->sentence, cure));
      if (disagreement->stops_builds) torch_.reset();
    }
    if (torch_) target_ = target_for_torch(target_, *torch_, !follows_project() || options_.request.target);
  }

  // Tools that the user named stay while they work. A person's own file stays even when they do not.
  std::optional<Profile> profile_to_keep() {
    const bool asks_for_more = names_tools() || options_.request.target || torch_ || options_.architectures ||
                               !options_.request.components.empty();
    if (asks_for_more || !is_file(target_.place.file)) return std::nullopt;
    Profile profile = read_profile(target_.place.file);
    if (profile.automatic) return std::nullopt;
    try {
      resolve_target(target_, profile, prompts_.notify);
    } catch (const Error& error) {
      if (!is_sealed(read_file(target_.place.file))) throw;
      prompts_.notify(error.what());
      return std::nullopt;
    }
    result_.notes.emplace_back("This profile works, so it stays as it is; `cukit config` chooses again.");
    return profile;
  }

  ToolRequest whole_request(const Profile& profile) const {
    const ToolRequest& flags = options_.request;
    ToolRequest request = target_.request;
    if (!flags.cuda.empty()) request.cuda = flags.cuda;
    if (!flags.host.empty()) request.host = flags.host;
    append(request.components, flags.components);
    request.architectures = effective_profile(target_, profile).architectures;
    if (flags.target) request.target = flags.target;
    if (!request.target) request.target = cross_target_of(earlier_);
    request.allow_unsupported = flags.allow_unsupported;
    request.from = {flags.from.source ? flags.from.source : request.from.source, flags.from.mirror};
    return request;
  }

  void require_leave_to_install(Choice choice) const {
    if (options_.installing == Installing::Forbidden) throw no_pair_error(choice);
    if (options_.installing == Installing::LacksConsent && !options_.dry_run) {
      choice.fix = formatted("run this again with --yes to install {}", join(choice.to_install, " and "));
      throw no_pair_error(choice);
    }
    prompts_.notify(choice.problem);
  }

  // Only an install of cukit's own can grow. Any other toolkit gives way to one of the same release.
  bool grow(const Toolkit& toolkit, ToolRequest& request) {
    if (request.cuda.empty()) request.cuda = toolkit.version.first(2).string();
    // The choice of a cross build's tools asks for what the target's libraries lack.
    if (!request.target->empty()) return true;
    const Strings wanted = components_to_install(request, toolkit.version);
    const std::string shortfall = toolkit_shortfall(toolkit, {.components = wanted});
    if (shortfall.empty()) return true;
    const std::optional<Installed> installed = installed_at(compiler_folder(toolkit));
    if (!installed) {
      prompts_.notify(formatted("{}, and cukit cannot add to {}", shortfall, toolkit.root));
      return true;
    }
    const InstallRequest addition{.spec = {Tool::Cuda, installed->plan.version},
                                  .components = wanted,
                                  .from = request.from,
                                  .in_use = installed->folder};
    require_leave_to_install({.problem = shortfall,
                              .fix = "run this again without --no-install",
                              .to_install = options_.request.components});
    return install(plans_for({addition}, prompts_.notify));
  }

  bool adds_toolset(const Choice& choice) {
    return choice.installer && options_.installing == Installing::Allowed && !options_.dry_run &&
           !std::exchange(has_offered_toolset_, true) && prompts_.add_toolset(choice);
  }

  // A toolkit may come first and its compiler in a second round, once the probe has shown the need.
  bool choose(const ToolRequest& request, bool keeps_tools) {
    Choice& choice = result_.choice;
    for (Strings installed;; append(installed, choice.to_install)) {
      choice = choose_keeping(request, keeps_tools ? earlier_ : Profile(), prompts_.notify);
      if (!choice.chosen && prompts_.consents_to_force(choice)) choice.chosen = choice.forced;
      if (choice.chosen) return true;
      if (adds_toolset(choice)) return choose(request, keeps_tools);
      if (std::ranges::all_of(choice.to_install, [&](auto& spec) { return has(installed, spec); }))
        throw no_pair_error(choice);
      require_leave_to_install(choice);
      const std::vector<InstallRequest> requests = installs_for(request, choice);
      std::vector<InstallRequest> preferred = requests;
      for (InstallRequest& one : preferred) one = request_beside_wheels(one, request.site_packages);
      if (!install(preferred, requests)) return false;
    }
  }

  std::optional<Profile> new_profile(const std::optional<ProfileState>& before) {
    Profile profile = earlier_profile(target_);
    if (options_.architectures) profile.architectures = *options_.architectures;
    // Architectures that were named for one kind of machine do not pass to another.
    const std::optional<std::string>& target = options_.request.target;
    const bool retargets = target && *target != cross_target_of(earlier_);
    if (retargets && !options_.architectures) profile.architectures.clear();
    ToolRequest request = whole_request(profile);
    // The release in use stays, unless the target has one of its own.
    if (target && before && request.cuda.empty() && install_platform(*target).usual_cuda.empty())
      request.cuda = before->toolkit.version.first(2).string();
    const bool is_cross_build = !request.target->empty();
    if (is_cross_build && profile.architectures.empty())
      profile.architectures = install_platform(*request.target).usual_architectures;
    const bool adds = !options_.request.components.empty();
    if (adds && before && satisfies(earlier_, {.cuda = request.cuda, .target = request.target}) &&
        !grow(before->toolkit, request))
      return std::nullopt;
    const bool keeps_tools = adds || torch_ || options_.architectures;
    if (!choose(request, keeps_tools)) return std::nullopt;

    profile = profile_with_pair(profile, *result_.choice.chosen);
    const bool has_moved = !before || before->toolkit.root != result_.choice.chosen->toolkit.root;
    const bool was_named = keeps_tools && before && !earlier_.automatic;
    // A later choice from scratch would not know of --with or PyTorch, and so would undo this one.
    const bool is_particular = (adds && has_moved) || (torch_ && !target_.is_for_environment);
    profile.automatic =
        !names_tools() && !was_named && !is_particular && !is_cross_build && !profile.allow_unsupported;
    return profile;
  }

  void write(const Profile& profile, const std::optional<ProfileState>& before) {
    const std::optional<ProfileState> after = state_of(profile);
    const bool existed = is_file(target_.place.file);
    const bool is_comparable = existed && before && after;
    const Strings changes = is_comparable ? changes_between(*before, *after) : Strings();
    const bool is_same =
        is_comparable && before->toolkit.root == after->toolkit.root &&
        before->host.path == after->host.path && before->architectures == after->architectures &&
        profile.automatic == earlier_.automatic && profile.allow_unsupported == earlier_.allow_unsupported;
    if (!is_same && !options_.dry_run) result_.profile = adopt_profile(target_, profile, prompts_.notify);
    append(result_.notes, changes);
    if (changes.empty() && is_comparable) result_.notes.emplace_back("the profile has these tools already");
    if (!existed && target_.is_for_environment)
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
    if (const auto note = names_tools() && !torch_ ? note_on_environment(target_.place.name) : std::nullopt)
      result_.notes.push_back(*note);
    const bool uses_uv = torch_ && torch_->environment && is_made_by_uv(*torch_->environment);
    result_.next_command =
        torch_ ? formatted("cukit exec -- {}pip install --no-build-isolation .", uses_uv ? "uv " : "")
               : "cukit run FILE.cu";
    if (const std::string target = cross_target_of(toolchain.toolkit, toolchain.host); !target.empty()) {
      result_.notes.push_back(
          formatted("this profile builds for {}; `cukit setup --target native` undoes that", target));
      result_.next_command =
          formatted("cukit build {}FILE.cu", options_.name ? formatted("--profile {} ", *options_.name) : "");
    }
  }

  const SetupOptions& options_;
  const SetupPrompts& prompts_;
  ProfileTarget target_;
  std::optional<Torch> torch_;
  Profile earlier_;
  SetupResult result_;
  bool has_offered_toolset_ = false;
};

}  // namespace

SetupResult set_up(const SetupOptions& options, const SetupPrompts& prompts) {
  if (options.for_python && !options.request.cuda.empty())
    throw Error("--cuda and --for-python both choose the toolkit", "leave one out", ExitCode::Usage);
  return Setup(options, prompts).run();
}

}  // namespace cukit
