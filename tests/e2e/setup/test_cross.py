"""Cross profiles, with NVIDIA's Arm wheels, real cross compilers and qemu-user."""

import shutil
from pathlib import Path

import pytest

from artifacts import comparable
from caching import hits
from compiling import needed, system_nvcc
from harness import EXAMPLES, Cukit, Word
from toolchains import HOME, conda_channel, installed, pip_index

ARM, X86 = 183, 62


def machine_of(file: Path) -> int:
    return file.read_bytes()[18]


def starts_under_qemu(cukit: Cukit, program: Word) -> bool:
    result = cukit.run_program([needed("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", program])
    return "CUDA driver version is insufficient" in result.stderr


def go_online(cukit: Cukit) -> None:
    mirrors = {"CUKIT_MIRROR_PYPI": pip_index(), "CUKIT_MIRROR_CONDA_FORGE": conda_channel()}
    cukit.environment = cukit.environment_with({"CUKIT_OFFLINE": None, "CUKIT_SOURCE": "pypi", **mirrors})


@pytest.fixture(scope="module")
def first(tmp_path_factory: pytest.TempPathFactory) -> Cukit:
    needed("aarch64-linux-gnu-g++")
    cukit = Cukit(tmp_path_factory.mktemp("cross"))
    go_online(cukit)
    cukit.ok("setup", "--yes", "--target", "linux-aarch64", "--cuda", system_nvcc(), "--arch", "sm_90")
    shutil.copytree(cukit.home / "profiles", cukit.folder / "profiles")
    return cukit


@pytest.fixture
def cross(cukit: Cukit, first: Cukit) -> Cukit:
    """A user whose default profile builds for Arm. Tests share the store, and get the profiles afresh."""
    cukit.home = first.home
    cukit.environment["CUKIT_HOME"] = str(first.home)
    shutil.rmtree(first.home / "profiles")
    shutil.copytree(first.folder / "profiles", first.home / "profiles")
    shutil.copytree(EXAMPLES, cukit.folder, dirs_exist_ok=True)
    return cukit


def test_a_built_program_reaches_the_runtime_under_qemu(cross: Cukit) -> None:
    cross.ok("build", "saxpy.cu")
    assert starts_under_qemu(cross, "saxpy")
    assert cross.json("profile", "show")["target"] == "linux-aarch64"
    assert "this machine cannot run" in cross.run("run", "saxpy.cu").stderr
    (libraries,) = cross.home.glob("store/cuda-*-for-linux-aarch64")
    assert not (libraries / "bin").exists() and machine_of(libraries / "lib/stubs/libcuda.so") == ARM


def test_the_drop_in_gives_nvccs_object_and_the_cache_keeps_targets_apart(cross: Cukit) -> None:
    cross.write("k.cu", "__global__ void k(int* out) { *out = char(-1) < 0; }\n")
    cross.ok("nvcc", "-c", "k.cu", env={"CUKIT_PLAIN": "1"})
    plain = (cross.folder / "k.o").read_bytes()
    before = hits(cross)
    for _ in range(2):
        cross.ok("nvcc", "-c", "k.cu")
        assert comparable((cross.folder / "k.o").read_bytes()) == comparable(plain)
    assert hits(cross) == before + 1
    cross.ok("setup", "--target", "native", "--arch", "sm_90")
    cross.ok("nvcc", "-c", "k.cu")
    assert machine_of(cross.folder / "k.o") == X86 and hits(cross) == before + 1


@pytest.mark.parametrize("way", ["--toolchain", pytest.param("exec", marks=pytest.mark.extended)])
def test_cmake_builds_every_language_for_the_target(cross: Cukit, way: str) -> None:
    cross.write("part.c", "int part;\n")
    cross.write("other.cpp", "int other;\n")
    cross.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p C CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)\n"
        "add_executable(saxpy saxpy.cu part.c other.cpp)\ntarget_link_libraries(saxpy CUDA::cudart_static)\n"
        # This machine has zlib, and it is for x86-64.
        "find_package(PkgConfig REQUIRED)\npkg_check_modules(Z zlib)\n"
        "find_library(own NAMES ld-linux-x86-64.so.2 nccl)\n"
        'if(own OR Z_LIBDIR MATCHES x86_64)\n  message(FATAL_ERROR "took ${own} ${Z_LIBDIR}")\nendif()\n',
    )
    if way == "exec":
        cross.ok("exec", "--", "cmake", "-B", "out")
    else:
        file = cross.write("cuda.cmake", cross.ok("env", "--format", "cmake").stdout)
        cross.program_ok(["cmake", "-B", "out", "--toolchain", file])
    cross.program_ok(["cmake", "--build", "out"])
    assert starts_under_qemu(cross, "out/saxpy")


def test_later_changes_keep_the_target(cross: Cukit) -> None:
    go_online(cross)
    for change in (["config", "--arch", "sm_80"], ["setup"], ["setup", "--yes", "--with", "nvtx"]):
        cross.ok(*change)
        assert cross.json("profile", "show")["target"] == "linux-aarch64", change
    assert "nvtx" in cross.json("profile", "show")["toolkit"]["components"]


def test_a_project_is_built_for_the_target_in_use(cross: Cukit) -> None:
    cross.write("cukit.toml", 'host = "gcc"\narch = ["sm_80"]\n')
    assert cross.json("profile", "show")["target"] == "linux-aarch64"
    cross.write("cukit.toml", 'components = ["cusolver"]\n')
    result = cross.run("build", "saxpy.cu")
    assert result.returncode == 3 and "lacks the libraries for linux-aarch64" in result.stderr


def test_setup_brings_back_removed_libraries(cross: Cukit) -> None:
    removal = cross.ok("remove", "cuda-for-linux-aarch64")
    assert "the profile `default` uses" in removal.stderr
    assert "the target's CUDA libraries are gone" in cross.run("build", "saxpy.cu").stderr
    go_online(cross)
    cross.ok("setup", "--yes")
    assert cross.json("profile", "show")["target"] == "linux-aarch64"


def test_a_compiler_for_the_wrong_machine_is_refused(cross: Cukit) -> None:
    assert "does not build for aarch64" in cross.run("setup", "--host", "/usr/bin/g++").stderr
    result = cross.run("setup", "--name", "other", "--host", "aarch64-linux-gnu-g++")
    assert result.returncode == 3 and "cukit setup --target linux-aarch64" in result.stderr


@pytest.mark.extended
def test_an_installed_cross_gcc_makes_programs_for_older_systems(cross: Cukit) -> None:
    """Debian 12's Arm libraries are older than this compiler's."""
    compiler = installed("gcc@14-for-linux-aarch64")
    cross.ok("setup", "--host", compiler / "bin/aarch64-conda-linux-gnu-g++", env={"CUKIT_STORES": HOME})
    cross.ok("build", "thrust_sort.cu")
    assert starts_under_qemu(cross, "thrust_sort")
