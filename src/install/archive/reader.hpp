#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "base/byte_streams.hpp"
#include "base/error.hpp"

struct archive;

namespace cukit {

// An archive that is damaged, or holds something that cukit refuses.
class BadArchive : public Error {
 public:
  BadArchive(std::string_view archive, std::string_view problem);
};

struct ArchiveEntry {
  enum class Kind { File, Folder, Symlink, HardLink, Other };

  Kind kind = Kind::Other;
  std::string path;
  std::string link_target;
  std::uint64_t size = 0;  // 0 when the archive tells only afterwards
  // Nothing in a zip, which keeps the modes at its very end.
  std::optional<bool> executable;
};

// Reads a stream in one pass, undoing zstd, xz or bzip2.
class ArchiveReader {
 public:
  // The checksums of a zip are tested only where no hash covers the whole file.
  enum class Format { Zip, ZipWithoutHash, Tar, SingleFile };

  ArchiveReader(ByteSource source, Format format, std::string name);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() = default;

  std::optional<ArchiveEntry> next_entry();
  // The current entry's content, as a ByteSource.
  std::string_view next_block();

 private:
  void check(int status);

  ByteSource source_;
  Format format_;
  std::string name_;
  std::exception_ptr source_failure_;
  std::int64_t position_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace cukit
