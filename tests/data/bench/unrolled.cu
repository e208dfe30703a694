// A kernel whose compile time goes to ptxas: many values stay live through a long unrolled loop.
extern "C" __global__ void unrolled(const double* in, double* out) {
  constexpr int kLive = 48;
  double values[kLive];
#pragma unroll
  for (int i = 0; i < kLive; ++i) values[i] = in[threadIdx.x + i];
#pragma unroll
  for (int round = 1; round <= 16; ++round) {
#pragma unroll
    for (int i = 0; i < kLive; ++i) values[i] = sqrt(values[i]) / values[(i + round) % kLive];
  }
#pragma unroll
  for (int i = 0; i < kLive; ++i) out[threadIdx.x + i] = values[i];
}
