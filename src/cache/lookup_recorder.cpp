#include "cache/lookup_recorder.hpp"

#include "base/text.hpp"

namespace cukit {
LookupRecorder::Folder& LookupRecorder::folder_at(const std::string& path) {
  const auto [place, is_new] = folders_.try_emplace(path);
  Folder& folder = place->second;
  if (!is_new) return folder;
  folder.stamp = os::stamp_of(path);
  std::error_code problem;
  for (fs::directory_iterator entry(path, problem), end; !problem && entry != end; entry.increment(problem)) {
    std::error_code ignored;
    Listed kind = Listed::Link;
    if (!entry->is_symlink(ignored)) kind = entry->is_directory(ignored) ? Listed::Folder : Listed::File;
    folder.listing.emplace(entry->path().filename().string(), kind);
  }
  folder.readable = !problem;
  return folder;
}

EntryKind LookupRecorder::first_ask(const std::string& path, const Folder& folder, const std::string& name) {
  const auto listed = folder.listing.find(name);
  const bool is_listed = listed != folder.listing.end();
  if (!is_listed && folder.readable && name != "." && name != "..") return EntryKind::Absent;
  if (is_listed && listed->second == Listed::Link) {
    links_.push_back(Path(path) / name);
  } else if (is_listed && listed->second == Listed::Folder) {
    return EntryKind::Folder;
  } else if (is_listed && !start_.may_precede_change(*folder.stamp)) {
    return EntryKind::File;
  }
  const std::optional<os::FileStamp> stamp = os::stamp_of(Path(path) / name);
  if (!stamp) return EntryKind::Absent;
  if (stamp->is_folder) return EntryKind::Folder;
  if (start_.may_precede_change(*stamp)) raced_ = Path(path) / name;
  return EntryKind::File;
}

bool LookupRecorder::look_up(const std::string& folder, std::string_view name, bool absence_matters) {
  std::string path = name.starts_with('/') ? "/" : folder;
  while (!name.empty()) {
    const std::string step(name.substr(0, name.find('/')));
    name.remove_prefix(std::min(step.size() + 1, name.size()));
    if (step.empty()) continue;
    Folder& here = folder_at(path);
    if (!here.stamp) return false;
    auto answer = here.asked.find(step);
    if (answer == here.asked.end()) answer = here.asked.emplace(step, first_ask(path, here, step)).first;
    if (answer->second == EntryKind::Absent && absence_matters && start_.may_precede_change(*here.stamp)) {
      raced_ = path;
    }
    if (answer->second != EntryKind::Folder) return answer->second == EntryKind::File && name.empty();
    path.append("/").append(step);
  }
  return false;
}

std::optional<Path> LookupRecorder::add_claims_to(Evidence& evidence) const {
  for (const auto& [path, folder] : folders_) {
    const std::optional<os::FileStamp> settled = start_.if_settled(folder.stamp);
    // Installed headers rarely get a new neighbour, and the names asked of them would fill megabytes.
    const bool is_installed = settled && path.starts_with('/') && contains(path, "/include");
    if (!folder.stamp || is_installed) {
      evidence.claim_stamp(path, folder.stamp);
    } else {
      evidence.claim_entries(path, settled, folder.asked);
    }
  }
  for (const Path& link : links_) evidence.claim_destination(link);
  return raced_;
}

}  // namespace cukit
