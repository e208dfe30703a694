#include "doctor/device_code.hpp"

#include <zstd.h>

#include <array>

#include "base/elf.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/interrupt.hpp"

// NVIDIA does not document the fat binary. The offsets here were read from what CUDA 12 and 13 write.
namespace cukit {
namespace {

// The magic number, version 1 and a header of 16 bytes; the size of the entries follows.
constexpr std::string_view kFatbinStart("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
constexpr std::size_t kFatbinHeaderSize = 16;
constexpr std::size_t kEntryHeaderSize = 48;
constexpr std::uint64_t kFarthestOffset = std::uint64_t{1} << 60;
constexpr std::size_t kSmallImage = 65'536;

std::string bytes_at(std::istream& file, std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(std::min(offset, kFarthestOffset)));
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(file.gcount());
  return bytes;
}

int byte_at(std::string_view bytes, std::size_t offset) { return from_bytes<std::uint8_t>(bytes, offset); }
int field_at(std::string_view bytes, std::size_t offset) { return from_bytes<std::uint16_t>(bytes, offset); }

bool is_cubin(std::string_view start) {
  constexpr int kCudaMachine = 190;
  return start.starts_with(kElfMagic) && from_bytes<ElfHeader>(start).machine == kCudaMachine;
}

// The ELF header changed with ABI version 8, which also added a note with ptxas's version and arguments.
DeviceImage cubin_image(std::string_view start) {
  const std::size_t flags = byte_at(start, 4) == 1 ? 36 : 48;
  if (byte_at(start, 8) < 8) {
    const int toolkit = field_at(start, 20);
    return {.architecture = byte_at(start, flags),
            .suffix = (field_at(start, flags) & 0x800) != 0 ? "a" : "",
            .cuda = toolkit >= 10 ? Version{toolkit / 10, toolkit % 10} : Version()};
  }
  DeviceImage image{.architecture = byte_at(start, flags + 1)};
  for (const char* suffix : {"a", "f"}) {
    if (contains(start, formatted("-arch sm_{}{}", image.architecture, suffix))) image.suffix = suffix;
  }
  if (const std::size_t note = start.find("Cuda compilation tools"); note != std::string_view::npos) {
    image.cuda = parse_nvcc_version(start.substr(note, 64)).value_or(Version()).first(2);
  }
  return image;
}

std::optional<DeviceImage> ptx_image(std::string_view start) {
  DeviceImage image{.kind = ImageKind::Ptx};
  for (const std::string_view line : lines_of(start)) {
    const Strings words = split(line.substr(0, 80), " \t,");
    if (words.size() < 2) continue;
    if (words[0] == ".version") image.ptx = Version::parse(words[1]).value_or(Version());
    if (words[0] != ".target" || image.ptx.empty() || !parse_architecture(words[1])) continue;
    image.architecture = *parse_architecture(words[1]);
    image.suffix = words[1].substr(words[1].find_last_not_of("af") + 1);
    return image;
  }
  return std::nullopt;
}

// LZ4, which older toolkits use, leaves the first occurrence of a name readable.
std::string unpacked_if_small(const std::string& payload) {
  std::string unpacked(kSmallImage, '\0');
  const std::size_t frame = ZSTD_findFrameCompressedSize(payload.data(), payload.size());
  if (ZSTD_isError(frame) != 0) return payload;
  const std::size_t size = ZSTD_decompress(unpacked.data(), unpacked.size(), payload.data(), frame);
  return ZSTD_isError(size) != 0 ? ".text." : unpacked.substr(0, size);
}

std::optional<DeviceImage> entry_image(std::string_view header, std::istream& file,
                                       std::uint64_t payload_offset) {
  constexpr std::uint64_t kOneGpuOnly = 0x10'0000;
  constexpr std::uint64_t kOneFamilyOnly = 0x20'0000;
  const auto flags = from_bytes<std::uint64_t>(header, 40);
  DeviceImage image{.architecture = field_at(header, 28),
                    .suffix = (flags & kOneGpuOnly) != 0      ? "a"
                              : (flags & kOneFamilyOnly) != 0 ? "f"
                                                              : "",
                    .size = from_bytes<std::uint64_t>(header, 8)};
  switch (field_at(header, 0)) {
    case 1:
      image.kind = ImageKind::Ptx;
      image.ptx = {field_at(header, 26), field_at(header, 24)};
      return image;
    case 2:
      break;
    case 8:
      image.kind = ImageKind::Lto;
      return image;
    default:
      return std::nullopt;
  }
  std::string start = bytes_at(file, payload_offset, std::min<std::uint64_t>(image.size, kSmallImage));
  if (image.size < kSmallImage) start = unpacked_if_small(start);
  if (is_cubin(start)) image.cuda = cubin_image(start).cuda;
  const bool is_empty = image.size < kSmallImage && !contains(start, ".text.");
  return is_empty ? std::nullopt : std::optional(image);
}

struct Fatbin {
  DeviceModule images;
  std::uint64_t end = 0;
};

// Nothing unless the entries fill it exactly, which tells a fat binary from bytes that merely start like one.
std::optional<Fatbin> fatbin_at(std::istream& file, std::uint64_t offset, std::uint64_t file_size) {
  const auto size = from_bytes<std::uint64_t>(bytes_at(file, offset, kFatbinHeaderSize), 8);
  offset += kFatbinHeaderSize;
  if (offset > file_size || size > file_size - offset) return std::nullopt;
  Fatbin fatbin{.end = offset + size};
  while (offset < fatbin.end) {
    const std::string header = bytes_at(file, offset, kEntryHeaderSize);
    const std::uint64_t header_size = from_bytes<std::uint32_t>(header, 4);
    const auto payload_size = from_bytes<std::uint64_t>(header, 8);
    const std::uint64_t room = fatbin.end - offset;
    if (header_size < kEntryHeaderSize || header_size > room || payload_size > room - header_size)
      return std::nullopt;
    if (auto image = entry_image(header, file, offset + header_size))
      fatbin.images.push_back(*std::move(image));
    offset += header_size + payload_size;
  }
  return fatbin;
}

// A linked ELF file keeps its objects' relocatable code (-rdc), from which the driver can link afresh.
ElfSection relocatable_section(std::istream& file) {
  constexpr std::string_view kName("__nv_relfatbin\0", 15);
  constexpr int kObjectType = 1;
  const std::string start = bytes_at(file, 0, sizeof(ElfHeader));
  const auto header = from_bytes<ElfHeader>(start);
  if (!start.starts_with(kElf64Magic) || header.type == kObjectType) return {};
  const std::vector<ElfSection> sections =
      elf_sections(header, bytes_at(file, header.sections_offset, header.section_count * sizeof(ElfSection)));
  if (header.names_section >= sections.size()) return {};
  for (const ElfSection& section : sections) {
    if (bytes_at(file, sections[header.names_section].offset + section.name, kName.size()) == kName)
      return section;
  }
  return {};
}

std::vector<DeviceModule> embedded_modules(std::istream& file, std::uint64_t file_size) {
  const ElfSection spare = relocatable_section(file);
  std::vector<DeviceModule> modules;
  for (std::uint64_t offset = 0; offset + kFatbinHeaderSize <= file_size;) {
    os::throw_if_interrupted();
    const std::string piece = bytes_at(file, offset, kSmallImage);
    if (piece.size() < kFatbinHeaderSize) break;
    const std::size_t found = piece.find(kFatbinStart);
    if (found == std::string::npos) {
      offset += piece.size() - kFatbinStart.size();
      continue;
    }
    std::optional<Fatbin> fatbin = fatbin_at(file, offset + found, file_size);
    const bool is_spare = offset + found >= spare.offset && offset + found - spare.offset < spare.size;
    offset = fatbin ? fatbin->end : offset + found + 1;
    if (!fatbin || fatbin->images.empty()) continue;
    for (DeviceImage& image : fatbin->images) image.is_spare = is_spare;
    modules.push_back(std::move(fatbin->images));
  }
  return modules;
}

}  // namespace

std::string_view name_of(ImageKind kind) {
  constexpr std::array kNames = {"cubin", "ptx", "lto"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string DeviceImage::target() const {
  constexpr std::array kPrefixes = {"sm", "compute", "lto"};
  return formatted("{}_{}{}", kPrefixes.at(static_cast<std::size_t>(kind)), architecture, suffix);
}

// An ELF file ends with its table of sections.
bool is_cut_off_elf(std::istream& file) {
  const std::string start = bytes_at(file, 0, sizeof(ElfHeader));
  if (!start.starts_with(kElf64Magic)) return false;
  const auto header = from_bytes<ElfHeader>(start);
  const std::uint64_t table = std::uint64_t{header.section_count} * header.section_size;
  const std::uint64_t end = std::max<std::uint64_t>(header.sections_offset + table, sizeof header);
  return bytes_at(file, end - 1, 1).empty();
}

std::vector<DeviceModule> read_device_code(std::istream& file) {
  file.clear();
  file.seekg(0, std::ios::end);
  const auto size = static_cast<std::uint64_t>(std::max<std::streamoff>(file.tellg(), 0));
  const std::string start = bytes_at(file, 0, kSmallImage);
  std::optional<DeviceImage> alone;
  if (is_cubin(start)) alone = cubin_image(start);
  if (start.find('\0') >= start.size() - 1) alone = ptx_image(start);
  if (!alone) return embedded_modules(file, size);
  alone->size = size;
  return {{*alone}};
}

}  // namespace cukit
