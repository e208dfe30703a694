#include "cache/entry.hpp"

#include <zstd.h>

#include <memory>

#include "cache/packing.hpp"

namespace cukit {
namespace {

constexpr std::string_view kEntryFormat = "cukit cache entry 1";
// A damaged header must not make us ask for all the memory there is.
constexpr unsigned long long kLargestEntry = 4ULL << 30U;

// One checksummed frame of the pieces in a row, which are never copied together: some are many megabytes.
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

}  // namespace

std::string encode_entry(const CacheEntry& entry) {
  Packer packer;
  packer.text(kEntryFormat).texts(entry.evidence.claims()).texts(entry.file_names).text(entry.scratch_name);
  packer.number(std::ssize(entry.printed));
  for (const Printed& printed : entry.printed) packer.text(printed.out).text(printed.err);
  for (const std::string& content : entry.file_contents) packer.number(std::ssize(content));
  const std::string head = packer.take();
  std::vector<std::string_view> pieces = {head};
  pieces.insert(pieces.end(), entry.file_contents.begin(), entry.file_contents.end());
  return compressed(pieces);
}

std::optional<CacheEntry> decode_entry(std::string_view bytes) {
  const unsigned long long size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kLargestEntry) return std::nullopt;
  try {
    const std::unique_ptr<char[]> plain = std::make_unique_for_overwrite<char[]>(size);
    if (ZSTD_decompress(plain.get(), size, bytes.data(), bytes.size()) != size) return std::nullopt;
    Unpacker fields({plain.get(), size});
    if (fields.text() != kEntryFormat) return std::nullopt;
    CacheEntry entry{.evidence = Evidence(fields.texts()),
                     .file_names = fields.texts(),
                     .scratch_name = std::string(fields.text())};
    for (std::int64_t left = fields.number(); left > 0; --left) {
      entry.printed.push_back({std::string(fields.text()), std::string(fields.text())});
    }
    std::vector<std::int64_t> sizes(entry.file_names.size());
    for (std::int64_t& file_size : sizes) file_size = fields.number();
    for (const std::int64_t file_size : sizes) entry.file_contents.emplace_back(fields.take(file_size));
    return fields.at_end() ? std::optional(std::move(entry)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace cukit
