// What `cukit check` compiles, links and starts. It needs no GPU. Each header is here because some pair of
// toolkit and compiler fails on it; together they take a few seconds, where all of Thrust would take twenty.
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

// Thrust's own checks of the compiler and the dialect.
#if defined(__has_include)
#if __has_include(<thrust/detail/config.h>)
#include <thrust/detail/config.h>
#endif
#endif

__global__ void scale(float* values, float factor) { values[threadIdx.x] *= sqrtf(factor); }

static int twice(int number) { return 2 * number; }

int main(int count, char** words) {
  std::vector<std::string> arguments(words, words + count);
  if (arguments.size() > 1) scale<<<1, 1>>>(0, 2.0F);
#if __cplusplus >= 201103L || defined(_MSC_VER)
  const auto shared = std::make_shared<std::function<int(int)>>(twice);
  return (*shared)(count)-2;
#else
  return twice(count) - 2;
#endif
}
