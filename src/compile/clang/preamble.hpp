#pragma once

#include <functional>

#include "os/types.hpp"

// A precompiled header is not always the same as its text: Clang forgets some pragmas, errors that wait for a
// call, and which device variables host code uses. Standard and toolkit headers rely on none of that, so they
// alone are precompiled.
namespace cukit {

// The `#include <...>` lines at the top of a source, and the #define and #undef lines before the last of
// them.
struct Preamble {
  Strings directives;      // one line each, without comments, so that files which start alike are equal here
  std::vector<int> lines;  // where each starts in the source
  std::size_t bytes = 0;   // of the source that they stand for; ends a line
};

// It ends before the first header that is not `is_wanted`, if that is given.
Preamble scan_preamble(std::string_view source,
                       const std::function<bool(const std::string&)>& is_wanted = {});

// Whether a file is a header of the compiler, of the C or C++ library, or in one of the toolkit's folders.
bool is_trusted_header(const std::string& file, const Paths& trusted_folders);
// Whether #include <name> is likely to find one.
bool names_trusted_header(const std::string& name, const Paths& trusted_folders);

// A compiler's messages, with places in `preamble_file` changed to those in `source`.
std::string with_source_places(std::string_view messages, const Path& preamble_file, const Preamble& preamble,
                               const Path& source);

}  // namespace cukit
