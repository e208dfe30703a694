#include "exec/session.hpp"

#include "base/memo.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cache/compile_cache.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "exec/cmake_command.hpp"
#include "exec/compiler_wrappers.hpp"
#include "exec/fixed_paths.hpp"
#include "exec/host_arguments.hpp"
#include "exec/stale_products.hpp"
#include "os/system.hpp"
#include "os/terminal.hpp"
#include "profile/shim.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/build_aids.hpp"
#include "setup/build_environment.hpp"
#include "setup/project/lock.hpp"
#include "setup/project/release_choice.hpp"
#include "setup/python/python.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

ReleaseRange range_of(const Cure& cure, const std::string& why) {
  return {{cure.oldest_cuda.value_or(Version()), why}, {cure.newest_cuda.value_or(Version()), why}};
}

bool changes_host(const Cure& cure, const HostCompiler& host) {
  const std::optional<HostSpec> spec = parse_host_spec(cure.host.value_or(""));
  return spec && !spec->matches(host);
}

// nvcc gets these too, for its device link, and would split them at spaces.
std::optional<std::string> link_options_for_cmake(const Toolchain& toolchain, const DropIn& drop_in) {
  if (os::is_windows() || !toolchain.host.cross_processor.empty()) return std::nullopt;
  Strings words;
  for (const std::string& option : linker_options({"-lcudart"}, toolchain.toolkit, drop_in.cuda_home)) {
    if (shell_quoted(option) == option && !contains(option, ",")) append(words, {"-Xlinker", option});
  }
  return join(words, " ");
}

}  // namespace

ExecSession::ExecSession(ExecOptions options, Prompts prompts)
    : options_(std::move(options)), prompts_(std::move(prompts)) {
  const bool may_download = prompts_.installing == Installing::Allowed;
  if (const auto project = may_download && !os::variable("CUKIT_PROFILE") ? find_project() : std::nullopt) {
    const std::vector<InstallPlan> locked = locked_plans(*project);
    if (std::ranges::any_of(locked, [](const InstallPlan& plan) { return !packages_to_fetch(plan).empty(); }))
      prompts_.install(locked);
  }
  if (!options_.tools.cuda.empty() || !options_.tools.host.empty())
    os::set_variable("CUKIT_PROFILE", one_off_profile(options_.tools, prompts_).string());
  FolderChoice proposed =
      torch_for(options_.command) ? choice_ : choice_for_needs(choice_, needs_, may_download);
  if (proposed != choice_)
    prompts_.notify(formatted("cukit: this folder gets CUDA {}: {}.", *proposed.cuda, proposed.why));
  resolved_ = profile_for_command(options_.command, proposed, prompts_);
  if (proposed != choice_) keep_choice(choice_ = std::move(proposed));
  add_needed_components();
  provide_build_aids(resolved_.toolchain, options_.command, prompts_);
}

// The build may not need them after all, so it starts without them if it must, and the question is not
// repeated.
void ExecSession::add_needed_components() {
  const Strings wanted = components_for_needs(needs_, &toolkit());
  const Strings missing = missing_components(toolkit(), wanted);
  if (!missing.empty() && prompts_.installing == Installing::Allowed) {
    const Memo passed_over(
        "needs", KeyBuilder().add(choice_.folder.string()).add(toolkit().root.string()).add_list(missing));
    if (passed_over.recall(1) || !install_behind(toolkit())) return;
    prompts_.notify(formatted("cukit: this project uses {}.", join(missing, ", ")));
    if (!grows(missing)) return passed_over.remember({"passed over"});
  } else if (!missing.empty()) {
    return;
  }
  note_components(wanted);
}

void ExecSession::note_components(const Strings& components) {
  const Strings before = choice_.components;
  std::ranges::copy_if(components, std::back_inserter(choice_.components),
                       [&](const std::string& name) { return !has(before, name); });
  if (choice_.components == before || os::variable("CUKIT_PROFILE") || !is_project_folder(choice_.folder))
    return;
  try {
    keep_choice(choice_);
  } catch (const Error& error) {
    prompts_.notify(formatted("cukit: note: {}", error.what()));
  }
}

bool ExecSession::grows(const Strings& components) {
  const std::optional<Installed> installed = install_behind(toolkit());
  if (!installed) return false;
  try {
    prompts_.install({plan_growth(*installed, components)});
  } catch (const Error& error) {
    prompts_.notify(formatted("cukit: note: {}", error.what()));
    return false;
  }
  resolved_ = profile_for_command(options_.command, choice_, prompts_);
  return true;
}

