#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "os/jobserver.hpp"
#include "run/processor_pool.hpp"

namespace cukit {

// What one compile holds of the pool. One stage always runs, as nvcc would. Each further one needs a spare
// processor, and a token from make's jobserver if there is one. Safe to use from many threads.
class CompileSlots {
 public:
  explicit CompileSlots(ProcessorPool pool = ProcessorPool());

  // The executor occupies a slot before it starts a stage, and vacates it afterwards. A vacant slot is kept
  // for the next stage until give_back_spare().
  bool try_occupy();
  void vacate();
  void give_back_spare();

  // Called before any stage starts, if each tool will wait in the pool's queue. Stages then need no slot.
  void leave_to_queue() { uses_queue_ = true; }
  const ProcessorPool& pool() const { return pool_; }

  struct Threads {
    unsigned count = 1;
    Slot slots;
  };
  // Takes idle slots for a tool that can use up to `most` threads. Other stages of this compile may still
  // start in them, since such a tool works in one thread for much of its time.
  Threads take_threads(unsigned most);

 private:
  Slot try_take_another();
  bool try_hold(std::size_t count);

  ProcessorPool pool_;
  std::unique_ptr<os::Jobserver> jobserver_;
  bool uses_queue_ = false;
  std::mutex mutex_;
  std::vector<Slot> held_;
  std::size_t occupied_ = 0;
  std::size_t threaded_tools_ = 0;
  std::size_t extra_threads_ = 0;
};

// The address of the jobserver that MAKEFLAGS names, if any.
std::optional<std::string> jobserver_address(std::string_view makeflags);

}  // namespace cukit
