#pragma once

#include <string>

#include "cache/dependencies/recorder.hpp"
#include "os/process.hpp"
#include "run/action.hpp"

namespace cukit {

enum class Caching {
  Unwatched,  // nothing is learnt about it, so its whole command is not stored either
  Watched,    // it always runs, and what it reads counts for the whole command
  Local,      // its result is stored too, for this machine and these paths only
  InPlace,    // like Local, but its first output is too large to copy, and becomes a link into the cache
  Shared,     // its result also goes to the remote cache
};

// Which part of a stage's inputs is in its key.
enum class InputFilter { Everything, PreprocessedCode, HostCode };

// The steps that spend their time on headers, where a warm compile can save it. HostSource, the whole
// compile of a C or C++ file, is never warm.
enum class Phase { Other, Preprocessing, GccPreprocessing, Parsing, GccCodeGeneration, HostSource };

// Has cudafe++ or cicc work out a module id, and not read one.
inline constexpr const char* kMakeModuleId = "--gen_module_id_file";

using PathUses = std::vector<std::pair<os::Access, std::string>>;

// The unit of work: mostly one run of a tool. It is plain data, which gives the graph its edges, the cache
// its key and the log its words.
struct Stage {
  std::string name;  // "cicc compute_90"
  Path source;
  Action action;
  os::Command command;
  // These come first, and are in no key: they change how the outputs are made but not what they are.
  Strings unkeyed_arguments;

  // It starts once the earlier stages that write its inputs and order-only inputs have succeeded.
  Paths inputs;
  Paths order_only_inputs;
  Paths outputs;
  // The user's files that it writes. A serial compiler would never get to them after a failure, so the
  // stage also waits for every stage before it.
  Paths products;
  bool waits_for_all = false;  // as a link must, which reads files that the plan does not name
  int weight = 1;              // its usual duration, relative to the others
  // Why it may fail where nvcc's own command would not. If there is a reason, a failure goes to nvcc.
  std::string doubt;
  // If not zero, its arguments hold kSplitOption, whose count may be lowered to this when processors are
  // busy.
  unsigned fewest_threads = 0;

  Caching caching = Caching::Watched;
  ToolKind tool = ToolKind::Other;
  Phase phase = Phase::Other;
  InputFilter filter = InputFilter::Everything;
  bool records_lines = false;   // its options put line numbers into the output
  bool records_folder = false;  // they put the working folder there
  bool prints_context = false;  // it prints variables and the working folder, which reach no output
  Paths keyed_elsewhere;        // files and folders that it reads, and that a key already stands for
  // Where no tool can be watched, this says what it reads besides its inputs.
  std::optional<PathUses> declared_uses;
  Path module_id;  // the output with an id that may differ in every process
};

}  // namespace cukit