// Says what fixes the release; empty when cukit may choose it.
std::string ExecSession::binding() const {
  if (os::variable("CUKIT_PROFILE")) return "the command names its tools";
  if (const ProfileScope scope = general_scope(choice_); !scope.stated.cuda.empty())
    return formatted("{} names the release", scope.stated_in);
  if (!resolved_.toolchain.host.cross_processor.empty()) return "this is a cross build";
  const std::optional<Torch> torch = torch_for(options_.command);
  return torch ? formatted("PyTorch {} needs CUDA {}", torch->version, torch->cuda) : "";
}

os::Command ExecSession::begin_build(bool consents, bool is_interactive) {
  const Toolchain& toolchain = resolved_.toolchain;
  const DropIn drop_in = make_shim(resolved_.profile, toolchain);
  const bool has_own_release = choice_.cuda && toolchain.toolkit.version.matches(*choice_.cuda);
  Build build{.cuda_home = drop_in.cuda_home,
              .repairs = repairs_are_on(),
              .may_install = consents,
              .may_change_release = consents && !is_interactive && asks_for_architectures_ && !choice_.cuda &&
                                    binding().empty(),
              .folder_release = has_own_release ? choice_.cuda->first(2).string() : "",
              .includes_fixed_path = needs_.includes_fixed_path,
              .added_architectures = checked_architectures(options_.added_architectures, toolchain)};
  if (build.added_architectures.empty() && !options_.added_architectures.empty()) {
    build.added_architectures = toolchain.architectures;
    if (toolchain.architectures.empty())
      throw Error("there is no GPU here for `native` to mean", "name it, as in --add-arch sm_90",
                  ExitCode::Usage);
  }
  journal_.begin(build);
  progress_.emplace(journal_);
  if (is_interactive) build.id.clear();

  Exports exports = build_exports(toolchain, drop_in, options_.command);
  add_compiler_wrappers(exports, toolchain.host, drop_in);
  if (!os::is_windows()) exports.prepended["PKG_CONFIG_PATH"] = {drop_in.cuda_home / kShimPackages};
  exports.variables["_CUKIT_LINK_OPTIONS"] =
      build.repairs ? link_options_for_cmake(toolchain, drop_in) : std::nullopt;
  exports.variables.merge(variables_of(build));
  exports.variables.merge(redirect_variables(toolchain.toolkit, drop_in, needs_.fixed_paths));
  if (!setting("CUKIT_BASE_DIR")) exports.variables["CUKIT_BASE_DIR"] = "auto";
  // PyTorch would put any ccache or sccache that it finds before cukit, and each would preprocess every file.
  if (cache_mode() != CacheMode::Off) exports.variables["TORCH_NO_COMPILER_WRAPPER"] = "1";
  const Strings words = with_machine_file(options_.command, drop_in);
  // cukit starts the program itself, and sees the machine as it is.
  return fitted_cmake_command(
      {.program = with_real_paths({words.front()}, toolchain.toolkit, drop_in.cuda_home).front(),
       .arguments = Strings(words.begin() + 1, words.end()),
       .environment = applied_exports(exports)},
      toolchain, drop_in, build);
}

Strings ExecSession::end_build(bool succeeded) {
  note_components(journal_.events(Event::Component));
  Strings notes;
  if (const Strings repairs = journal_.events(Event::Repair); !repairs.empty())
    notes.push_back(repair_note(repairs));
  const Strings compiles = succeeded ? journal_.events(Event::Code) : Strings();
  if (!compiles.empty())
    notes.push_back(note_on_unusable_code(compiles, devices_for(resolved_.toolchain.host).gpus));
  if (succeeded && os::is_terminal(os::Stream::Err) && !switch_is_off("CUKIT_PROGRESS"))
    notes.push_back(progress_->summary());
  if (succeeded) notes.push_back(progress_->only_arch_advice(resolved_.toolchain.host));
  std::erase(notes, "");
  return notes;
}

