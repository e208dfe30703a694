// Loads kernel.cu's PTX (which the driver compiles) or cubin through the driver API:
//   cukit kernel.cu && cukit run load.cpp -- kernel.ptx
#include <cuda.h>

#include "../check.cuh"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s kernel.ptx|kernel.cubin\n", argv[0]);
    return 2;
  }
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoad(&module, argv[1]));
  CHECK(cuModuleGetFunction(&kernel, module, "add_one"));

  constexpr int kCount = 100;
  float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = static_cast<float>(i);
  CUdeviceptr on_device = 0;
  int count = kCount;
  void* parameters[] = {&on_device, &count};
  CHECK(cuMemAlloc(&on_device, sizeof values));
  CHECK(cuMemcpyHtoD(on_device, values, sizeof values));
  CHECK(cuLaunchKernel(kernel, 1, 1, 1, 128, 1, 1, 0, nullptr, parameters, nullptr));
  CHECK(cuMemcpyDtoH(values, on_device, sizeof values));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += values[i] != static_cast<float>(i + 1) ? 1 : 0;
  return report(argv[1], wrong);
}
