#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "os/files.hpp"

// The cache's encoding: numbers as protobuf's varints, texts after their length.
namespace cukit {

class Packer {
 public:
  Packer& number(std::int64_t value) {
    auto bits = static_cast<std::uint64_t>(value);
    for (; bits >= 0x80; bits >>= 7U) bytes_ += static_cast<char>(bits | 0x80U);
    bytes_ += static_cast<char>(bits);
    return *this;
  }
  Packer& text(std::string_view value) {
    number(std::ssize(value)).bytes_.append(value);
    return *this;
  }
  Packer& texts(const Strings& values) {
    number(std::ssize(values));
    for (const std::string& value : values) text(value);
    return *this;
  }
  Packer& stamp(const std::optional<os::FileStamp>& value) {
    if (!value) return number(0);
    number(static_cast<std::int64_t>(value->type) + 1).number(value->size).number(value->modified_ns);
    number(value->changed_ns).number(static_cast<std::int64_t>(value->identity));
    return number(static_cast<std::int64_t>(value->mount)).number(value->is_reliable ? 1 : 0);
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws std::out_of_range when the bytes end early.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  std::int64_t number() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    return static_cast<std::int64_t>(bits);
  }
  std::string_view text() { return take(number()); }
  Strings texts() {
    Strings values;
    for (std::int64_t left = number(); left > 0; --left) values.emplace_back(text());
    return values;
  }
  std::optional<os::FileStamp> stamp() {
    const std::int64_t type = number() - 1;
    if (type < 0) return std::nullopt;
    return os::FileStamp{number(),
                         number(),
                         number(),
                         static_cast<std::uint64_t>(number()),
                         static_cast<os::FileType>(type),
                         static_cast<std::uint64_t>(number()),
                         number() != 0};
  }
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw std::out_of_range("a cache entry ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

 private:
  std::string_view rest_;
};

// Makes one checksummed zstd frame of the pieces, which are never copied together: some are many megabytes.
std::string compressed(const std::vector<std::string_view>& pieces);
// Throws std::runtime_error for a frame that is damaged, or holds more than `largest` bytes.
std::string decompressed(std::string_view frame, std::size_t largest);

}  // namespace cukit
