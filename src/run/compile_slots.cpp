#include "run/compile_slots.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cukit {

std::optional<std::string> jobserver_address(std::string_view makeflags) {
  std::optional<std::string> address;
  for (const std::string& word : split(makeflags, " ")) {
    if (word == "--") break;  // variables follow
    if (word.starts_with("--jobserver-auth=") || word.starts_with("--jobserver-fds=")) {
      address = word.substr(word.find('=') + 1);
    }
  }
  return address;
}

CompileSlots::CompileSlots(ProcessorPool pool) : pool_(std::move(pool)) {
  if (const auto address = jobserver_address(os::variable("MAKEFLAGS").value_or("")))
    jobserver_ = os::Jobserver::connect(*address);
}

Slot CompileSlots::try_take_another() {
  if (uses_queue_) return pool_.try_take_idle(pool_.jobs_for_long_work());
  if (held_.empty()) return pool_.take_anyway();
  Slot processor = held_.size() < pool_.jobs() ? pool_.try_take_spare() : nullptr;
  if (!processor || !jobserver_) return processor;
  const std::optional<char> token = jobserver_->try_take();
  if (!token) return nullptr;
  return {processor.get(), [this, processor, token](void*) { jobserver_->give_back(*token); }};
}

// Keeps what it could take, even if that is too little.
bool CompileSlots::try_hold(std::size_t count) {
  while (held_.size() < count) {
    Slot slot = try_take_another();
    if (!slot) return false;
    held_.push_back(std::move(slot));
  }
  return true;
}

bool CompileSlots::try_occupy() {
  if (uses_queue_) return true;
  const std::scoped_lock lock(mutex_);
  if (!try_hold(occupied_ + 1)) return false;
  ++occupied_;
  return true;
}

void CompileSlots::vacate() {
  const std::scoped_lock lock(mutex_);
  if (!uses_queue_) --occupied_;
}

void CompileSlots::give_back_spare() {
  const std::scoped_lock lock(mutex_);
  held_.resize(std::min(held_.size(), occupied_ + extra_threads_));
}

CompileSlots::Threads CompileSlots::take_threads(unsigned most) {
  const std::scoped_lock lock(mutex_);
  try_hold(occupied_ + extra_threads_ + most - 1);
  const std::size_t idle = held_.size() - occupied_;
  // An earlier tool may have taken them all. This one then gets an even share, and the two overlap.
  const std::size_t unused = std::max(idle, extra_threads_) - extra_threads_;
  const std::size_t extra = std::min<std::size_t>(std::max(unused, idle / ++threaded_tools_), most - 1);
  extra_threads_ += extra;
  return {static_cast<unsigned>(extra) + 1, {this, [extra](CompileSlots* slots) {
                                               const std::scoped_lock again(slots->mutex_);
                                               --slots->threaded_tools_;
                                               slots->extra_threads_ -= extra;
                                             }}};
}

}  // namespace cukit
