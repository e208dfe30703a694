#include "os/registry.hpp"

namespace cukit::os {

std::optional<std::string> registry_text(std::string_view /*key*/, std::string_view /*name*/) {
  return std::nullopt;
}

Strings registry_subkeys(std::string_view /*key*/) { return {}; }

}  // namespace cukit::os
