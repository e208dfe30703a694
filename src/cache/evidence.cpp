#include "cache/evidence.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cache/packing.hpp"
#include "os/stamp_reader.hpp"

namespace cukit {
namespace {

enum class Claim { Content, Entries, Stamp, Destination };

std::string packed_stamp(const std::optional<os::FileStamp>& stamp) {
  if (!stamp) return "";
  const std::int64_t fields[] = {stamp->size, stamp->modified_ns, stamp->changed_ns,
                                 static_cast<std::int64_t>(stamp->identity)};
  return {reinterpret_cast<const char*>(fields), sizeof fields};
}

// The folder comes first, so that sorting puts the claims about one folder's files together.
Packer start_claim(Claim kind, const Path& path) {
  const std::string text = path.string();
  const std::size_t name = text.rfind('/') + 1;
  Packer packer;
  packer.text(text.substr(0, name)).text(text.substr(name)).number(static_cast<std::int64_t>(kind));
  return packer;
}

std::string destination_of(const Path& path) {
  std::error_code nowhere;
  return fs::canonical(path, nowhere).string();
}

EntryKind kind_of(const Path& path) {
  const std::optional<os::FileStamp> stamp = os::stamp_of(path);
  if (!stamp) return EntryKind::Absent;
  return stamp->is_folder ? EntryKind::Folder : EntryKind::File;
}

std::optional<std::string> changed_entry(const Path& folder, Unpacker& entries) {
  while (!entries.at_end()) {
    const Path path = folder / entries.text();
    const auto kind = static_cast<EntryKind>(entries.number());
    if (kind_of(path) != kind)
      return formatted("{} {}", path, kind == EntryKind::Absent ? "appeared" : "is gone");
  }
  return std::nullopt;
}

std::optional<std::string> change_against(std::string_view claim, os::StampReader& stamps) {
  Unpacker fields(claim);
  std::string path(fields.text());
  path += fields.text();
  const auto kind = static_cast<Claim>(fields.number());
  const std::string_view recorded = fields.text();
  if (kind == Claim::Destination) {
    if (destination_of(path) == recorded) return std::nullopt;
    return formatted("{} leads elsewhere", path);
  }
  const bool comparable = kind == Claim::Stamp || !recorded.empty();
  if (comparable && packed_stamp(stamps.stamp_of(path)) == recorded) return std::nullopt;
  if (kind == Claim::Entries) return changed_entry(path, fields);
  if (kind == Claim::Content) {
    const std::optional<std::string> content = try_read_file(path);
    if (content && hash_of(*content) == fields.text()) return std::nullopt;
  }
  return formatted("{} changed", path);
}

}  // namespace

void Evidence::claim_content(const Path& file, const std::optional<os::FileStamp>& stamp,
                             std::string_view hash) {
  claims_.push_back(start_claim(Claim::Content, file).text(packed_stamp(stamp)).text(hash).take());
}

void Evidence::claim_entries(const Path& folder, const std::optional<os::FileStamp>& stamp,
                             const std::map<std::string, EntryKind>& entries) {
  Packer packer = start_claim(Claim::Entries, folder);
  packer.text(packed_stamp(stamp));
  for (const auto& [name, kind] : entries) packer.text(name).number(static_cast<std::int64_t>(kind));
  claims_.push_back(packer.take());
}

void Evidence::claim_stamp(const Path& file, const std::optional<os::FileStamp>& stamp) {
  claims_.push_back(start_claim(Claim::Stamp, file).text(packed_stamp(stamp)).take());
}

void Evidence::claim_destination(const Path& path) {
  claims_.push_back(start_claim(Claim::Destination, path).text(destination_of(path)).take());
}

void Evidence::merge(const Evidence& other) {
  append(claims_, other.claims_);
  std::ranges::sort(claims_);
  claims_.erase(std::ranges::unique(claims_).begin(), claims_.end());
}

std::optional<std::string> Evidence::first_change() const {
  // A hit's time is mostly these system calls; a thread pays for itself at a few hundred.
  constexpr std::size_t kClaimsPerThread = 400;
  std::vector<std::optional<std::string>> changes(claims_.size() / kClaimsPerThread + 1);
  parallel_for(changes.size(), changes.size() > 1 ? job_limit() : 1, [&](std::size_t part) {
    os::StampReader stamps;
    const std::size_t end = claims_.size() * (part + 1) / changes.size();
    for (std::size_t index = claims_.size() * part / changes.size(); index < end && !changes[part]; ++index) {
      changes[part] = change_against(claims_[index], stamps);
    }
  });
  std::erase(changes, std::nullopt);
  return changes.empty() ? std::nullopt : changes.front();
}

}  // namespace cukit
