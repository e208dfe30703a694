#include "net/exchange.hpp"

#include <mutex>

#include "base/text.hpp"

namespace cukit {
namespace {

std::size_t keep_header(char* bytes, std::size_t /*one*/, std::size_t count, void* headers) {
  constexpr std::size_t kMostHeaders = 1000;
  auto& kept = *static_cast<std::map<std::string, std::string>*>(headers);
  const std::string_view line(bytes, count);
  const std::size_t colon = line.find(':');
  if (colon != std::string_view::npos && kept.size() < kMostHeaders)
    kept[lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
  return count;
}

std::size_t keep_body(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
}

struct IdleSessions {
  std::mutex mutex;
  std::vector<Session> sessions;
};

}  // namespace

Session new_session() {
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  return {curl_multi_init(), curl_multi_cleanup};
}

Session borrowed_session() {
  // Never destroyed: closing connections politely would only delay the exit.
  static auto* const kIdle = new IdleSessions;
  const std::scoped_lock lock(kIdle->mutex);
  const Session session = kIdle->sessions.empty() ? new_session() : kIdle->sessions.back();
  std::erase(kIdle->sessions, session);
  return {session.get(), [session](CURLM* /*same*/) {
            const std::scoped_lock again(kIdle->mutex);
            kIdle->sessions.push_back(session);
          }};
}

Exchange::Exchange(Session session, const std::string& address, const NetworkSettings& network,
                   const Strings& headers, std::optional<std::string_view> body)
    : session_(std::move(session)) {
  set_up_connection(handle_.get(), address, network);
  for (const std::string& line : headers)
    sent_headers_.reset(curl_slist_append(sent_headers_.release(), line.c_str()));
  set(CURLOPT_HTTPHEADER, sent_headers_.get());
  if (body) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the line above gives its size
    set(CURLOPT_POSTFIELDS, body->data());
  }
  set(CURLOPT_HEADERFUNCTION, keep_header);
  set(CURLOPT_HEADERDATA, &reply_headers_);
  set(CURLOPT_WRITEFUNCTION, keep_body);
  set(CURLOPT_WRITEDATA, &received_);
  set(CURLOPT_ERRORBUFFER, message_.data());
}

bool Exchange::advance() {
  constexpr int kLongestWaitMs = 50;
  if (std::exchange(has_begun_, true)) {
    curl_multi_poll(session_.get(), nullptr, 0, kLongestWaitMs, nullptr);
  } else {
    curl_multi_add_handle(session_.get(), handle_.get());
  }
  int count = 0;
  curl_multi_perform(session_.get(), &count);
  const curl_off_t moved =
      info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T);
  if (std::exchange(bytes_moved_, moved) != moved) last_moved_ = Clock::now();
  const CURLMsg* const done = curl_multi_info_read(session_.get(), &count);
  if (done != nullptr) result_ = done->data.result;
  return done == nullptr;
}

// curl's own limit averages over several seconds, and so lets a server that trickles go on for too long.
bool Exchange::is_late(Patience patience) const {
  const auto [silence, rate] = patience;
  const Clock::time_point since =
      rate == 0 ? last_moved_ : std::min(last_moved_, began_ + std::chrono::seconds(bytes_moved_ / rate));
  return silence.count() > 0 && Clock::now() - since > silence;
}

void Exchange::require_progress(Patience patience) const {
  if (is_late(patience))
    throw ServerTooSlow(formatted("it did not answer within {} s", patience.silence.count()));
}

std::string Exchange::header(const std::string& name) const {
  return reply_headers_.contains(name) ? reply_headers_.at(name) : "";
}

std::string Exchange::failure_reason() const {
  const std::string_view detail = message_.data();
  const bool may_quote_address = contains(detail, "@") || contains(detail, "://");
  return detail.empty() || may_quote_address ? curl_easy_strerror(result_) : message_.data();
}

}  // namespace cukit
