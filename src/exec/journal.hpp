#pragma once

#include <string>

#include "exec/build.hpp"

// What the steps of a folder's builds have to say. They append to one file, and need no lock.
namespace cukit {

enum class Event {
  Output,        // a file that a compiler is about to write
  Repair,        // a phrase for the build's one note
  Component,     // it was installed on demand
  Architecture,  // one that another release could compile for
  Code,          // all that one compile makes: "sm_80,compute_80"
  Progress,      // a compile has started or ended, as progress.cpp words it
};

void record(const Build& build, Event event, const std::string& text);

Path journals_folder();
// As Journal::products(), for a file in that folder.
Paths products_of_journal(const Path& file);

class Journal {
 public:
  explicit Journal(const Path& folder);

  // Gives the build its id and this journal.
  void begin(Build& build);

  // Those of that build, without repeats.
  Strings events(Event event) const;

  // The objects, libraries and programs that this folder's builds have made, by their absolute paths.
  Paths products() const;

 private:
  Path file_;
  std::string id_;
  std::uintmax_t start_ = 0;
};

}  // namespace cukit
