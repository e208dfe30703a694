#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "os/types.hpp"

namespace cukit {

// What has gone wrong with a server lately. The compiles of a build are separate processes, so this is kept
// in the user's cache folder.
class RemoteTrouble {
 public:
  enum class Service { Cache, Execution };

  RemoteTrouble(const std::string& shown_address, Service service);

  void record(std::string_view reason) const;
  void clear() const;

  // No compile uses the service for this long, or until clear().
  void pause(std::chrono::milliseconds time) const;
  bool is_paused() const;

  // The last trouble in words, if it is recent.
  std::optional<std::string> words() const;
  // The same, but only for the first of a build's compiles that asks about this server, for either service.
  std::optional<std::string> take_note() const;

  // A service may keep other state of its own here.
  const Path& folder() const { return folder_; }

 private:
  void forget_note_unless_troubled() const;

  Path folder_;
  Path file_;
  Path pause_file_ = file_.string() + "-pause";
  std::string subject_;
};

// Trouble is recorded again and again while a build runs, so an older record was another build's.
bool is_recent_record(const Path& file);

}  // namespace cukit
