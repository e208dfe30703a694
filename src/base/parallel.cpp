#include "base/parallel.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {

unsigned job_limit() {
  const std::optional<std::string> written = setting("CUKIT_JOBS");
  if (!written) return os::usable_processors();
  const std::optional<std::int64_t> jobs = parse_integer(trim(*written));
  if (!jobs || *jobs < 1) {
    throw Error(formatted("{} is `{}`, not a positive number", setting_name("CUKIT_JOBS"), *written),
                "set it to the number of programs to run at once, or unset it", ExitCode::Usage);
  }
  return static_cast<unsigned>(std::min<std::int64_t>(*jobs, os::usable_processors()));
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(failure_mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t started = 1; started < std::min<std::size_t>(threads, count); ++started) {
      helpers.emplace_back(drain);
    }
    drain();
  }
  if (failure) std::rethrow_exception(failure);
}

bool pause_for(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace cukit
