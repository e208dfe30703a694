// Built on its own as PTX or cubin, and loaded by load.cpp.
extern "C" __global__ void add_one(float* values, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) values[index] += 1.0F;
}
