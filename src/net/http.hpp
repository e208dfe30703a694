#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "net/network_settings.hpp"

namespace cukit {

class Exchange;

// Why a request ended early.
struct HttpFailure {
  std::string reason;
  long status = 0;
  bool may_pass = false;     // trying again can help
  bool unreachable = false;  // nothing answered at all
  std::chrono::seconds retry_after{};
};

// One GET, whose body is pulled. Connections outlive it and serve later requests.
class HttpRequest {
 public:
  HttpRequest(const std::string& address, const NetworkSettings& network, std::uint64_t offset,
              const std::string& accept, std::stop_token stop);
  ~HttpRequest();
  HttpRequest(const HttpRequest&) = delete;
  HttpRequest& operator=(const HttpRequest&) = delete;

  // The body from `offset`, even when the server ignores Range. Empty at the end, or after a failure.
  std::string_view next();
  const std::optional<HttpFailure>& failure() const { return failure_; }
  // After redirects.
  std::string final_address() const;

 private:
  std::chrono::seconds silence_limit_;
  std::unique_ptr<Exchange> exchange_;
  std::stop_token stop_;
  std::uint64_t unwanted_;  // bytes to drop should the server send the file from its start
  bool has_ended_ = false;
  std::optional<HttpFailure> failure_;
};

}  // namespace cukit
