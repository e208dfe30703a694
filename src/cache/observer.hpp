#pragma once

#include <map>
#include <mutex>
#include <variant>

#include "cache/evidence.hpp"
#include "cache/include_scan.hpp"
#include "cache/lookup_recorder.hpp"

namespace cukit {

// Why a result must not be stored.
struct Uncacheable {
  std::string reason;
};

using Observation = std::variant<Evidence, Uncacheable>;

// What one run of a preprocessor or compiler used.
struct HeaderUse {
  Paths files_read;
  Paths header_folders;
  Strings definitions;  // the values of its -D options
  Paths search_order;   // if known, lets the evidence end each search where the compiler did
};

// Gathers evidence after a tool has run. Safe to use from many threads.
class Observer {
 public:
  explicit Observer(StartTime start) : start_(start) {}

  Observation observe_headers(const HeaderUse& use);
  // Programs and their data, by stamp. A bare name is one that was found through `search_path`.
  Observation observe_tools(const Paths& tools, const Paths& search_path) const;

 private:
  struct ScannedFile {
    os::FileStamp stamp;
    std::string hash;
    IncludeScan scan;
  };

  // Null for a file that is gone, or may have changed since the start.
  const ScannedFile* scanned(const Path& file);

  StartTime start_;
  std::mutex mutex_;
  std::map<std::string, ScannedFile> scans_;
};

}  // namespace cukit
