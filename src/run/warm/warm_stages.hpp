#pragma once

#include <atomic>
#include <future>
#include <mutex>

#include "run/warm/cut.hpp"
#include "run/warm/tool_run.hpp"

namespace cukit {

enum class WarmMode { Auto, On, Off };

// From CUKIT_WARM. Throws an Error for another value.
WarmMode warm_mode();

struct LocalResult {
  os::Completed result;
  bool is_resumed = false;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();  // after any wait
};

// Decides for one compile which tools resume a resident, which become one, and which just run. Safe to use
// from many threads.
class WarmStages {
 public:
  explicit WarmStages(WarmMode mode);

  // If anything goes wrong with a resident, the tool runs afresh.
  LocalResult run(const ToolRun& run);

 private:
  struct Preprocessed {
    Path source;
    Path file;
    Cut cut;
  };

  LocalResult preprocess(const ToolRun& run);
  LocalResult parse(ToolRun run);
  LocalResult compile_host(const ToolRun& run);
  void cut_if_edited(const ToolRun& run, const os::Completed& result);
  void remember(const ToolRun& run, Cut cut);
  std::optional<Preprocessed> find(const Path& path, Path Preprocessed::* field);

  WarmMode mode_;
  std::atomic<bool> is_active_ = false;  // a source of this compile is being kept warm
  std::mutex mutex_;
  std::vector<Preprocessed> preprocessed_;
  std::vector<std::future<void>> background_;  // last, so that it ends before the rest goes
};

}  // namespace cukit
