#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "net/connection.hpp"
#include "net/patience.hpp"

namespace cukit {

// Keeps connections and parsed certificates, which are slow to get, from one exchange to the next.
using Session = std::shared_ptr<CURLM>;
Session new_session();
// An idle session, which later requests of this process get when the last copy is gone.
Session borrowed_session();

// One HTTP request and its reply. Downloads, the remote cache and gRPC all use it.
class Exchange {
 public:
  // A body makes it a POST, and must outlive it.
  Exchange(Session session, const std::string& address, const NetworkSettings& network,
           const Strings& headers, std::optional<std::string_view> body = std::nullopt);
  ~Exchange() { curl_multi_remove_handle(session_.get(), handle_.get()); }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  template <typename T>
  CURLcode set(CURLoption option, T value) {
    return curl_easy_setopt(handle_.get(), option, value);
  }
  template <typename T>
  T info(CURLINFO what) const {
    T value{};
    curl_easy_getinfo(handle_.get(), what, &value);
    return value;
  }

  // Sends and receives what it can, and waits a moment at most. Returns false once the exchange has ended.
  bool advance();
  bool is_late(Patience patience) const;
  // Throws ServerTooSlow if it is late.
  void require_progress(Patience patience) const;

  // The reply's body so far. The caller may remove what it has used.
  std::string& received() { return received_; }
  long status() const { return info<long>(CURLINFO_RESPONSE_CODE); }
  // The reply's header or trailer with this lower-case name; empty if there is none.
  std::string header(const std::string& name) const;
  CURLcode result() const { return result_; }
  // Says why curl failed, and leaves out any password that curl quotes.
  std::string failure_reason() const;

 private:
  using Clock = std::chrono::steady_clock;

  Session session_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> sent_headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::map<std::string, std::string> reply_headers_;
  std::string received_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
  bool has_begun_ = false;
  CURLcode result_ = CURLE_OK;
  curl_off_t bytes_moved_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_moved_ = began_;
};

}  // namespace cukit
