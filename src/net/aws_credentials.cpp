#include "net/aws_credentials.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Path aws_file(const char* variable, const std::string& name) {
  return with_home_expanded(os::variable(variable).value_or("~/.aws/" + name));
}

Paths aws_files() {
  return {aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), aws_file("AWS_CONFIG_FILE", "config")};
}

// The keys of the chosen profile. One file heads it [NAME], and the other [profile NAME].
std::map<std::string, std::string> aws_profile() {
  const std::string name = os::variable("AWS_PROFILE").value_or("default");
  std::map<std::string, std::string> keys;
  for (const Path& file : aws_files()) {
    bool is_chosen = false;
    for (const std::string& whole : try_read_lines(file)) {
      const std::string_view line = trim(without_byte_order_mark(whole));
      if (line.starts_with('[')) {
        const Strings words = split(line.substr(0, line.find(']')), "[ \t");
        is_chosen = words == Strings{name} || words == Strings{"profile", name};
      } else if (const std::size_t equals = line.find('='); is_chosen && equals != std::string_view::npos) {
        keys.emplace(lower_case(trim(line.substr(0, equals))), trim(line.substr(equals + 1)));
      }
    }
  }
  return keys;
}

// The program takes a second to start, so the compiles of a build share its answer. AWS's tools renew
// credentials a quarter of an hour before they expire.
std::string exported_by_aws(const Path& program) {
  constexpr std::chrono::minutes kLifetime(2);
  KeyBuilder key;
  for (const Path& file : aws_files()) key.add_stamp(file);
  for (const auto& [name, value] : os::all_variables()) {
    if (name.starts_with("AWS_")) key.add(name).add(value);
  }
  const Path folder = cache_folder() / "aws";
  std::error_code ignored;
  fs::create_directories(cache_folder(), ignored);
  ignored = os::make_private_folder(folder);
  const std::unique_ptr<Lease> lease = Lease::take(folder / "lock");
  for (const Path& file : entries_of(folder)) {
    if (file.extension() == ".json" && age_of(file) > kLifetime) fs::remove(file, ignored);
  }
  const Path answer = folder / (key.key() + ".json");
  if (std::optional<std::string> known = try_read_file(answer)) return *std::move(known);
  std::string text = os::capture({program, {"configure", "export-credentials", "--format", "process"}},
                                 {.timeout = std::chrono::seconds(10)})
                         .out;
  try_write_file_atomically(answer, text);
  return text;
}

}  // namespace

std::optional<AwsCredentials> find_aws_credentials() {
  if (const std::optional<std::string> key_id = os::variable("AWS_ACCESS_KEY_ID")) {
    return AwsCredentials{*key_id, os::variable("AWS_SECRET_ACCESS_KEY").value_or(""),
                          os::variable("AWS_SESSION_TOKEN").value_or("")};
  }
  std::map<std::string, std::string> profile = aws_profile();
  if (profile.contains("aws_access_key_id") && !profile.contains("role_arn"))
    return AwsCredentials{profile["aws_access_key_id"], profile["aws_secret_access_key"],
                          profile["aws_session_token"]};
  const std::optional<Path> program = find_on_path("aws");
  const nlohmann::json exported =
      nlohmann::json::parse(program ? exported_by_aws(*program) : "", nullptr, false);
  const auto text = [&](const char* name) {
    return exported.contains(name) && exported[name].is_string() ? exported[name].get<std::string>() : "";
  };
  if (text("AccessKeyId").empty()) return std::nullopt;
  return AwsCredentials{text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken")};
}

std::string aws_region() {
  for (const char* const name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (std::optional<std::string> region = os::variable(name)) return *region;
  }
  return aws_profile().try_emplace("region", "us-east-1").first->second;
}

std::string s3_address(const AddressParts& bucket, const std::string& region) {
  for (const char* const name : {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) {
    if (const std::optional<std::string> endpoint = os::variable(name))
      return normal_address(formatted("{}/{}{}", normal_address(*endpoint), bucket.host, bucket.path));
  }
  const std::string server =
      formatted("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers no bucket with a dot in a host's name.
  return normal_address(contains(bucket.host, ".")
                            ? formatted("https://{}/{}{}", server, bucket.host, bucket.path)
                            : formatted("https://{}.{}{}", bucket.host, server, bucket.path));
}

}  // namespace cukit
