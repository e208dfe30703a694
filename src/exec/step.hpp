#pragma once

#include <functional>

#include "exec/build.hpp"
#include "setup/acquire.hpp"

// What the steps of a build have in common, whichever compiler they run.
namespace cukit {

// CMake, Meson, SCons and configure scripts compile small files to learn what works.
bool is_trial_of_build_system(const Strings& arguments);

// Keeps the phrase for the build's one note.
void note_repair(const Build& build, const std::string& phrase);

// Throws an Error when the folder has a release of its own and the step belongs to another, as in a build
// folder that was configured before.
void refuse_other_release(const Build& build, const Toolkit& toolkit);

// Adds the components to the build's toolkit, and returns whether it has them now. A failure is only a note.
bool provide_components(const Build& build, const Strings& components, const Prompts& prompts);

// Whether a failure of this command could be cured while the step waits, so that its messages must be held.
bool may_need_second_try(const Build& build, const Strings& arguments);

struct StepCompiler {
  std::function<os::Completed(const Strings& arguments)> run;
  // Changes the arguments as a failure's messages suggest. Returns a phrase for the build's note, or nothing.
  std::function<std::string(Strings& arguments, std::string_view messages)> repair;
};

// Tries the arguments until they succeed, or fail for a reason that no repair, lost #include or component
// cures. Returns the last try.
os::Completed run_curing(const Build& build, const Toolkit& toolkit, Strings arguments,
                         const Prompts& prompts, const StepCompiler& compiler);

}  // namespace cukit
