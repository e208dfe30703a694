#include "cache/storage/packing.hpp"

#include <zstd.h>

#include <memory>

namespace cukit {

std::string compressed(const std::vector<std::string_view>& pieces) {
  std::size_t plain_size = 0;
  for (const std::string_view piece : pieces) plain_size += piece.size();
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), plain_size);
  // Only the pages that are written to take memory.
  const std::size_t room = ZSTD_compressBound(plain_size);
  const std::unique_ptr<char[]> frame = std::make_unique_for_overwrite<char[]>(room);
  ZSTD_outBuffer output{frame.get(), room, 0};
  for (const std::string_view piece : pieces) {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    if (ZSTD_isError(ZSTD_compressStream(context.get(), &output, &input)) != 0 || input.pos != input.size)
      return "";
  }
  return ZSTD_endStream(context.get(), &output) == 0 ? std::string(frame.get(), output.pos) : "";
}

std::string decompressed(std::string_view frame, std::size_t largest) {
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest) throw std::runtime_error("a cache entry is too large");
  std::string plain(size, '\0');
  if (ZSTD_decompress(plain.data(), size, frame.data(), frame.size()) != size)
    throw std::runtime_error("a cache entry is damaged");
  return plain;
}

}  // namespace cukit
