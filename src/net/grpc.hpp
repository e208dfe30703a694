#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "net/grpc_status.hpp"
#include "net/network_settings.hpp"
#include "net/patience.hpp"

// gRPC calls over curl's HTTP/2.
namespace cukit {

struct GrpcEndpoint {
  std::string origin;  // "http://HOST:PORT", or https
  Strings headers;     // "name: value"
  NetworkSettings network;
};

struct GrpcCall {
  std::string method;  // "google.bytestream.ByteStream/Read"
  Strings requests;
  Strings headers;
  Patience patience;
  // Ctrl-C and a stop request end any other call by throwing os::Interrupted.
  bool is_clean_up = false;
};

// One connection, which its calls use in turn.
class GrpcChannel {
 public:
  GrpcChannel(GrpcEndpoint endpoint, std::stop_token stop)
      : endpoint_(std::move(endpoint)), stop_(std::move(stop)) {}

  // Gives `on_reply` each message as it arrives. Throws a GrpcError unless the call ends with OK.
  void stream(GrpcCall call, const std::function<void(std::string_view)>& on_reply);
  // Makes a call that has one reply.
  std::string call(GrpcCall call);

  // Throws os::Interrupted as a call would.
  void sleep_for(std::chrono::milliseconds time) const;
  std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  GrpcEndpoint endpoint_;
  std::stop_token stop_;
  std::shared_ptr<void> session_;  // null unless the last call left its connection fit for another
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace cukit
