#include "install/archive/unpack.hpp"

#include "base/text.hpp"
#include "install/archive/reader.hpp"
#include "net/address.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Microsoft's zips follow the Open Packaging Conventions, which spell each name as in a URL.
bool is_open_package(std::string_view name) { return name.ends_with(".vsix") || name.ends_with(".nupkg"); }

class EntryWriter {
 public:
  EntryWriter(std::string name, Path folder, Placement place, UnpackLimits limits)
      : name_(std::move(name)), folder_(std::move(folder)), place_(std::move(place)), limits_(limits) {}

  void unpack_all(ArchiveReader& reader) {
    while (const std::optional<ArchiveEntry> entry = reader.next_entry()) {
      os::throw_if_interrupted();
      if (++entries_ > limits_.entries) {
        throw BadArchive(name_, formatted("it has more than {} entries", limits_.entries));
      }
      check_size(entry->size);
      const std::optional<std::string> path = placed(entry->path);
      if (path) {
        unpack_entry(reader, *entry, *path);
      } else {
        bytes_ += entry->size;
      }
    }
  }

  std::vector<Link> take_links() { return std::move(links_); }

 private:
  void check_size(std::uint64_t more) const {
    if (more <= limits_.bytes - bytes_) return;
    throw BadArchive(name_, formatted("it unpacks to more than {}", readable_size(limits_.bytes)));
  }

  std::optional<std::string> placed(const std::string& entry_path) const {
    const std::optional<std::string> path =
        confined_path(is_open_package(name_) ? percent_decoded(entry_path) : entry_path);
    if (!path) throw BadArchive(name_, formatted("`{}` leaves the archive's folder", entry_path));
    return path->empty() ? std::nullopt : place_(*path);
  }

  void unpack_entry(ArchiveReader& reader, const ArchiveEntry& entry, const std::string& path) {
    const Path file = folder_ / path;
    switch (entry.kind) {
      case ArchiveEntry::Kind::Folder:
        make_folder(file);
        return;
      case ArchiveEntry::Kind::File:
        write_content(reader, entry, file);
        return;
      case ArchiveEntry::Kind::Symlink:
        links_.push_back({path, entry.link_target});
        return;
      case ArchiveEntry::Kind::HardLink:
        link_to_earlier(entry, file);
        return;
      case ArchiveEntry::Kind::Other:
        throw BadArchive(name_, formatted("`{}` is not a plain file, folder or link", entry.path));
    }
  }

  void make_folder(const Path& folder) {
    if (folder == last_folder_) return;
    fs::create_directories(folder);
    last_folder_ = folder;
  }

  void write_content(ArchiveReader& reader, const ArchiveEntry& entry, const Path& file) {
    make_folder(file.parent_path());
    FileWriter writer(file);
    std::string start;
    for (std::string_view block = reader.next_block(); !block.empty(); block = reader.next_block()) {
      os::throw_if_interrupted();
      check_size(block.size());
      bytes_ += block.size();
      start += block.substr(0, 4 - start.size());
      writer.write(block);
    }
    writer.close();
    if (entry.executable.value_or(start == "\177ELF" || start.starts_with("#!"))) {
      fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
    }
  }

  void link_to_earlier(const ArchiveEntry& entry, const Path& file) {
    const std::optional<std::string> original = placed(entry.link_target);
    if (!original || !fs::is_regular_file(folder_ / *original)) {
      throw BadArchive(name_, formatted("`{}` is a link to a file that it does not hold", entry.path));
    }
    make_folder(file.parent_path());
    std::error_code no_links_here;
    fs::create_hard_link(folder_ / *original, file, no_links_here);
    if (!no_links_here) return;
    const std::uint64_t size = fs::file_size(folder_ / *original);
    check_size(size);
    bytes_ += size;
    fs::copy_file(folder_ / *original, file, fs::copy_options::skip_existing);
  }

  std::string name_;
  Path folder_;
  Placement place_;
  UnpackLimits limits_;
  std::uint64_t bytes_ = 0;
  std::uint64_t entries_ = 0;
  Path last_folder_;
  std::vector<Link> links_;
};

}  // namespace

std::optional<std::string> confined_path(std::string_view path) {
  if (path.starts_with('/') || contains(path, "\\") || contains(path, std::string_view("\0", 1)))
    return std::nullopt;
  Strings steps = split(path, "/");
  std::erase(steps, ".");
  for (const std::string& step : steps) {
    // Windows reads a colon as a drive or a stream, and ignores dots and spaces at the end of a name.
    const bool misread =
        os::is_windows() && (contains(step, ":") || step.ends_with('.') || step.ends_with(' '));
    if (step == ".." || misread) return std::nullopt;
  }
  return join(steps, "/");
}

std::vector<Link> unpack(const ByteSource& bytes, const std::string& archive_name, const Path& folder,
                         const Placement& place, UnpackLimits limits) {
  using Format = ArchiveReader::Format;
  const bool is_conda = archive_name.ends_with(".conda");
  const bool is_zip = is_conda || archive_name.ends_with(".zip") || archive_name.ends_with(".whl") ||
                      is_open_package(archive_name);
  EntryWriter entries(archive_name, folder, place, limits);
  ArchiveReader reader(bytes, is_zip ? Format::Zip : Format::Tar, archive_name);
  if (!is_conda) {
    entries.unpack_all(reader);
    return entries.take_links();
  }
  // A .conda is a zip of two tar archives: the files, and what describes them.
  while (const std::optional<ArchiveEntry> member = reader.next_entry()) {
    if (!member->path.ends_with(".tar.zst")) continue;
    ArchiveReader inner([&] { return reader.next_block(); }, Format::Tar, archive_name);
    entries.unpack_all(inner);
  }
  return entries.take_links();
}

}  // namespace cukit
