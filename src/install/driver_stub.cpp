#include "install/driver_stub.hpp"

#include "base/elf.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

struct ElfSegment {
  std::uint32_t type, flags;
  std::uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

struct ElfSymbol {
  std::uint32_t name;
  std::uint8_t kind, visibility;
  std::uint16_t section;
  std::uint64_t address, size;
};

constexpr std::uint16_t kSegments = 4;
constexpr std::uint64_t kLargestPage = 0x10000;
// The file's first section is the code, so that its address is known before the symbols are written.
constexpr std::uint64_t kCodeAddress = sizeof(ElfHeader) + (kSegments * sizeof(ElfSegment));

std::uint32_t add_elf_string(std::string& table, std::string_view text) {
  const auto offset = static_cast<std::uint32_t>(table.size());
  table.append(text).push_back('\0');
  return offset;
}

// One bucket chains all the symbols.
std::string elf_hash_table(std::uint32_t symbols) {
  std::string table = to_bytes(1U, symbols + 1, symbols, 0U);
  for (std::uint32_t index = 0; index < symbols; ++index) table += to_bytes(index);
  return table;
}

ElfSegment elf_segment(std::uint32_t type, std::uint32_t flags, const ElfSection& part,
                       std::uint64_t alignment) {
  return {type, flags, part.offset, part.address, part.address, part.size, part.size, alignment};
}

}  // namespace

std::set<std::string> driver_symbols_in(std::string_view header, const DriverLibrary& library) {
  std::set<std::string> symbols;
  std::string previous;
  for (const std::string_view line : lines_of(header)) {
    const bool is_macro = trim(line).starts_with('#');
    for (const std::string& word : split(line, " \t()")) {
      const std::size_t next = library.prefix.size();
      const bool is_name = word.size() > next && word.starts_with(library.prefix) && word[next] >= 'A' &&
                           word[next] <= 'Z' && leading_identifier(word) == word;
      if (is_name && (is_macro || previous == library.mark)) symbols.insert(word);
      // A program that is built for per-thread default streams calls functions with these suffixes.
      if (is_name && previous == "__CUDA_API_PTSZ") symbols.insert(word + "_ptsz");
      if (is_name && previous == "__CUDA_API_PTDS") symbols.insert(word + "_ptds");
      previous = word;
    }
  }
  return symbols;
}

// The numbers of types, flags and tags are those of the ELF specification.
std::string driver_stub(const DriverLibrary& library, const std::set<std::string>& symbols,
                        std::string_view processor) {
  const bool is_arm = processor == "aarch64";
  // Each sequence puts the answer into the register for results, and returns.
  const std::uint32_t answer = library.answer;
  const std::string code =
      is_arm ? to_bytes(0x52800000U | (answer << 5U), 0xd65f03c0U) : to_bytes('\xb8', answer, '\xc3');
  std::string names(1, '\0');
  const std::uint64_t soname = add_elf_string(names, formatted("{}.1", library.file));
  std::string table = to_bytes(ElfSymbol());
  constexpr std::uint8_t kGlobalFunction = 0x12;
  for (const std::string& symbol : symbols)
    table +=
        to_bytes(ElfSymbol{add_elf_string(names, symbol), kGlobalFunction, 0, 1, kCodeAddress, code.size()});

  std::string file(kCodeAddress, '\0');
  std::string section_names(1, '\0');
  std::vector<ElfSection> sections(1);
  const auto add = [&](std::string_view name, ElfSection section, const std::string& bytes) {
    section.name = add_elf_string(section_names, name);
    section.offset = file.size();
    if (section.flags != 0) section.address += section.offset;
    section.size = bytes.size();
    section.alignment = 8;
    file += bytes;
    file.resize((file.size() + 7) / 8 * 8);
    return sections.emplace_back(section).offset;
  };
  add(".text", {.type = 1, .flags = 6}, code);
  const std::uint64_t names_at = add(".dynstr", {.type = 3, .flags = 2}, names);
  const std::uint64_t table_at =
      add(".dynsym", {.type = 11, .flags = 2, .link = 2, .info = 1, .entry_size = sizeof(ElfSymbol)}, table);
  const std::uint64_t hash_at = add(".hash", {.type = 5, .flags = 2, .link = 3, .entry_size = 4},
                                    elf_hash_table(static_cast<std::uint32_t>(symbols.size())));
  // The tags are DT_SONAME, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and DT_NULL.
  const std::array<std::uint64_t, 14> tags = {
      14, soname, 4, hash_at, 5, names_at, 6, table_at, 10, names.size(), 11, sizeof(ElfSymbol), 0, 0};
  // The loader writes to this section, so it lies in pages of its own.
  add(".dynamic", {.type = 6, .flags = 3, .address = kLargestPage, .link = 2, .entry_size = 16},
      to_bytes(tags));
  const ElfSection dynamic = sections.back();
  add(".shstrtab", {.type = 3}, section_names);

  // The header says: 64 bits, little-endian, a shared object.
  const ElfHeader header{.identity = {'\177', 'E', 'L', 'F', 2, 1, 1},
                         .type = 3,
                         .machine = static_cast<std::uint16_t>(is_arm ? 183 : 62),
                         .version = 1,
                         .segments_offset = sizeof(ElfHeader),
                         .sections_offset = file.size(),
                         .header_size = sizeof(ElfHeader),
                         .segment_size = sizeof(ElfSegment),
                         .segment_count = kSegments,
                         .section_size = sizeof(ElfSection),
                         .section_count = static_cast<std::uint16_t>(sections.size()),
                         .names_section = static_cast<std::uint16_t>(sections.size() - 1)};
  for (const ElfSection& section : sections) file += to_bytes(section);
  // The segments are two of PT_LOAD, PT_DYNAMIC, and PT_GNU_STACK, which asks for no executable stack.
  return file.replace(0, kCodeAddress,
                      to_bytes(header, elf_segment(1, 5, {.size = dynamic.offset}, kLargestPage),
                               elf_segment(1, 6, dynamic, kLargestPage), elf_segment(2, 6, dynamic, 8),
                               elf_segment(0x6474e551, 6, {}, 16)));
}

}  // namespace cukit
