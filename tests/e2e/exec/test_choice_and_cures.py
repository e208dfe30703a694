"""cukit chooses the release that a project needs, from its files or from a failure, for that folder alone."""

import tomllib

import pytest

from bare_machine import RELEASE, BareMachine, with_profile
from harness import PROGRAM, Cukit, Word

OLD_CALL = "#include <cuda.h>\nint start() { CUcontext context; return cuCtxCreate(&context, 0, 0); }\n"
# Reading does not look under conditions, so only the build can show this.
HIDDEN_OLD_CALL = f"#if 1\n{OLD_CALL}#endif\n"
MAIN = '#include <cstdio>\n#include <cuda.h>\n__global__ void kernel() {}\nint main() { printf("%d", CUDA_VERSION); }\n'
MAKEFILE = "a: main.o old.o ; nvcc $^ -o a -L/usr/local/cuda/lib64/stubs -Xlinker --as-needed -lcuda\n%.o: %.cu ; nvcc -c $<\n"


@pytest.fixture
def machine(cukit: Cukit) -> BareMachine:
    return with_profile(cukit)


def write_project(cukit: Cukit, old: str) -> None:
    for name, text in {"main.cu": MAIN, "old.cu": old, "Makefile": MAKEFILE}.items():
        cukit.write(name, text)


def compiled_with(machine: BareMachine, program: str) -> str:
    return machine.builds(f'LD_LIBRARY_PATH="$CUDA_HOME/driver-stubs" {program}').stdout


def test_api_names_choose_the_release_for_this_folder_alone(machine: BareMachine) -> None:
    write_project(machine.cukit, OLD_CALL)
    assert "old.cu:2 calls cuCtxCreate with 3 arguments" in machine.ok(PROGRAM, "setup", "--dry-run").stderr
    assert machine.release() == RELEASE
    said = machine.builds("make").stderr
    assert "CUDA 12.9" in said and "again" not in said
    assert (machine.release(), machine.release("..")) == ("12.9", RELEASE)
    assert "sm_86" in machine.images("main.o")
    machine.ok(PROGRAM, "init")
    assert tomllib.loads((machine.cukit.folder / "cukit.toml").read_text())["cuda"] == "12.9"


def test_version_file_binds(machine: BareMachine) -> None:
    machine.cukit.write(".cuda-version", "\ufeff\r\n12.9\r\n")
    assert "release 12.9" in machine.builds("nvcc --version").stdout
    machine.cukit.write(".cuda-version", f"{RELEASE}\n")
    write_project(machine.cukit, OLD_CALL)
    result = machine.run(PROGRAM, "exec", "--yes", "--", "make", "old.o")
    assert result.returncode == 2 and ".cuda-version names the release" in result.stderr
    machine.cukit.write(".cuda-version", "latest\n")
    assert "does not hold a CUDA release" in machine.run(PROGRAM, "nvcc", "--version").stderr


def test_hint_chooses_from_nothing_and_replaces_no_toolkit(cukit: Cukit) -> None:
    cukit.write("Makefile", "")
    cukit.write("Dockerfile", "FROM nvidia/cuda:12.6.3-devel-ubuntu22.04\n")
    planned = BareMachine(cukit).ok(PROGRAM, "setup", "--dry-run")
    assert "CUDA 12.6: Dockerfile:1" in planned.stderr and "cuda-12.6" in planned.stdout
    assert f"release {RELEASE}" in with_profile(cukit).builds("nvcc --version").stdout


def test_failure_is_cured_and_no_object_of_the_first_release_is_linked(machine: BareMachine) -> None:
    write_project(machine.cukit, HIDDEN_OLD_CALL)
    refused = machine.run(PROGRAM, "exec", "--", "make")
    assert refused.returncode == 2 and "cukit exec --yes -- make" in refused.stderr
    assert (machine.cukit.folder / "main.o").is_file()
    machine.builds("echo 'int main() {}' | cc -x c - -o my-tool")
    assert machine.builds("make").stderr.count("running the command again") == 1
    machine.ok("./my-tool")
    assert compiled_with(machine, "./a") == "12090"


def test_cure_stops_at_an_object_that_cukit_did_not_make(machine: BareMachine) -> None:
    write_project(machine.cukit, HIDDEN_OLD_CALL)
    machine.ok(PROGRAM, "nvcc", "-c", "main.cu")
    result = machine.run(PROGRAM, "exec", "--yes", "--", "make")
    assert result.returncode == 2 and "main.o was compiled outside" in result.stderr
    assert (machine.cukit.folder / "main.o").is_file() and machine.release() == RELEASE


