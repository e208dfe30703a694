"""An ordinary error in the user's own code gets no diagnosis, however much it resembles a set-up fault."""

import json

import pytest

from harness import Cukit
from machines import CUDA

NVCC = [f"{CUDA}/bin/nvcc", "-arch=sm_80", "-ptx", "mine.cu"]
NVCC_LINK = [f"{CUDA}/bin/nvcc", "-arch=sm_80", "-rdc=true", "mine.cu"]
GCC = ["g++", f"-I{CUDA}/include", "mine.cpp"]
CLANG = ["clang++", f"-I{CUDA}/include", "mine.cpp"]
PYTHON = ["python3", "mine.py"]
MAKE = ["make", "-f", "mine.mk"]
CMAKE = ["cmake", "-P", "mine.cmake"]

ERRORS = [
    (NVCC, "__global__ void k() { undefined_name = 1; }"),
    (NVCC, '#include "my_header.h"'),
    (NVCC, '#include "my_cuda.h"'),
    (NVCC, '#include "cublas_helpers.h"'),
    (NVCC, 'void f() { puts("no kernel image is available for execution on the device") oops }'),
    (NVCC, "void f() noexcept;\nvoid f() {}"),
    (NVCC, "void f(void* p) { cudaMemcopy(p, p, 1, cudaMemcpyHostToDevce); }"),
    (NVCC, "void f() { cudaMalloc(); }"),
    (NVCC, "int f(cudaDeviceProp p) { return p.clockSpeed; }"),
    (NVCC, "struct Chip {};\nint f(Chip c) { return c.clockRate; }"),
    (NVCC, "void h();\n__global__ void k() { h(); }"),
    (NVCC, "__global__ void k(int);\nvoid f() { k<<<1, 1>>>(); }"),
    (NVCC, "__global__ int k() { return 1; }"),
    (NVCC, "__global__ void k(int* p) { p[threadIdx.w + blockIDx.x] = 0; }"),
    (NVCC, "__global__ void k(char* p) { atomicAdd(p, 1); }"),
    (NVCC, "__global__ void k(int n) { __shared__ float a[n]; }"),
    (NVCC, "void f() { cublasHandle_t h; cublasCreate(&h); }"),
    (NVCC, "void f() { cudnnHandle_t h; cudnnCreate(&h); }"),
    (NVCC, "void f() { _Float32x4 v; texture t; }"),
    (NVCC, 'static_assert(sizeof(int) == 2, "wrong size");'),
    (NVCC, "#error choose a block size"),
    (NVCC, "#include <algorithm>\nstruct S {};\nvoid f(S* s) { std::sort(s, s + 2); }"),
    (NVCC, "#include <thrust/pair.h>\nstruct S {};\nbool f(thrust::pair<S, S> p) { return p < p; }"),
    (NVCC, "#include <cuda_fp16.h>\n__global__ void k(half* h, float f) { *h = *h + f; }"),
    (NVCC, "void f(cudaStream_t s) { cudaStreamSynchronise(s); }"),
    (NVCC_LINK, '__global__ void k() { asm("bogus.op;"); }'),
    (NVCC_LINK, "__global__ void k(float* p) { __shared__ float a[99999]; a[*(int*)p] = 1; *p = a[7]; }\nint main() {}"),
    (NVCC_LINK, "__device__ void missing();\n__global__ void k() { missing(); }\nint main() {}"),
    (NVCC_LINK, "void cudaHelper(); void cublasWrapper(int); int main() { cudaHelper(); cublasWrapper(1); }"),
    (GCC, "#include <vector>\nstruct S { S(const S&) = delete; };\nvoid f(std::vector<S> v, S& s) { v.push_back(s); }"),
    (GCC, 'int main() { const char* s = "CUDA driver is a stub library" }'),
    (GCC, "#include <cuda_runtime.h>\nint main() { cudaFree(1, 2); }"),
    (GCC, "#include <cuda_runtime.h>\nint main() { return cudaGetLastErorr(); }"),
    (GCC, 'extern "C" void cuda_init(); int main() { cuda_init(); }'),
    (GCC, "void f() {}"),
    (GCC, "#include <cuda_runtime.h>\nvoid place(int, cudaMemLocation);\nvoid f() { place(1); }"),
    (GCC, "void cudnnSetup(int);\nvoid f() { cudnnSetup(); }"),
    ([*NVCC[:-1], "app-main/mine.cu"], "void scale(int, int);\nvoid f() { scale(1); }"),
    (GCC, "#include <curses_mine.h>"),
    ([*GCC[:-1], "-lcustom", "-lnvme_mine", GCC[-1]], "int main() {}"),
    (CLANG, '#include "my_cuda.h"'),
    (CLANG, "struct S {}; int f(S s) { return s.computeMode; }"),
    (CLANG, 'int main() { throw "Unsupported gpu architecture" 1; }'),
    (CLANG, "#include <type_traits>\nstruct S; bool b = std::is_empty<S>::value;"),
    (PYTHON, "print([][-1])"),
    (PYTHON, "open('cuda_results.csv')"),
    (PYTHON, 'check("CUDA_HOME environment variable is not set")'),
    (PYTHON, "import torch_helpers_of_mine"),
    (MAKE, "all: kernel.cu\n\tnvcc kernel.cu"),
    (MAKE, "all:\n\tnvcc --version\n\tmy_generator"),
    (CMAKE, "add_kernel(k.cu)"),
]  # fmt: skip


@pytest.mark.parametrize("command, source", ERRORS)
def test_ordinary_error_gets_no_diagnosis(cukit: Cukit, command: list[str], source: str) -> None:
    cukit.write(command[-1], source + "\n")
    build = cukit.run_program(command)
    assert build.returncode != 0
    log = f"{' '.join(command)}\n{build.stdout}{build.stderr}"
    assert json.loads(cukit.ok("explain", "--json", stdin=log).stdout)["findings"] == []
