#pragma once

#include <chrono>
#include <exception>

// Ctrl-C and its kin unwind the stack, so that owners remove their children and temporary files.
namespace cukit::os {

class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

// From now on an interrupt is only recorded. Whatever waits or works for long must look for it.
void catch_interrupts();
bool interrupted();

inline void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

// Throws Interrupted as soon as one arrives.
void sleep_for(std::chrono::milliseconds duration);

// Ends the process as the recorded interrupt would have, so that shells and make see it.
[[noreturn]] void exit_as_interrupted();

}  // namespace cukit::os
