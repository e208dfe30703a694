#include "cache/output_files.hpp"

#include "base/elf.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

// Tools write the tables of sections and of segments last.
bool is_whole_elf(std::string_view bytes) {
  const auto header = from_bytes<ElfHeader>(bytes);
  const auto holds_table = [&](std::uint64_t offset, std::uint64_t size, std::uint64_t count) {
    return offset <= bytes.size() && size * count <= bytes.size() - offset;
  };
  if (bytes.size() < sizeof header) return false;
  return !bytes.starts_with(kElf64Magic) ||
         (holds_table(header.segments_offset, header.segment_size, header.segment_count) &&
          holds_table(header.sections_offset, header.section_size, header.section_count));
}

bool is_whole_fatbin(std::string_view bytes) {
  constexpr std::size_t kHeaderSize = 16;
  return bytes.size() >= kHeaderSize && from_bytes<std::uint64_t>(bytes, 8) <= bytes.size() - kHeaderSize;
}

}  // namespace

bool is_whole_output(const Path& file, std::string_view bytes) {
  if (bytes.starts_with(kElfMagic)) return is_whole_elf(bytes);
  if (bytes.starts_with("\x50\xed\x55\xba")) return is_whole_fatbin(bytes);
  if (file.string().ends_with(".fatbin.c")) return trim(bytes).ends_with("#endif");
  if (bytes.starts_with("//") && contains(bytes.substr(0, 400), "\n.version")) return bytes.ends_with('\n');
  return !bytes.empty();
}

std::vector<std::string_view> note_sections(std::string_view elf) {
  constexpr std::uint32_t kNoteType = 7;
  if (!elf.starts_with(kElf64Magic) || !is_whole_elf(elf)) return {};
  const auto header = from_bytes<ElfHeader>(elf);
  std::vector<std::string_view> notes;
  for (const ElfSection& section : elf_sections(header, elf.substr(header.sections_offset))) {
    if (section.type == kNoteType && section.offset < elf.size())
      notes.push_back(elf.substr(section.offset, section.size));
  }
  return notes;
}

void write_output_file(const Path& file, std::string_view bytes) {
  const std::optional<os::FileStamp> old = os::link_stamp_of(file);
  const Path target = old && old->type == os::FileType::Link ? real_path(file) : file;
  const std::optional<os::FileStamp> replaced = target == file ? old : os::link_stamp_of(target);
  if (replaced && replaced->type != os::FileType::Regular) return write_file(target, bytes);
  // The clock gives a new name far more cheaply than a random device, which takes a tenth of a hit's time.
  const Path draft = target.parent_path() /
                     formatted(".{:x}{}.tmp", std::chrono::steady_clock::now().time_since_epoch().count(),
                               hash_of(target.filename().string()).substr(0, 8));
  std::error_code problem;
  // Renaming over the old file would make ext4 write to the disk at once.
  fs::remove(target, problem);
  try {
    write_file(draft, bytes);
    os::rename(draft, target);
  } catch (const std::runtime_error& failure) {
    fs::remove(draft, problem);
    throw Error(replace_all(failure.what(), draft.string(), file.string()),
                "check that the folder exists, that you may write to it, and that the disk has room");
  }
}

bool restore_files(const Strings& contents, const Paths& files) {
  if (!std::ranges::equal(files, contents, is_whole_output)) return false;
  try {
    for (std::size_t index = 0; index < files.size(); ++index)
      write_output_file(files[index], contents[index]);
  } catch (const Error&) {
    return false;
  }
  return true;
}

void verify_same(const CacheEntry& stored, const CacheEntry& fresh, const Paths& files) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (index < stored.file_contents.size() &&
        replace_all(stored.file_contents[index], stored.scratch_name, fresh.scratch_name) ==
            fresh.file_contents[index]) {
      continue;
    }
    throw FinalError(formatted("the cached {} differs from a fresh compile", files[index].filename()),
                     "run `cukit cache clear`, and report this command to cukit's developers");
  }
}

}  // namespace cukit
