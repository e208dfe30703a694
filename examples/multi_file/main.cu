// A kernel that calls a device function in another file, which needs relocatable device code:
//   cukit run main.cu square.cu          or          nvcc -rdc=true main.cu square.cu
#include "../check.cuh"
#include "square.cuh"

__global__ void fill_with_squares(int* values) {
  values[threadIdx.x] = square(static_cast<int>(threadIdx.x));
}

int main() {
  constexpr int kCount = 256;
  int values[kCount] = {};
  int* on_device = nullptr;
  CHECK(cudaMalloc(&on_device, sizeof values));
  fill_with_squares<<<1, kCount>>>(on_device);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(values, on_device, sizeof values, cudaMemcpyDeviceToHost));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += values[i] != i * i ? 1 : 0;
  return report("multi_file", wrong);
}
