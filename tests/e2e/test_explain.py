"""`cukit explain` on the faults that people report, as each kind of tool wraps them."""

import json
import shutil
import textwrap
from collections.abc import Callable
from typing import Any

import pytest

from harness import EXAMPLES, REPOSITORY, Cukit
from machines import CUDA, copy_of_toolkit, stub_driver

# The id, a part of the fix, and what the tool says.
FAULTS = [
    ("gcc-too-new", "gcc@15", "host_config.h:137:2: error: #error -- unsupported GNU version! gcc versions later than 15 are not supported!"),
    ("gcc-too-new", "gcc@8", "#error -- unsupported GNU version! gcc versions later than 8 are not supported!"),
    ("clang-too-new", "clang@17", "error: -- unsupported clang version! clang version must be less than 18 and greater than 3.2 ."),
    ("glibc-math-declarations", "corrected declarations", 'bits/mathcalls.h(79): error: exception specification is incompatible with that of previous function "cospi"'),
    ("glibc-math-declarations", "13.2", 'bits/mathcalls.h(206): error: exception specification is incompatible with that of previous function "rsqrtf"'),
    ("gcc-builtin-types", "gcc@12", '/usr/include/stdlib.h(141): error: identifier "_Float32" is undefined'),
    ("glibc-arm-vector-types", "cuda@12.5", 'bits/math-vector.h(30): error: identifier "__Float32x4_t" is undefined'),
    ("libstdcxx-parameter-packs", "gcc@10", "/usr/include/c++/11/bits/std_function.h:435:145: error: parameter packs not expanded with ‘...’:"),
    ("libstdcxx-parameter-packs", "newer nvcc", "/usr/include/c++/11/bits/std_function.h:435:145: Fehler: Parameterbündel nicht mit »...« expandiert:"),
    ("libstdcxx-too-new", "--gcc-install-dir", "/usr/include/c++/11/ext/numeric_traits.h(70): error: qualified name is not allowed"),
    ("cxx-compiler-missing", "g++", "gcc: fatal error: cannot execute ‘cc1plus’: execvp: No such file or directory\nnvcc fatal   : Failed to preprocess host compiler properties."),
    ("cxx-compiler-missing", "g++", "gcc: schwerwiegender Fehler: »cc1plus« kann nicht ausgeführt werden: execvp: Datei nicht gefunden"),
    ("icx-unsupported", "g++", "error: -- unsupported Intel ICX compiler! The nvcc flag '-allow-unsupported-compiler' can be used"),
    ("icc-dropped", "CUDA 12", "error: #error directive: -- ICC is not supported as a host compiler!"),
    ("msvc-not-on-path", "vcvars", "nvcc fatal   : Cannot find compiler 'cl.exe' in PATH"),
    ("msvc-version", "14.39", "host_config.h(164): fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version! Only the versions between 2017 and 2022 (inclusive) are supported!"),
    ("msvc-version", "toolset", "错误 C1189: #error:  -- unsupported Microsoft Visual Studio version! Only the versions between 2015 and 2019"),
    ("msvc-library-refuses-cuda", "cuda@12.4", 'yvals_core.h(888): error: static assertion failed with "error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer."'),
    ("vcvars-failed", "--use-local-env", "nvcc fatal   : Could not set up the environment for Microsoft Visual Studio using 'C:/VS/VC/Auxiliary/Build/vcvars64.bat'"),
    ("vcvars-failed", "--use-local-env", "The input line is too long."),
    ("msvc-32-bit", "x64", "nvcc error   : 'cudafe++' died with status 0xC0000005 (ACCESS_VIOLATION)"),
    ("msbuild-integration-missing", "Ninja", "No CUDA toolset found."),
    ("non-ascii-path", "ASCII", "ptxas C:/Users/José/Temp/k.ptx, line 1; fatal   : Parsing error near '-': syntax error"),
    ("architecture-too-old", "cuda@11.8", "nvcc fatal   : Unsupported gpu architecture 'compute_35'"),
    ("architecture-too-old", "cuda@12.9", "nvcc fatal   : Unsupported gpu architecture 'compute_70'"),
    ("architecture-too-new", "cuda@9.0", "/usr/local/cuda-8.0/bin/nvcc k.cu\nnvcc fatal   : Unsupported gpu architecture 'compute_70'"),
    ("architecture-too-new", "cuda@12.8", "nvcc fatal   : Unsupported gpu architecture 'compute_120'"),
    ("architecture-too-new", "cuda@12.0", "nvcc fatal   : Value 'sm_90a' is not defined for option 'gpu-architecture'"),
    ("ptx-too-new", "cubin", "CUDA error: the provided PTX was compiled with an unsupported toolchain."),
    ("driver-too-old", "older toolkit", "CUDA driver version is insufficient for CUDA runtime version"),
    ("no-kernel-image", "this GPU", "RuntimeError: CUDA error: no kernel image is available for execution on the device"),
    ("stub-driver", "stubs", "cudaGetDeviceCount returned 34 -> CUDA driver is a stub library"),
    ("driver-not-reloaded", "reboot", "Failed to initialize NVML: Driver/library version mismatch"),
    ("pytorch-mismatch", "--cuda 11.7", "The detected CUDA version (10.1) mismatches the version that was used to compile\nPyTorch (11.7). Please make sure to use the same CUDA versions."),
    ("cudart-not-linkable", "standard layout", "/usr/bin/ld: cannot find -lcudart: No such file or directory"),
    ("cudart-not-linkable", "standard layout", "/usr/bin/ld : ne peut pas trouver -lcudart_static : Aucun fichier ou dossier de ce type"),
    ("cccl-missing", "cuda-cccl", "cuda_fp16.hpp:65:10: fatal error: nv/target: No such file or directory"),
    ("cccl-missing", "cuda-cccl", "cuda_fp16.hpp:65:10: 致命错误：nv/target：没有那个文件或目录"),
    ("mixed-toolkit", "one release", "ptxas /tmp/k.ptx, line 9; fatal   : Unsupported .version 8.5; current version is '7.5'"),
    ("libstdcxx-at-run-time", "statically", "ImportError: /opt/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by ext.so)"),
]  # fmt: skip


