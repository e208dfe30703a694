#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "net/aws_credentials.hpp"
#include "net/patience.hpp"
#include "os/types.hpp"

namespace cukit {

// One GET or PUT of a whole object. It is never tried again, since compiling is quicker than waiting.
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

// Throws an Error when there is no whole reply.
ObjectReply send_request(ObjectRequest request);

}  // namespace cukit
