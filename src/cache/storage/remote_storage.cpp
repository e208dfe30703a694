#include "cache/storage/remote_storage.hpp"

#include <future>
#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/address.hpp"
#include "net/grpc_status.hpp"
#include "net/object_request.hpp"
#include "net/reapi/action_cache.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A compile waits for a GET, but nothing waits for a PUT.
constexpr std::chrono::seconds kGetPatience(2);
constexpr std::chrono::seconds kPutPatience(20);

// A call on a hung mount cannot be cancelled, so it is left to a thread that nobody waits for.
template <typename Work>
auto within(std::chrono::seconds patience, Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  // MinGW's detach frees an ended thread's record, which that thread may still use. So this one ends later.
  std::promise<void> detached;
  std::thread([task = std::move(task), may_end = detached.get_future()]() mutable {
    task();
    may_end.wait();
  }).detach();
  detached.set_value();
  for (std::chrono::milliseconds waited(0), step(100); waited < patience; waited += step) {
    if (result.wait_for(step) == std::future_status::ready) return result.get();
    os::throw_if_interrupted();
  }
  throw ServerTooSlow(formatted("it did not answer within {} s", patience.count()));
}

std::chrono::seconds time_to_copy(std::int64_t bytes) {
  return std::chrono::seconds(bytes / kLeastBytesPerSecond);
}

class FolderStorage final : public RemoteStorage {
 public:
  explicit FolderStorage(Path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> get(const std::string& name, std::size_t largest) override {
    const Path file = folder_ / name;
    const std::optional<std::uintmax_t> size = within(kGetPatience, [file] {
      std::error_code problem;
      const std::uintmax_t bytes = fs::file_size(file, problem);
      if (problem == std::errc::permission_denied)
        throw Error(formatted("this user may not read {}", file.parent_path()));
      return problem ? std::nullopt : std::optional(bytes);
    });
    if (!size || *size > largest) return std::nullopt;
    return within(kGetPatience + time_to_copy(static_cast<std::int64_t>(*size)),
                  [file] { return read_file(file); });
  }

  void put(const std::string& name, std::string_view bytes) override {
    within(kPutPatience + time_to_copy(std::ssize(bytes)),
           [folder = folder_, name, bytes = std::string(bytes)] {
             // Each member of a team must be able to read and add to what another has made.
             std::error_code ignored;
             const Path part = (folder / name).parent_path();
             const bool is_new = fs::create_directories(part, ignored);
             const fs::perms shared = fs::status(folder, ignored).permissions() & ~fs::perms::sticky_bit;
             if (is_new) fs::permissions(part, shared, ignored);
             write_file_atomically(folder / name, bytes);
             fs::permissions(folder / name, shared & (fs::perms::group_read | fs::perms::others_read),
                             fs::perm_options::add, ignored);
           });
  }

 private:
  Path folder_;
};

class HttpStorage final : public RemoteStorage {
 public:
  // `base` is the request for the storage's own address. It has a region if that is S3.
  explicit HttpStorage(ObjectRequest base) : base_(std::move(base)) {}

  std::optional<std::string> get(const std::string& name, std::size_t largest) override {
    ObjectReply reply = send(name, std::nullopt, largest);
    // S3 denies a missing object to whoever may not list the bucket.
    if (reply.status == 404 || (base_.aws && contains(reply.body.substr(0, 200), "<Code>AccessDenied<")))
      return std::nullopt;
    require_success(reply, "GET");
    return std::move(reply.body);
  }

  void put(const std::string& name, std::string_view bytes) override {
    constexpr std::size_t kLargestReply = 1'000'000;
    require_success(send(name, bytes, kLargestReply), "PUT");
  }

 private:
  // This may start a program, so a hit in the local cache must not come here.
  void find_credentials() {
    if (!base_.aws_region.empty()) base_.aws = find_aws_credentials();
    if (base_.aws && !base_.aws->session_token.empty())
      base_.headers.push_back("x-amz-security-token: " + base_.aws->session_token);
  }

  ObjectReply send(const std::string& name, std::optional<std::string_view> body, std::size_t largest) {
    if (const std::scoped_lock lock(mutex_); !std::exchange(has_looked_for_credentials_, true))
      find_credentials();
    ObjectRequest request = base_;
    // A signed address, such as Azure's, has a query.
    request.address.insert(std::min(request.address.find('?'), request.address.size()), "/" + name);
    request.body = body;
    request.largest = largest;
    request.patience = body ? kPutPatience : kGetPatience;
    if (request.aws)
      request.headers.push_back("x-amz-content-sha256: " + hex_of(digest_of(body.value_or(""))));
    return send_request(std::move(request));
  }

  void require_success(const ObjectReply& reply, std::string_view method) const {
    if (reply.status / 100 == 2) return;
    if (!reply.bucket_region.empty() && reply.bucket_region != base_.aws_region)
      throw Error(formatted("the bucket is in {0}, so set AWS_REGION={0}", printable(reply.bucket_region)));
    if (reply.status == 403 && !base_.aws_region.empty() && !base_.aws) {
      throw Error(
          "it denies a request without credentials, and there are none in AWS_ACCESS_KEY_ID, in ~/.aws or "
          "from "
          "`aws configure export-credentials`");
    }
    throw Error(formatted("it answered a {} with HTTP status {}", method, reply.status));
  }

  ObjectRequest base_;
  std::mutex mutex_;
  bool has_looked_for_credentials_ = false;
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

// The headers are the execution server's, if there is one.
ObjectRequest http_request(const std::string& address) {
  const std::optional<std::string> executor =
      switch_is_off("CUKIT_REMOTE_EXEC") ? std::nullopt : setting("CUKIT_REMOTE_EXEC");
  const bool takes_headers = !executor || AddressParts::of(*executor).host == AddressParts::of(address).host;
  return {.address = normal_address(address),
          .headers = takes_headers ? reapi::remote_header_lines() : Strings()};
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
  ObjectRequest base =
      parts.scheme == "s3" ? ObjectRequest{.aws_region = aws_region()} : http_request(address);
  if (parts.scheme == "s3") base.address = s3_address(parts, base.aws_region);
  if (const std::optional<Path> folder = local_file_of(base.address))
    return std::make_unique<FolderStorage>(*folder);
  if (switch_is_on("CUKIT_OFFLINE") && !AddressParts::of(base.address).is_this_machine()) return nullptr;
  return std::make_unique<HttpStorage>(std::move(base));
}

}  // namespace cukit
