// Sorts a shuffled range on the GPU.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>

#include "check.cuh"

int main() {
  constexpr unsigned kCount = 1U << 20U;
  thrust::host_vector<unsigned> values(kCount);
  // An odd multiplier permutes the numbers below a power of two.
  for (unsigned i = 0; i < kCount; ++i) values[i] = i * 2654435761U % kCount;

  thrust::device_vector<unsigned> on_device = values;
  thrust::sort(on_device.begin(), on_device.end());
  values = on_device;

  int wrong = 0;
  for (unsigned i = 0; i < kCount; ++i) wrong += values[i] != i ? 1 : 0;
  return report("thrust_sort", wrong);
}
