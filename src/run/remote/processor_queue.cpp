#include "run/remote/processor_queue.hpp"

#include "base/home.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

// Hundreds of stages may wait. Only the one that holds the lease at the head of its priority's line watches
// the processors closely; the others look at that lease now and then.
namespace cukit {

ProcessorQueue::ProcessorQueue() : size_(job_limit()), folder_(cache_folder() / "queues" / os::host_name()) {}

std::unique_ptr<Lease> ProcessorQueue::first_free(std::string_view kind, unsigned count) const {
  for (unsigned place = 0; place < count; ++place) {
    if (auto lease = Lease::try_take(folder_ / formatted("{}-{}", kind, place))) return lease;
  }
  return nullptr;
}

Path ProcessorQueue::head_of(Priority priority) const {
  return folder_ / (priority == Priority::High ? "head-high" : "head-low");
}

Slot ProcessorQueue::wait(Priority priority, const std::stop_token& stop,
                          std::optional<std::chrono::milliseconds> limit) const {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  std::unique_ptr<Lease> head;
  while (!stop.stop_requested()) {
    if (!head) head = Lease::try_take(head_of(priority));
    if (head && (priority == Priority::High || Lease::is_free(head_of(Priority::High)))) {
      if (Slot processor = first_free("processor", size_)) return processor;
    }
    const auto waited =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
    if (limit && waited > *limit) break;
    os::sleep_for(head ? 5ms : std::clamp(waited / 10, 5ms, 250ms));
  }
  return nullptr;
}

Slot ProcessorQueue::try_take_idle(unsigned most) const {
  if (!Lease::is_free(head_of(Priority::High)) || !Lease::is_free(head_of(Priority::Low))) return nullptr;
  Slot share = first_free("long", most);
  Slot processor = share ? first_free("processor", size_) : nullptr;
  if (!processor) return nullptr;
  return std::make_shared<std::pair<Slot, Slot>>(std::move(share), std::move(processor));
}

}  // namespace cukit