def as_cmake(log: str) -> bytes:
    wrapped = [
        textwrap.fill(line, 160, initial_indent="  ", subsequent_indent="  ") for line in log.splitlines()
    ]
    return "\n\n".join(["CMake Error at CMakeDetermineCompilerId.cmake:751 (message):", *wrapped]).encode()


def as_pip(log: str) -> bytes:
    coloured = log.replace("error", "\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K")
    return f"  × Building wheel did not run successfully.\n{textwrap.indent(coloured, '      ')}\n".encode()


def as_msbuild(log: str) -> bytes:
    return "".join(
        f"  {line} [C:\\src\\app.vcxproj]\r\n" if line[-1] == "." else f"{line}\r\n"
        for line in log.splitlines()
    ).encode("utf-16")


def findings(cukit: Cukit, log: bytes) -> Any:
    (cukit.folder / "build.log").write_bytes(log)
    return cukit.json("explain", "build.log")["findings"]


@pytest.mark.parametrize("wrap", [str.encode, as_cmake, as_pip, as_msbuild])
def test_each_reported_fault_gets_its_cause_and_no_other(cukit: Cukit, wrap: Callable[[str], bytes]) -> None:
    wrong = []
    for fault, fix, log in FAULTS:
        # Without decoding, UTF-16 keeps only ASCII's punctuation.
        if wrap is as_msbuild and "：" in log:
            continue
        found = findings(cukit, wrap(log))
        texts = "".join(finding["cause"] + finding["fix"] for finding in found)
        if [finding["id"] for finding in found] != [fault] or fix not in found[0]["fix"] or "{" in texts:
            wrong.append((log, found))
    assert not wrong


def test_message_cut_in_the_middle_of_a_word_by_a_narrow_console(cukit: Cukit) -> None:
    assert (
        findings(cukit, b"nvcc fatal : Unsupported gpu archi\r\ntecture 'compute_89'")[0]["id"]
        == "architecture-too-new"
    )


@pytest.mark.parametrize(
    "source",
    [
        "__global__ void k() { undefined_name = 1; }",
        '#include "my_header.h"',
        'void f() { puts("no kernel image is available for execution on the device") oops }',
        "#include <vector>\nstruct S { S(const S&) = delete; };\nvoid f(std::vector<S> v, S& s) { v.push_back(s); }",
        "void f() noexcept;\nvoid f() {}",
        "void missing(); int main() { missing(); }",
    ],
)
def test_ordinary_error_in_the_users_code_gets_no_diagnosis(cukit: Cukit, source: str) -> None:
    build = cukit.run_program([CUDA / "bin/nvcc", cukit.write("mine.cu", source)])
    assert build.returncode != 0
    assert json.loads(cukit.ok("explain", "--json", stdin=build.stderr).stdout)["findings"] == []


def ids_in(cukit: Cukit, log: str) -> list[str]:
    return [finding["id"] for finding in findings(cukit, log.encode())]


def test_real_gcc_without_its_cxx_half(cukit: Cukit) -> None:
    """A copy of the driver looks for cc1plus beside itself, and finds none."""
    gcc = cukit.folder / "bin/gcc"
    gcc.parent.mkdir()
    shutil.copy("/usr/bin/gcc", gcc)
    build = cukit.run_program([CUDA / "bin/nvcc", "-ccbin", gcc, EXAMPLES / "saxpy.cu"])
    assert ids_in(cukit, build.stderr) == ["cxx-compiler-missing"]
    assert "its cc1plus is missing" in cukit.ok("detect", env={"PATH": gcc.parent}).stdout


def test_real_toolkit_without_cccl(cukit: Cukit) -> None:
    root = copy_of_toolkit(cukit.folder / "cuda")
    for name in ("cccl", "nv"):
        (root / "include" / name).unlink(missing_ok=True)
    # Some systems link the toolkit's headers into /usr/local/include, which this sysroot lacks.
    (cukit.folder / "usr").mkdir()
    (cukit.folder / "usr/include").symlink_to("/usr/include")
    source = cukit.write("half.cu", "#include <cuda_fp16.h>")
    build = cukit.run_program([root / "bin/nvcc", f"-Xcompiler=--sysroot={cukit.folder}", "-c", source])
    assert ids_in(cukit, build.stderr) == ["cccl-missing"]


def test_real_ptxas_given_newer_ptx(cukit: Cukit) -> None:
    build = cukit.run_program([CUDA / "bin/ptxas", cukit.write("k.ptx", ".version 19.9\n.target sm_90\n")])
    assert ids_in(cukit, build.stderr) == ["mixed-toolkit"]


def test_real_program_with_the_stub_on_its_path(cukit: Cukit) -> None:
    assert cukit.run_program([CUDA / "bin/nvcc", REPOSITORY / "config/launch.cu"]).returncode == 0
    run = cukit.run_program(["./a.out"], env={"LD_LIBRARY_PATH": stub_driver(cukit.folder / "stubs")})
    assert ids_in(cukit, run.stdout + run.stderr) == ["stub-driver"]


@pytest.mark.parametrize("log, message", [("gone.log", "gone.log"), ("/dev/zero", "is larger than 100")])
def test_unreadable_log(cukit: Cukit, log: str, message: str) -> None:
    result = cukit.run("explain", log)
    assert result.returncode == 1 and message in result.stderr
