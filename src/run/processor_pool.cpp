#include "run/processor_pool.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"

// The pool is a folder of numbered leases. "0", "1", ... and "queued-0", ... each stand for a running tool,
// and there may be more of them than processors. Those that begin with "rule-" only keep the queue in order.
namespace cukit {
namespace {

constexpr std::string_view kQueuedLease = "queued-";
constexpr std::string_view kLongWorkLease = "rule-long-";

// Hundreds of tools may queue. Only the one with this lease watches the processors closely.
std::string_view head_of_queue(ProcessorPool::Priority priority) {
  return priority == ProcessorPool::Priority::High ? "rule-high-" : "rule-low-";
}

bool is_in_use(const Path& lease) {
  try {
    return !Lease::is_free(lease);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ProcessorPool::ProcessorPool(unsigned processors, unsigned jobs)
    : processors_(processors), jobs_(jobs), folder_(cache_folder() / "slots" / os::host_name()) {}

Slot ProcessorPool::first_free(std::string_view prefix, unsigned count) const {
  try {
    for (unsigned number = 0; number < count; ++number) {
      if (Slot lease = Lease::try_take(folder_ / formatted("{}{}", prefix, number))) return lease;
    }
    return nullptr;
  } catch (const Error&) {
    return std::make_shared<bool>();
  }
}

Slot ProcessorPool::take_anyway() const {
  const Slot lease = first_free("", 2 * processors_ + 2);
  return lease ? lease : std::make_shared<bool>();
}

Slot ProcessorPool::try_take_spare() const {
  const Slot spare = first_free("", processors_);
  const auto is_running_tool = [](const Path& lease) {
    return !lease.filename().string().starts_with("rule-") && is_renewed(lease) && is_in_use(lease);
  };
  return spare &&
                 std::cmp_less_equal(std::ranges::count_if(entries_of(folder_), is_running_tool), processors_)
             ? spare
             : nullptr;
}

bool ProcessorPool::has_waiting(Priority priority) const {
  return is_in_use(folder_ / formatted("{}0", head_of_queue(priority)));
}

Slot ProcessorPool::wait_in_queue(Priority priority, const std::stop_token& stop,
                                  std::optional<std::chrono::milliseconds> limit) const {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  for (Slot head; !stop.stop_requested();) {
    if (!head) head = first_free(head_of_queue(priority), 1);
    if (head && (priority == Priority::High || !has_waiting(Priority::High))) {
      if (Slot processor = first_free(kQueuedLease, jobs_)) return processor;
    }
    const auto waited =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
    if (limit && waited > *limit) break;
    os::sleep_for(head ? 5ms : std::clamp(waited / 10, 5ms, 250ms));
  }
  return nullptr;
}

Slot ProcessorPool::try_take_idle(unsigned most) const {
  if (has_waiting(Priority::High) || has_waiting(Priority::Low)) return nullptr;
  Slot share = first_free(kLongWorkLease, most);
  Slot processor = share ? first_free(kQueuedLease, jobs_) : nullptr;
  if (!processor) return nullptr;
  return std::make_shared<std::pair<Slot, Slot>>(std::move(share), std::move(processor));
}

}  // namespace cukit
