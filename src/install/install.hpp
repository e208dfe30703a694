#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/console.hpp"
#include "base/version.hpp"
#include "install/plan.hpp"
#include "install/tool.hpp"
#include "os/types.hpp"

// Installing is two steps: a request becomes a plan, which names every file by its hash; then the plan is
// applied to the store.
namespace cukit {

// What the user named on the command line.
struct SourceChoice {
  std::optional<SourceKind> source;  // then no other is tried
  std::optional<std::string> mirror;
};

struct InstallRequest {
  ToolSpec spec;
  Strings components;  // of CUDA: "cublas", "cudnn@9.8"
  // Narrows the versions that the spec covers, as to those that the driver can run. Unset allows all.
  std::function<bool(const Version&)> suits;
  SourceChoice from;
  std::string platform;   // "linux-x86_64", "linux-aarch64" or "windows-x86_64"; empty for this machine's
  bool portable = false;  // the plan will serve other machines too
  Path in_use;            // this toolkit gets the components, if the rest of the request covers it
  std::optional<Version> glibc;  // a compiler must build for systems as old as this
};

bool plan_meets(const InstallPlan& plan, const InstallRequest& request);

struct Installed {
  InstallPlan plan;
  Path folder;

  std::string id() const { return folder.filename().string(); }
  // Whether it lies in one of CUKIT_STORES, which cukit never changes.
  bool is_shared() const;
};

// Oldest first within each tool, and the user's own after a shared one. An install whose receipt cannot be
// read is left out.
std::vector<Installed> list_installed(const Notify& on_unreadable = {});
// The newest install that already meets the request. It touches no network.
std::optional<Installed> find_installed(const InstallRequest& request);

// Asks the sources in turn, and says why one was passed over. When the version is installed and only
// components are missing, the plan extends that install.
InstallPlan plan_install(const InstallRequest& request, const Notify& notify);

// What each source offers of a tool, oldest first. A source that does not answer is reported and left out.
struct Offer {
  Tool tool;
  SourceKind source;
  std::vector<Version> versions;
};
std::vector<Offer> list_available(const SourceChoice& from, const std::string& platform,
                                  const Notify& notify);

// Updated from several threads while files arrive.
struct DownloadProgress {
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> resumed_bytes = 0;  // the part of them that an earlier run had fetched
  std::atomic<std::size_t> packages = 0;
};

// The plan's packages that the store does not have yet.
std::vector<Package> packages_to_fetch(const InstallPlan& plan);

// The install appears whole or not at all, and is on the disk by then. A shared one is copied to be extended.
// What was downloaded before a failure serves the next attempt.
Installed apply_plan(const InstallPlan& plan, const std::optional<std::string>& mirror,
                     DownloadProgress& progress, const Notify& notify);

// Adds the plan's files and an index of them to a folder, which then serves as a mirror.
void download_to_mirror(const InstallPlan& plan, const std::optional<std::string>& mirror, const Path& folder,
                        DownloadProgress& progress);

}  // namespace cukit
