#include "install/download.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "install/archive/reader.hpp"
#include "install/platform.hpp"
#include "net/address.hpp"
#include "net/transfer.hpp"

namespace cukit {
namespace {

// The kept bytes and then the server's, hashed and kept as they pass.
class HashedStream {
 public:
  HashedStream(const DownloadJob& job, DownloadProgress& progress)
      : job_(job),
        progress_(progress),
        limit_(job.package.size != 0 ? job.package.size : *source_facts("limits").integer("download_bytes")) {
    if (job.kept_file && is_file(*job.kept_file)) kept_ = file_bytes(*job.kept_file);
  }

  std::string_view next() {
    if (ended_) return {};
    const std::string_view block = next_block();
    hash_.append(block);
    count_ += block.size();
    progress_.bytes += block.size();
    ended_ = block.empty() || count_ > limit_;
    return ended_ ? std::string_view() : block;
  }

  // Reads to the end, and says what is wrong with the whole.
  std::optional<std::string> flaw() {
    while (!next().empty()) continue;
    if (writer_) writer_->close();
    kept_ = nullptr;
    if (count_ > limit_) return formatted("it is longer than {} bytes", limit_);
    const std::string digest = hex_of(hash_.finish());
    if (digest == job_.package.sha256) return std::nullopt;
    return formatted("its SHA-256 is {}, not {}", digest, job_.package.sha256);
  }

  std::string address() const { return transfer_ ? transfer_->final_address() : job_.package.path; }
  bool resumed() const { return resumed_; }
  std::uint64_t count() const { return count_; }

 private:
  std::string_view next_block() {
    if (kept_) {
      const std::string_view block = kept_();
      progress_.resumed_bytes += block.size();
      resumed_ = resumed_ || !block.empty();
      if (!block.empty()) return block;
      kept_ = nullptr;
      if (count_ == limit_) return {};
    }
    if (!transfer_) {
      transfer_.emplace(job_.location,
                        TransferOptions{.offset = count_, .size = job_.package.size, .stop = job_.stop});
      if (job_.kept_file) writer_.emplace(*job_.kept_file, FileWriter::Start::AtEnd);
    }
    const std::string_view block = transfer_->next();
    if (writer_) writer_->write(block);
    return block;
  }

  const DownloadJob& job_;
  DownloadProgress& progress_;
  std::uint64_t limit_;
  std::uint64_t count_ = 0;
  bool resumed_ = false;
  bool ended_ = false;
  Hasher hash_;
  ByteSource kept_;
  std::optional<Transfer> transfer_;
  std::optional<FileWriter> writer_;
};

}  // namespace

void download(const DownloadJob& job, DownloadProgress& progress,
              const std::function<void(const ByteSource&)>& consume) {
  while (true) {
    HashedStream stream(job, progress);
    // Damage on the way shows first as a bad archive. The hash tells the two apart.
    std::exception_ptr bad_archive;
    try {
      consume([&] { return stream.next(); });
    } catch (const BadArchive&) {
      bad_archive = std::current_exception();
    }
    const std::optional<std::string> flaw = stream.flaw();
    if (!flaw && bad_archive) std::rethrow_exception(bad_archive);
    if (!flaw) return;
    if (job.kept_file) fs::remove(*job.kept_file);
    if (!stream.resumed()) {
      throw Error(
          formatted("{} is not the file that was expected: {}", shown_address(stream.address()), *flaw),
          "nothing of it was kept; run this again, and if it recurs use another mirror");
    }
    progress.bytes -= stream.count();
  }
}

std::string sha256_of(const Path& file) {
  Hasher hash;
  const ByteSource bytes = file_bytes(file);
  for (std::string_view block = bytes(); !block.empty(); block = bytes()) hash.append(block);
  return hex_of(hash.finish());
}

}  // namespace cukit