std::string ExecSession::effect_of(const Cure& cure) const {
  Strings effects;
  if (const Strings missing = missing_components(toolkit(), cure.components); !missing.empty())
    effects.push_back("add " + join(missing, ", "));
  if (!range_of(cure, "").holds(toolkit().version) || !journal_.events(Event::Architecture).empty())
    effects.emplace_back("use another CUDA release for this folder");
  if (changes_host(cure, resolved_.toolchain.host))
    effects.push_back(formatted("use {} for this folder", *cure.host));
  if (uncovers_torch(cure)) effects.emplace_back("let the build see this environment's PyTorch");
  return join(effects, " and ");
}

bool ExecSession::uncovers_torch(const Cure& cure) const {
  return cure.drops_build_isolation && !os::variable("PIP_NO_BUILD_ISOLATION") && torch_for(options_.command);
}

Version ExecSession::release_with(const ReleaseRange& range, const Strings& components) const {
  ReleaseWish wish{range, needs_.hint, resolved_.toolchain.architectures, components};
  append(wish.architectures, journal_.events(Event::Architecture));
  Version present = toolkit().version.first(2);
  const std::string bound_by = binding();
  // The present release stays if it can, as when only a toolkit that cukit did not install lacks something.
  ReleaseWish staying = wish;
  staying.range.narrow({{present}, {present}});
  if (!os::variable("CUKIT_PROFILE") && release_for(staying, true)) return present;
  if (!bound_by.empty())
    throw Error(formatted("it takes other tools than {}, and {}", title_of(toolkit()), bound_by));
  if (const std::optional<ReleaseSign> other = release_for(wish, true)) return other->cuda;
  throw Error("no source has a CUDA release that suits both this project and this machine",
              "`cukit list --available` shows the releases");
}

void ExecSession::change_tools(const FolderChoice& next) {
  const StaleProducts stale(choice_.folder, journal_);
  const bool is_same_release = !next.cuda || toolkit().version.matches(*next.cuda);
  if (!is_same_release && !stale.obstacle().empty())
    throw Error(formatted("it takes CUDA {}, but {}", *next.cuda, stale.obstacle()),
                "then run the same command again");
  const Toolkit earlier = toolkit();
  resolved_ = profile_for_command(options_.command, next, prompts_);
  keep_choice(choice_ = next);
  const DropIn drop_in = make_shim(resolved_.profile, resolved_.toolchain);
  const Path cmake_file =
      build_exports(resolved_.toolchain, drop_in).variables["CMAKE_TOOLCHAIN_FILE"].value_or("");
  stale.clear(earlier, cmake_file.generic_string(), machine_file_for(drop_in));
  for (os::Command command : stale.regenerators()) {
    command.environment = begin_build(true, false).environment;
    os::run_attached(command);
  }
  prompts_.notify(formatted("cukit: this folder gets {}: {}.",
                            pair_title(toolkit(), resolved_.toolchain.host), next.why));
}

void ExecSession::carry_out(const Cure& cure, const std::string& why) {
  if (uncovers_torch(cure)) {
    // pip stores this value in its option for isolation, so 0 turns that off.
    os::set_variable("PIP_NO_BUILD_ISOLATION", "0");
    os::set_variable("UV_NO_BUILD_ISOLATION", "1");
    return prompts_.notify(
        "cukit: the package needs this environment's PyTorch, so it is built without isolation.");
  }
  Strings architectures = journal_.events(Event::Architecture);
  std::ranges::sort(architectures, {}, parse_architecture);
  const Strings missing = missing_components(toolkit(), cure.components);
  const bool keeps_release = architectures.empty() && range_of(cure, why).holds(toolkit().version);
  const bool keeps_host = !changes_host(cure, resolved_.toolchain.host);
  if (keeps_release && keeps_host && grows(missing)) return note_components(missing);

  // The range is kept, so that a second cure cannot undo the first.
  proven_range_.narrow(range_of(cure, why));
  FolderChoice next = choice_;
  next.why = architectures.empty() ? why : formatted("it builds for {}", join(architectures, ", "));
  for (const std::string& name : cure.components) {
    if (!has(next.components, name)) next.components.push_back(name);
  }
  if (!keeps_host) next.host = *cure.host;
  try {
    next.cuda = release_with(proven_range_, next.components);
    change_tools(next);
  } catch (const Error& error) {
    if (architectures.empty()) throw;
    prompts_.notify(formatted("cukit: note: {}", error.what()));
  }
  // Whatever architectures are still out of reach, the next run leaves out.
  asks_for_architectures_ = false;
}

}  // namespace cukit
