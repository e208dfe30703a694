#include "install/clients/python.hpp"

#include <cctype>

#include "base/files.hpp"
#include "base/text.hpp"
#include "net/address.hpp"

namespace cukit {
namespace {

// Not `python -m pip`, which would run a pip.py in the current folder.
std::optional<std::string> pip_output(const Strings& arguments) {
  for (const char* const name : {"pip3", "pip"}) {
    const std::optional<Path> pip = find_on_path(name);
    if (std::optional<std::string> output = pip ? client_output(*pip, arguments) : std::nullopt)
      return output;
  }
  return std::nullopt;
}

std::optional<std::string> default_python_index() {
  const std::optional<Path> uv = find_on_path("uv");
  std::optional<std::string> help = pip_output({"install", "--help"});
  if (!help && uv) help = client_output(*uv, {"pip", "install", "--help"});
  return help ? index_in_help(*help) : std::nullopt;
}

// The keyring is asked for an address that has a user and no password, and then for its host.
void add_keyring_password(std::string& address) {
  AddressParts parts = AddressParts::of(address);
  const std::optional<Path> keyring = find_on_path("keyring");
  if (!keyring || parts.login.empty() || contains(parts.login, ":")) return;
  for (const std::string& service : {parts.origin() + parts.path + "/", parts.host + parts.port}) {
    const auto password = client_output(*keyring, {"get", service, percent_decoded(parts.login)});
    if (!password || trim(*password).empty()) continue;
    parts.login += ":" + percent_encoded(std::string(trim(*password)));
    address = parts.string();
    return;
  }
}

}  // namespace

Mirrors python_client_mirrors(bool with_default) {
  IndexSettings settings;
  add_uv_settings(settings);
  add_pip_settings(pip_output({"config", "list"}).value_or(""), settings);
  if (with_default && !settings.replaces_default) {
    if (const std::optional<std::string> index = default_python_index()) settings.mirrors.add_address(*index);
  }
  if (settings.uses_keyring) std::ranges::for_each(settings.mirrors.addresses, add_keyring_password);
  return settings.mirrors;
}

std::string spelled_in_variable(std::string_view name) {
  std::string spelled = upper_case(name);
  std::ranges::replace_if(spelled, std::not_fn(is_identifier_letter), '_');
  return spelled;
}

std::optional<std::string> index_in_help(std::string_view help) {
  constexpr std::string_view kLead = "default";
  const std::size_t lead = help.rfind(kLead, help.find("://", help.find("--index-url <")));
  if (!contains(help, "--index-url <") || lead == std::string_view::npos) return std::nullopt;
  help.remove_prefix(lead + kLead.size());
  // Long addresses are wrapped, and uv writes "default: <URL>".
  const std::string index = join(split(help.substr(0, help.find(')')), " \r\n<>"), "");
  return index.substr(index.starts_with(':') ? 1 : 0);
}

}  // namespace cukit
