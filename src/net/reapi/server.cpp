#include "net/reapi/server.hpp"

#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/address.hpp"

namespace cukit::reapi {
namespace {

std::optional<Path> named_file(std::string_view variable) {
  const std::optional<std::string> file = setting(variable);
  if (!file || is_file(*file)) return file;
  throw Error(formatted("{} is {}, and there is no such file", setting_name(variable), *file),
              "give the full path of a PEM file", ExitCode::Usage);
}

// ByteStream's resource names begin with the instance, and these words mark where it ends.
void require_usable_instance(const std::string& instance) {
  const Strings reserved = {"blobs",      "uploads",      "actions",         "actionResults",
                            "operations", "capabilities", "compressed-blobs"};
  for (const std::string& part : split(instance, "/")) {
    if (!has(reserved, part) && printable(part) == part) continue;
    throw Error(formatted("the name of a remote instance cannot hold `{}`", printable(part)),
                "correct CUKIT_REMOTE_INSTANCE, or the path in the server's address", ExitCode::Usage);
  }
}

}  // namespace

Strings remote_header_lines() {
  Strings lines;
  for (const auto& [name, value] :
       parse_named_values(setting("CUKIT_REMOTE_HEADERS").value_or(""), "CUKIT_REMOTE_HEADERS")) {
    const auto is_plain = [](char letter) {
      return is_identifier_letter(letter) || letter == '-' || letter == '.';
    };
    const auto is_visible = [](char letter) { return letter >= ' ' && letter <= '~'; };
    // A value may be a secret, so the message quotes none.
    if (!std::ranges::all_of(name, is_plain) || !std::ranges::all_of(value, is_visible)) {
      throw Error(
          setting_name("CUKIT_REMOTE_HEADERS") + " has a header with a character that gRPC does not allow",
          "write each as NAME=VALUE in plain ASCII, such as `authorization=Bearer TOKEN`", ExitCode::Usage);
    }
    lines.push_back(formatted("{}: {}", lower_case(name), value));
  }
  return lines;
}

NamedValues parse_named_values(std::string_view text, std::string_view variable) {
  NamedValues values;
  for (const std::string& piece :
       split(text, contains(trim(text), "\n") || text.starts_with('\n') ? "\n" : ",")) {
    if (trim(piece).empty()) continue;
    const std::size_t equals = piece.find('=');
    const std::string_view name = trim(std::string_view(piece).substr(0, equals));
    if (equals == std::string::npos || name.empty()) {
      throw Error(
          formatted("{} has an item that is not NAME=VALUE", setting_name(variable)),
          "put `=` after each name, and commas between the items, or line ends if a value holds a comma",
          ExitCode::Usage);
    }
    values.emplace(name, trim(std::string_view(piece).substr(equals + 1)));
  }
  return values;
}

std::optional<Server> Server::at(const std::string& address, std::string_view variable) {
  AddressParts parts = AddressParts::of(trim(address));
  const std::optional<std::int64_t> port = parts.port.empty() ? 443 : parse_integer(parts.port.substr(1));
  if (!has(Strings{"grpc", "grpcs"}, parts.scheme) || parts.host.empty() || !port || *port < 1 ||
      *port > 65'535) {
    throw Error(formatted("{} is {}, which is no gRPC address", setting_name(variable),
                          cukit::shown_address(address)),
                "write grpc://HOST:PORT, or grpcs://HOST:PORT for TLS", ExitCode::Usage);
  }
  if (switch_is_on("CUKIT_OFFLINE") && !parts.is_this_machine()) return std::nullopt;

  Server server{.shown_address = cukit::shown_address(trim(address)),
                .endpoint = {.headers = remote_header_lines(),
                             .network = {.client_certificate = named_file("CUKIT_REMOTE_CLIENT_CERT"),
                                         .client_key = named_file("CUKIT_REMOTE_CLIENT_KEY")}},
                .instance = join(split(std::exchange(parts.path, ""), "/"), "/"),
                .properties = parse_named_values(setting("CUKIT_REMOTE_PROPERTIES").value_or(""),
                                                 "CUKIT_REMOTE_PROPERTIES")};
  if (const std::optional<Path> authority = named_file("CUKIT_REMOTE_CA_CERT"))
    server.endpoint.network.authorities = {*authority};
  if (server.instance.empty()) server.instance = trim(setting("CUKIT_REMOTE_INSTANCE").value_or(""));
  require_usable_instance(server.instance);
  parts.scheme = parts.scheme == "grpcs" ? "https" : "http";
  server.endpoint.origin = parts.string();
  return server;
}

}  // namespace cukit::reapi
