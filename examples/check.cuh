// What the examples share: stop at the first failed call, and report the verdict.
#pragma once

#include <cstdio>
#include <cstdlib>

// Every CUDA library reports success as zero.
#define CHECK(call)                                                                               \
  do {                                                                                            \
    const int status = static_cast<int>(call);                                                    \
    if (status != 0) {                                                                            \
      std::fprintf(stderr, "%s:%d: %s failed with code %d\n", __FILE__, __LINE__, #call, status); \
      std::exit(EXIT_FAILURE);                                                                    \
    }                                                                                             \
  } while (false)

inline int report(const char* example, int wrong_values) {
  if (wrong_values == 0) {
    std::printf("%s: ok\n", example);
    return EXIT_SUCCESS;
  }
  std::printf("%s: %d wrong values\n", example, wrong_values);
  return EXIT_FAILURE;
}
