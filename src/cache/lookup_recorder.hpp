#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cache/evidence.hpp"
#include "cache/start_time.hpp"

namespace cukit {

// Records what a search for names finds in folders, above all what it does not find: a header that
// appears there later would be included in place of the one that was.
class LookupRecorder {
 public:
  explicit LookupRecorder(StartTime start) : start_(start) {}

  // With `absence_matters`, a missing file counts as a race if its folder changed during the compile.
  // Returns whether the file is there.
  bool look_up(const std::string& folder, std::string_view name, bool absence_matters = false);

  // Adds the claims. Returns a path that changed during the compile, if any did.
  std::optional<Path> add_claims_to(Evidence& evidence) const;

 private:
  enum class Listed { File, Folder, Link };
  struct Folder {
    std::optional<os::FileStamp> stamp;
    bool readable = true;
    std::unordered_map<std::string, Listed> listing;
    std::map<std::string, EntryKind> asked;
  };

  Folder& folder_at(const std::string& path);
  EntryKind first_ask(const std::string& path, const Folder& folder, const std::string& name);

  StartTime start_;
  std::unordered_map<std::string, Folder> folders_;
  Paths links_;
  std::optional<Path> raced_;
};

}  // namespace cukit
