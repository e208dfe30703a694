#include "os/process.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "child.hpp"
#include "os/interrupt.hpp"
#include "win32.hpp"

namespace cukit::os {
namespace {

using Clock = std::chrono::steady_clock;

// Collects one stream of a child. It has a name because anonymous pipes cannot be read without waiting.
class OutputPipe {
 public:
  OutputPipe() : buffer_(kSize) {
    const std::wstring name = widen(R"(\\.\pipe\cukit-)" + random_name());
    ours_ = Handle(CreateNamedPipeW(
        name.c_str(), PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, 0, kSize, 0, nullptr));
    theirs_ = Handle(CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0, nullptr,
                                 OPEN_EXISTING, 0, nullptr));
    if (!ours_.is_open() || !theirs_.is_open()) throw Error("cannot make a pipe: " + system_reason());
    request_.hEvent = ready_.get();
    start_reading();
  }
  ~OutputPipe() { stop_reading(); }
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;

  HANDLE child_end() const { return theirs_.get(); }
  HANDLE ready_event() const { return ready_.get(); }

  // False when nothing has arrived.
  bool take_arrived() {
    DWORD count = 0;
    if (!reading_ || !GetOverlappedResult(ours_.get(), &request_, &count, FALSE)) return false;
    text_.append(buffer_.data(), count);
    start_reading();
    return true;
  }

  // Does not wait for the pipe to close: a server that the child has left behind may hold it for minutes.
  std::string finish() {
    while (take_arrived()) continue;
    text_.append(buffer_.data(), stop_reading());
    return std::move(text_);
  }

 private:
  static constexpr DWORD kSize = 65536;

  void start_reading() {
    reading_ = ReadFile(ours_.get(), buffer_.data(), kSize, nullptr, &request_) ||
               GetLastError() == ERROR_IO_PENDING;
  }

  // The bytes that the last request still brought.
  DWORD stop_reading() {
    DWORD count = 0;
    if (!std::exchange(reading_, false)) return 0;
    CancelIoEx(ours_.get(), &request_);
    return GetOverlappedResult(ours_.get(), &request_, &count, TRUE) ? count : 0;
  }

  Handle ours_;
  Handle theirs_;  // kept open, so that a read never fails for want of a writer
  Handle ready_ = make_event();
  OVERLAPPED request_{};
  bool reading_ = false;
  std::vector<char> buffer_;
  std::string text_;
};

DWORD milliseconds_until(const std::optional<Clock::time_point>& deadline) {
  if (!deadline) return INFINITE;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return static_cast<DWORD>(std::max<std::int64_t>(left.count(), 0));
}

// The index of the first handle that is signalled, or WAIT_TIMEOUT.
DWORD wait_for_any(std::initializer_list<HANDLE> handles, DWORD milliseconds = INFINITE) {
  return WaitForMultipleObjects(static_cast<DWORD>(handles.size()), handles.begin(), FALSE, milliseconds);
}

std::array<HANDLE, 3> own_streams() {
  return {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
}

// Crashes end a program with an error status such as 0xC0000005.
bool is_crash(int exit_code) { return (static_cast<DWORD>(exit_code) >> 28U) == 0xCU; }

}  // namespace

bool can_monitor_programs() { return false; }

Completed capture(const Command& command, const CaptureOptions& options) {
  throw_if_interrupted();
  const Handle no_input(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                    OPEN_EXISTING, 0, nullptr));
  if (options.monitor != nullptr) options.monitor->before(Access::Unknown, "");
  OutputPipe out;
  OutputPipe err;
  Child child(command, {no_input.get(), out.child_end(), err.child_end()});

  const Handle stop_event = make_event();
  const std::stop_callback on_stop(options.stop, [&] { SetEvent(stop_event.get()); });
  std::optional<Clock::time_point> deadline;
  if (options.timeout) deadline = Clock::now() + *options.timeout;

  Completed result;
  while (wait_for_any(
             {child.handle(), stop_event.get(), interrupt_event(), out.ready_event(), err.ready_event()},
             milliseconds_until(deadline)) != WAIT_OBJECT_0) {
    out.take_arrived();
    err.take_arrived();
    const bool expired = milliseconds_until(deadline) == 0;
    if (expired || interrupted() || options.stop.stop_requested()) {
      child.kill_tree();
      result.ending = expired ? Ending::TimedOut : Ending::Stopped;
      break;
    }
  }
  throw_if_interrupted();
  result.exit_code = child.reap();
  if (result.ending == Ending::Exited && is_crash(result.exit_code)) result.ending = Ending::Signalled;
  result.out = out.finish();
  result.err = err.finish();
  return result;
}

int run_attached(const Command& command, const std::stop_token& stop) {
  Child child(command, own_streams());
  const Handle stop_event = make_event();
  const std::stop_callback on_stop(stop, [&] { SetEvent(stop_event.get()); });
  if (wait_for_any({child.handle(), stop_event.get(), interrupt_event()}) != WAIT_OBJECT_0) child.kill_tree();
  throw_if_interrupted();
  return child.reap();
}

// A child's job object already ends it with this process.
OrphanGuard::OrphanGuard(const Path& /*folder*/) {}
OrphanGuard::~OrphanGuard() = default;

// Windows has no exec. Ctrl-C reaches the child through the console, and what it does then is its own affair.
void replace_process(const Command& command) {
  ExitProcess(static_cast<UINT>(Child(command, own_streams()).reap()));
}

}  // namespace cukit::os
