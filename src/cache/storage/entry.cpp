#include "cache/storage/entry.hpp"

#include "cache/storage/packing.hpp"

namespace cukit {

std::string encode_entry(const CacheEntry& entry) {
  Packer packer;
  packer.text(entry.scratch_name).number(std::chrono::round<std::chrono::milliseconds>(entry.cost).count());
  packer.number(std::ssize(entry.printed));
  for (const Printed& printed : entry.printed) packer.text(printed.out).text(printed.err);
  packer.number(std::ssize(entry.file_contents));
  for (const std::string& content : entry.file_contents) packer.number(std::ssize(content));
  const std::string head = packer.take();
  std::vector<std::string_view> pieces = {head};
  pieces.insert(pieces.end(), entry.file_contents.begin(), entry.file_contents.end());
  return compressed(pieces);
}

std::optional<CacheEntry> decode_entry(std::string_view bytes) {
  try {
    const std::string plain = decompressed(bytes, kLargestEntry);
    Unpacker fields(plain);
    CacheEntry entry{.scratch_name = std::string(fields.text()),
                     .cost = std::chrono::milliseconds(static_cast<std::uint32_t>(fields.number()))};
    for (std::int64_t left = fields.number(); left > 0; --left) {
      entry.printed.push_back({std::string(fields.text()), std::string(fields.text())});
    }
    std::vector<std::int64_t> sizes;
    for (std::int64_t left = fields.number(); left > 0; --left) sizes.push_back(fields.number());
    for (const std::int64_t size : sizes) entry.file_contents.emplace_back(fields.take(size));
    return fields.at_end() ? std::optional(std::move(entry)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace cukit
