#include "cli/install_prompts.hpp"

#include <chrono>

#include "base/text.hpp"
#include "cli/install_output.hpp"
#include "detect/windows/visual_studio.hpp"
#include "install/flat_layout.hpp"
#include "install/store.hpp"
#include "setup/install_plans.hpp"
#include "setup/project/lock.hpp"

namespace cukit::cli {
namespace {

Path install_with_progress(const InstallPlan& plan, const std::optional<std::string>& mirror) {
  const auto start = std::chrono::steady_clock::now();
  const bool is_new_toolkit =
      plan.tool == Tool::Cuda && packages_to_fetch(plan).size() == plan.packages.size();
  Installed installed;
  {
    ProgressBar bar(plan.id(), packages_to_fetch(plan));
    installed = apply_plan(plan, mirror, bar.progress(), print_note);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  print_note(formatted("{} {} in {:.1f} s", styled("Installed", Style::Good, os::Stream::Err), installed.id(),
                       time.count()));
  if (const auto note = is_new_toolkit && plan.target.empty() ? driver_note(plan.version) : std::nullopt)
    print_note(*note);
  return installed.folder;
}

}  // namespace

void agree_to_download(const std::vector<InstallPlan>& plans, bool yes) {
  for (const InstallPlan& plan : plans) print_note(plan_summary(plan, os::Stream::Err));
  if (yes || plans.empty()) return;
  if (!can_ask()) {
    throw Error("there is no terminal at which to ask before downloading",
                "pass --yes to accept those licences");
  }
  if (!confirm("Accept the licences and download?", true)) throw Error("nothing was installed");
}

Paths install_plans(const std::vector<InstallPlan>& plans, const std::optional<std::string>& mirror,
                    bool yes) {
  std::vector<InstallPlan> downloads;
  for (InstallPlan missing : plans) {
    missing.packages = packages_to_fetch(missing);
    if (!missing.packages.empty() && !has(downloads, missing)) downloads.push_back(std::move(missing));
  }
  agree_to_download(downloads, yes);
  Paths folders;
  for (const InstallPlan& plan : plans) {
    const std::optional<Installed> installed = find_complete(plan);
    if (installed) print_note(installed->id() + " is installed already");
    folders.push_back(installed ? installed->folder : install_with_progress(plan, mirror));
    if (plan.source == SourceKind::Pypi && plan.target.empty()) migrate_flat_layout(folders.back());
  }
  return folders;
}

Paths ensure_installed(const std::vector<InstallRequest>& requests, bool yes) {
  return install_plans(plans_for(requests, print_note),
                       requests.empty() ? std::nullopt : requests.front().from.mirror, yes);
}

Prompts install_prompts(bool yes, const std::optional<std::string>& mirror) {
  return {.notify = print_note,
          .installing = yes || can_ask() ? Installing::Allowed : Installing::LacksConsent,
          .how_to_consent = "run this again with --yes",
          .install = [=](const std::vector<InstallPlan>& plans) {
            install_plans(plans, mirror, yes);
            return true;
          }};
}

bool offer_toolset(const Choice& choice, bool yes) {
  os::Command installer = *choice.installer;
  // With nobody to answer, the installer must not wait in its window.
  if (yes) {
    append(installer.arguments, installer.program == "winget"
                                    ? Strings{"--accept-package-agreements", "--accept-source-agreements"}
                                    : Strings{"--passive", "--norestart"});
  }
  print_note(
      formatted("{}\nMicrosoft's installer can add a compiler that fits, under Microsoft's licence. It needs "
                "an administrator:\n  {}",
                choice.problem, as_typed(installer)));
  if (!yes && !confirm("Run it?", false)) return false;
  // 3010 only asks for a restart.
  if (const int code = os::run_attached(installer); code != 0 && code != 3010)
    print_warning(formatted("the installer ended with code {}", code));
  return true;
}

std::vector<Option> source_options() {
  return {{"--source", "NAME", "use this source and no other", source_names()},
          {"--mirror", "URL", "the source's address, or a folder made by --download-only"},
          {"--platform",
           "NAME",
           "for another kind of machine",
           {"linux-x86_64", "linux-aarch64", "linux-jetson", "windows-x86_64"}}};
}

SourceChoice source_choice(const Arguments& arguments) {
  const std::optional<std::string> source = arguments.value("--source");
  return {source ? std::optional(source_named(*source)) : std::nullopt, arguments.value("--mirror")};
}

}  // namespace cukit::cli
