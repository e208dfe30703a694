#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/byte_streams.hpp"
#include "base/error.hpp"
#include "net/http.hpp"

namespace cukit {

// The source answered, and does not have what was asked for.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// Collects the failures of several mirrors, and keeps the most telling one: a refusal or a broken
// connection says more than a missing file.
class Failures {
 public:
  // Returns whether the action ended without an Error.
  bool attempt(const std::function<void()>& action);
  void throw_if_any() const;

 private:
  std::exception_ptr missing_;
  std::exception_ptr other_;
};

// Where a file can be had.
struct Location {
  Strings addresses;  // at least one; each is tried when those before it have failed
  NetworkSettings network;
  std::function<Strings()> further_addresses;  // for those that are costly to find out
};

struct TransferOptions {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // of the whole file, when known: a body that ends sooner was cut
  std::string accept;
  std::stop_token stop;
};

// The bytes of a file. A connection that breaks or stalls is taken up again where it ended.
class Transfer {
 public:
  explicit Transfer(Location location, TransferOptions options = {});

  // As a ByteSource. Throws Unavailable when there is no such file.
  std::string_view next();
  // After redirects.
  std::string final_address() const { return request_ ? request_->final_address() : address(); }

 private:
  const std::string& address() const { return location_.addresses.at(current_); }
  std::string_view next_from_file(const Path& file);
  std::string_view next_from_server();
  void wait_or_give_up(const HttpFailure& failure);
  bool move_to_next_address();
  std::optional<std::size_t> first_address_up(std::size_t start) const;

  Location location_;
  TransferOptions options_;
  std::size_t current_ = 0;
  Failures earlier_failures_;
  std::uint64_t position_;
  int retries_ = 0;  // since the last byte
  ByteSource file_;
  std::uint64_t file_position_ = 0;
  std::unique_ptr<HttpRequest> request_;
};

// All that is left of a transfer: a page or a manifest. More than `largest` bytes are refused.
std::string read_page(Transfer& transfer, std::size_t largest = 32'000'000);

}  // namespace cukit
