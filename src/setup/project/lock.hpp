#pragma once

#include <optional>
#include <vector>

#include "install/install.hpp"
#include "setup/project/project.hpp"

// cukit.lock: a plan for each tool and platform of a project.
namespace cukit {

// The toolkit, and the host compiler if it is one that cukit installs on that platform (empty for this one).
std::vector<InstallRequest> project_requests(const Project& project, const std::string& platform = {});

// The same, less an MSVC that this machine's Visual Studio has.
std::vector<InstallRequest> requests_without_lock(const Project& project, const std::string& platform);

// Empty when there is no lock file.
std::vector<InstallPlan> read_lock(const Project& project);

// The pinned plan of each request; empty when there is no lock file. Throws an Error when cukit.toml asks
// for something that the lock file does not pin. MSVC is left out when it is not pinned, and when this
// machine's Visual Studio has the pinned toolset.
std::vector<InstallPlan> locked_plans(const Project& project, const std::string& platform = {});

struct LockOptions {
  SourceChoice from;
  Strings platforms;    // beside the project's, this machine's and those already pinned
  bool update = false;  // choose afresh, instead of keeping what is pinned
};

// What the lock file should hold. The sources are asked only for what it does not pin yet.
std::vector<InstallPlan> plans_to_lock(const Project& project, const LockOptions& options,
                                       const Notify& notify);

// Throws an Error that says why locking would change the lock file, or that there is none. Asks no server.
void check_lock(const Project& project, const LockOptions& options = {});

// The install that holds exactly the files that the project pins for a tool. Nothing when it pins none, or
// they are not installed.
std::optional<Installed> find_locked(const Project& project, Tool tool);

}  // namespace cukit