def test_configured_cmake_folder_follows_the_cure_and_keeps_its_options(machine: BareMachine) -> None:
    write_project(machine.cukit, HIDDEN_OLD_CALL)
    machine.cukit.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)\n"
        "add_executable(${NAME} main.cu old.cu)\ntarget_link_libraries(${NAME} CUDA::cuda_driver CUDA::cudart)\n",
    )
    machine.builds("cmake -B out -DNAME=mine")
    machine.builds("cmake --build out")
    assert compiled_with(machine, "out/mine") == "12090"
    assert "libcudart.so.13" not in machine.ok("ldd", "out/mine").stdout


def test_single_object_of_a_cmake_folder_follows_the_cure(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", MAIN)
    machine.cukit.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 60)\nadd_library(a a.cu)\n",
    )
    machine.builds("cmake -B out")
    machine.builds("make -C out a.o")
    assert machine.images("out/CMakeFiles/a.dir/a.cu.o") == {"sm_60", "compute_60"}


def test_configured_meson_folder_follows_the_cure_and_keeps_its_options(machine: BareMachine) -> None:
    write_project(machine.cukit, HIDDEN_OLD_CALL)
    machine.cukit.write(
        "meson.build", "project('p', 'cpp', 'cuda')\nstatic_library('a', 'main.cu', 'old.cu')\n"
    )
    machine.ok(PROGRAM, "exec", "--", "meson", "setup", "out", "-Dcuda_args=-DMINE")
    machine.builds("meson compile -C out")
    rules = (machine.cukit.folder / "out/build.ninja").read_text()
    assert "-DMINE" in rules and "cuda-12.9" in rules and f"cuda-{RELEASE}" not in rules


def test_configured_autoconf_folder_follows_the_cure_and_keeps_its_options(machine: BareMachine) -> None:
    write_project(machine.cukit, HIDDEN_OLD_CALL)
    machine.cukit.write(
        "configure.ac", "AC_INIT(p, 1)\nAC_PATH_PROG(NVCC, nvcc)\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n"
    )
    machine.cukit.write("Makefile.in", "old.o: old.cu ; @NVCC@ -c $< -DAT=@prefix@\n")
    machine.builds("autoconf && ./configure --prefix=/mine")
    assert "-DAT=/mine" in machine.builds("make").stdout
    assert machine.release() == "12.9" and (machine.cukit.folder / "old.o").exists()


def test_package_that_imports_pytorch_is_built_without_isolation(machine: BareMachine) -> None:
    environment = machine.environment_with_torch()
    machine.cukit.write(
        "p/pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'b'\nbackend-path = ['.']\n"
    )
    machine.cukit.write("p/b.py", "import torch\nfrom setuptools.build_meta import *\n")
    machine.cukit.write("p/setup.py", "import setuptools\nsetuptools.setup(name='p', py_modules=['b'])\n")
    pip: list[Word] = [environment / "bin/python", "-m", "pip", "wheel", "--no-index", "./p"]
    assert "without isolation" in machine.ok(PROGRAM, "exec", "--yes", "--", *pip).stderr
    assert list(machine.cukit.folder.glob("p-*.whl"))


def test_architecture_that_another_release_has_chooses_it(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", MAIN)
    flags = " ".join(f"-gencode arch=compute_{number},code=sm_{number}" for number in (30, 70, 86))
    machine.builds(f"nvcc {flags} -c a.cu")
    assert machine.images("a.o") == {"sm_70", "sm_86"} and machine.release() == "12.9"


def test_code_for_older_gpus_is_built_from_their_ptx(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", "__device__ int f(int x) { return __shfl(x, 0) + __ballot(x); }\n")
    machine.cukit.write(
        "b.cu", "__device__ int f(int);\n__global__ void k(int* p) { *p = f(*p); }\nint main() {}\n"
    )
    assert (
        "from compute_60" in machine.builds("nvcc -arch=sm_35 -dc a.cu; nvcc -dc b.cu; nvcc a.o b.o").stderr
    )
    assert machine.images("a.o") == {"sm_86", "compute_60"} and machine.images("b.o") == {
        "sm_86",
        "compute_86",
    }


def test_failure_without_a_cure_names_the_line_and_runs_once(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", "\n#include <helper_cuda.h>\n")
    result = machine.run(PROGRAM, "exec", "--yes", "--", "sh", "-c", "echo run; nvcc -c a.cu")
    assert result.stdout == "run\n" and "The fault is at a.cu:2" in result.stderr
