#pragma once

#include "compile/compile.hpp"
#include "detect/inventory.hpp"
#include "exec/journal.hpp"

// What a build's compiles tell `cukit exec` about their work, and what that shows of it.
namespace cukit {

// Does what compile() does, and within a build tells the journal when it starts and ends.
CompileReport reported_compile(const os::Command& command, CompileEngine& engine,
                               const CompileOptions& options);

class BuildProgress {
 public:
  // Made as the build begins.
  explicit BuildProgress(const Journal& journal) : journal_(journal) {}

  // One line about the files that are done and running; empty while none is being compiled.
  std::string status() const;
  // Empty for a short build.
  std::string summary() const;
  // Empty unless building only for this machine's GPUs would have saved over a minute.
  std::string only_arch_advice(const HostCompiler& host) const;

 private:
  const Journal& journal_;
  std::chrono::system_clock::time_point began_ = std::chrono::system_clock::now();
};

}  // namespace cukit
