// Finds what AWS's own tools would sign a request with.
#pragma once

#include <optional>
#include <string>

#include "net/address.hpp"

namespace cukit {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string session_token;
};

// Takes the variables, else the profile's keys in ~/.aws, else what the `aws` program exports, which covers
// single sign-on and roles.
std::optional<AwsCredentials> find_aws_credentials();

// Takes the variables, else the profile's region, else us-east-1.
std::string aws_region();

// Where s3://BUCKET/PREFIX lies: at AWS, or at the server that AWS_ENDPOINT_URL names.
std::string s3_address(const AddressParts& bucket, const std::string& region);

}  // namespace cukit
