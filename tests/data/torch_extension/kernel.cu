#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

__global__ void add_one(float* values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] += 1;
}

void launch_add_one(float* values, int count) {
  add_one<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(values, count);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
