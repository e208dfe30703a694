#include "setup/setup.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/install_output.hpp"
#include "cli/install_prompts.hpp"
#include "cli/profile_output.hpp"
#include "detect/windows/processor.hpp"
#include "install/platform.hpp"
#include "os/folders.hpp"
#include "setup/build_aids.hpp"
#include "setup/cache_key.hpp"
#include "setup/older_glibc.hpp"
#include "setup/python/attachment.hpp"

namespace cukit::cli {
namespace {

SetupOptions setup_options(const Arguments& arguments) {
  SetupOptions options{.request = {.cuda = arguments.value("--cuda").value_or(""),
                                   .host = arguments.value("--host").value_or(""),
                                   .components = arguments.list("--with"),
                                   .allow_unsupported = arguments.has("--allow-unsupported"),
                                   .from = source_choice(arguments)},
                       .architectures = requested_architectures(arguments),
                       .name = arguments.value("--name"),
                       .for_python = arguments.has("--for-python") || arguments.has("--python"),
                       .python = arguments.value("--python"),
                       .dry_run = arguments.has("--dry-run")};
  if (const auto target = arguments.value("--target")) options.request.target = cross_target_named(*target);
  if (const auto glibc = arguments.value("--glibc")) options.glibc = parse_glibc(*glibc);
  return options;
}

// An attached Python follows its new profile. Another is attached only if a person says so.
bool offer_attachment(const SetupResult& result, bool may_ask) {
  const PythonFolders python = folders_of_python(*result.python);
  if (!os::may_write_in(python.site_packages)) return false;
  if (!is_attached(python) &&
      !(may_ask && confirm("Attach this Python, so that notebooks and services find the toolkit too?", true)))
    return false;
  attach(python, *result.profile);
  print_note(formatted("{} is attached; `cukit detach` undoes that.", python.site_packages));
  return true;
}

int run_setup(const Arguments& arguments) {
  const SetupOptions options = setup_options(arguments);
  if (arguments.has("--cache-key")) {
    print_line(setup_cache_key(options));
    return 0;
  }
  const bool yes = arguments.has("--yes");
  Prompts prompts = install_prompts(yes, options.request.from.mirror);
  if (arguments.has("--no-install")) prompts.installing = Installing::Forbidden;
  if (!yes) prompts.consents_to_force = consents_to_force;
  prompts.add_toolset = [&](const Choice& choice) { return offer_toolset(choice, yes); };
  if (is_windows_on_arm()) print_note(formatted("note: {}", kWindowsOnArmNote));
  const SetupResult result = set_up(options, prompts);
  for (InstallPlan plan : result.downloads) {
    plan.packages = packages_to_fetch(plan);
    print_line(plan_summary(plan, os::Stream::Out) + "\n" + package_table(plan.packages));
  }
  print_choice(result.choice);
  if (result.profile) print_profile(*result.profile);
  for (const std::string& note : result.notes) print_note(note);
  if (options.dry_run) {
    print_note("This was a dry run: nothing was installed, and no profile was written.");
    return 0;
  }
  if (result.python) provide_build_aids(result.profile->toolchain, {result.python->string()}, prompts);
  if (options.name) print_how_to_use(*options.name);
  const bool attached = result.python && !options.name && offer_attachment(result, !yes);
  print_note(attached && result.next_command.starts_with("cukit attach")
                 ? "Ready."
                 : "Ready. Next: " + result.next_command);
  return 0;
}

Command describe_setup() {
  return {
      .name = "setup",
      .topic = Topic::SetUp,
      .summary = "Find or install a toolkit and a host compiler that work together",
      .example = "cukit setup --yes",
      .options = {{"--cuda", "V|PATH", "the toolkit: a version such as 12.4, its folder or its nvcc"},
                  {"--host", "SPEC|PATH", "the host compiler: gcc@13, clang, msvc@2022, or a program"},
                  {"--with", "LIST", "components to add to the toolkit, such as cublas,cufft"},
                  architectures_option(),
                  {"--target",
                   "PLATFORM",
                   "cross-build for this platform",
                   {"linux-aarch64", "linux-jetson", "linux-x86_64", "native"}},
                  {"--glibc", "VERSION", "build for systems with this glibc or a newer one, such as 2.28"},
                  {"--for-python", "",
                   "match the toolkit to the active environment's PyTorch, CuPy, JAX or Numba"},
                  {"--python", "PATH", "the same for another Python, or an environment's folder"},
                  {"--name", "NAME", "the profile to write, if not the one in use"},
                  {"--yes", "", "install what is missing without asking", {}, "-y"},
                  {"--no-install", "", "use only what is here"},
                  {"--source", "NAME", "install the toolkit from this source and no other", source_names()},
                  {"--mirror", "URL", "the source's address, or a folder made by `install --download-only`"},
                  {"--dry-run", "", "show what would be downloaded or chosen, and stop"},
                  {"--cache-key", "",
                   "print a key under which CI can keep what this would install, and stop"},
                  allow_unsupported_option()},
      .run = run_setup,
  };
}

const Registration kSetupCommand(describe_setup);

}  // namespace
}  // namespace cukit::cli
