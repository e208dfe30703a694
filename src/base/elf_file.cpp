#include "base/elf_file.hpp"

#include <map>
#include <sstream>

#include "base/text.hpp"

namespace cukit {
namespace {

enum class SectionType : std::uint32_t {
  Dynamic = 6,
  DynamicSymbols = 11,
  VersionDefinitions = 0x6FFF'FFFD,
  VersionNeeds = 0x6FFF'FFFE,
  SymbolVersions = 0x6FFF'FFFF
};

struct DynamicEntry {
  enum class Tag : std::uint64_t { End = 0, Needed = 1, Name = 14, OldRunPath = 15, RunPath = 29 } tag;
  std::uint64_t value;
};

struct VersionNeed {
  std::uint16_t format, count;
  std::uint32_t library, first, next;
};

struct NeededVersion {
  std::uint32_t hash;
  std::uint16_t flags, index;
  std::uint32_t name, next;
};

struct VersionDefinition {
  std::uint16_t format, flags, index, count;
  std::uint32_t hash, first_name, next;
};

struct DynamicSymbol {
  std::uint32_t name;
  std::uint8_t info, other;
  std::uint16_t section;
  std::uint64_t value, size;
};

// A section's bytes, and the names that they refer to.
struct ElfTable {
  std::uint64_t offset = 0;
  std::string bytes;
  std::string names;

  std::string name_at(std::uint64_t at) const { return at < names.size() ? names.c_str() + at : ""; }
};

class ElfTables {
 public:
  explicit ElfTables(std::istream& file) : file_(file) {
    file.clear();
    size_ = static_cast<std::uint64_t>(std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0));
    const std::string start = read(0, sizeof(ElfHeader));
    const auto header = from_bytes<ElfHeader>(start);
    if (start.starts_with(kElf64Magic))
      sections_ =
          elf_sections(header, read(header.sections_offset, header.section_count * sizeof(ElfSection)));
  }

  ElfTable find(SectionType type) {
    const auto found = std::ranges::find(sections_, static_cast<std::uint32_t>(type), &ElfSection::type);
    if (found == sections_.end() || found->link >= sections_.size()) return {};
    const ElfSection& names = sections_[found->link];
    return {found->offset, read(found->offset, found->size), read(names.offset, names.size)};
  }

 private:
  std::string read(std::uint64_t offset, std::uint64_t count) {
    constexpr std::uint64_t kLargestTable = 256'000'000;
    if (offset > size_ || count > std::min(size_ - offset, kLargestTable)) return "";
    std::string bytes(count, '\0');
    file_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  std::istream& file_;
  std::uint64_t size_ = 0;
  std::vector<ElfSection> sections_;
};

// Returns the offsets of a list in which each record gives the distance to the next.
template <typename Record>
std::vector<std::uint64_t> chain_from(std::uint64_t offset, std::string_view bytes) {
  constexpr std::size_t kLongestChain = 1000;
  std::vector<std::uint64_t> offsets;
  while (offset + sizeof(Record) <= bytes.size() && offsets.size() < kLongestChain) {
    offsets.push_back(offset);
    const std::uint32_t next = from_bytes<Record>(bytes, offset).next;
    if (next == 0) break;
    offset += next;
  }
  return offsets;
}

}  // namespace

DynamicLinks read_dynamic_links(std::istream& file) {
  using Tag = DynamicEntry::Tag;
  ElfTables tables(file);
  DynamicLinks links;
  const ElfTable dynamic = tables.find(SectionType::Dynamic);
  for (std::size_t offset = 0; offset < dynamic.bytes.size(); offset += sizeof(DynamicEntry)) {
    const auto [tag, value] = from_bytes<DynamicEntry>(dynamic.bytes, offset);
    if (tag == Tag::Needed) links.libraries.push_back(dynamic.name_at(value));
    if (tag == Tag::Name) links.name = dynamic.name_at(value);
    if (tag == Tag::RunPath || tag == Tag::OldRunPath)
      append(links.run_paths, split(dynamic.name_at(value), ":"));
  }
  const ElfTable needs = tables.find(SectionType::VersionNeeds);
  for (const std::uint64_t need : chain_from<VersionNeed>(0, needs.bytes)) {
    const std::uint64_t first = need + from_bytes<VersionNeed>(needs.bytes, need).first;
    for (const std::uint64_t version : chain_from<NeededVersion>(first, needs.bytes))
      links.versions.push_back(needs.name_at(from_bytes<NeededVersion>(needs.bytes, version).name));
  }
  return links;
}

std::string with_symbol_versions(std::string library,
                                 const std::function<bool(std::string_view)>& is_visible) {
  constexpr std::uint16_t kHidden = 0x8000;
  std::istringstream stream(library);
  ElfTables tables(stream);
  const ElfTable definitions = tables.find(SectionType::VersionDefinitions);
  std::map<int, bool> visible;
  for (const std::uint64_t offset : chain_from<VersionDefinition>(0, definitions.bytes)) {
    const auto definition = from_bytes<VersionDefinition>(definitions.bytes, offset);
    visible[definition.index] = is_visible(
        definitions.name_at(from_bytes<std::uint32_t>(definitions.bytes, offset + definition.first_name)));
  }
  const ElfTable symbols = tables.find(SectionType::DynamicSymbols);
  const ElfTable versions = tables.find(SectionType::SymbolVersions);
  const auto version_of = [&](std::size_t index) {
    return from_bytes<std::uint16_t>(versions.bytes, 2 * index) & (kHidden - 1);
  };
  const auto set_version = [&](std::size_t index, int version) {
    library.replace(versions.offset + 2 * index, 2, to_bytes(static_cast<std::uint16_t>(version)));
  };
  std::map<std::string, std::size_t> newest;
  Strings hidden;
  for (std::size_t index = 0; index < versions.bytes.size() / 2; ++index) {
    const auto symbol = from_bytes<DynamicSymbol>(symbols.bytes, index * sizeof(DynamicSymbol));
    if (symbol.section == 0 || !visible.contains(version_of(index))) continue;
    const std::string name = symbols.name_at(symbol.name);
    if (!visible[version_of(index)]) {
      set_version(index, version_of(index) | kHidden);
      hidden.push_back(name);
    } else if (std::size_t& known = newest.try_emplace(name, index).first->second;
               version_of(known) < version_of(index)) {
      known = index;
    }
  }
  for (const std::string& name : hidden) {
    if (newest.contains(name)) set_version(newest[name], version_of(newest[name]));
  }
  return library;
}

}  // namespace cukit
