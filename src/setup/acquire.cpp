#include "setup/acquire.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/windows/visual_studio.hpp"
#include "install/store.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "setup/install_plans.hpp"

namespace cukit {
namespace {

// Wheels in the environment narrow a request to their source or release, which may turn out not to serve.
std::vector<InstallPlan> plans_for_choice(const ToolRequest& request, const Choice& choice,
                                          const Notify& notify) {
  const std::vector<InstallRequest> requests = installs_for(request, choice);
  std::vector<InstallRequest> preferred = requests;
  for (InstallRequest& one : preferred) one = request_beside_wheels(one, request.site_packages);
  try {
    return plans_for(preferred, notify);
  } catch (const Error& error) {
    const auto narrowing = [](const InstallRequest& one) {
      return std::pair(one.spec.string(), one.from.source);
    };
    if (std::ranges::equal(preferred, requests, {}, narrowing, narrowing)) throw;
    notify(error.what());
    return plans_for(requests, notify);
  }
}

bool installs_toolset(const Choice& choice) { return any_starts_with(choice.to_install, {"msvc"}); }

// Microsoft's installer is run only for a toolset that cukit cannot install itself.
bool needs_installer(const Choice& choice) {
  if (!choice.installer || installs_toolset(choice)) return false;
  return is_file(choice.installer->program) || find_on_path(choice.installer->program.string());
}

std::string alternative_of(const Choice& choice) {
  if (!choice.installer || !installs_toolset(choice)) return "";
  return "\nAn administrator could instead add a toolset with Microsoft's installer:\n  " +
         as_typed(*choice.installer);
}

}  // namespace

// A toolkit may come first and its compiler in a second round, once the probe has shown the need.
Choice choose_or_install(const ToolRequest& request, const Profile& earlier, const Prompts& prompts) {
  Strings installed;
  bool offers_toolset = prompts.add_toolset && prompts.installing == Installing::Allowed;
  while (true) {
    Choice choice = choose_keeping(request, earlier, prompts.notify);
    if (!choice.chosen && prompts.consents_to_force && prompts.consents_to_force(choice))
      choice.chosen = choice.forced;
    if (choice.chosen) return choice;
    if (needs_installer(choice) && std::exchange(offers_toolset, false) && prompts.add_toolset(choice))
      continue;
    if (std::ranges::all_of(choice.to_install, [&](auto& spec) { return has(installed, spec); }))
      return choice;
    if (prompts.installing == Installing::LacksConsent)
      choice.fix = formatted("{} to install {}{}", prompts.how_to_consent, join(choice.to_install, " and "),
                             alternative_of(choice));
    if (prompts.installing != Installing::Allowed) return choice;
    prompts.notify(choice.problem + alternative_of(choice));
    if (!prompts.install(plans_for_choice(request, choice, prompts.notify))) return choice;
    append(installed, choice.to_install);
  }
}

std::optional<Installed> install_behind(const Toolkit& toolkit) {
  return installed_at(compiler_folder(toolkit));
}

InstallPlan plan_growth(const Installed& installed, const Strings& components) {
  const InstallRequest request{
      .spec = {Tool::Cuda, installed.plan.version}, .components = components, .in_use = installed.folder};
  InstallPlan plan = plans_for({request}, [](std::string_view) {}).front();
  const std::optional<Installed> base = install_to_extend(plan);
  if (base && base->folder == installed.folder && !installed.is_shared()) return plan;
  throw Error(formatted("{} cannot take {}", installed.id(), join(components, ", ")));
}

}  // namespace cukit
