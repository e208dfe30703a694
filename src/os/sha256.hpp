#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cukit::os {

// SHA-256 by the platform's own library, which uses the processor's instructions for it.
class Sha256 {
 public:
  using Digest = std::array<std::uint8_t, 32>;

  Sha256();
  ~Sha256();
  Sha256(const Sha256&) = delete;
  Sha256& operator=(const Sha256&) = delete;

  void add(std::string_view bytes);
  // Called once, after the last add.
  Digest finish();

 private:
  void* state_;
};

}  // namespace cukit::os
