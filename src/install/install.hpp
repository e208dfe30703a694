#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/console.hpp"
#include "base/types.hpp"
#include "base/version.hpp"
#include "install/tool.hpp"

// Installing is two steps: a request becomes a plan, which names every file by its hash; then the plan is
// carried out. Commands use both through cli/installing.hpp.
namespace cukit {

enum class SourceKind { CondaForge, Pypi, Nvidia };

// What the user named on the command line.
struct SourceChoice {
  std::optional<SourceKind> source;  // then no other is tried
  std::optional<std::string> mirror;
};

struct InstallRequest {
  ToolSpec spec;
  Strings components;  // of CUDA: "cublas", "cuda-gdb"
  // Narrows the versions that the spec covers, as to those that the driver can run. Unset allows all.
  std::function<bool(const Version&)> suits;
  SourceChoice from;
  std::string platform;  // "linux-x86_64", "linux-aarch64" or "windows-x86_64"; empty for this machine's
};

// One archive.
struct Package {
  std::string name;
  std::string version;
  std::string path;  // relative to the source's address
  std::string sha256;
  std::uint64_t size = 0;  // 0 when the index does not say
  std::string licence;

  bool operator==(const Package&) const = default;
};

struct InstallPlan {
  Tool tool = Tool::Cuda;
  Version version;
  SourceKind source = SourceKind::CondaForge;
  std::string platform;
  Strings components;
  std::vector<Package> packages;

  // Its folder in the store: "cuda-12.4.1".
  std::string id() const;
};

struct Installed {
  InstallPlan plan;
  Path folder;
};

// Oldest first within each tool.
std::vector<Installed> list_installed();
// The newest install that already meets the request. It touches no network.
std::optional<Installed> find_installed(const InstallRequest& request);

// Asks the sources in turn, and says why one was passed over. When the version is installed and only
// components are missing, the plan extends that install.
InstallPlan plan_install(const InstallRequest& request, const Notify& notify);

}  // namespace cukit
