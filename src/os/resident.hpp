#pragma once

#include "os/process.hpp"

// A resident is a tool that has read the start of its input and waits; each compile resumes a fork of it.
// Its keeper is a cukit process that outlives the compile, and reports the tool's use of files to whichever
// compile it is serving. They share a folder, in which the tool finds these:
//
//   stdout, stderr   its streams, which every fork appends to
//   head/            the files that it has open before the pause
//   work             a link to head/, and then to the folder in which a fork opens the same names again
//   source0, ...     what it reads in place of PausedJob::sources
//   rest0, ...       what a fork writes over the end of each of those, in memory
namespace cukit::os {

// A preprocessor pauses when it looks for this file.
inline constexpr const char* kPauseFile = "/cukit/pause";

struct PausedJob {
  Command command;
  std::string input;  // a name in head/; the tool pauses at the end of that file
  Strings sources;    // files of a preprocessor, spelled as it opens them
  bool stderr_as_terminal = false;
};

// A folder below `parent` for this user on this machine, which nobody else can enter. Gives nothing where
// there can be no residents.
std::optional<Path> residents_folder(const Path& parent);
// Differs between processes that must not share a resident: in two containers, where a path may mean
// different files, or in two jobs, which have their own processors and memory.
std::string process_surroundings();
// Whether a program such as strace follows this process, and would wait for all that it leaves behind.
bool is_traced();

// Both give nothing if the tool or its keeper is lost or suspended. The streams are in the folder, not in the
// result. After a start, `peak_memory` is what the paused tool holds.
std::optional<Completed> start_resident(const Command& keeper, const CaptureOptions& options);
std::optional<Completed> resume_resident(const Path& folder, const CaptureOptions& options);

// These are for the keeper. The first leaves the starter's session and descriptors, before any thread runs.
void become_keeper();
// Whether the process that adopted this keeper has only keepers left, and waits for them.
bool is_awaited();
// Returns when the tool is gone, or has been ended after a stop request.
void keep_paused(const Path& folder, const PausedJob& job, const std::stop_token& stop);
// In place of that, lets the starter go on while this process works at the lowest priority.
void keep_in_background();

}  // namespace cukit::os
