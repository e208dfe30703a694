#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/install_prompts.hpp"
#include "cli/profile_output.hpp"
#include "detect/names.hpp"
#include "os/system.hpp"
#include "setup/active.hpp"
#include "setup/build_aids.hpp"
#include "setup/python/attachment.hpp"
#include "setup/python/python.hpp"
#include "setup/setup.hpp"

namespace cukit::cli {
namespace {

Path named_python(const Arguments& arguments) {
  const std::optional<std::string> named = arguments.value("--python");
  return named ? python_at(*named) : python_to_match();
}

ResolvedProfile profile_to_attach(const Arguments& arguments, const Path& program,
                                  const PythonFolders& python) {
  if (arguments.has("--profile") || os::variable("CUKIT_PROFILE")) return requested_profile(arguments);
  const Prompts prompts = install_prompts(arguments.has("--yes"));
  if (!has_cuda_torch(program) && cuda_packages_in(python).titles.empty())
    return profile_for_command({program.string()}, kept_choice(), prompts);
  const SetupResult result = set_up({.for_python = true, .python = program}, prompts);
  print_choice(result.choice);
  return *result.profile;
}

int run_attach(const Arguments& arguments) {
  const Path program = named_python(arguments);
  const PythonFolders python = folders_of_python(program);
  require_writable(python);
  const ResolvedProfile resolved = profile_to_attach(arguments, program, python);
  provide_build_aids(resolved.toolchain, {program.string()}, install_prompts(arguments.has("--yes")));
  attach(python, resolved);
  print_note(formatted("{} now finds {} whenever it starts; `cukit detach` undoes that.", program,
                       pair_title(resolved.toolchain.toolkit, resolved.toolchain.host)));
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (os::variable(name) && !os::is_windows())
      print_note(
          formatted("note: {} is set here, and a Python that starts with it goes by that instead", name));
  }
  return 0;
}

int run_detach(const Arguments& arguments) {
  const Path program = named_python(arguments);
  const bool was_attached = detach(folders_of_python(program));
  print_note(formatted("{} {}.", program, was_attached ? "is no longer attached" : "was not attached"));
  return 0;
}

Option python_option() {
  return {"--python", "PATH", "a Python or an environment's folder; the active one unless named"};
}

Command describe_attach() {
  return {
      .name = "attach",
      .topic = Topic::SetUp,
      .summary = "Make a Python environment find its toolkit without `cukit exec`",
      .example = "cukit attach --python .venv",
      .options = {python_option(),
                  profile_option(),
                  {"--yes", "", "install what is missing without asking", {}, "-y"}},
      .run = run_attach,
  };
}

Command describe_detach() {
  return {
      .name = "detach",
      .topic = Topic::SetUp,
      .summary = "Undo `cukit attach`",
      .example = "cukit detach --python .venv",
      .options = {python_option()},
      .run = run_detach,
  };
}

const Registration kAttachCommand(describe_attach);
const Registration kDetachCommand(describe_detach);

}  // namespace
}  // namespace cukit::cli
