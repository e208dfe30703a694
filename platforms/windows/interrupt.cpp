#include "os/interrupt.hpp"

#include <atomic>

#include "win32.hpp"

namespace cukit::os {
namespace {

std::atomic<bool> interrupt_arrived = false;

// Runs on a thread of its own.
BOOL WINAPI record_interrupt(DWORD kind) {
  interrupt_arrived = true;
  SetEvent(interrupt_event());
  // When the window closes, the process ends as soon as this returns; Windows allows five seconds.
  if (kind != CTRL_C_EVENT && kind != CTRL_BREAK_EVENT) Sleep(4500);
  return TRUE;
}

}  // namespace

HANDLE interrupt_event() {
  static const Handle kEvent = make_event();
  return kEvent.get();
}

void catch_interrupts() { SetConsoleCtrlHandler(record_interrupt, TRUE); }

bool interrupted() { return interrupt_arrived; }

void sleep_for(std::chrono::milliseconds duration) {
  WaitForSingleObject(interrupt_event(), static_cast<DWORD>(duration.count()));
  throw_if_interrupted();
}

void exit_as_interrupted() { ExitProcess(CONTROL_C_EXIT); }

}  // namespace cukit::os
