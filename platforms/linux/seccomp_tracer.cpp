#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "base/version.hpp"
#include "child.hpp"

namespace cukit::os {
namespace {

// The kernel's interface, which the oldest headers that cukit builds with lack.
struct Notification {
  std::uint64_t id;
  std::uint32_t thread;
  std::uint32_t flags;
  SystemCall call;
};
struct NotificationReply {
  std::uint64_t id;
  std::int64_t value;
  std::int32_t error;
  std::uint32_t flags;
};
constexpr std::uint32_t kNotifyAction = 0x7fc00000;
constexpr std::uint32_t kContinueCall = 1;
constexpr unsigned long kWakeOnSameProcessor = 1;
constexpr unsigned long kReceive = _IOWR('!', 0, Notification);
constexpr unsigned long kSend = _IOWR('!', 1, NotificationReply);
constexpr unsigned long kSetFlags = _IOW('!', 4, std::uint64_t);

// Linux 5.0 to 5.4 send notifications, but cannot let the call go on.
bool can_continue_calls() {
  utsname names{};
  uname(&names);
  const std::string_view release = names.release;
  return Version::parse(release.substr(0, release.find('.', release.find('.') + 1))) >= Version{5, 5};
}

class SeccompTracer final : public Tracer {
 public:
  using Tracer::Tracer;
  ~SeccompTracer() override { stop_serving(); }

  // A filter cannot be taken off, so a thread of its own takes it on and passes it to the program. The server
  // starts first, since nothing else could answer that thread.
  bool start(const std::function<pid_t()>& spawn) {
    std::promise<int> listener;
    server_ = std::jthread([this, installed = listener.get_future().share()] {
      try {
        serve(Descriptor(installed.get()));
      } catch (const std::future_error&) {  // NOLINT(bugprone-empty-catch): the other thread did not start
      }
    });
    std::packaged_task<pid_t()> start_child([&spawn, this, listener = std::move(listener)]() mutable {
      spawner_id_ = static_cast<pid_t>(syscall(SYS_gettid));
      // A signal's handler writes. Before the server has the listener, nobody could answer that call.
      sigset_t every_signal;
      sigset_t usual_mask;
      sigfillset(&every_signal);
      pthread_sigmask(SIG_BLOCK, &every_signal, &usual_mask);
      const int descriptor = filter_system_calls(kNotifyAction, kNewListener);
      listener.set_value(descriptor);
      pthread_sigmask(SIG_SETMASK, &usual_mask, nullptr);
      return descriptor < 0 ? 0 : spawn();
    });
    std::future<pid_t> spawned = start_child.get_future();
    spawner_ = std::jthread([this, start_child = std::move(start_child)]() mutable {
      start_child();
      is_over_.wait(false);
      // Any filtered call wakes the server, which therefore needs no poll() before each notification.
      syscall(SYS_write, -1, nullptr, 0);
    });
    child_ = spawned.get();
    return child_ != 0;
  }

  Completed wait() override {
    siginfo_t ending{};
    while (waitid(P_PID, child_, &ending, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    const bool has_ended = ending.si_pid == child_;
    stop_serving();
    decoder_.finish();
    const bool lost_write = decoder_.lost_write();
    Completed result = *reap_child(child_, 0);
    result.lost_write = lost_write;
    if (is_broken_ || !has_ended) result.ending = Ending::Lost;
    return result;
  }

 private:
  // Closing the listener fails every call that still waits.
  void serve(Descriptor listener) {
    ioctl(listener.get(), kSetFlags, kWakeOnSameProcessor);
    while (!is_over_ && !is_broken_) {
      Notification notification{};
      if (ioctl(listener.get(), kReceive, &notification) != 0) {
        is_broken_ = errno != EINTR && errno != ENOENT;
        continue;
      }
      const auto thread = static_cast<pid_t>(notification.thread);
      const bool goes_on = thread == spawner_id_ || decoder_.report(thread, notification.call, true);
      NotificationReply reply{
          .id = notification.id, .error = goes_on ? 0 : -ENOENT, .flags = goes_on ? kContinueCall : 0};
      int sent = 0;
      while ((sent = ioctl(listener.get(), kSend, &reply)) != 0 && errno == EINTR) continue;
      // Before Linux 5.19 a signal withdraws the call, which the program then makes again.
      if (sent != 0 && errno == ENOENT) decoder_.withdraw_last_call();
      is_broken_ = sent != 0 && errno != ENOENT;
    }
    listener.close();
  }

  void stop_serving() {
    is_over_ = true;
    is_over_.notify_all();
    server_ = {};
    spawner_ = {};
  }

  std::atomic<bool> is_over_ = false;
  bool is_broken_ = false;
  pid_t spawner_id_ = 0;
  std::jthread spawner_;
  std::jthread server_;
};

}  // namespace

std::unique_ptr<Tracer> trace_with_seccomp(FileMonitor& monitor, const std::function<pid_t()>& spawn) {
  if (!can_continue_calls()) return nullptr;
  auto tracer = std::make_unique<SeccompTracer>(monitor);
  return tracer->start(spawn) ? std::move(tracer) : nullptr;
}

}  // namespace cukit::os
