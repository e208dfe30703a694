#pragma once

#include <memory>
#include <optional>
#include <string>

namespace cukit::os {

// The client side of make's jobserver: each token allows one more program beside the first.
class Jobserver {
 public:
  // Takes the value of --jobserver-auth: "fifo:PATH", "R,W", or on Windows a semaphore's name.
  // Null when that server is out of reach, as when make has closed its pipe for this recipe.
  static std::unique_ptr<Jobserver> connect(const std::string& address);

  virtual ~Jobserver() = default;

  // Never waits.
  virtual std::optional<char> try_take() = 0;
  virtual void give_back(char token) = 0;
};

}  // namespace cukit::os
