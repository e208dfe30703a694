// Multiplies two matrices with cuBLAS, which `cukit build` links because of the include.
#include <cublas_v2.h>

#include "check.cuh"

int main() {
  constexpr int kSize = 64;
  constexpr int kCells = kSize * kSize;
  float* a = nullptr;
  CHECK(cudaMallocManaged(&a, sizeof(float) * 3 * kCells));
  float* const b = a + kCells;
  float* const product = b + kCells;
  // Small whole numbers keep every sum exact.
  for (int i = 0; i < kCells; ++i) {
    a[i] = static_cast<float>(i % 7);
    b[i] = static_cast<float>(i % 5);
    product[i] = -1.0F;
  }

  cublasHandle_t handle = nullptr;
  const float one = 1.0F;
  const float zero = 0.0F;
  CHECK(cublasCreate(&handle));
  CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, a, kSize, b, kSize, &zero,
                    product, kSize));
  CHECK(cudaDeviceSynchronize());
  CHECK(cublasDestroy(handle));

  int wrong = 0;
  for (int column = 0; column < kSize; ++column) {
    for (int row = 0; row < kSize; ++row) {
      float expected = 0.0F;
      for (int k = 0; k < kSize; ++k) expected += a[k * kSize + row] * b[column * kSize + k];
      wrong += product[column * kSize + row] != expected ? 1 : 0;
    }
  }
  return report("cublas_gemm", wrong);
}
