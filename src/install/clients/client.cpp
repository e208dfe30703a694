#include "install/clients/client.hpp"

#include "base/text.hpp"
#include "net/address.hpp"
#include "os/process.hpp"

namespace cukit {
namespace {

void add_if_fetchable(Strings& addresses, std::string_view written) {
  if (trim(written).empty() || !is_fetchable(written)) return;
  std::string address = normal_address(written);
  if (!has(addresses, address)) addresses.push_back(std::move(address));
}

}  // namespace

Location Mirrors::location_of(const std::string& path) const {
  Location location{.network = network};
  for (const std::string& address : addresses)
    location.addresses.push_back(formatted("{}/{}", address, path));
  return location;
}

void Mirrors::add_address(std::string_view written) { add_if_fetchable(addresses, written); }

void Mirrors::add_find_links(std::string_view written) { add_if_fetchable(find_links, written); }

std::optional<std::string> client_output(const Path& program, Strings arguments) {
  try {
    // A wide terminal keeps addresses on one line. Colours or a quiet pip would hide them.
    const os::EnvironmentChanges plain = {{"COLUMNS", "2000"},           {"NO_COLOR", "1"},
                                          {"FORCE_COLOR", std::nullopt}, {"CLICOLOR_FORCE", std::nullopt},
                                          {"PY_COLORS", std::nullopt},   {"PIP_QUIET", "0"}};
    os::Completed result =
        os::capture({.program = program, .arguments = std::move(arguments), .environment = plain},
                    {.timeout = std::chrono::seconds(30)});
    return result.succeeded() ? std::optional(std::move(result.out)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace cukit
