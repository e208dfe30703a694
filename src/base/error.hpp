#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace cukit {

enum class ExitCode { Done = 0, Failed = 1, Usage = 2, NoToolchain = 3 };

// A failure for the user to read: the message names the cause, the hint names the next step.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {}, ExitCode code = ExitCode::Failed)
      : std::runtime_error(message), hint_(std::move(hint)), code_(code) {}

  const std::string& hint() const { return hint_; }
  ExitCode code() const { return code_; }

 private:
  std::string hint_;
  ExitCode code_;
};

// A compile's failure that must reach the user. After any other, nvcc runs the command itself.
class FinalError : public Error {
 public:
  using Error::Error;
};

}  // namespace cukit
