#pragma once

#include "install/plan.hpp"
#include "install/platform.hpp"

// conda-forge's GCC makes programs that load its own libstdc++ through a run path. They then run nowhere
// else, and a library fails in a process that has loaded the system's libstdc++ first.
//
// So this GCC is made to link as Red Hat's gcc-toolset does. The linker sees a libstdc++.so that has only the
// symbols of an older system, and takes the rest from libstdc++.a. At run time the system's library serves.
// conda-forge's Clang borrows GCC's folder, where it would find only libstdc++.a, and gets the same.
namespace cukit {

// Returns false, and changes nothing that a link reads, for a compiler that cannot be made to link so.
bool link_against_baseline(const InstallPlan& plan, const InstallPlatform& platform, const Path& tree,
                           const Path& gcc_folder);

}  // namespace cukit
