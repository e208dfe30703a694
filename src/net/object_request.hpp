#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "net/aws_credentials.hpp"
#include "os/types.hpp"

namespace cukit {

// The server took too long, so asking it again would cost as much.
class ServerTooSlow : public Error {
 public:
  using Error::Error;
};

// A transfer that is slower than this crawls.
inline constexpr std::int64_t kLeastBytesPerSecond = 200'000;

// One GET or PUT of a whole object. It is never tried again: its caller has something better to do than wait.
struct ObjectRequest {
  std::string address;
  std::optional<std::string_view> body;  // makes it a PUT
  Strings headers;                       // they may hold secrets, so no redirect takes them to another server
  std::optional<AwsCredentials> aws;     // signs it for S3
  std::string aws_region;
  std::size_t largest = 0;          // a longer reply counts as absent
  std::chrono::seconds patience{};  // for connecting, and for a transfer that crawls
};

struct ObjectReply {
  long status = 0;
  std::string body;
  std::string redirect;
  std::string bucket_region;  // S3 names it when it was asked in another
};

// Throws an Error when there is no whole reply. A thread's requests share a connection.
ObjectReply send_request(ObjectRequest request);

}  // namespace cukit
