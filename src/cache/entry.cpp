#include "cache/entry.hpp"

#include <zstd.h>

#include <memory>

#include "cache/packing.hpp"

namespace cukit {
namespace {

constexpr std::string_view kEntryFormat = "cukit cache entry 1";
// A damaged header must not make us ask for all the memory there is.
constexpr unsigned long long kLargestEntry = 4ULL << 30U;

}  // namespace

std::string encode_entry(const CacheEntry& entry) {
  Packer packer;
  packer.text(kEntryFormat).texts(entry.evidence.claims()).texts(entry.file_names).texts(entry.file_contents);
  packer.text(entry.scratch_name);
  for (const Printed& printed : entry.printed) packer.text(printed.out).text(printed.err);
  const std::string plain = packer.take();

  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), plain.data(), plain.size());
  frame.resize(ZSTD_isError(size) != 0 ? 0 : size);
  return frame;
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
                     .file_contents = fields.texts(),
                     .scratch_name = std::string(fields.text())};
    while (!fields.at_end())
      entry.printed.push_back({std::string(fields.text()), std::string(fields.text())});
    if (entry.file_names.size() != entry.file_contents.size()) return std::nullopt;
    return entry;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace cukit
