#include "os/jobserver.hpp"

#include "win32.hpp"

namespace cukit::os {
namespace {

class SemaphoreJobserver final : public Jobserver {
 public:
  explicit SemaphoreJobserver(Handle semaphore) : semaphore_(std::move(semaphore)) {}

  std::optional<char> try_take() override {
    return WaitForSingleObject(semaphore_.get(), 0) == WAIT_OBJECT_0 ? std::optional('+') : std::nullopt;
  }

  void give_back(char /*token*/) override { ReleaseSemaphore(semaphore_.get(), 1, nullptr); }

 private:
  Handle semaphore_;
};

}  // namespace

std::unique_ptr<Jobserver> Jobserver::connect(const std::string& address) {
  Handle semaphore(OpenSemaphoreW(SYNCHRONIZE | SEMAPHORE_MODIFY_STATE, FALSE, widen(address).c_str()));
  if (!semaphore.is_open()) return nullptr;
  return std::make_unique<SemaphoreJobserver>(std::move(semaphore));
}

}  // namespace cukit::os
