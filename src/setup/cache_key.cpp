#include "setup/cache_key.hpp"

#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"
#include "setup/project/lock.hpp"

namespace cukit {

std::string setup_cache_key(const SetupOptions& options) {
  const ToolRequest& request = options.request;
  KeyBuilder key;
  key.add(CUKIT_VERSION).add(running_glibc().value_or(Version()).string());
  key.add(request.cuda).add(request.host).add(request.target.value_or(""));
  key.add_list(with_needed_components(request.components))
      .add_list(options.architectures.value_or(Strings()));
  key.add(request.from.source ? std::string(source_name(*request.from.source))
                              : setting("CUKIT_SOURCE").value_or(""));
  if (options.glibc) key.add(options.glibc->string());
  // What the files mean counts, and not their text, so that a comment or a line ending costs no download.
  if (const std::optional<Project> project = find_project()) {
    key.add(project->cuda.value_or(Version()).string()).add(project->host.value_or(""));
    key.add_list(project->components).add_list(project->architectures).add(project->source.value_or(""));
    key.add(plans_text(locked_plans(*project)));
  }
  return formatted("{}-{}", install_platform().name, key.key().substr(0, 16));
}

}  // namespace cukit
