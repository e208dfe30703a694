#include "install/mirrors.hpp"

#include <array>
#include <map>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "install/clients/conda.hpp"
#include "install/clients/conda_secrets.hpp"
#include "install/clients/python.hpp"
#include "install/platform.hpp"
#include "net/address.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

const char* mirror_variable(SourceKind source) {
  constexpr std::array kVariables = {"CUKIT_MIRROR_CONDA_FORGE", "CUKIT_MIRROR_PYPI", "CUKIT_MIRROR_NVIDIA",
                                     "CUKIT_MIRROR_MICROSOFT"};
  return kVariables.at(static_cast<std::size_t>(source));
}

std::optional<std::string> named_mirror(SourceKind source, const std::optional<std::string>& flag) {
  std::optional<std::string> address = flag;
  // The general variable beats a source's own key in settings.toml.
  if (!address) address = os::variable(mirror_variable(source));
  if (!address) address = os::variable("CUKIT_MIRROR");
  if (!address) address = setting(mirror_variable(source));
  if (!address) address = setting("CUKIT_MIRROR");
  return address ? std::optional(normal_address(*address)) : std::nullopt;
}

// A client is slow to start, so each is asked once.
const Mirrors& client_mirrors(SourceKind source, bool needs_address) {
  static std::map<std::pair<SourceKind, bool>, Mirrors> answers;
  const std::pair question(source, needs_address);
  const bool has_client = source == SourceKind::CondaForge || source == SourceKind::Pypi;
  if (has_client && !answers.contains(question)) {
    answers.emplace(
        question, source == SourceKind::Pypi ? python_client_mirrors(needs_address) : conda_client_mirrors());
  }
  return answers[question];
}

// A page may link to its server's files by an address that has no login.
void share_logins(Mirrors& mirrors) {
  for (const Strings* const addresses : {&mirrors.find_links, &mirrors.addresses}) {
    for (const std::string& address : *addresses) {
      const AddressParts parts = AddressParts::of(address);
      if (!parts.login.empty()) mirrors.network.credentials[parts.origin()] = {.login = parts.login};
    }
  }
}

}  // namespace

Mirrors source_mirrors(SourceKind source, const std::optional<std::string>& flag) {
  const std::optional<std::string> named = named_mirror(source, flag);
  if (named && local_file_of(*named)) return {.addresses = {*named}};
  Mirrors mirrors = client_mirrors(source, !named);
  if (named) {
    share_logins(mirrors);
    mirrors = {.addresses = {*named}, .network = mirrors.network};
  }
  if (const auto built_in = source_facts(source_name(source)).text("address");
      built_in && mirrors.addresses.empty()) {
    mirrors.add_address(*built_in);
  }
  if (mirrors.addresses.empty() && mirrors.find_links.empty()) {
    throw Unavailable("there is no pip here to name an index, and no uv",
                      formatted("give the index's address with --mirror, or in {}", mirror_variable(source)));
  }
  if (source == SourceKind::CondaForge) add_saved_conda_logins(mirrors);
  share_logins(mirrors);
  return mirrors;
}

}  // namespace cukit
