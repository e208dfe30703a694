#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <stop_token>

namespace cukit {

// How many things to do at once: CUKIT_JOBS, within the processors that this process may use.
unsigned job_limit();

// Calls work(0) to work(count - 1) on up to `threads` threads. After an exception no further call
// starts, and it is thrown again once the others have ended.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

// Returns false at once on a stop request.
bool pause_for(std::chrono::milliseconds duration, const std::stop_token& stop);

}  // namespace cukit
