#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The records of a 64-bit, little-endian ELF file, laid out as its specification has them.
namespace cukit {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view kElfMagic = "\177ELF";
inline constexpr std::string_view kElf64Magic = "\177ELF\2";

struct ElfHeader {
  std::array<char, 16> identity;
  std::uint16_t type, machine;
  std::uint32_t version;
  std::uint64_t entry, segments_offset, sections_offset;
  std::uint32_t flags;
  std::uint16_t header_size, segment_size, segment_count, section_size, section_count, names_section;
};

struct ElfSection {
  std::uint32_t name, type;
  std::uint64_t flags, address, offset, size;
  std::uint32_t link, info;
  std::uint64_t alignment, entry_size;
};

// Reads a record or a number. Bytes past the end count as zero.
template <typename T>
T from_bytes(std::string_view bytes, std::uint64_t offset = 0) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

template <typename... T>
std::string to_bytes(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

// `table` holds the file's bytes from `header.sections_offset` on.
inline std::vector<ElfSection> elf_sections(const ElfHeader& header, std::string_view table) {
  std::vector<ElfSection> sections(header.section_size == sizeof(ElfSection) ? header.section_count : 0);
  for (std::size_t index = 0; index < sections.size(); ++index)
    sections[index] = from_bytes<ElfSection>(table, index * sizeof(ElfSection));
  return sections;
}

}  // namespace cukit
