#pragma once

#include <string>
#include <string_view>

namespace cukit {

// How to install the driver on the distribution that this text of /etc/os-release describes, as a clause:
// "run `sudo ubuntu-drivers install`".
std::string driver_install_advice(std::string_view os_release, bool is_before_turing = false);

// The same for this machine, Windows and WSL included.
std::string driver_install_advice();

}  // namespace cukit
