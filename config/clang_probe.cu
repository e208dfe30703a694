// What a Clang must compile before the Clang engine trusts it with a toolkit and a C++ library.
#include <cmath>
#include <vector>

__global__ void root(float* values) { values[threadIdx.x] = std::sqrt(values[threadIdx.x]); }

void launch(std::vector<float>& values) { root<<<1, 1>>>(values.data()); }
