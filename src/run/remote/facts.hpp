#pragma once

#include <map>

#include "cache/storage/entry.hpp"

namespace cukit {

// config/remote.toml explains these.
struct RemoteTool {
  Seconds time_per_megabyte{};
  Strings name_options;
  Strings library_options;
  Strings local_options;
};

struct RemoteFacts {
  Strings variables;
  Strings unsent_variables;
  std::map<std::string, RemoteTool> tools;
};

const RemoteFacts& remote_facts();

}  // namespace cukit
