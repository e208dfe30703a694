// Times a few kernels with CUDA events, and prints each one's name, median milliseconds and a result.
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <vector>

#include "../../../examples/check.cuh"

constexpr int kCount = 1 << 26;
constexpr int kBodies = 1 << 16;
constexpr int kSide = 2048;
constexpr int kTile = 32;

__global__ void saxpy(float a, const float* x, float* y) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  y[index] = a * x[index] + y[index];
}

__global__ void attraction(const float4* bodies, float* pull) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 self = bodies[index];
  float sum = 0;
  for (int other = 0; other < kBodies; ++other) {
    const float4 body = bodies[other];
    const float x = body.x - self.x, y = body.y - self.y, z = body.z - self.z;
    const float inverse = rsqrtf(x * x + y * y + z * z + 0.01F);
    sum += body.w * inverse * inverse * inverse;
  }
  pull[index] = sum;
}

__global__ void multiply(const float* a, const float* b, float* product) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const unsigned row = blockIdx.y * kTile + threadIdx.y;
  const unsigned column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < kSide; start += kTile) {
    left[threadIdx.y][threadIdx.x] = a[row * kSide + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * kSide + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  product[row * kSide + column] = sum;
}

struct Scattered {
  __host__ __device__ float operator()(unsigned index) const {
    return static_cast<float>(index * 2654435761U % kCount) / kCount;
  }
};

template <typename Run>
void measure(const char* name, thrust::device_vector<float>& output, Run run) {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  std::vector<float> times(21);
  for (float& time : times) {
    thrust::tabulate(output.begin(), output.end(), Scattered());
    CHECK(cudaEventRecord(start));
    run();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %.3f %.4g\n", name, times[times.size() / 2], static_cast<float>(output[12345]));
}

int main() {
  thrust::device_vector<float> input(kCount);
  thrust::device_vector<float> output(kCount);
  thrust::tabulate(input.begin(), input.end(), Scattered());
  const float* x = input.data().get();
  float* y = output.data().get();
  measure("saxpy", output, [&] { saxpy<<<kCount / 256, 256>>>(3.0F, x, y); });
  measure("thrust-sort", output, [&] { thrust::sort(output.begin(), output.end()); });
  measure("n-body", output,
          [&] { attraction<<<kBodies / 256, 256>>>(reinterpret_cast<const float4*>(x), y); });
  measure("tiled-matmul", output,
          [&] { multiply<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(x, x, y); });
}
