#include "cache/observer.hpp"

#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

Uncacheable changed_meanwhile(const Path& path) { return {formatted("{} changed during the compile", path)}; }

std::string folder_of(const Path& file) { return file.has_parent_path() ? file.parent_path().string() : "."; }

// The ways in which a compiler may print a folder's name at the start of a header's path.
Strings spellings_of(const Paths& folders) {
  Strings prefixes;
  for (const Path& folder : folders) {
    std::string given = (folder / "").string();
    while (given.starts_with("./")) given.erase(0, 2);
    prefixes.push_back(given);
    prefixes.push_back((real_path(folder) / "").string());
  }
  return prefixes;
}

// Replays, generously, every search for a header that a compile may have made.
class SearchReplay {
 public:
  SearchReplay(const HeaderUse& use, LookupRecorder& lookups)
      : use_(use), prefixes_(spellings_of(use.header_folders)), lookups_(lookups) {}

  void add(const Path& file, const IncludeScan& scan) {
    const std::string folder = folder_of(file);
    for (const HeaderName& header : scan.included) {
      written_.insert(header.name);
      if (header.quoted) lookups_.look_up(folder, header.name);
    }
    continued_.insert(scan.continued.begin(), scan.continued.end());
    // People do not delete system headers in mid-compile, but busy build folders change all the time.
    const bool is_users = !contains(folder, "/include");
    for (const HeaderName& header : scan.mentioned) {
      mentioned_[header.name] |= is_users && scan.tests_for_headers;
      if (header.quoted) {
        lookups_.look_up(folder, header.name);
        quoted_mentions_.insert(header.name);
      }
    }
    if (scan.has_computed_include || scan.tests_for_headers) computing_folders_.insert(folder);
    const std::string path = file.string();
    for (const std::string& prefix : prefixes_) {
      if (path.starts_with(prefix) && !(prefix.empty() && file.is_absolute())) {
        resolved_.insert(path.substr(prefix.size()));
      }
    }
  }

  void finish() {
    std::set<std::string> computed = quoted_mentions_;
    std::ranges::set_difference(resolved_, written_, std::inserter(computed, computed.end()));
    for (const std::string& folder : computing_folders_) {
      for (const std::string& name : computed) lookups_.look_up(folder, name);
    }
    // -include looks in the working folder first.
    for (const std::string& name : resolved_) lookups_.look_up(".", name);
    written_.merge(resolved_);
    for (const Path& folder : use_.header_folders) {
      if (has(use_.search_order, folder)) continue;
      for (const std::string& name : written_) lookups_.look_up(folder.string(), name);
    }
    for (const Path& folder : use_.search_order) {
      std::erase_if(written_, [&, path = folder.string()](const std::string& name) {
        return lookups_.look_up(path, name) && !continued_.contains(name) && !continued_.contains("");
      });
    }
    for (const Path& folder : use_.header_folders) {
      const std::string path = folder.string();
      for (const auto& [name, absence_matters] : mentioned_) lookups_.look_up(path, name, absence_matters);
    }
  }

 private:
  const HeaderUse& use_;
  Strings prefixes_;
  LookupRecorder& lookups_;
  std::set<std::string> written_;   // as #include lines spell them
  std::set<std::string> resolved_;  // the files read, relative to a header folder
  std::set<std::string> continued_;
  std::map<std::string, bool> mentioned_;
  std::set<std::string> quoted_mentions_;
  std::set<std::string> computing_folders_;  // of files that take a header's name from a macro
};

IncludeScan scan_definitions(const Strings& definitions) {
  std::string text;
  for (std::string definition : definitions) {
    if (const std::size_t equals = definition.find('='); equals != std::string::npos)
      definition[equals] = ' ';
    text += "#define " + definition + "\n";
  }
  return scan_includes(text);
}

}  // namespace

const Observer::ScannedFile* Observer::scanned(const Path& file) {
  if (const auto known = scans_.find(file.string()); known != scans_.end()) {
    return os::stamp_of(file) == known->second.stamp ? &known->second : nullptr;
  }
  // The stamp comes last, so that it also covers our own reading.
  const std::optional<std::string> content = is_file(file) ? try_read_file(file) : std::nullopt;
  const std::optional<os::FileStamp> stamp = os::stamp_of(file);
  if (!content || !stamp || start_.may_precede_change(*stamp)) return nullptr;
  return &(scans_[file.string()] = {*stamp, hash_of(*content), scan_includes(*content)});
}

Observation Observer::observe_headers(const HeaderUse& use) {
  // One at a time: the passes of a compile read nearly the same files, which the first then scans for all.
  const std::scoped_lock lock(mutex_);
  Evidence evidence;
  LookupRecorder lookups(start_);
  SearchReplay search(use, lookups);
  const IncludeScan definitions = scan_definitions(use.definitions);
  if (!definitions.unpredictable.empty()) return Uncacheable{"a -D option uses " + definitions.unpredictable};
  search.add("command line", definitions);
  for (const Path& file : use.files_read) {
    const ScannedFile* const found = scanned(file);
    if (found == nullptr) return changed_meanwhile(file);
    if (!found->scan.unpredictable.empty())
      return Uncacheable{formatted("{} uses {}", file, found->scan.unpredictable)};
    evidence.claim_content(file, start_.if_settled(found->stamp), found->hash);
    search.add(file, found->scan);
  }
  search.finish();
  // GCC reports system headers by their real paths, which would hide a link that is pointed elsewhere.
  for (const Path& folder : use.header_folders) evidence.claim_destination(folder);
  if (const std::optional<Path> raced = lookups.add_claims_to(evidence)) return changed_meanwhile(*raced);
  return evidence;
}

Observation Observer::observe_tools(const Paths& tools, const Paths& search_path) const {
  Evidence evidence;
  for (const Path& tool : tools) {
    for (const Path& folder : tool.has_parent_path() ? Paths{""} : search_path) {
      const std::optional<os::FileStamp> stamp = os::stamp_of(folder / tool);
      if (stamp && start_.may_precede_change(*stamp)) return changed_meanwhile(folder / tool);
      evidence.claim_stamp(folder / tool, stamp);
      if (os::is_executable(folder / tool)) break;
    }
  }
  return evidence;
}

}  // namespace cukit
