#include "exec/step.hpp"

#include "base/files.hpp"
#include "base/notes.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "doctor/explain.hpp"
#include "exec/cures.hpp"
#include "exec/journal.hpp"
#include "exec/lost_includes.hpp"
#include "exec/standard_repair.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "os/terminal.hpp"
#include "profile/profile_folder.hpp"
#include "profile/shim.hpp"
#include "setup/resolve.hpp"

namespace cukit {
namespace {

Strings include_lost_headers(Strings& arguments, std::string_view messages, const Toolkit& toolkit) {
  const bool is_c =
      std::ranges::any_of(arguments, [](const std::string& word) { return word.ends_with(".c"); });
  if (is_c || is_trial_of_build_system(arguments)) return {};
  Strings phrases;
  for (const std::string& header : lost_includes(messages, toolkit)) {
    if (has(arguments, header)) continue;
    append(arguments, {"-include", header});
    phrases.push_back(formatted("included <{}> where a file lacks it", header));
  }
  return phrases;
}

}  // namespace

bool is_trial_of_build_system(const Strings& arguments) {
  const std::string folder = fs::current_path().generic_string();
  return contains(folder, "/CMakeFiles/") || contains(folder, "/meson-private") ||
         std::ranges::any_of(arguments, [](const std::string& word) { return contains(word, "conftest"); });
}

void note_repair(const Build& build, const std::string& phrase) {
  record(build, Event::Repair, phrase);
  if (build.id.empty() && is_new_note(phrase)) os::write(os::Stream::Err, repair_note({phrase}) + "\n");
}

void refuse_other_release(const Build& build, const Toolkit& toolkit) {
  if (build.folder_release.empty() || build.folder_release == toolkit.version.first(2).string()) return;
  throw Error(formatted("this build was configured with {}, and its folder now uses CUDA {}",
                        title_of(toolkit), build.folder_release),
              "clean it and configure it afresh inside `cukit exec`, so that it does not mix the two",
              ExitCode::NoToolchain);
}

bool provide_components(const Build& build, const Strings& components, const Prompts& prompts) {
  try {
    const auto resolve = [&] {
      const Path file = build.cuda_home / kShimProfile;
      return resolve_profile({file.string(), file}, read_profile(file), prompts.notify);
    };
    const Toolkit toolkit = resolve().toolchain.toolkit;
    const Strings missing = missing_components(toolkit, components);
    if (missing.empty()) return true;
    const std::optional<Installed> installed = install_behind(toolkit);
    if (!installed || !prompts.install({plan_growth(*installed, missing)})) return false;
    for (const std::string& component : missing) record(build, Event::Component, component);
    const ResolvedProfile grown = resolve();
    make_shim(grown.profile, grown.toolchain);
    return true;
  } catch (const Error& error) {
    prompts.notify(formatted("cukit: note: {}", error.what()));
    return false;
  }
}

bool may_need_second_try(const Build& build, const Strings& arguments) {
  return build.may_install || (build.repairs && names_old_standard(arguments));
}

os::Completed run_curing(const Build& build, const Toolkit& toolkit, Strings arguments,
                         const Prompts& prompts, const StepCompiler& compiler) {
  Strings tried;
  Strings phrases;
  std::optional<os::Completed> before_includes;
  while (true) {
    os::Completed result = compiler.run(arguments);
    const std::string messages = result.out + result.err;
    // The file sets a macro for a header that now comes before it, so the result would not be what it means.
    if (before_includes && contains(messages, "redefined") && !contains(before_includes->err, "redefined"))
      return *before_includes;
    if (result.succeeded()) {
      for (const std::string& phrase : phrases) note_repair(build, phrase);
      return result;
    }
    if (result.ending != os::Ending::Exited) return result;
    if (const std::string phrase = build.repairs ? compiler.repair(arguments, messages) : "";
        !phrase.empty()) {
      phrases.push_back(phrase);
      continue;
    }
    if (!build.may_install) return result;
    if (const Strings added = build.repairs ? include_lost_headers(arguments, messages, toolkit) : Strings();
        !added.empty()) {
      append(phrases, added);
      if (!before_includes) before_includes = std::move(result);
      continue;
    }
    Strings components = cure_in(explain(messages, {.profile_toolkit = toolkit}), messages).components;
    std::erase_if(components, [&](const std::string& component) { return has(tried, component); });
    if (components.empty() || !provide_components(build, components, prompts)) return result;
    append(tried, components);
  }
}

}  // namespace cukit
