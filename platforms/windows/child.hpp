#pragma once

#include <array>

#include "os/process.hpp"
#include "win32.hpp"

namespace cukit::os {

// A running program, in a job object with all that it starts. They end with this process, however it ends.
class Child {
 public:
  // `streams` become its stdin, stdout and stderr.
  Child(const Command& command, const std::array<HANDLE, 3>& streams);
  // Kills what was not waited for.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Signalled when the program has ended.
  HANDLE handle() const { return process_.get(); }
  // Ends the program and everything that it started, and waits until they no longer hold files.
  void kill_tree() const;
  // Waits for the exit code. What the program leaves running lives on: MSVC shares one mspdbsrv.exe
  // between compiles.
  int reap();

 private:
  Handle job_;
  Handle process_;
};

}  // namespace cukit::os
