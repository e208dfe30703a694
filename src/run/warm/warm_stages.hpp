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

// Decides for one compile which tools resume a resident, which become one, and which just run. Safe to use
// from many threads.
class WarmStages {
 public:
  struct Outcome {
    os::Completed result;
    bool is_resumed = false;
  };

  explicit WarmStages(WarmMode mode);

  // Any doubt ends in a fresh run.
  Outcome run(const ToolRun& run);
  // Whether this compile's source is being kept warm. It is known once the source is preprocessed.
  bool is_active() const { return is_active_; }

 private:
  struct Preprocessed {
    Path source;
    Path file;
    Cut cut;
  };

  Outcome preprocess(const ToolRun& run);
  Outcome parse(const ToolRun& run);
  Outcome compile_host(const ToolRun& run);
  void cut_if_edited(const ToolRun& run, const os::Completed& result);
  void remember(const ToolRun& run, Cut cut);
  std::optional<Preprocessed> find(const Path& path, Path Preprocessed::* field);

  WarmMode mode_;
  std::atomic<bool> is_active_ = false;
  std::mutex mutex_;
  std::vector<Preprocessed> preprocessed_;
  std::vector<std::future<void>> background_;  // last, so that it ends before the rest goes
};

}  // namespace cukit
