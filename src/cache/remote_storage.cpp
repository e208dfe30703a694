#include "cache/remote_storage.hpp"

#include <mutex>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/address.hpp"
#include "net/object_request.hpp"
#include "net/reapi/action_cache.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A compile waits for a GET, but nothing waits for a PUT.
constexpr std::chrono::seconds kGetPatience(2);
constexpr std::chrono::seconds kPutPatience(20);

class FolderStorage final : public RemoteStorage {
 public:
  explicit FolderStorage(Path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> get(const std::string& name, std::size_t largest) override {
    const std::optional<os::FileStamp> stamp = os::stamp_of(folder_ / name);
    if (!stamp || stamp->type != os::FileType::Regular || std::cmp_greater(stamp->size, largest))
      return std::nullopt;
    return read_file(folder_ / name);
  }

  void put(const std::string& name, std::string_view bytes) override {
    // Each member of a team must be able to add to the folders that another has made.
    const Path part = (folder_ / name).parent_path();
    std::error_code ignored;
    if (fs::create_directories(part, ignored))
      fs::permissions(part, fs::status(folder_).permissions(), ignored);
    write_file_atomically(folder_ / name, bytes);
  }

 private:
  Path folder_;
};

class HttpStorage final : public RemoteStorage {
 public:
  // `base` is the request for the storage's own address.
  explicit HttpStorage(ObjectRequest base) : base_(std::move(base)) {}

  std::optional<std::string> get(const std::string& name, std::size_t largest) override {
    ObjectReply reply = send(name, std::nullopt, largest);
    // S3 denies a missing object to whoever may not list the bucket.
    if (reply.status == 404 || contains(reply.body.substr(0, 200), "<Code>AccessDenied<"))
      return std::nullopt;
    require_success(reply, "GET");
    return std::move(reply.body);
  }

  void put(const std::string& name, std::string_view bytes) override {
    constexpr std::size_t kLargestReply = 1'000'000;
    require_success(send(name, bytes, kLargestReply), "PUT");
  }

 private:
  ObjectReply send(const std::string& name, std::optional<std::string_view> body, std::size_t largest) const {
    ObjectRequest request = base_;
    request.address += "/" + name;
    request.body = body;
    request.largest = largest;
    request.patience = body ? kPutPatience : kGetPatience;
    if (request.aws)
      request.headers.push_back("x-amz-content-sha256: " + hex_of(digest_of(body.value_or(""))));
    return send_request(request);
  }

  static void require_success(const ObjectReply& reply, std::string_view method) {
    if (reply.status / 100 != 2)
      throw Error(formatted("it answered a {} with HTTP status {}", method, reply.status));
  }

  ObjectRequest base_;
};

class ActionCacheStorage final : public RemoteStorage {
 public:
  explicit ActionCacheStorage(reapi::Server server) : server_(std::move(server)) {}

  std::optional<std::string> get(const std::string& name, std::size_t largest) override {
    std::unique_ptr<reapi::Client> reader = take_reader();
    std::optional<std::string> bytes = reapi::load_from_action_cache(*reader, name, largest);
    const std::scoped_lock lock(mutex_);
    idle_readers_.push_back(std::move(reader));
    return bytes;
  }

  // Only the uploader writes, and it has one thread.
  void put(const std::string& name, std::string_view bytes) override {
    reapi::save_in_action_cache(writer_, name, bytes);
  }

 private:
  std::unique_ptr<reapi::Client> take_reader() {
    const std::scoped_lock lock(mutex_);
    if (idle_readers_.empty())
      return std::make_unique<reapi::Client>(server_, Patience{kGetPatience, kLeastBytesPerSecond});
    std::unique_ptr<reapi::Client> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }

  reapi::Server server_;
  reapi::Client writer_{server_, {kPutPatience, kLeastBytesPerSecond}};
  std::mutex mutex_;
  std::vector<std::unique_ptr<reapi::Client>> idle_readers_;
};

std::optional<std::string> first_variable(std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (std::optional<std::string> value = os::variable(name)) return value;
  }
  return std::nullopt;
}

ObjectRequest s3_request(const AddressParts& bucket) {
  const std::string region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"}).value_or("us-east-1");
  const std::optional<std::string> endpoint = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  ObjectRequest request{
      .address = normal_address(
          endpoint ? formatted("{}/{}{}", normal_address(*endpoint), bucket.host, bucket.path)
                   : formatted("https://{}.s3.{}.amazonaws.com{}", bucket.host, region, bucket.path))};
  if (const std::optional<std::string> key_id = os::variable("AWS_ACCESS_KEY_ID")) {
    request.aws = {region, *key_id, os::variable("AWS_SECRET_ACCESS_KEY").value_or("")};
    if (const auto token = os::variable("AWS_SESSION_TOKEN"))
      request.headers = {"x-amz-security-token: " + *token};
  }
  return request;
}

}  // namespace

std::string manifest_name(const Digest& key) { return "ac/" + hex_of(key); }
std::string entry_name(const Digest& entry) { return "cas/" + hex_of(entry); }

std::unique_ptr<RemoteStorage> RemoteStorage::at(const std::string& address) {
  const AddressParts parts = AddressParts::of(address);
  if (parts.scheme.starts_with("grpc")) {
    std::optional<reapi::Server> server = reapi::Server::at(address, "CUKIT_REMOTE_CACHE");
    return server ? std::make_unique<ActionCacheStorage>(*std::move(server)) : nullptr;
  }
  if (!has(Strings{"", "file", "http", "https", "s3"}, parts.scheme)) {
    throw Error(formatted("{} is {}, and cukit does not speak {}", setting_name("CUKIT_REMOTE_CACHE"),
                          shown_address(address), parts.scheme),
                "name an http(s)://, grpc(s):// or s3:// address, or a folder", ExitCode::Usage);
  }
  // A server without its scheme would otherwise become a new folder that nobody shares.
  if (parts.scheme.empty() && !is_folder(address) &&
      (!Path(address).has_root_directory() || address.find(':', 2) != std::string::npos)) {
    throw Error(setting_name("CUKIT_REMOTE_CACHE") + " is neither an address nor the full path of a folder",
                "begin it with https://, http://, grpcs://, grpc:// or s3://, or make that folder first",
                ExitCode::Usage);
  }
  ObjectRequest base = parts.scheme == "s3" ? s3_request(parts) : ObjectRequest{normal_address(address)};
  if (const std::optional<Path> folder = local_file_of(base.address))
    return std::make_unique<FolderStorage>(*folder);
  if (switch_is_on("CUKIT_OFFLINE") && !AddressParts::of(base.address).is_this_machine()) return nullptr;
  return std::make_unique<HttpStorage>(std::move(base));
}

}  // namespace cukit
