#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/install_output.hpp"
#include "cli/install_prompts.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"
#include "setup/install_plans.hpp"
#include "setup/project/lock.hpp"

namespace cukit::cli {
namespace {

std::vector<InstallPlan> plans_of_requests(std::vector<InstallRequest> requests, const Arguments& arguments) {
  const Strings components = with_needed_components(arguments.list("--with"));
  const bool has_toolkit = std::ranges::any_of(
      requests, [](const InstallRequest& request) { return request.spec.tool == Tool::Cuda; });
  if (!has_toolkit && !components.empty()) {
    throw Error("--with adds parts of CUDA, and no toolkit is named",
                "add `cuda`, or a version such as `cuda@12.4`", ExitCode::Usage);
  }
  const SourceChoice from = source_choice(arguments);
  for (InstallRequest& request : requests) {
    const bool is_toolkit = request.spec.tool == Tool::Cuda;
    if (is_toolkit) append(request.components, components);
    if (is_toolkit && !request.components.empty()) request.in_use = toolkit_in_use();
    // Beside a toolkit, --source is the toolkit's: compilers have only one.
    if (from.source && (is_toolkit || !has_toolkit)) request.from.source = from.source;
    request.from.mirror = from.mirror;
    request.platform = arguments.value("--platform").value_or("");
    request.portable = arguments.has("--download-only") ||
                       install_platform(request.platform).name != install_platform().name;
  }
  return plans_for(requests, print_note);
}

std::vector<InstallPlan> plans_to_install(const Arguments& arguments) {
  std::vector<InstallRequest> requests;
  for (const std::string& spec : arguments.operands) requests.push_back({.spec = parse_tool_spec(spec)});
  const bool must_be_locked = arguments.has("--locked");
  if (must_be_locked && (!requests.empty() || !find_project())) {
    throw Error("--locked installs what a project's cukit.lock pins, and nothing else",
                "run it where there is a cukit.toml, and name no tool", ExitCode::Usage);
  }
  if (!requests.empty()) return plans_of_requests(requests, arguments);

  const std::optional<Project> project = find_project();
  if (!project && arguments.has("--with")) return plans_of_requests({InstallRequest()}, arguments);
  if (!project) {
    throw Error("nothing is named, and there is no cukit.toml here or above",
                "run `cukit install cuda`, or name a version, as in `cuda@12.4` or `gcc@13`",
                ExitCode::Usage);
  }
  const std::string platform = arguments.value("--platform").value_or("");
  if (must_be_locked) check_lock(*project);
  std::vector<InstallPlan> locked = locked_plans(*project, platform);
  if (locked.empty()) return plans_of_requests(requests_without_lock(*project, platform), arguments);
  if (arguments.has("--with") ||
      source_choice(arguments).source.value_or(locked.front().source) != locked.front().source) {
    throw Error(formatted("{} fixes the components and the source", project->lock_file()),
                "change them in cukit.toml and run `cukit lock`, or name the toolkit to install",
                ExitCode::Usage);
  }
  return locked;
}

void print_dry_run(std::vector<InstallPlan> plans, bool into_store) {
  for (InstallPlan& plan : plans) {
    if (into_store) plan.packages = packages_to_fetch(plan);
    print_line(plan.packages.empty()
                   ? plan.id() + " is installed already"
                   : plan_summary(plan, os::Stream::Out) + "\n" + package_table(plan.packages));
  }
}

int run_install(const Arguments& arguments) {
  const std::optional<std::string> folder = arguments.value("--download-only");
  const std::optional<std::string> mirror = arguments.value("--mirror");
  const std::string platform = install_platform(arguments.value("--platform").value_or("")).name;
  if (platform != install_platform().name && !folder && !arguments.has("--dry-run")) {
    throw Error(formatted("this machine cannot run what is made for {}", platform),
                "add `--download-only DIR` to make a mirror for such a machine", ExitCode::Usage);
  }
  const std::vector<InstallPlan> plans = plans_to_install(arguments);
  if (arguments.has("--dry-run")) {
    print_dry_run(plans, !folder);
  } else if (folder) {
    agree_to_download(plans, arguments.has("--yes"));
    for (const InstallPlan& plan : plans) {
      ProgressBar bar(plan.id(), plan.packages);
      download_to_mirror(plan, mirror, fs::absolute(*folder), bar.progress());
    }
    print_note("On the other machine, give that folder to `cukit install` as --mirror.");
    print_line(fs::absolute(*folder).string());
  } else {
    for (const Path& installed : install_plans(plans, mirror, arguments.has("--yes")))
      print_line(installed.string());
  }
  return 0;
}

Command describe_install() {
  std::vector<Option> options = {
      {"--with", "LIST", "add libraries and tools, such as cublas,cudnn@9.8,cuda-gdb"}};
  append(options, source_options());
  append(options, {{"--download-only", "DIR", "make a mirror in that folder, for a machine that is offline"},
                   {"--locked", "", "fail if cukit.lock is missing or out of date"},
                   {"--dry-run", "", "show what would be downloaded, and stop"},
                   {.name = "--yes", .help = "accept the licences without asking", .alias = "-y"}});
  return {
      .name = "install",
      .topic = Topic::Install,
      .summary = "Install toolkits and host compilers, without root",
      .example = "cukit install cuda@12.4 gcc@13 --with cublas",
      .operands = {"TOOL[@VERSION]", Count::Any,
                   "cuda, gcc, clang, icx or msvc, and on Windows cmake, ninja or libpython; with none, what "
                   "this project asks for"},
      .options = std::move(options),
      .run = run_install,
  };
}

const Registration kInstallCommand(describe_install);

}  // namespace
}  // namespace cukit::cli
