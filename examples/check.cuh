// What the examples share: stop at the first failed call, and report the verdict.
#pragma once

#include <cstdio>
#include <cstdlib>

template <typename Status>
const char* describe(Status /*status*/) {
  return "see the library's status codes";
}

#ifdef __CUDACC__
inline const char* describe(cudaError_t status) { return cudaGetErrorString(status); }
#endif

// Every CUDA library reports success as zero.
template <typename Status>
void check(Status status, const char* call, const char* file, int line) {
  if (static_cast<int>(status) == 0) return;
  std::fprintf(stderr, "%s:%d: %s failed with code %d: %s\n", file, line, call, static_cast<int>(status),
               describe(status));
  std::exit(EXIT_FAILURE);
}

#define CHECK(call) check(call, #call, __FILE__, __LINE__)

inline int report(const char* example, int wrong_values) {
  if (wrong_values == 0) {
    std::printf("%s: ok\n", example);
    return EXIT_SUCCESS;
  }
  std::printf("%s: %d wrong values\n", example, wrong_values);
  return EXIT_FAILURE;
}
