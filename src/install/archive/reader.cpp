#include "install/archive/reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/text.hpp"

namespace cukit {

BadArchive::BadArchive(std::string_view archive, std::string_view problem)
    : Error(formatted("cannot unpack {}: {}", archive, problem),
            "nothing of it was installed; try another mirror or --source") {}

ArchiveReader::ArchiveReader(ByteSource source, Format format, std::string name)
    : source_(std::move(source)),
      format_(format),
      name_(std::move(name)),
      archive_(archive_read_new(), archive_read_free) {
  archive* const reader = archive_.get();
  if (format == Format::Zip || format == Format::ZipWithoutHash) {
    archive_read_support_format_zip_streamable(reader);
    if (format == Format::Zip) archive_read_set_format_option(reader, "zip", "ignorecrc32", "1");
  } else {
    archive_read_support_filter_zstd(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_bzip2(reader);
    (format == Format::Tar ? archive_read_support_format_tar : archive_read_support_format_raw)(reader);
  }
  // An exception cannot pass through C, so it waits here until the library has returned.
  const auto pull = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    auto& owner = *static_cast<ArchiveReader*>(self);
    try {
      if (owner.source_failure_) return ARCHIVE_FATAL;
      const std::string_view block = owner.source_();
      *bytes = block.data();
      return std::ssize(block);
    } catch (...) {
      owner.source_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(reader, this, nullptr, pull, nullptr));
}

void ArchiveReader::check(int status) {
  if (source_failure_) std::rethrow_exception(source_failure_);
  if (status == ARCHIVE_OK || status == ARCHIVE_EOF || status == ARCHIVE_WARN) return;
  const char* const reason = archive_error_string(archive_.get());
  throw BadArchive(name_, reason != nullptr ? reason : "it is damaged");
}

std::optional<ArchiveEntry> ArchiveReader::next_entry() {
  using Kind = ArchiveEntry::Kind;
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(archive_.get(), &header);
  check(status);
  if (status == ARCHIVE_EOF) return std::nullopt;
  position_ = 0;
  const char* const path = archive_entry_pathname(header);
  if (path == nullptr) throw BadArchive(name_, "an entry's name cannot be read");
  ArchiveEntry entry{.path = path, .size = static_cast<std::uint64_t>(archive_entry_size(header))};
  if (format_ == Format::Tar || format_ == Format::SingleFile)
    entry.executable = (archive_entry_perm(header) & 0111U) != 0;
  if (const char* const original = archive_entry_hardlink(header)) {
    entry.kind = Kind::HardLink;
    entry.link_target = original;
  } else if (const char* const target = archive_entry_symlink(header)) {
    entry.kind = Kind::Symlink;
    entry.link_target = target;
  } else if (archive_entry_filetype(header) == AE_IFDIR) {
    entry.kind = Kind::Folder;
  } else if (archive_entry_filetype(header) == AE_IFREG) {
    entry.kind = Kind::File;
  }
  if (archive_entry_sparse_count(header) > 0) entry.kind = Kind::Other;
  return entry;
}

std::string_view ArchiveReader::next_block() {
  while (true) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
    // Older releases of libarchive only warn of a wrong checksum.
    check(status == ARCHIVE_WARN && format_ == Format::ZipWithoutHash ? ARCHIVE_FAILED : status);
    if (status == ARCHIVE_EOF) return {};
    if (size == 0) continue;
    if (offset != position_) throw BadArchive(name_, "it has a file with holes");
    position_ += static_cast<std::int64_t>(size);
    return {static_cast<const char*>(bytes), size};
  }
}

}  // namespace cukit
