// y = a * x + y, the "hello, world" of CUDA.
#include <vector>

#include "check.cuh"

__global__ void saxpy(int count, float a, const float* x, float* y) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) y[index] = a * x[index] + y[index];
}

int main() {
  constexpr int kCount = 1 << 20;
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> x(kCount);
  std::vector<float> y(kCount, 2.0F);
  for (int i = 0; i < kCount; ++i) x[i] = static_cast<float>(i);

  float* device_x = nullptr;
  float* device_y = nullptr;
  CHECK(cudaMalloc(&device_x, kBytes));
  CHECK(cudaMalloc(&device_y, kBytes));
  CHECK(cudaMemcpy(device_x, x.data(), kBytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(device_y, y.data(), kBytes, cudaMemcpyHostToDevice));
  saxpy<<<kCount / 256, 256>>>(kCount, 3.0F, device_x, device_y);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(y.data(), device_y, kBytes, cudaMemcpyDeviceToHost));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += y[i] != 3.0F * x[i] + 2.0F ? 1 : 0;
  return report("saxpy", wrong);
}
