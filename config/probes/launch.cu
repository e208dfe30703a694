// The last check of `cukit doctor`: one kernel on each visible GPU, with its result read back.
#include <cstdio>

__global__ void answer(int* result) { *result = 42; }

static bool failed(cudaError_t status) {
  if (status != cudaSuccess)
    std::printf("error %d: %s\n", static_cast<int>(status), cudaGetErrorString(status));
  return status != cudaSuccess;
}

int main() {
  int count = 0;
  if (failed(cudaGetDeviceCount(&count))) return 1;
  for (int device = 0; device < count; ++device) {
    int* on_device = 0;
    int result = 0;
    if (failed(cudaSetDevice(device)) || failed(cudaMalloc(&on_device, sizeof result))) return 1;
    answer<<<1, 1>>>(on_device);
    if (failed(cudaGetLastError())) return 1;
    if (failed(cudaMemcpy(&result, on_device, sizeof result, cudaMemcpyDeviceToHost))) return 1;
    if (result != 42) {
      std::printf("error: the kernel wrote %d, not 42\n", result);
      return 1;
    }
  }
  std::printf("%d\n", count);
  return 0;
}
