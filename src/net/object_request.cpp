#include "net/object_request.hpp"

#include "base/text.hpp"
#include "net/address.hpp"
#include "net/exchange.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

ObjectReply send_once(const ObjectRequest& request) {
  Strings headers = {"Content-Type: application/octet-stream"};
  append(headers, request.headers);
  Exchange exchange(borrowed_session(), request.address, {}, headers, request.body);
  exchange.set(CURLOPT_FOLLOWLOCATION, 0L);
  exchange.set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(request.largest));
  if (request.body) exchange.set(CURLOPT_CUSTOMREQUEST, "PUT");
  if (request.aws) {
    exchange.set(CURLOPT_AWS_SIGV4, formatted("aws:amz:{}:s3", request.aws_region).c_str());
    exchange.set(CURLOPT_USERNAME, request.aws->key_id.c_str());
    exchange.set(CURLOPT_PASSWORD, request.aws->secret.c_str());
  }
  std::string& body = exchange.received();
  while (exchange.advance() && body.size() <= request.largest) {
    os::throw_if_interrupted();
    exchange.require_progress({request.patience, kLeastBytesPerSecond});
  }
  if (body.size() > request.largest || exchange.result() == CURLE_FILESIZE_EXCEEDED) return {.status = 404};
  if (exchange.result() != CURLE_OK) throw Error(exchange.failure_reason());
  const char* const redirect = exchange.info<char*>(CURLINFO_REDIRECT_URL);
  return {exchange.status(), std::move(body), redirect != nullptr ? redirect : "",
          exchange.header("x-amz-bucket-region")};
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
