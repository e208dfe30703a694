#include "net/grpc.hpp"

#include <thread>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "net/address.hpp"
#include "net/exchange.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

// Before each message stand a flag for compression, and its length in four bytes.
constexpr std::size_t kFrameHead = 5;
constexpr std::size_t kLargestGrpcMessage = 100'000'000;
constexpr std::chrono::milliseconds kGrpcPoll(50);

std::string framed(Strings messages) {
  std::string body;
  for (std::string& message : messages) {
    body += '\0';
    for (const unsigned shift : {24U, 16U, 8U, 0U}) body += static_cast<char>(message.size() >> shift);
    body += std::exchange(message, {});
  }
  return body;
}

// A proxy in front of the server answers with HTTP's codes alone. gRPC defines this mapping.
GrpcCode code_for_http_status(long status) {
  if (status == 401) return GrpcCode::Unauthenticated;
  if (status == 403) return GrpcCode::PermissionDenied;
  if (status == 404) return GrpcCode::Unimplemented;
  return status == 429 || (status >= 502 && status <= 504) ? GrpcCode::Unavailable : GrpcCode::Unknown;
}

// curl 7.88 fails on a second request "with prior knowledge", but reuses the connection for a plain one.
bool mistrusts_prior_knowledge() { return curl_version_info(CURLVERSION_NOW)->version_num >> 8U == 0x0758; }

void set_up_grpc(Exchange& exchange, const std::string& origin, bool is_connected) {
  const bool is_known = origin.starts_with("https:") || (is_connected && mistrusts_prior_knowledge());
  const long version = is_known ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE;
  if (exchange.set(CURLOPT_HTTP_VERSION, version) != CURLE_OK)
    throw Error("this cukit uses a libcurl without HTTP/2, which gRPC needs");
  exchange.set(CURLOPT_FOLLOWLOCATION, 0L);
  exchange.set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  // An action may run in silence for so long that a router would forget the connection.
  exchange.set(CURLOPT_TCP_KEEPALIVE, 1L);
}

bool answers_in_grpc(const Exchange& exchange) {
  return exchange.header("content-type").starts_with("application/grpc");
}

// Removes the whole messages from `received`, and passes each on.
void deliver_messages(std::string& received, const std::function<void(std::string_view)>& on_reply) {
  std::string_view rest = received;
  while (rest.size() >= kFrameHead) {
    std::size_t size = 0;
    for (const char byte : rest.substr(1, 4)) size = size << 8U | static_cast<unsigned char>(byte);
    if (rest.front() != 0 || size > kLargestGrpcMessage)
      throw Error("it sent a message that is compressed or too large");
    if (rest.size() < kFrameHead + size) break;
    on_reply(rest.substr(kFrameHead, size));
    rest.remove_prefix(kFrameHead + size);
  }
  received.erase(0, received.size() - rest.size());
}

// A server may answer before it has read all of a request and then close the stream, so its status counts
// for more than curl's.
void require_grpc_success(Exchange& ended) {
  if (const std::optional<std::int64_t> status = parse_integer(ended.header("grpc-status"))) {
    const std::string details = base64_decoded(ended.header("grpc-status-details-bin"));
    require_ok(*status, percent_decoded(ended.header("grpc-message")), MessageReader(details));
    if (ended.received().empty()) return;
  }
  if (ended.result() != CURLE_OK) throw GrpcError(GrpcCode::Unavailable, ended.failure_reason());
  if (answers_in_grpc(ended)) throw GrpcError(GrpcCode::Unavailable, "its answer ended early");
  throw GrpcError(code_for_http_status(ended.status()),
                  formatted("it answered with HTTP status {}, and not in gRPC", ended.status()));
}

}  // namespace

void GrpcChannel::stream(GrpcCall call, const std::function<void(std::string_view)>& on_reply) {
  const std::string body = framed(std::move(call.requests));
  Strings headers = {"content-type: application/grpc", "te: trailers", "Accept:", "Expect:"};
  append(headers, endpoint_.headers);
  append(headers, call.headers);
  const std::uint64_t sent_before = bytes_sent_;
  while (true) {
    const bool was_connected = session_ != nullptr;
    const Session session = was_connected ? std::exchange(session_, nullptr) : new_session();
    Exchange exchange(session, endpoint_.origin + "/" + call.method, endpoint_.network, headers, body);
    set_up_grpc(exchange, endpoint_.origin, was_connected);
    while (true) {
      const bool has_ended = !exchange.advance();
      bytes_sent_ = sent_before + exchange.info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T);
      if (!answers_in_grpc(exchange)) exchange.received().clear();
      deliver_messages(exchange.received(), on_reply);
      if (has_ended) break;
      if (!call.is_clean_up) sleep_for({});
      exchange.require_progress(call.patience);
    }
    if (exchange.result() == CURLE_OK && answers_in_grpc(exchange)) session_ = session;
    // The server may have closed the connection since the last call.
    if (answers_in_grpc(exchange) || !was_connected) return require_grpc_success(exchange);
  }
}

std::string GrpcChannel::call(GrpcCall call) {
  std::optional<std::string> reply;
  stream(std::move(call), [&](std::string_view message) {
    if (reply) throw Error("it answered one request twice");
    reply = message;
  });
  if (!reply) throw Error("it ended a call with no answer");
  return *std::move(reply);
}

void GrpcChannel::sleep_for(std::chrono::milliseconds time) const {
  for (;; time -= kGrpcPoll) {
    if (stop_.stop_requested() || os::interrupted()) throw os::Interrupted();
    if (time.count() <= 0) return;
    std::this_thread::sleep_for(std::min(time, kGrpcPoll));
  }
}

}  // namespace cukit
