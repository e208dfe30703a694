// Shuffles a range with a kernel, and sorts it again with Thrust.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>

#include "check.cuh"

constexpr unsigned kCount = 1U << 20U;

// An odd multiplier permutes the numbers below a power of two.
__global__ void shuffle(unsigned* values) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = index * 2654435761U % kCount;
}

int main() {
  thrust::device_vector<unsigned> on_device(kCount);
  shuffle<<<kCount / 256, 256>>>(on_device.data().get());
  CHECK(cudaGetLastError());
  thrust::sort(on_device.begin(), on_device.end());
  const thrust::host_vector<unsigned> values = on_device;

  int wrong = 0;
  for (unsigned i = 0; i < kCount; ++i) wrong += values[i] != i ? 1 : 0;
  return report("thrust_sort", wrong);
}
