#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "install/conda/repodata.hpp"

namespace cukit {

// A channel's index for one platform, noarch included. Only the packages asked for are ever in memory; the
// index itself stays on disk as it was served, and is fetched again after half an hour.
class CondaChannel {
 public:
  CondaChannel(std::string address, std::string subdir);

  // Makes these names known, in one pass over the index.
  void load(const std::set<std::string>& names);
  // Best first. Null for a name that is not known yet.
  const std::vector<CondaRecord>* records(const std::string& name);
  // The JSON text of a known package's record; nothing when the index no longer has that file.
  std::optional<std::string> record_text(const Package& package) const;

 private:
  // By name, then by path.
  using RecordTexts = std::map<std::string, std::map<std::string, std::string>, std::less<>>;
  using NameFilter = std::function<bool(std::string_view name)>;

  bool is_expected(std::string_view name) const;
  RecordTexts scan_subdir(const std::string& subdir, const NameFilter& keep) const;

  std::string address_;
  Strings subdirs_;
  Strings expected_;
  bool scanned_ = false;
  std::set<std::string, std::less<>> loaded_;
  RecordTexts texts_;
  std::map<std::string, std::vector<CondaRecord>> parsed_;
};

}  // namespace cukit
