#pragma once

#include <string>
#include <string_view>

#include "profile/exports.hpp"

// Many projects write /usr/local/cuda into their build files. In a build it means the profile's toolkit: a
// preloaded library redirects the programs that look there, and compilers get the real path in their
// arguments, so that what they write does not name it.
namespace cukit {

// `also_named` are other such paths in the project's files, which count where they are absent.
os::EnvironmentChanges redirect_variables(const Toolkit& toolkit, const DropIn& drop_in,
                                          const Strings& also_named);

bool is_redirect_library(const Path& file);

// Replaces the folder where it starts a path: alone, after an option such as -I, or in a list.
std::string with_folder_replaced(std::string word, std::string_view fixed, std::string_view real);

// Does that for each fixed path of the build around this process, or else for /usr/local/cuda.
Strings with_real_paths(Strings words, const Toolkit& toolkit, const Path& cuda_home);

}  // namespace cukit
