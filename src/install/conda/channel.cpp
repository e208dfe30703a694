#include "install/conda/channel.hpp"

#include <array>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/parallel.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "install/archive/reader.hpp"
#include "install/platform.hpp"
#include "net/address.hpp"
#include "net/transfer.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

using IndexReading = std::function<void(const ByteSource&)>;

bool index_is_fresh(const Path& file) {
  std::error_code absent;
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(file, absent);
  return !absent && (std::chrono::abs(age) < std::chrono::minutes(30) || switch_is_on("CUKIT_OFFLINE"));
}

// The index is read as it arrives, and kept only if it could be read to its end.
void fetch_index(const Location& location, const Path& kept, const IndexReading& read) {
  Transfer transfer(location);
  const Path draft = Path(kept) += ".part";
  FileWriter writer(draft);
  const ByteSource bytes = [&] {
    const std::string_view block = transfer.next();
    writer.write(block);
    return block;
  };
  read(bytes);
  while (!bytes().empty()) continue;
  writer.close();
  os::rename(draft, kept);
}

void read_index(const Mirrors& mirrors, const std::string& subdir, const IndexReading& read) {
  // Some servers answer 403 for the compressed form, so any failure leads on to the plain one.
  Location location{.network = mirrors.network};
  KeyBuilder key;
  for (const std::string& folder : mirrors.location_of(subdir).addresses) {
    append(location.addresses, {folder + "/repodata.json.zst", folder + "/repodata.json"});
    key.add(shown_address(folder));
  }
  if (local_file_of(mirrors.addresses.front())) {
    Transfer transfer(location);
    read([&] { return transfer.next(); });
    return;
  }
  const Path kept = cache_folder() / "indexes" / key.key();
  const std::unique_ptr<Lease> lock = Lease::take_alone(Path(kept) += ".lock");
  if (index_is_fresh(kept)) {
    try {
      read(file_bytes(kept));
      return;
    } catch (const Error&) {
      fs::remove(kept);
    }
  }
  fetch_index(location, kept, read);
}

}  // namespace

CondaChannel::CondaChannel(Mirrors mirrors, std::string subdir)
    : mirrors_(std::move(mirrors)),
      subdirs_{std::move(subdir), "noarch"},
      expected_(source_facts("conda-forge").texts("expected")) {
  std::ranges::sort(expected_);
}

bool CondaChannel::is_expected(std::string_view name) const {
  const auto after = std::ranges::upper_bound(expected_, name, std::less());
  return after != expected_.begin() && name.starts_with(*std::prev(after));
}

CondaChannel::Scan CondaChannel::scan_subdir(const std::string& subdir, const NameFilter& keep) const {
  const std::string origin =
      formatted("{}/{}/repodata.json", shown_address(mirrors_.addresses.front()), subdir);
  Scan found;
  read_index(mirrors_, subdir, [&](const ByteSource& bytes) {
    found.texts.clear();
    ArchiveReader reader(bytes, ArchiveReader::Format::SingleFile, origin);
    reader.next_entry();
    found.base_url = scan_repodata([&] { return reader.next_block(); }, origin,
                                   [&](std::string_view file, std::string_view record) {
                                     const std::string_view name = conda_name_of_file(file);
                                     if (keep(name))
                                       found.texts[std::string(name)][formatted("{}/{}", subdir, file)] =
                                           record;
                                   });
  });
  return found;
}

void CondaChannel::load(const std::set<std::string>& names) {
  std::set<std::string, std::less<>> missing;
  for (const std::string& name : names) {
    if (!is_expected(name) && !loaded_.contains(name)) missing.insert(name);
  }
  if (scanned_ && missing.empty()) return;
  const NameFilter keep = [&](std::string_view name) {
    return missing.contains(name) || (!scanned_ && is_expected(name));
  };
  std::array<Scan, 2> found;
  parallel_for(found.size(), 2,
               [&](std::size_t index) { found.at(index) = scan_subdir(subdirs_[index], keep); });
  for (std::size_t index = 0; index < found.size(); ++index) {
    Scan& scan = found.at(index);
    for (auto& [name, by_path] : scan.texts) texts_[name].merge(by_path);
    if (scan.base_url) base_urls_[subdirs_[index]] = *scan.base_url;
  }
  loaded_.merge(missing);
  scanned_ = true;
}

const std::vector<CondaRecord>* CondaChannel::records(const std::string& name) {
  if (!loaded_.contains(name) && !(scanned_ && is_expected(name))) return nullptr;
  const auto [entry, is_new] = parsed_.try_emplace(name);
  if (is_new) {
    for (const auto& [path, text] : texts_[name]) {
      std::optional<CondaRecord> record = parse_conda_record(path, text);
      if (record && record->package.name == name) entry->second.push_back(*std::move(record));
    }
    sort_best_first(entry->second);
  }
  return &entry->second;
}

std::optional<std::string> CondaChannel::record_text(const Package& package) const {
  const auto by_path = texts_.find(package.name);
  if (by_path == texts_.end() || !by_path->second.contains(package.path)) return std::nullopt;
  return by_path->second.at(package.path);
}

// The place beside the index comes first: a lock file then needs no index, and a mirror that copied its
// index unchanged still serves its own files.
Location CondaChannel::location_of(const Package& package) {
  Location location = mirrors_.location_of(package.path);
  location.further_addresses = [this, package] { return addresses_under_base_url(package); };
  return location;
}

Strings CondaChannel::addresses_under_base_url(const Package& package) {
  const std::scoped_lock lock(base_urls_mutex_);
  load({});
  const std::string subdir = package.path.substr(0, package.path.find('/'));
  if (!base_urls_.contains(subdir)) return {};
  const std::string& base = base_urls_[subdir];
  const std::string link =
      base.substr(0, base.find_last_not_of('/') + 1) + package.path.substr(subdir.size());
  Strings addresses;
  for (const std::string& folder : mirrors_.location_of(subdir + "/").addresses) {
    if (const std::string address = resolve_address(folder, link); !has(addresses, address))
      addresses.push_back(address);
  }
  return addresses;
}

}  // namespace cukit
