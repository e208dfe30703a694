"""The real CMake and Ninja for Windows, through `cukit exec`, with the real nvcc.exe."""

import json
import re
from pathlib import PureWindowsPath

import pytest

from .real_tools import KEPT, PROJECT, real_build_tools
from .wine import PROGRAMS, Variables, Windows


@pytest.fixture
def tools(ready: Windows) -> Variables:
    ready.write("CMakeLists.txt", PROJECT)
    ready.write("main.cpp", "int main() { return 0; }\n")
    return {"WINEPATH": f"{KEPT};{real_build_tools(ready)}"}


def test_cmake_and_ninja_compile_through_cukit(ready: Windows, tools: Variables) -> None:
    ready.write("value.h", "#define VALUE 1\n")
    ready.write("kernel.cu", '#include "value.h"\n__global__ void put(int* out) { *out = VALUE; }\n')
    configure = (
        "cukit exec -- cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90"
    )
    assert "CUDA compiler identification is NVIDIA 13.0" in ready.ok(configure, tools).stdout
    build = "cukit exec -- cmake --build build"
    ready.ok(build, tools)
    first = ready.path("build/example.exe").read_bytes()
    assert b".nv_fatb" in first
    ready.ok(f"{build} --clean-first", tools)
    assert ready.json("cukit log")["compiles"][-1]["outcome"] == "hit"
    assert "no work to do" in ready.ok(build, tools).stdout
    ready.write("value.h", "#define VALUE 2\n")
    assert "Building CUDA object" in ready.ok(build, tools).stdout
    assert ready.path("build/example.exe").read_bytes() != first


@pytest.mark.parametrize("options", ["", "--toolchain own.cmake"])
def test_visual_studio_generator_is_pointed_at_the_shim(
    ready: Windows, tools: Variables, options: str
) -> None:
    """There is no MSBuild here, so this goes as far as the first project that CMake writes for it."""
    studio = PROGRAMS / "Microsoft Visual Studio/2022/Community"
    extensions = (
        PureWindowsPath(ready.variables["CUDA_PATH"]) / "extras/visual_studio_integration/MSBuildExtensions"
    )
    ready.write(extensions / "CUDA 13.0.props", "<Project/>")
    ready.add_stand_in(
        studio / "MSBuild/Current/Bin/amd64/MSBuild.exe", r"prints(b'\r\n  VCTargetsPath=C:\\targets\r\n')"
    )
    ready.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(example LANGUAGES CUDA)\n")
    # CMake finds Visual Studio through COM, which Wine lacks, or through these.
    kit = {"EnterpriseWDK": "True", "DisableRegistryUse": "True"}
    ready.write("own.cmake", 'message(STATUS "own file")')
    result = ready.cmd(f'cukit exec -- cmake -G "Visual Studio 17 2022" -B build {options}', {**tools, **kit})
    assert ("own file" in result.stdout) == bool(options)
    projects = list(ready.path("build").rglob("CompilerIdCUDA.vcxproj"))
    assert projects and "CUDAHOSTCXX" not in result.stderr, result.stdout + result.stderr
    shim = json.loads(ready.ok("cukit env --format json").stdout)["variables"]["CUDA_HOME"]
    text = projects[0].read_text().replace("/", "\\").replace("\\\\", "\\")
    assert rf'"{shim}\extras\visual_studio_integration\MSBuildExtensions\CUDA 13.0.props"' in text
    assert ready.path(rf"{shim}\extras\visual_studio_integration\MSBuildExtensions\CUDA 13.0.props").exists()


@pytest.mark.extended
def test_self_test_passes_and_its_report_names_nobody(ready: Windows, tools: Variables) -> None:
    personal: Variables = {**tools, "CMAKE_GENERATOR": "Ninja", "CUKIT_HOME": r"C:\users\Ada Lovelace\cukit"}
    result = ready.cmd("cukit doctor --self-test --json", personal)
    report = ready.path("cukit-self-test.txt").read_text()
    unpassed = {test["name"] for test in json.loads(result.stdout)["tests"] if test["status"] != "passed"}
    assert (result.returncode, unpassed) == (0, {"CUDA library", "launch"}), report
    assert re.search(r"on Windows x86_64, build \d+, code pages 1252 \(ANSI\) and 437", report)
    assert "Lovelace" not in report and "users\\root" not in report.lower()
