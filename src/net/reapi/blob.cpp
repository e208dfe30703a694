#include "net/reapi/blob.hpp"

#include <zstd.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "net/reapi/fields.hpp"

namespace cukit::reapi {

BlobDigest BlobDigest::of(std::string_view bytes) { return {hex_of(digest_of(bytes)), std::ssize(bytes)}; }

BlobDigest BlobDigest::decode(const MessageReader& message) {
  constexpr std::size_t kDigits = 64;
  BlobDigest digest{std::string(message.text(field::Digest::Hash)), message.number(field::Digest::SizeBytes)};
  const bool is_valid = digest.hash.size() == kDigits && digest.size >= 0 &&
                        digest.hash.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!is_valid && digest != BlobDigest()) throw Error("it sent a malformed digest");
  return digest;
}

std::string BlobDigest::encode() const {
  return MessageWriter().text(field::Digest::Hash, hash).number(field::Digest::SizeBytes, size).take();
}

Blob Blob::of(std::string bytes) { return {BlobDigest::of(bytes), std::move(bytes)}; }

std::string compress_blob(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) throw Error("a file for it could not be compressed");
  frame.resize(size);
  return frame;
}

std::string decompress_blob(std::string_view frames, std::size_t size) {
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, frames.data(), frames.size()) != size)
    throw Error("it sent a file that does not match its digest");
  return bytes;
}

}  // namespace cukit::reapi
