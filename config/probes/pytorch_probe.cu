// This file includes what an extension needs of CUDA through PyTorch: the runtime, cuBLAS, cuSPARSE, cuSOLVER
// and the half-precision types. It leaves out ATen's operators, which take long to compile and hold no CUDA.
#if __has_include(<ATen/cuda/CUDAContextLight.h>)
#include <ATen/cuda/CUDAContextLight.h>
#else
#include <ATen/cuda/CUDAContext.h>
#endif
#include <c10/cuda/CUDAStream.h>
#include <c10/util/Half.h>

__global__ void halve(c10::Half* values) { values[threadIdx.x] = values[threadIdx.x] * 0.5F; }

void launch(c10::Half* values) { halve<<<1, 32, 0, c10::cuda::getCurrentCUDAStream()>>>(values); }
