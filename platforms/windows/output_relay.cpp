#include "os/output_relay.hpp"

#include <mutex>
#include <thread>
#include <vector>

#include "child.hpp"
#include "os/code_page.hpp"
#include "win32.hpp"

namespace cukit::os {
namespace {

// Learns what a command writes to one of this process's streams. The command keeps a console for itself, and
// the screen is read back afterwards. Any other stream is replaced by a pipe, whose bytes are passed on.
class Tap {
 public:
  explicit Tap(HANDLE stream) : stream_(stream) {
    HANDLE ours = nullptr;
    HANDLE theirs = nullptr;
    if (CONSOLE_SCREEN_BUFFER_INFO screen{}; GetConsoleScreenBufferInfo(stream, &screen)) {
      first_row_ = screen.dwCursorPosition.Y;
    } else if (CreatePipe(&ours, &theirs, nullptr, 0)) {
      ours_ = Handle(ours);
      theirs_ = Handle(theirs);
      reader_ = std::thread([this] { pass_on(); });
    }
  }
  ~Tap() { finish(); }
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;

  HANDLE command_end() const { return theirs_.is_open() ? theirs_.get() : stream_; }

  // Does not wait for the pipe to close: a server that the command has left behind may hold it for minutes.
  std::string finish() {
    if (!reader_.joinable()) return first_row_ ? screen_text() : std::string();
    DWORD written = 0;
    WriteFile(theirs_.get(), kEndMark.data(), static_cast<DWORD>(kEndMark.size()), &written, nullptr);
    reader_.join();
    return std::move(kept_);
  }

 private:
  static constexpr std::string_view kEndMark = "\x1b_cukit: the command has ended\x1b\\";

  void pass_on() {
    std::vector<char> buffer(65'536);
    for (bool ended = false; !ended;) {
      DWORD count = 0;
      if (!ReadFile(ours_.get(), buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr)) return;
      std::string_view bytes(buffer.data(), count);
      ended = bytes.find(kEndMark) != std::string_view::npos;
      bytes = bytes.substr(0, bytes.find(kEndMark));
      // Closing our end gives the command the failed write that it would have had from the real stream.
      if (!bytes.empty() &&
          !WriteFile(stream_, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr)) {
        ours_.close();
        return;
      }
      if (kept_.size() > 2 * kKeptOutput) kept_.erase(0, kept_.size() - kKeptOutput);
      kept_ += bytes;
    }
  }

  std::string screen_text() const {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    GetConsoleScreenBufferInfo(stream_, &screen);
    // Once the screen is full it scrolls, and the first row is no longer where it was.
    const bool scrolled = screen.dwCursorPosition.Y + 1 == screen.dwSize.Y;
    std::string text;
    for (SHORT row = scrolled ? SHORT{0} : *first_row_; row <= screen.dwCursorPosition.Y; ++row) {
      std::wstring line(screen.dwSize.X, L' ');
      DWORD count = 0;
      ReadConsoleOutputCharacterW(stream_, line.data(), screen.dwSize.X, {0, row}, &count);
      text += narrow(line) + "\n";
    }
    return text;
  }

  HANDLE stream_;
  std::optional<SHORT> first_row_;
  Handle ours_;
  Handle theirs_;
  std::string kept_;
  std::thread reader_;
};

}  // namespace

Relayed run_with_relay(const Command& command, const std::function<std::string()>& /*status_text*/) {
  const bool had_input = GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_DISK;
  Tap out(GetStdHandle(STD_OUTPUT_HANDLE));
  Tap err(GetStdHandle(STD_ERROR_HANDLE));
  const int exit_code =
      Child(command, {GetStdHandle(STD_INPUT_HANDLE), out.command_end(), err.command_end()}).reap();
  const std::string output = out.finish() + "\n" + err.finish();
  return {exit_code, exit_code == 0 ? "" : decoded(output), had_input};
}

}  // namespace cukit::os
