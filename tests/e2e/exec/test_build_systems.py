"""Projects that know nothing of cukit, built with the real tools."""

import os
import shutil
from pathlib import Path

import pytest

from harness import EXAMPLES, PROGRAM, Cukit, Word
from profiles import NVCC, hand_written

# Another CMake than the one on PATH, such as the newest.
CMAKE = os.environ.get("CMAKE_UNDER_TEST", "cmake")
DROP_IN = PROGRAM.with_name("cukit-nvcc")

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(squares LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(square STATIC multi_file/square.cu)
add_executable(squares multi_file/main.cu marked.cu)
target_link_libraries(squares PRIVATE square CUDA::cudart)
set_target_properties(square squares PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""

# Only the profile defines MARK, so this compiles only through cukit.
MARKED = 'extern const char mark[] = "mark=" MARK;\n__global__ void kernel() {}\n'


def mark_profile(cukit: Cukit, mark: str, name: str = "default") -> None:
    header = cukit.write(f"{mark}.h", f'#define MARK "{mark}"\n')
    hand_written(cukit, name, more=f"flags = ['-include', '{header}']\narchitectures = ['sm_80']\n")


@pytest.fixture
def project(probed: Cukit) -> Cukit:
    mark_profile(probed, "first")
    probed.write("marked.cu", MARKED)
    shutil.copytree(EXAMPLES, probed.folder, dirs_exist_ok=True)
    return probed


def has_mark(file: Path, mark: str = "first") -> bool:
    return f"mark={mark}".encode() in file.read_bytes()


def cmake_command(cukit: Cukit, way: str) -> list[Word]:
    if way == "toolchain":
        return [CMAKE, "--toolchain", cukit.write("cuda.cmake", cukit.ok("env", "--format", "cmake").stdout)]
    commands: dict[str, list[Word]] = {
        "compiler": [CMAKE, f"-DCMAKE_CUDA_COMPILER={DROP_IN}"],
        "launcher": [CMAKE, f"-DCMAKE_CUDA_COMPILER={NVCC}", f"-DCMAKE_CUDA_COMPILER_LAUNCHER={PROGRAM}"],
        "exec": [PROGRAM, "exec", "--", CMAKE],
    }
    return commands[way]


@pytest.mark.parametrize(
    ("way", "generator"),
    [
        ("toolchain", "Ninja"),
        ("compiler", "Unix Makefiles"),
        pytest.param("launcher", "Ninja", marks=pytest.mark.extended),
        pytest.param("exec", "Unix Makefiles", marks=pytest.mark.extended),
        pytest.param("toolchain", "Unix Makefiles", marks=pytest.mark.extended),
        pytest.param("compiler", "Ninja", marks=pytest.mark.extended),
        pytest.param("launcher", "Unix Makefiles", marks=pytest.mark.extended),
    ],
)
def test_cmake_links_separately_compiled_code(project: Cukit, way: str, generator: str) -> None:
    project.write("CMakeLists.txt", CMAKE_PROJECT)
    project.program_ok([*cmake_command(project, way), "-G", generator, "-B", "out"])
    project.program_ok([CMAKE, "--build", "out"])
    assert has_mark(project.folder / "out/squares")
    assert "Building" not in project.program_ok([CMAKE, "--build", "out"]).stdout


def test_makefile_reaches_cukit_by_name_and_through_cuda_home(project: Cukit) -> None:
    project.write(
        "main.cpp", "#include <cuda_runtime.h>\nint main() { int v; return cudaRuntimeGetVersion(&v); }\n"
    )
    project.write(
        "Makefile",
        "all: by_name.o program\n"
        "by_name.o: marked.cu ; nvcc -c $< -o $@\n"
        "by_home.o: marked.cu ; $(CUDA_HOME)/bin/nvcc -c $< -o $@\n"
        "program: main.cpp by_home.o ; $(CXX) $^ -I$(CUDA_HOME)/include -L$(CUDA_HOME)/lib64 -lcudart -o $@\n",
    )
    project.ok("exec", "--", "make", "-j2")
    assert has_mark(project.folder / "by_name.o") and has_mark(project.folder / "program")
    assert "not found" not in project.ok("exec", "--", "ldd", "./program").stdout


@pytest.mark.parametrize("way", ["native-file", pytest.param("exec", marks=pytest.mark.extended)])
def test_meson_builds_a_program(project: Cukit, way: str) -> None:
    project.write("meson.build", "project('p', 'cuda')\nexecutable('saxpy', 'saxpy.cu', 'marked.cu')\n")
    if way == "exec":
        project.ok("exec", "--", "meson", "setup", "out")
        project.program_ok(["ninja", "-C", "out"])
    else:
        native = project.write("cuda.ini", project.ok("env", "--format", "meson").stdout)
        project.program_ok(["meson", "setup", "--native-file", native, "out"])
        project.program_ok(["ninja", "-C", "out"])
    assert has_mark(project.folder / "out/saxpy")


@pytest.mark.parametrize("compiler", [[PROGRAM, "exec", "--", "ccache", "nvcc"], ["ccache", DROP_IN]])
def test_ccache_serves_no_old_object_after_a_change_of_profile(project: Cukit, compiler: list[Word]) -> None:
    mark_profile(project, "second", name="other")
    project.ok("env")  # ccache would take the note of a first probe for part of the source
    ccache: dict[str, Word] = {
        "CCACHE_DIR": project.temporary / "ccache",
        "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
    }
    for profile, mark in [("default", "first"), ("other", "second"), ("default", "first")]:
        project.program_ok(
            [*compiler, "-c", "marked.cu", "-o", "marked.o"], {**ccache, "CUKIT_PROFILE": profile}
        )
        assert has_mark(project.folder / "marked.o", mark)
    words = project.program_ok(["ccache", "--print-stats"], ccache).stdout.split()
    counts = dict(zip(words[::2], words[1::2]))
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 1


def test_ccaches_depend_mode_notices_another_profile(project: Cukit) -> None:
    mark_profile(project, "second", name="other")
    ccache: dict[str, Word] = {"CCACHE_DIR": project.temporary / "ccache", "CCACHE_DEPEND": "1"}
    ccache["CCACHE_SLOPPINESS"] = "include_file_ctime,include_file_mtime"
    for profile, mark in [("default", "first"), ("other", "second")]:
        command: list[Word] = [
            "ccache",
            DROP_IN,
            "-c",
            "marked.cu",
            "-o",
            "marked.o",
            "-MD",
            "-MF",
            "marked.d",
        ]
        project.program_ok(command, {**ccache, "CUKIT_PROFILE": profile})
        assert has_mark(project.folder / "marked.o", mark)
