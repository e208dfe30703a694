#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/version.hpp"
#include "os/types.hpp"

namespace cukit {

// One end of a range of releases, or one release that is preferred.
struct ReleaseSign {
  Version cuda;     // empty for none
  std::string why;  // "src/a.cu:12 uses cuCtxCreate with 3 arguments"
};

// Both ends are included.
struct ReleaseRange {
  ReleaseSign oldest;
  ReleaseSign newest;

  bool holds(const Version& cuda) const;
  void narrow(const ReleaseRange& other);
};

// What a project's files show. Reading them runs nothing, and judges nothing.
struct ProjectNeeds {
  Strings linked;                    // components whose libraries its build files name
  Strings included;                  // components whose headers its sources include
  ReleaseRange range;                // the releases that have the names which it uses
  ReleaseSign hint;                  // the release that its Dockerfile or the like states
  Strings fixed_paths;               // "/usr/local/cuda-11.3"
  bool includes_fixed_path = false;  // as in #include "/usr/local/cuda/include/cuda.h"
};

// Nothing for a folder that is no project. The answer is remembered until a file at its top changes.
ProjectNeeds needs_of(const Path& folder, bool reads_afresh = false);

// These read one file each. `name` is for the reasons.

// Names under an #if do not count, since the condition may well be the release.
void read_source(std::string_view text, const std::string& name, ProjectNeeds& needs);

// Returns the components that it only mentions, which count if a source includes their headers.
Strings read_build_file(std::string_view text, const std::string& name, ProjectNeeds& needs);

// The newest release that the file states, as in "nvidia/cuda:12.4.1-devel" or "torch==2.4+cu121".
ReleaseSign stated_release(std::string_view text, const std::string& name);

}  // namespace cukit
