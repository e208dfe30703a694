#pragma once

#include <set>

#include "net/grpc.hpp"

// A client of the Remote Execution API v2.
namespace cukit::reapi {

// These are names and values, in the order that the protocol wants.
using NamedValues = std::set<std::pair<std::string, std::string>>;

// A server, and what the user's settings say about reaching it.
struct Server {
  std::string shown_address;
  GrpcEndpoint endpoint;
  std::string instance;
  NamedValues properties;  // that a worker must have

  // `address` is the value of `variable`. Throws a usage Error for any setting that is wrong, and gives
  // nothing for another machine under CUKIT_OFFLINE.
  static std::optional<Server> at(const std::string& address, std::string_view variable);
};

// Reads NAME=VALUE pairs, which line ends separate, or commas if there is none. `variable` is for the Error.
NamedValues parse_named_values(std::string_view text, std::string_view variable);

// CUKIT_REMOTE_HEADERS, each as "name: value".
Strings remote_header_lines();

}  // namespace cukit::reapi
