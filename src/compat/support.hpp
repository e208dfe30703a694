#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compat/releases.hpp"

// Which host compilers NVIDIA supports, and what to use in place of one that it does not.
namespace cukit {

// The release with the limits that the text of its crt/host_config.h sets.
Release with_header_limits(Release release, std::string_view host_config);

// The table's row, corrected by the toolkit's own header.
Release release_of(const Toolkit& toolkit);

enum class Support { Supported, TooNew, TooOld, Refused, Unknown };

Support support_of(const Release& release, const HostCompiler& host);

// "CUDA 12.4 does not accept GCC 14.2.0: it takes GCC 13 at most".
std::string describe_support(const Release& release, const HostCompiler& host);

// The newest compiler to install for a release, such as "gcc@13" or "msvc@14.39"; nothing when not known.
std::optional<std::string> compiler_to_install(const Release& release,
                                               HostFamily preferred = HostFamily::Gcc);

// The next step for a pair that does not work.
std::string advice_for(const Release& release, const HostCompiler& host);

}  // namespace cukit
