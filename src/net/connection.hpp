#pragma once

#include <curl/curl.h>

#include <chrono>
#include <string>

#include "net/network_settings.hpp"

// The settings that every request shares.
namespace cukit {

// Gives a handle its address, and the redirects, certificates, proxy and credentials that go with it. The
// environment's variables and ~/.netrc apply wherever `network` has no setting.
void set_up_connection(CURL* request, const std::string& address, const NetworkSettings& network = {});

// How long a server may stay silent: CUKIT_TIMEOUT.
std::chrono::seconds silence_limit();

}  // namespace cukit
