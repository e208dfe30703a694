#include "cache/output_files.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

template <typename Number>
std::uint64_t number_at(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// Tools write the tables of sections and of segments last. The offsets are those of a 64-bit header.
bool is_whole_elf(std::string_view bytes) {
  constexpr std::size_t kHeaderSize = 64;
  const auto holds_table = [&](std::size_t place, std::size_t size_and_count) {
    const std::uint64_t start = number_at<std::uint64_t>(bytes, place);
    return start <= bytes.size() && number_at<std::uint16_t>(bytes, size_and_count) *
                                            number_at<std::uint16_t>(bytes, size_and_count + 2) <=
                                        bytes.size() - start;
  };
  return bytes.size() >= kHeaderSize &&
         (bytes[4] != 2 || (holds_table(0x20, 0x36) && holds_table(0x28, 0x3a)));
}

bool is_whole_fatbin(std::string_view bytes) {
  constexpr std::size_t kHeaderSize = 16;
  return bytes.size() >= kHeaderSize && number_at<std::uint64_t>(bytes, 8) <= bytes.size() - kHeaderSize;
}

}  // namespace

bool is_whole_output(const Path& file, std::string_view bytes) {
  if (bytes.starts_with("\177ELF")) return is_whole_elf(bytes);
  if (bytes.starts_with("\x50\xed\x55\xba")) return is_whole_fatbin(bytes);
  if (file.string().ends_with(".fatbin.c")) return trim(bytes).ends_with("#endif");
  if (bytes.starts_with("//") && contains(bytes.substr(0, 400), "\n.version")) return bytes.ends_with('\n');
  return !bytes.empty();
}

std::vector<std::string_view> note_sections(std::string_view elf) {
  constexpr std::size_t kSectionHeaderSize = 64;
  constexpr std::uint32_t kNoteType = 7;
  if (!is_whole_elf(elf) || elf[4] != 2 || number_at<std::uint16_t>(elf, 0x3a) != kSectionHeaderSize)
    return {};
  std::vector<std::string_view> notes;
  for (std::size_t index = 0; index < number_at<std::uint16_t>(elf, 0x3c); ++index) {
    const std::size_t header = number_at<std::uint64_t>(elf, 0x28) + index * kSectionHeaderSize;
    const auto start = number_at<std::uint64_t>(elf, header + 0x18);
    if (number_at<std::uint32_t>(elf, header + 4) == kNoteType && start < elf.size())
      notes.push_back(elf.substr(start, number_at<std::uint64_t>(elf, header + 0x20)));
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
