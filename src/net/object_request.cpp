#include "net/object_request.hpp"

#include <memory>

#include "base/text.hpp"
#include "net/address.hpp"
#include "net/connection.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

struct ReplySink {
  std::string bytes;
  std::size_t largest;
};

std::size_t collect_reply(char* bytes, std::size_t /*size*/, std::size_t count, void* sink) {
  auto& reply = *static_cast<ReplySink*>(sink);
  if (reply.bytes.size() + count > reply.largest) return 0;
  reply.bytes.append(bytes, count);
  return count;
}

// curl's own limit averages over several seconds, and so lets a server that trickles go on for too long.
struct Deadline {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::chrono::seconds patience;
};

int stop_if_late(void* deadline, curl_off_t /*due*/, curl_off_t received, curl_off_t /*to_send*/,
                 curl_off_t sent) {
  const auto& [start, patience] = *static_cast<Deadline*>(deadline);
  const std::chrono::seconds allowed =
      patience + std::chrono::seconds((received + sent) / kLeastBytesPerSecond);
  return static_cast<int>(os::interrupted() || std::chrono::steady_clock::now() - start > allowed);
}

std::size_t note_bucket_region(char* bytes, std::size_t /*size*/, std::size_t count, void* region) {
  constexpr std::string_view kName = "x-amz-bucket-region:";
  if (const std::string line = lower_case({bytes, count}); line.starts_with(kName))
    *static_cast<std::string*>(region) = trim(line.substr(kName.size()));
  return count;
}

ObjectReply send_once(const ObjectRequest& request) {
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> kHandle(curl_easy_init(),
                                                                                 curl_easy_cleanup);
  CURL* const handle = kHandle.get();
  set_up_connection(handle, request.address);
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L);

  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/octet-stream"), curl_slist_free_all);
  for (const std::string& header : request.headers) curl_slist_append(headers.get(), header.c_str());
  if (request.body) {
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the line above gives its size
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body->data());
  }
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  if (request.aws) {
    curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, formatted("aws:amz:{}:s3", request.aws_region).c_str());
    curl_easy_setopt(handle, CURLOPT_USERNAME, request.aws->key_id.c_str());
    curl_easy_setopt(handle, CURLOPT_PASSWORD, request.aws->secret.c_str());
  }
  ReplySink sink{.largest = request.largest};
  Deadline deadline{.patience = request.patience};
  std::array<char, CURL_ERROR_SIZE> message{};
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect_reply);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &sink);
  curl_easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(request.largest));
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, stop_if_late);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &deadline);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, message.data());

  ObjectReply reply;
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, note_bucket_region);
  curl_easy_setopt(handle, CURLOPT_HEADERDATA, &reply.bucket_region);
  const CURLcode result = curl_easy_perform(handle);
  reply.body = std::move(sink.bytes);
  char* redirect = nullptr;
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) reply.redirect = redirect;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_reset(handle);
  os::throw_if_interrupted();
  if (result == CURLE_WRITE_ERROR || result == CURLE_FILESIZE_EXCEEDED) return {.status = 404};
  if (result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_OPERATION_TIMEDOUT)
    throw ServerTooSlow(formatted("it did not answer within {} s", request.patience.count()));
  if (result != CURLE_OK) throw Error(failure_reason(result, message));
  return reply;
}

}  // namespace

ObjectReply send_request(ObjectRequest request) {
  constexpr int kMostRedirects = 10;
  for (int redirects = 0;; ++redirects) {
    ObjectReply reply = send_once(request);
    const AddressParts from = AddressParts::of(request.address);
    AddressParts to = AddressParts::of(reply.redirect);
    if (redirects == kMostRedirects || (to.scheme != "https" && to.scheme != from.scheme)) return reply;
    to.login = to.origin() == from.origin() ? from.login : "";
    if (to.origin() != from.origin()) {
      request.headers.clear();
      request.aws.reset();
    }
    request.address = to.string();
  }
}

}  // namespace cukit
