// What a Clang must compile before the Clang engine trusts it with a toolkit and a C++ library.
#include <cmath>
#include <vector>
#if __has_include(<cuda/std/string_view>)
#include <cuda/std/string_view>
#endif

__global__ void root(float* values) { values[threadIdx.x] = std::sqrt(values[threadIdx.x]); }

void launch(std::vector<float>& values) { root<<<1, 1>>>(values.data()); }
