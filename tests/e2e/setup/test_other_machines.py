"""What an installed GCC builds must run on machines that have no cukit."""

import re
import sys
import zipfile
from pathlib import Path

import pytest

from harness import Cukit, Word
from machines import CUDA, isolate, require_bwrap
from toolchains import conda_channel, installed, pip_index

# Each line needs something that GCC 8's libstdc++ lacks, or state that a process must have only once.
PROGRAM_TEXT = r"""
#include <filesystem>
#include <iostream>
#include <sstream>
struct Early { Early() { std::cout << 1.5; } } early;
__global__ void kernel(float* x) { *x = 1; }
extern "C" void run() {
  std::stringstream text;
  text << std::use_facet<std::numpunct<char>>(std::locale()).decimal_point() << 2;
  try { text << std::filesystem::file_size("/no/where"); } catch (const std::system_error&) { text << " caught"; }
  std::cout << text.str() << std::flush;
}
int main() {
  run();
  std::set_terminate([] { std::cout << " ended" << std::flush; std::_Exit(0); });
  std::rethrow_exception(std::make_exception_ptr(1));
}
"""


@pytest.fixture(scope="module")
def builder(tmp_path_factory: pytest.TempPathFactory) -> Cukit:
    """A user who has built a program and a wheel for glibc 2.28."""
    cukit = Cukit(tmp_path_factory.mktemp("builder"))
    mirror = conda_channel()
    isolate(cukit)
    setup: list[Word] = ["setup", "--glibc", "2.28", "--host", "gcc@14", "--cuda", CUDA, "--arch", "sm_80"]
    assert "no compiler here builds for glibc 2.28" in cukit.run(*setup).stderr
    cukit.ok(*setup, "--yes", "--mirror", mirror, env={"CUKIT_OFFLINE": None})
    cukit.ok("nvcc", "-O2", "-Xcompiler=-fPIC", "-c", cukit.write("a.cu", PROGRAM_TEXT))
    cukit.ok("nvcc", "a.o", "-o", "program")
    # setuptools adds this folder on Debian.
    cukit.ok("nvcc", "a.o", "-shared", "-o", "a.so", "-L/usr/lib/x86_64-linux-gnu")
    with zipfile.ZipFile(cukit.folder / "a-1-py3-none-linux_x86_64.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(cukit.folder / "a.so", "a/a.so")
        wheel.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-linux_x86_64\n")
        wheel.writestr("a-1.dist-info/RECORD", "a/a.so,,\n")
    return cukit


def test_program_runs_with_only_the_systems_libraries(builder: Cukit) -> None:
    require_bwrap()
    system = [word for folder in ("/usr/lib", "/lib", "/lib64") for word in ("--ro-bind-try", folder, folder)]
    command: list[Word] = ["bwrap", "--clearenv", *system, "--ro-bind", "program", "/program", "/program"]
    assert builder.program_ok(command).stdout == "1.5.2 caught ended"


def test_library_shares_the_libstdcxx_that_python_has_loaded(builder: Cukit) -> None:
    loads = "from ctypes import *; CDLL('libstdc++.so.6', RTLD_GLOBAL); CDLL('./a.so').run()"
    assert builder.program_ok([sys.executable, "-c", loads]).stdout == "1.5.2 caught"


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def test_wheel_needs_no_more_than_manylinux_2_28(builder: Cukit) -> None:
    (wheel,) = builder.folder.glob("*.whl")
    needs = builder.json("inspect", wheel)["needs"]
    assert numbers(needs["glibc"]) <= [2, 28] and numbers(needs["glibcxx"]) <= [3, 4, 24]
    assert numbers(needs["cxxabi"]) <= [1, 3, 11] and needs["home_paths"] == needs["other_libraries"] == []


@pytest.mark.extended
def test_inspect_agrees_with_auditwheel_and_cuobjdump(builder: Cukit, tmp_path: Path) -> None:
    (wheel,) = builder.folder.glob("*.whl")
    builder.program_ok(
        [sys.executable, "-m", "pip", "install", "-qi", pip_index(), "-t", tmp_path, "auditwheel"]
    )
    show: list[Word] = [sys.executable, "-m", "auditwheel", "show", wheel]
    said = " ".join(builder.program_ok(show, {"PYTHONPATH": tmp_path}).stdout.split())
    report = builder.json("inspect", wheel)
    assert int(re.findall(r'following platform tag: "manylinux_2_(\d+)_', said)[0]) <= 28
    for family in ("glibc", "glibcxx", "cxxabi"):
        assert report["needs"][family] == max(re.findall(rf"'{family.upper()}_([\d.]+)'", said), key=numbers)
    listed = builder.program_ok(
        [installed("cuda@13.0", "cuobjdump") / "bin/cuobjdump", "-lelf", "-lptx", "a.so"]
    ).stdout
    dumped = {
        ("sm_" if kind == "cubin" else "compute_") + arch
        for arch, kind in re.findall(r"sm_(\d+)\.(\w+)", listed)
    }
    assert {image["arch"] for image in report["images"]} == dumped


@pytest.mark.parametrize("arguments", [["2.17"], ["new"], ["2.28", "--host", "clang"]])
def test_glibc_that_cannot_be_served(cukit: Cukit, arguments: list[str]) -> None:
    result = cukit.run("setup", "--yes", "--glibc", *arguments)
    assert result.returncode == 2 and "glibc" in result.stderr and not (cukit.home / "store").exists()


def test_installed_clang_shares_the_libstdcxx_too(cukit: Cukit) -> None:
    cukit.write("a.cpp", PROGRAM_TEXT.replace("__global__", ""))
    cukit.program_ok([installed("clang@19") / "bin/clang++", "-shared", "-fPIC", "a.cpp", "-o", "a.so"])
    assert "[libstdc++.so.6]" in cukit.program_ok(["readelf", "-d", "a.so"]).stdout
    loads = "from ctypes import *; CDLL('libstdc++.so.6', RTLD_GLOBAL); CDLL('./a.so').run()"
    assert cukit.program_ok([sys.executable, "-c", loads]).stdout == "1.5.2 caught"


def test_environment_with_a_profile_of_its_own_gets_the_older_glibc(builder: Cukit) -> None:
    environment = builder.folder / "venv"
    builder.program_ok([sys.executable, "-m", "venv", "--without-pip", environment])
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "cuda_bindings-13.0.0.dist-info").mkdir()
    active = {"VIRTUAL_ENV": environment}
    builder.ok("setup", "--for-python", "--host", "/usr/bin/g++", "--yes", env=active)
    assert builder.ok("which", "host", env=active).stdout == "/usr/bin/g++\n"
    builder.ok("setup", "--glibc", "2.28", env=active)
    assert "/store/gcc-14" in builder.ok("which", "host", env=active).stdout
