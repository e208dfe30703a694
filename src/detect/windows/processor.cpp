#include "detect/windows/processor.hpp"

#include "os/registry.hpp"

namespace cukit {

// An emulated program's own PROCESSOR_ARCHITECTURE says AMD64. The machine's is in the registry.
bool is_windows_on_arm() {
  return os::registry_text(R"(SYSTEM\CurrentControlSet\Control\Session Manager\Environment)",
                           "PROCESSOR_ARCHITECTURE") == "ARM64";
}

}  // namespace cukit
