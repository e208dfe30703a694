// Transforms a pure tone with cuFFT: all of its energy must land in one bin.
#include <cufft.h>

#include <cmath>

#include "check.cuh"

int main() {
  constexpr int kCount = 1024;
  constexpr int kTone = 37;
  constexpr double kTurn = 6.283185307179586;
  cufftComplex* signal = nullptr;
  CHECK(cudaMallocManaged(&signal, kCount * sizeof(cufftComplex)));
  for (int i = 0; i < kCount; ++i) {
    const double angle = kTurn * kTone * i / kCount;
    signal[i] = make_cuComplex(static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle)));
  }

  cufftHandle plan = 0;
  CHECK(cufftPlan1d(&plan, kCount, CUFFT_C2C, 1));
  CHECK(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
  CHECK(cudaDeviceSynchronize());
  CHECK(cufftDestroy(plan));

  int wrong = 0;
  for (int bin = 0; bin < kCount; ++bin) {
    const float expected = bin == kTone ? static_cast<float>(kCount) : 0.0F;
    wrong += std::fabs(cuCabsf(signal[bin]) - expected) < 0.01F ? 0 : 1;
  }
  return report("cufft_tone", wrong);
}
