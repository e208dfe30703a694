#pragma once

#include <chrono>
#include <cstdint>

#include "base/error.hpp"

namespace cukit {

// When a request is given up.
struct Patience {
  std::chrono::seconds silence{};     // zero waits for ever
  std::int64_t bytes_per_second = 0;  // if not zero, it also ends a transfer that is slower on average
};

// A remote cache that is slower than this is not worth waiting for.
inline constexpr std::int64_t kLeastBytesPerSecond = 200'000;

// The server took too long, so asking it again would cost as much.
class ServerTooSlow : public Error {
 public:
  using Error::Error;
};

}  // namespace cukit
