"""cukit nvcc beside the real nvcc: the same files, diagnostics and exit code, cold and from the cache."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from artifacts import Artifacts, artifacts, differing_files
from compiling import HOST, configure, system_nvcc
from harness import PROGRAM, Cukit, Word
from toolchains import installed

KERNEL = """#include "lib/values.h"
__constant__ float bias;
template <typename T> __global__ void scale(T* x) { x[threadIdx.x] = x[threadIdx.x] / FACTOR + bias; }
namespace { __global__ void hidden(float* x) { *x = sqrtf(*x); } }
void launch(float* x) { scale<<<1, 1>>>(x); hidden<<<1, 1>>>(x); }
"""
SOURCES = {
    "k.cu": KERNEL,
    "lib/values.h": '#ifndef FACTOR\n#define FACTOR 3\n#endif\n#ifdef __CUDA_ARCH__\n#include "on device.h"\n#endif\n',
    "lib/on device.h": "",
    "sys/system.h": "#define FACTOR 5\n",
    "main.cu": "__device__ int twice(int);\n__global__ void k(int* x) { *x = twice(*x); }\nint main() { return 0; }\n",
    "twice.cu": "__device__ int twice(int x) { return 2 * x; }\nint twice_on_host() { return 2; }\n",
    "main.cpp": "void launch(float*);\nint main(int count, char**) { if (count > 9) launch(nullptr); }\n",
    "plain.c": "int plain(void) { return 1; }\n",
    "static.cu": "static __global__ void k(int* x) { *x = 1; }\nstatic struct S { S() { k<<<1, 1>>>(0); } } s;\n",
    "sided.cu": "#ifndef __CUDA_ARCH__\nint host_first() { return 1; }\n#endif\n" + KERNEL,
    "lambda.cu": "template <class F> __global__ void k(F f) { f(); }\nvoid go() { k<<<1, 1>>>([] __device__() {}); }\n",
    "managed.cu": "__managed__ int counter;\n__global__ void k() { ++counter; }\nint read() { return counter; }\n",
    "warns.cu": "#warning look\n__global__ void k() { int unused; }\nint f(unsigned a, int b) { return a < b; }\n",
    "bad_device.cu": "__global__ void k() { undeclared(); }\n",
    "bad_host.cu": "int f() { return nothing; }\n",
    "bad_in_gcc.cu": 'void no() __attribute__((error("not this one")));\nvoid f() { no(); }\n',
    "bad_include.cu": '#include "absent.h"\n',
    "bad_in_pass.cu": "#if __CUDA_ARCH__ == 900\n#error not for Hopper\n#endif\n__global__ void k() { int unused; }\n",
    "bad_ptx.cu": "__global__ void k(int* x) { __shared__ int big[99999]; big[*x] = 1; *x = big[x[1]]; }\n",
    "asm.cu": 'void f() { asm(".warning \\"look\\""); }\n',
    "empty.cu": "",
    "windows.cu": "\ufeff" + KERNEL.replace("\n", "\r\n"),
    "with space.cu": KERNEL,
    "it's.cu": KERNEL,
    'quo"te.cu': KERNEL,
    "dol$lar.cu": KERNEL,
    "größe 核.cu": KERNEL,
    "as_cuda.cpp": KERNEL,
    "flags.rsp": '-DFACTOR=7\n-I"lib"  -arch=sm_86\r\n',
    "out/.keep": "",
    "stale.o": "left from before",
}
TWO = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]"


@dataclass
class Case:
    arguments: str
    # Whether cukit must run the stages itself; otherwise it must hand the command to nvcc.
    fast: bool = True
    # An object with a process id in its names, of which only the code can be compared.
    varying: str | None = None
    env: dict[str, str] = field(default_factory=dict)

    @property
    def links(self) -> bool:
        return not {"-ptx", "--ptx", "-cubin", "-fatbin", "-optix-ir", "-c", "-dc"} & set(
            self.arguments.split()
        )


CASES = [
    Case("-ptx k.cu"),
    Case("-ptx k.cu -O3 -use_fast_math -o out/fast.ptx"),
    Case("--ptx k.cu --gpu-architecture=compute_86 -DFACTOR=9 -lineinfo"),
    Case("-ptx k.cu -G"),
    Case("-ptx k.cu twice.cu"),
    Case("-ptx -rdc=true main.cu"),
    Case("-ptx -x cu as_cuda.cpp"),
    Case("-ptx windows.cu"),
    Case("-ptx k.cu -include system.h -isystem sys -MMD"),
    Case("-ptx k.cu -MD -MP -MT 'a target' -MF out/k.d"),
    Case("-ptx k.cu -odir out -MD"),
    Case("-ptx --options-file flags.rsp k.cu"),
    Case("-ptx k.cu", env={"NVCC_PREPEND_FLAGS": "-DFACTOR=11 -MD", "NVCC_APPEND_FLAGS": "-arch=sm_89"}),
    Case("-ptx k.cu -arch=sm_80 -arch=sm_86"),
    Case("-cubin k.cu -arch=sm_90"),
    Case("-cubin k.cu -arch sm_90a -maxrregcount=32 -Xptxas -v,-O2"),
    Case("-cubin k.cu -G -arch=sm_86"),
    Case("-cubin k.cu -lineinfo -res-usage"),
    Case("-cubin 'with space.cu' -o 'out/a b.cubin' -MD"),
    Case("-cubin 'größe 核.cu' -MD"),
    Case(f"-fatbin k.cu {TWO}"),
    Case("-fatbin k.cu -gencode arch=compute_80,code=compute_80"),
    Case("-optix-ir k.cu"),
    Case("-c k.cu"),
    Case("-c k.cu -O2 -g -std=c++20 -Xcompiler -fPIC,-Wall -o out/k.o"),
    Case("-c k.cu -g -G -no-compress"),
    Case(f"-c k.cu {TWO} -t 2"),
    Case("-c k.cu -arch=compute_80"),
    Case("-forward-unknown-to-host-compiler -fPIC -MD -MT k.o -MF k.o.d -x cu -c k.cu -o k.o"),
    Case("-c k.cu plain.c -odir out"),
    Case("-c k.cu -ccbin clang++"),
    Case("-c k.cu -Xcompiler -flto"),
    Case("-c sided.cu"),
    Case("-c static.cu", varying="static.o"),
    Case("-c static.cu -frandom-seed=7"),
    Case("-c lambda.cu --extended-lambda"),
    Case("-c empty.cu"),
    Case("-c warns.cu -Xcompiler -Wall"),
    Case('-c "it\'s.cu"'),
    Case("-dc managed.cu"),
    Case("-dc -dlto twice.cu"),
    Case("-rdc=true main.cu twice.cu -o program"),
    Case("k.cu main.cpp -o 'a program' -Xlinker '-rpath,\\$ORIGIN'"),
    Case("-shared -Xcompiler -fPIC k.cu -o libk.so"),
    Case("-lib k.cu plain.c -o stale.o"),
    Case("-c bad_device.cu -o stale.o -MD"),
    Case("-c bad_host.cu k.cu"),
    Case("-c twice.cu bad_in_gcc.cu"),
    Case("-c bad_include.cu -MD"),
    Case(f"-c bad_in_pass.cu {TWO}"),
    Case("-c bad_ptx.cu"),
    Case("-c warns.cu -Werror all-warnings"),
    Case("-cubin main.cu"),
    Case("k.cu -o no_main"),
    Case("-ptx k.cu -o absent/k.ptx"),
    Case("-c asm.cu", fast=False),
    Case("-ptx 'quo\"te.cu'", fast=False),
    Case("-ptx 'dol$lar.cu'", fast=False),
    Case("-ptx k.cu -o 'out/$HOME.ptx'", fast=False),
    Case("-ptx k.cu -o -", fast=False),
    Case("-ptx k.cu -Xcompiler -MD,-MF,host.d", fast=False),
    Case("-ptx k.cu -src-in-ptx -lineinfo", fast=False),
    Case("-cubin k.cu --keep --keep-dir out", fast=False),
    Case("-cubin k.cu --keep-dir out"),
    Case("-ptx k.cu -v", fast=False),
    Case("-c k.cu --dryrun", fast=False),
    Case("-M k.cu", fast=False),
    Case("-E k.cu", fast=False),
    Case("-c plain.c", fast=False),
    Case("-c absent.cu", fast=False),
    Case("-c k.cu -arch=sm_13", fast=False),
    Case("-c k.cu --no-such-option", fast=False),
    Case("-c k.cu -o", fast=False),
    Case("--options-file absent.rsp -c k.cu", fast=False),
    Case("--version", fast=False),
    Case("--help", fast=False),
    Case("", fast=False),
]


@pytest.fixture(params=["system", "cuda@12.9"])
def nvcc(request: pytest.FixtureRequest) -> Path:
    spec: str = getattr(request, "param")
    return system_nvcc() if spec == "system" else installed(spec) / "bin/nvcc"


def lay_out_sources(cukit: Cukit) -> None:
    """Always in the same folder, since module ids depend on the path, and line tables on the time."""
    shutil.rmtree(cukit.folder)
    for name, text in SOURCES.items():
        os.utime(cukit.write(name, text), (1e9, 1e9))


def compile_with(cukit: Cukit, program: Sequence[Word], case: Case) -> Artifacts:
    lay_out_sources(cukit)
    result = artifacts(cukit.run_program([*program, *shlex.split(case.arguments)], case.env), cukit.folder)
    if case.varying:
        sections = result.files[case.varying]
        assert isinstance(sections, dict)
        result.files[case.varying] = {name: sections[name] for name in (".text", ".bss", ".rela.init_array")}
    return result


def assert_like_nvcc(cukit: Cukit, nvcc: Path, host: Word, case: Case) -> None:
    configure(cukit, nvcc, host)
    # A -G cubin records the temporary folder, so nvcc gets one whose name is as long as cukit's.
    (scratch := cukit.temporary / f"cukit-{'0' * 12}").mkdir()
    choice = [] if "-ccbin" in case.arguments else ["-ccbin", host]
    expected = compile_with(cukit, ["env", f"TMPDIR={scratch}", nvcc, *choice], case)
    shutil.rmtree(scratch)
    for attempt in ("cold", "warm") if case.fast else ("cold",):
        got = compile_with(cukit, [PROGRAM, "nvcc"], case)
        assert (got.exit_code, got.stderr, got.stdout) == (
            expected.exit_code,
            expected.stderr,
            expected.stdout,
        )
        assert differing_files(got, expected) == [], attempt
    stats = cukit.json("cache", "stats")
    assert (stats["handed_to_nvcc"] == {}) == case.fast
    if case.fast and expected.exit_code == 0 and "absent/" not in case.arguments:
        assert (stats["partial_hits"] if case.links else stats["hits"]) == 1
    assert list(cukit.temporary.glob("cukit-*")) == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([*case.env, case.arguments]))
def test_same_as_nvcc(cukit: Cukit, nvcc: Path, case: Case) -> None:
    assert_like_nvcc(cukit, nvcc, HOST, case)


@pytest.mark.extended
@pytest.mark.parametrize(
    "cuda, gcc, source",
    [
        ("12.0", "12", "conda-forge"),
        ("12.4", "13", "conda-forge"),
        ("13.2", "15", "conda-forge"),
        ("13.5", "15", "pypi"),
    ],
)
@pytest.mark.parametrize("arguments", [f"-c k.cu {TWO} -MD -MP -O2", "-rdc=true main.cu twice.cu -o program"])
def test_other_releases(cukit: Cukit, cuda: str, gcc: str, source: str, arguments: str) -> None:
    toolkit = installed(f"cuda@{cuda}", source=source)
    assert_like_nvcc(cukit, toolkit / "bin/nvcc", installed(f"gcc@{gcc}") / "bin/g++", Case(arguments))


def test_one_source_built_twice_as_relocatable_code_links(cukit: Cukit, nvcc: Path) -> None:
    configure(cukit, nvcc)
    lay_out_sources(cukit)
    for name in ("first.o", "second.o"):
        cukit.ok("nvcc", "-dc", "static.cu", "-o", "same.o")
        (cukit.folder / "same.o").rename(cukit.folder / name)
    cukit.write("empty_main.cpp", "int main() {}\n")
    cukit.ok("nvcc", "first.o", "second.o", "empty_main.cpp", "-o", "program")


def test_host_and_device_halves_of_a_static_kernel_share_one_name(cukit: Cukit, nvcc: Path) -> None:
    configure(cukit, nvcc)
    cukit.write("a.cu", "namespace { __global__ void k() {} struct S { S() { k<<<1, 1>>>(); } } s; }\n")
    cukit.ok("nvcc", "-c", "a.cu", "-arch=sm_80", "-Xfatbin", "-compress=false")
    sections = artifacts(cukit.run("--version"), cukit.folder).files["a.o"]
    assert isinstance(sections, dict)
    (registered,) = {word for word in sections[".rodata"].split(b"\0") if b"_GLOBAL__N_" in word}
    assert b".text." + registered in sections[".nv_fatbin"]
