"""GPU architectures, from the words that people write to the variables that build tools read."""

import re

import pytest

from harness import EXAMPLES, PROGRAM, Cukit
from machines import stand_in_driver
from profiles import NVCC, hand_written
from wheel_toolkits import exported

SHOW = ["sh", "-c", "echo $CUDAARCHS $TORCH_CUDA_ARCH_LIST"]


@pytest.mark.parametrize(
    ("written", "names", "cmake", "pytorch"),
    [
        ("8.6", "sm_86", "86", "8.6+PTX"),
        ("sm_90+PTX", "sm_90 compute_90", "90", "9.0+PTX"),
        ("8.0;8.6 9.0a", "sm_80 sm_86 sm_90a", "80;86;90a", "8.0;8.6;9.0a"),
        ("80-real,90-virtual", "sm_80 compute_90", "80;90-virtual", "8.0;9.0+PTX"),
        ("H100", "sm_90", "90", "9.0+PTX"),
        ("NVIDIA GeForce RTX 4070 Ti,t4", "sm_89 sm_75", "89;75", "8.9;7.5"),
        ("Ampere", "sm_80 sm_86", "80;86", "8.0;8.6"),
    ],
)
def test_build_tools_get_the_profiles_architectures(
    ready: Cukit, written: str, names: str, cmake: str, pytorch: str
) -> None:
    ready.ok("config", "--arch", written)
    assert ready.json("profile", "show")["architectures"] == names.split()
    assert ready.ok("exec", "--", *SHOW).stdout.split() == [cmake, pytorch]


@pytest.mark.parametrize("keyword", ["all-major", "all"])
def test_keyword_means_what_it_means_to_nvcc(ready: Cukit, keyword: str) -> None:
    ready.ok("config", "--arch", keyword)
    plan = ready.program_ok([NVCC, "--dryrun", f"-arch={keyword}", "-c", "a.cu"]).stderr
    images = re.findall(r"kind=(elf|ptx),sm=(\d+)", plan)
    expected = {f"{'sm' if kind == 'elf' else 'compute'}_{number}" for kind, number in images}
    assert set(ready.json("profile", "show")["architectures"]) == expected
    assert "8.8" not in exported(ready)["TORCH_CUDA_ARCH_LIST"]


def test_unknown_architecture_is_refused(ready: Cukit) -> None:
    result = ready.run("config", "--arch", "h1000")
    assert result.returncode == 2 and "`h1000` is not a GPU architecture" in result.stderr


def test_users_own_variables_win_and_cukits_earlier_ones_do_not(ready: Cukit) -> None:
    ready.ok("config", "--arch", "sm_90")
    hand_written(ready, "other", more="architectures = ['a100']\n")
    own = {"TORCH_CUDA_ARCH_LIST": "7.5"}
    assert ready.ok("exec", "--", *SHOW, env=own).stdout == "90 7.5\n"
    nested = ready.ok("exec", "--", PROGRAM, "exec", "--profile", "other", "--", *SHOW, env=own)
    assert nested.stdout == "80 7.5\n"


def test_without_a_gpu_setup_names_the_list_that_build_tools_get(ready: Cukit) -> None:
    assert "compile for sm_75, sm_80, sm_90, sm_100, sm_120, compute_120" in ready.ok("setup").stderr
    assert exported(ready)["TORCH_CUDA_ARCH_LIST"] == "7.5;8.0;9.0;10.0;12.0+PTX"
    assert ready.json("profile", "show")["architectures"] == []
    assert "no GPU here" not in ready.ok("setup", "--arch", "l4").stderr
    assert exported(ready)["CUDAARCHS"] == "89"


def test_with_a_gpu_build_tools_detect_it_themselves(ready: Cukit) -> None:
    gpu = stand_in_driver(ready.folder / "driver", arch=86)
    assert "CUDAARCHS" not in exported(ready, gpu)
    ready.ok("config", "--arch", "native")
    assert exported(ready, gpu)["CUDAARCHS"] == "86"


def test_project_may_name_a_gpu(ready: Cukit) -> None:
    ready.write("cukit.toml", 'arch = ["RTX 3090", "9.0+PTX"]\n')
    assert exported(ready)["TORCH_CUDA_ARCH_LIST"] == "8.6;9.0+PTX"
    ready.write("cukit.toml", 'arch = " "\n')
    assert ready.json("profile", "show")["architectures"] == []


def test_build_takes_architectures_for_one_command(ready: Cukit) -> None:
    ready.ok("build", "--emit", "ptx", "--arch", "h100", EXAMPLES / "add_one/kernel.cu")
    assert ".target sm_90" in (ready.folder / "kernel.ptx").read_text()
    refused = ready.run("build", "--arch", "k80", EXAMPLES / "saxpy.cu")
    assert refused.returncode == 3 and "cannot compile for sm_37" in refused.stderr


def test_cmake_project_that_asks_for_native_configures_without_a_gpu(ready: Cukit) -> None:
    ready.ok("config", "--arch", "sm_90")
    ready.write("a.cu", "")
    ready.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.24)
        project(p CXX)
        if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
          set(CMAKE_CUDA_ARCHITECTURES native)
        endif()
        enable_language(CUDA)
        add_library(by_default OBJECT a.cu)
        set(CMAKE_CUDA_ARCHITECTURES native)
        add_library(always OBJECT a.cu)""",
    )
    ready.ok("exec", "--", "cmake", "-G", "Ninja", "-B", "out")
    assert (ready.folder / "out/build.ninja").read_text().count("arch=compute_90") == 2
