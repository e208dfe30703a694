#include "setup/changes.hpp"

#include "base/text.hpp"
#include "detect/detect.hpp"
#include "install/components.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

namespace cukit {
namespace {

std::string names_only_in(Strings names, const Strings& others) {
  std::erase_if(names, [&](const std::string& name) { return has(others, name); });
  return join(names, ", ");
}

}  // namespace

std::optional<ProfileState> state_of(const Profile& profile) {
  try {
    ProfileState state{
        completed_toolkit(toolkit_at(profile.cuda)), host_of(profile), {}, profile.architectures};
    for (const Component& component : known_components()) {
      if (!component.is_group() && missing_components(state.toolkit, {component.name}).empty())
        state.components.push_back(component.name);
    }
    return state;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Strings changes_between(const ProfileState& before, const ProfileState& after) {
  Strings changes;
  if (before.toolkit.root != after.toolkit.root) {
    changes.push_back(formatted("the toolkit changes from {} ({}) to {} ({})", title_of(before.toolkit),
                                before.toolkit.root, title_of(after.toolkit), after.toolkit.root));
    if (const std::string lost = names_only_in(before.components, after.components); !lost.empty())
      changes.push_back(formatted("unlike the earlier toolkit it lacks {}; --with adds them", lost));
  } else if (const std::string added = names_only_in(after.components, before.components); !added.empty()) {
    changes.push_back(formatted("added {} to {} ({})", added, title_of(after.toolkit), after.toolkit.root));
  }
  if (before.host.path != after.host.path) {
    changes.push_back(formatted("the host compiler changes from {} ({}) to {} ({})", title_of(before.host),
                                before.host.path, title_of(after.host), after.host.path));
  }
  if (before.architectures != after.architectures) {
    const auto listed = [](const Strings& names) { return names.empty() ? "none" : join(names, ", "); };
    changes.push_back(formatted("the architectures change from {} to {}", listed(before.architectures),
                                listed(after.architectures)));
  }
  return changes;
}

}  // namespace cukit
