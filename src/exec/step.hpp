#pragma once

#include <functional>

#include "exec/build.hpp"
#include "setup/acquire.hpp"

// What the steps of a build have in common, whichever compiler they run.
namespace cukit {

// Keeps the phrase for the build's one note.
void note_repair(const Build& build, const std::string& phrase);

// Throws an Error when the folder has a release of its own and the step belongs to another, as in a build
// folder that was configured before.
void refuse_other_release(const Build& build, const Toolkit& toolkit);

// Adds the components to the build's toolkit, and returns whether it has them now. A failure is only a note.
bool provide_components(const Build& build, const Strings& components, const Prompts& prompts);

// Whether a failure of this command could be cured while the step waits, so that its messages must be held.
bool may_need_second_try(const Build& build, const Strings& arguments);

// "c++17", if the messages say that a header needs that standard and the arguments name an older one.
std::optional<std::string> standard_to_raise_to(const Strings& arguments, std::string_view messages);

// Tries the arguments until they succeed, or fail for another reason than too old a standard or a component
// that can be installed. Returns the last try.
os::Completed run_curing(const Build& build, const Toolkit& toolkit, Strings arguments,
                         const Prompts& prompts, const std::function<os::Completed(const Strings&)>& attempt);

}  // namespace cukit
