#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "install/clients/client.hpp"
#include "install/plan.hpp"
#include "install/platform.hpp"

namespace cukit {

// One version of a tool, exactly.
struct Wanted {
  Tool tool = Tool::Cuda;
  Version version;
  Strings components;
  bool portable = false;
  std::vector<Package> preferred;  // those of an install that is being extended
  bool borrowed = false;           // another source has the compiler, and only the components are wanted
  bool with_headers = false;       // of every library, where the source has them apart from the libraries
  std::optional<Version> glibc;    // as in InstallRequest
};

// A place to install from, for one platform. Whatever it lacks is reported by throwing Unavailable.
class Source {
 public:
  virtual ~Source() = default;

  // The versions that the spec covers, in any order.
  virtual std::vector<Version> versions(const ToolSpec& spec) = 0;
  virtual std::vector<Package> packages_for(const Wanted& wanted) = 0;
  virtual Location location_of(const Package& package) = 0;
  // Otherwise a package's size only tells the user what to expect.
  virtual bool has_exact_sizes() const { return true; }
  // Makes a folder that holds the plan's files a mirror, keeping what it served before.
  virtual void write_index(const InstallPlan& plan, const Path& folder) = 0;

  // The rest turns archives into the standard layout. The first two are called from several threads.

  // Where an archive's entry goes; nothing leaves it out.
  virtual std::optional<std::string> place(const InstallPlan& plan, const Package& package,
                                           const std::string& entry) const = 0;
  // Where a file goes that another source has placed under include/ or lib/.
  virtual std::string place_borrowed(const std::string& path) const { return path; }
  // For one verified package, alone in its folder. `prefix` is where the install will end up.
  virtual void finish_package(const InstallPlan& /*plan*/, const Package& /*package*/, const Path& /*folder*/,
                              const Path& /*prefix*/) const {}
  // For all of them merged. It runs again when components are added.
  virtual void finish_tree(const InstallPlan& /*plan*/, const Path& /*tree*/, const Path& /*prefix*/) const {}
};

// Oldest first, and each once.
std::vector<Version> sorted_versions(Source& source, const ToolSpec& spec);

// Returns the source's packages, less those that a cross build has no use for.
std::vector<Package> packages_needed(Source& source, const Wanted& wanted, const InstallPlatform& platform);

// Throws Unavailable unless the components have the versions asked for, and an Error for an unsafe package.
void check_plan(const InstallPlan& plan, const Strings& components);

// Whether the source could have the tool at all; asks nobody.
bool source_serves(SourceKind kind, Tool tool, const InstallPlatform& platform);

std::unique_ptr<Source> open_source(SourceKind kind, const std::optional<std::string>& mirror,
                                    const InstallPlatform& platform, Tool tool = Tool::Cuda);

}  // namespace cukit
