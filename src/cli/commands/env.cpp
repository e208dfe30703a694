#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "os/system.hpp"
#include "profile/batch.hpp"
#include "profile/build_files.hpp"
#include "profile/powershell.hpp"
#include "profile/script_environment.hpp"
#include "profile/shim.hpp"
#include "profile/undo_record.hpp"
#include "setup/build_environment.hpp"
#include "setup/editors/clangd.hpp"
#include "setup/shell_hook.hpp"

namespace cukit::cli {
namespace {

std::string usual_env_format() {
  if (os::is_windows()) return "powershell";
  return Path(os::variable("SHELL").value_or("")).filename() == "fish" ? "fish" : "sh";
}

Json env_json(const Exports& exports) {
  Json variables = Json::object();
  for (const auto& [name, value] : applied_exports(exports)) variables[name] = value ? Json(*value) : Json();
  return variables;
}

os::EnvironmentChanges undo_earlier_exports() {
  os::EnvironmentChanges of_hook = undo_recorded_changes(kHookRecord);
  os::EnvironmentChanges changes = undo_recorded_changes(kEnvRecord);
  changes.merge(of_hook);
  return changes;
}

int run_env(const Arguments& arguments) {
  const std::string format = arguments.value("--format").value_or(usual_env_format());
  const bool is_for_shell = has(Strings{"sh", "fish", "powershell"}, format);
  os::EnvironmentChanges undone = is_for_shell ? undo_earlier_exports() : os::EnvironmentChanges();
  const std::optional<std::string> users_profile = os::variable("CUKIT_PROFILE");
  const ResolvedProfile resolved = profile_for_shell(arguments);
  const Toolchain& toolchain = resolved.toolchain;
  if (format == "nvccbat") {
    os::write(os::Stream::Out, batch_script(toolchain));
    return 0;
  }
  if (format == "clangd") {
    print_line(clangd_settings(toolchain));
    return 0;
  }
  const DropIn drop_in = make_shim(resolved.profile, toolchain);
  Exports exports = build_exports(toolchain, drop_in);
  if (const auto name = os::variable("CUKIT_PROFILE")) exports.variables["CUKIT_PROFILE"] = name;
  if (format == "powershell") exports = with_open_lists(exports, toolchain);
  if (is_for_shell) {
    os::set_variable("CUKIT_PROFILE", users_profile);
    exports.variables[kEnvRecord] = undo_record(exports);
    exports.variables.merge(undone);
  }

  if (format == "sh") print_line(sh_script(exports));
  if (format == "fish") print_line(fish_script(exports));
  if (format == "powershell") print_line(trim(powershell_script(exports)));
  if (format == "cmd") os::write(os::Stream::Out, cmd_script(with_open_lists(exports, toolchain)));
  if (format == "cmake") print_line(cmake_toolchain_file(toolchain, drop_in, cmake_settings(toolchain)));
  if (format == "meson") print_line(meson_machine_file(toolchain, drop_in));
  if (format == "github") {
    // A job's later steps stand for the command of `cukit exec`, and C++ must link with what nvcc makes.
    exports.variables.merge(compiler_defaults(toolchain.host));
    print_line(github_environment(exports));
    // The runner builds a step's PATH from this file, and in a container job from nothing else.
    if (const std::optional<std::string> file = os::variable("GITHUB_PATH"))
      try_append_to_file(*file, github_path(exports));
  }
  if (format == "json") print_json({{"profile", profile_json(resolved)}, {"variables", env_json(exports)}});
  return 0;
}

Command describe_env() {
  return {
      .name = "env",
      .topic = Topic::SetUp,
      .summary = "Print the profile for a shell, a build system or clangd",
      .example = "cukit env --format cmake > cuda.cmake",
      .options = {{"--format",
                   "FORMAT",
                   "who will read it; your shell unless named",
                   {"sh", "fish", "powershell", "cmd", "nvccbat", "cmake", "meson", "clangd", "github",
                    "json"}},
                  profile_option()},
      .run = run_env,
  };
}

const Registration kEnvCommand(describe_env);

}  // namespace
}  // namespace cukit::cli
