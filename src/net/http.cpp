#include "net/http.hpp"

#include "base/text.hpp"
#include "net/exchange.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

bool sends_the_file(long status) { return status == 200 || status == 206; }

std::optional<HttpFailure> failure_of(const Exchange& ended) {
  const long status = ended.status();
  const CURLcode result = ended.result();
  // 416 says that nothing follows the offset.
  if (status == 416 || (result == CURLE_OK && sends_the_file(status))) return std::nullopt;
  if (result == CURLE_OK || result == CURLE_HTTP_RETURNED_ERROR) {
    return HttpFailure{.reason = formatted("the server answered HTTP {}", status),
                       .status = status,
                       .may_pass = status == 408 || status == 429 || status >= 500,
                       .retry_after = std::chrono::seconds(ended.info<curl_off_t>(CURLINFO_RETRY_AFTER))};
  }
  const bool unreachable = has(std::array{CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST,
                                          CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT},
                               result);
  const bool broken =
      has(std::array{CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_RECV_ERROR,
                     CURLE_SSL_CONNECT_ERROR, CURLE_HTTP2, CURLE_HTTP2_STREAM},
          result);
  return HttpFailure{
      .reason = ended.failure_reason(), .may_pass = unreachable || broken, .unreachable = unreachable};
}

}  // namespace

HttpRequest::HttpRequest(const std::string& address, const NetworkSettings& network, std::uint64_t offset,
                         const std::string& accept, std::stop_token stop)
    : silence_limit_(silence_limit()), stop_(std::move(stop)), unwanted_(offset) {
  const Strings headers = accept.empty() ? Strings() : Strings{"Accept: " + accept};
  exchange_ = std::make_unique<Exchange>(borrowed_session(), address, network, headers);
  if (offset > 0) exchange_->set(CURLOPT_RANGE, formatted("{}-", offset).c_str());
  exchange_->set(CURLOPT_FAILONERROR, 1L);
  exchange_->set(CURLOPT_BUFFERSIZE, 32'768L);
}

HttpRequest::~HttpRequest() = default;

std::string_view HttpRequest::next() {
  std::string& block = exchange_->received();
  block.clear();
  while (block.empty() && !has_ended_) {
    if (os::interrupted() || stop_.stop_requested()) throw os::Interrupted();
    has_ended_ = !exchange_->advance();
    const long status = exchange_->status();
    if (!sends_the_file(status) && !block.empty()) {
      block.clear();
      has_ended_ = true;
    }
    const std::size_t dropped = status == 200 ? std::min<std::uint64_t>(unwanted_, block.size()) : 0;
    unwanted_ -= dropped;
    block.erase(0, dropped);
    if (has_ended_) {
      failure_ = failure_of(*exchange_);
    } else if (block.empty() && exchange_->is_late({silence_limit_})) {
      has_ended_ = true;
      failure_ = {.reason = formatted("the server sent nothing for {} s", silence_limit_.count()),
                  .may_pass = true,
                  .unreachable = status == 0};
    }
  }
  return block;
}

std::string HttpRequest::final_address() const {
  const char* const address = exchange_->info<char*>(CURLINFO_EFFECTIVE_URL);
  return address != nullptr ? address : "";
}

}  // namespace cukit
