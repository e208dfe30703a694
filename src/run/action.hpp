#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "os/types.hpp"

namespace cukit {

struct Stage;

struct DependencyStyle {
  std::string target;
  bool system_headers = true;
  bool phony_targets = false;
};

// What a stage does. Each kind is plain data, and has a perform() beside the planner that makes it.
namespace action {

// Runs the stage's command.
struct RunTool {};
// Removes the old archive first, since ar would add to it.
struct RunArchiver {};
// Lists the headers that the line markers of the inputs name.
struct WriteDependencyFile {
  Path source;
  DependencyStyle style;
  bool is_from_cl = false;
};
// Runs the preprocessor for cicc, and then writes the file's name into each assertion.
struct PreprocessPortably {};
// Rewrites the file names in PTX's line information.
struct MakePtxPortable {};

// For compile/nvcc/early_device_compile.hpp.
struct WriteModuleId {
  Path file;
};
struct CompileDeviceEarly {
  Path id_file;  // cudafe++'s
  bool id_may_differ_by_process = false;
};
struct CheckModuleId {
  Path id_file;
};

// For compile/nvcc/launch_stubs.hpp.
struct BorrowStubs {
  Path lenders_source;  // as preprocessed for the architecture that is built
  Path lenders_stubs;
  Path stubs;
};

// For compile/nvcc/early_host_compile.hpp.
struct WriteFrame {};
struct CompileAroundFrame {};
struct AssembleWithFatbin {
  std::shared_ptr<const Stage> in_one_step;  // nvcc's own host compile, for when the code cannot be put in
};

// For compile/msvc/cl_stages.hpp.
struct PreprocessWithCl {};
struct RecordClHeaders {
  struct Run {
    Strings options;
    Path source;
    std::optional<Path> output;  // nothing for the host compile, which keeps no preprocessed text
  };
  std::vector<Run> runs;
  std::int64_t began_ns = 0;  // a time before any of them
};
struct CompileWithCl {};
struct DeclarePtxSources {};

// For compile/host/engine.hpp.
struct FindRootsInText {};
struct CompileHostSource {};

// For compile/clang. A head is the start of the source that is precompiled.
struct Precompile {
  std::string head;
  Paths trusted_folders;
};
struct CompileWithClang {
  std::string head;
};
struct EmbedDeviceCode {
  std::string unit_id;
};
struct Deliver {
  Paths make_rules;  // what the passes read, for a dependency file
  std::optional<DependencyStyle> style;
};

}  // namespace action

using Action =
    std::variant<action::RunTool, action::RunArchiver, action::WriteDependencyFile,
                 action::PreprocessPortably, action::MakePtxPortable, action::WriteModuleId,
                 action::CompileDeviceEarly, action::CheckModuleId, action::BorrowStubs, action::WriteFrame,
                 action::CompileAroundFrame, action::AssembleWithFatbin, action::PreprocessWithCl,
                 action::RecordClHeaders, action::CompileWithCl, action::DeclarePtxSources,
                 action::Precompile, action::CompileWithClang, action::EmbedDeviceCode, action::Deliver,
                 action::FindRootsInText, action::CompileHostSource>;

}  // namespace cukit
