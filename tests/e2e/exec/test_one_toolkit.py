"""A build uses one toolkit, or says that it does not; and a toolkit of wheels is a whole one."""

import re
import shutil
from pathlib import Path

import pytest

from compiling import needed
from harness import EXAMPLES, PROGRAM, Cukit, Word
from machines import CUDA, copy_of_toolkit, require_bwrap
from profiles import GXX, hand_written, profile_file
from wheel_toolkits import RELEASE, exported, online, toolkit_root, with_own_wheel_toolkit, with_wheel_toolkit

USES_NVRTC = "#include <nvrtc.h>\nint main() { int major, minor; return nvrtcVersion(&major, &minor); }\n"
USES_DRIVER = """#include <cuda.h>
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(); return cuInit(0) == cuStreamSynchronize(0) ? cuInit(0) : 1; }
"""
# This follows llama.cpp, which finds the toolkit before it enables CUDA and looks for NCCL by itself.
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(p CXX)
find_package(CUDAToolkit REQUIRED)
find_library(OPTIONAL_LIBRARY nvrtc HINTS {other} PATH_SUFFIXES lib64)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE {libraries} $<$<BOOL:${{OPTIONAL_LIBRARY}}>:${{OPTIONAL_LIBRARY}}>)
"""


@pytest.fixture
def beside(cukit: Cukit) -> Cukit:
    """The profile has a bare toolkit of wheels, and the environment names the system's whole one."""
    with_wheel_toolkit(cukit).environment.update(CUDA_HOME=str(CUDA), CUDAToolkit_ROOT=str(CUDA))
    return cukit


def configure_command(cukit: Cukit, way: str, libraries: str) -> list[Word]:
    cukit.write("CMakeLists.txt", PROJECT.format(other=CUDA, libraries=libraries))
    cukit.write("main.cpp", "int main() {}\n")
    cmake: list[Word] = ["cmake", "-G", "Ninja", "-B", "out"]
    if way == "exec":
        return [PROGRAM, "exec", "--", *cmake]
    return [*cmake, "--toolchain", cukit.write("cuda.cmake", cukit.ok("env", "--format", "cmake").stdout)]


@pytest.mark.parametrize("way", ["exec", "toolchain"])
def test_cmake_takes_nothing_from_the_other_toolkit(beside: Cukit, way: str) -> None:
    beside.program_ok(configure_command(beside, way, "CUDA::cudart CUDA::cuda_driver"))
    rules = (beside.folder / "out/build.ninja").read_text()
    assert f"{toolkit_root(beside)}/lib/libcudart.so" in rules
    assert not [path for path in re.findall(r"/[^\s:]+", rules) if Path(path).resolve().is_relative_to(CUDA)]


@pytest.mark.parametrize("way", ["exec", "toolchain"])
def test_cmake_names_the_component_that_the_toolkit_lacks(beside: Cukit, way: str) -> None:
    result = beside.run_program(configure_command(beside, way, "CUDA::cufft"), {"CMAKE_PREFIX_PATH": CUDA})
    assert result.returncode != 0 and "cukit setup --with cufft" in result.stderr


def test_users_own_toolchain_file_and_vcpkgs_are_left_alone(beside: Cukit) -> None:
    assert "CMAKE_TOOLCHAIN_FILE" not in exported(beside, {"CMAKE_TOOLCHAIN_FILE": "mine.cmake"})
    beside.write("vcpkg.json", "{}")
    assert "CMAKE_TOOLCHAIN_FILE" not in exported(beside)


@pytest.mark.parametrize("variable", ["CPLUS_INCLUDE_PATH", "CPATH"])
@pytest.mark.parametrize("command", [["build"], ["exec", "--", "g++", "-fsyntax-only"]])
def test_header_of_the_other_toolkit_is_refused_with_the_cure(
    beside: Cukit, variable: str, command: list[str]
) -> None:
    result = beside.run(*command, beside.write("main.cpp", USES_NVRTC), env={variable: CUDA / "include"})
    assert result.returncode == 1
    assert "belongs to another toolkit" in result.stderr and "cukit setup --with nvrtc" in result.stderr


def test_drop_in_names_a_mix_on_its_command_line(beside: Cukit) -> None:
    command: list[Word] = ["nvcc", "--dryrun", "-c", EXAMPLES / "saxpy.cu", "-isystem"]
    mixed = beside.run(*command, CUDA / "include")
    assert mixed.returncode == 3 and "mixes two toolkits" in mixed.stderr
    assert "mixes" not in beside.ok(*command, toolkit_root(beside) / "include").stderr


@pytest.mark.parametrize(
    ("variable", "value"), [("NVCC_CCBIN", "clang++-22"), ("NVCC_PREPEND_FLAGS", "-ccbin=/nonexistent/g++")]
)
def test_compiler_from_the_environment_that_cannot_work_is_not_ready(
    probed: Cukit, variable: str, value: str
) -> None:
    needed("clang++-22")
    result = probed.run("setup", env={variable: value})
    assert result.returncode == 3 and f"unset {variable}" in result.stderr
    assert "Ready" not in result.stderr and not profile_file(probed).exists()
    assert "Ready" in probed.ok("setup", env={"NVCC_CCBIN": GXX}).stderr


def test_c_compiler_as_ccbin_keeps_the_profiles_flags(probed: Cukit) -> None:
    hand_written(probed, more="flags = ['-DFROM_PROFILE']\n")
    assert (
        "FROM_PROFILE" in probed.ok("nvcc", "--dryrun", "-ccbin", "gcc", "-c", EXAMPLES / "saxpy.cu").stderr
    )


def link_with_everything(cukit: Cukit, start: list[Word]) -> None:
    """The driver's stub must also load, as it does when a build runs what it has just linked."""
    source = cukit.write("driver.cu", USES_DRIVER)
    flags = "-arch=sm_80 -dlto --default-stream per-thread -cudart shared -lcudart -lcuda".split()
    cukit.program_ok([*start, source, *flags])
    root = toolkit_root(cukit)
    shutil.copy(root / "lib64/stubs/libcuda.so", cukit.folder / "libcuda.so.1")
    libraries = {"LD_LIBRARY_PATH": f"{cukit.folder}:{root}/lib64"}
    assert cukit.run_program(["./a.out"], libraries).returncode == 34


def as_the_first_release_left_it(root: Path) -> None:
    shutil.rmtree(root / "lib/stubs")
    shutil.rmtree(root / "nvvm/lib64")
    (root / "cukit-folder.txt").unlink()


def test_installed_wheels_link_the_runtime_the_driver_and_lto(beside: Cukit) -> None:
    link_with_everything(beside, [toolkit_root(beside) / "bin/nvcc"])


def test_stub_has_every_function_of_nvidias(beside: Cukit) -> None:
    def functions(root: Path) -> set[str]:
        listing = beside.program_ok(["nm", "-D", "--defined-only", root / "lib64/stubs/libcuda.so"]).stdout
        return set(re.findall(r" T (cu(?!dbg)\w+)", listing))  # cudbg is the debugger's interface

    nvidias = functions(CUDA)
    assert len(nvidias) > 500 and nvidias - functions(toolkit_root(beside)) == set()


def test_nvml_from_its_wheel_links_without_a_driver(cukit: Cukit) -> None:
    root = with_own_wheel_toolkit(cukit)
    cukit.write("a.c", "#include <nvml.h>\nint main() { return nvmlInit(); }\n")
    cukit.ok("setup", "--yes", "--with", "nvml", env=online())
    cukit.ok("exec", "--", "gcc", "a.c", "-lnvidia-ml")
    shutil.copy(root / "lib64/stubs/libnvidia-ml.so", cukit.folder / "libnvidia-ml.so.1")
    assert cukit.run_program(["./a.out"], {"LD_LIBRARY_PATH": cukit.folder}).returncode == 9


def test_earlier_install_is_repaired_and_then_grows_in_place(cukit: Cukit) -> None:
    root = with_own_wheel_toolkit(cukit)
    as_the_first_release_left_it(root)
    cukit.ok("setup", "--cuda", RELEASE)
    link_with_everything(cukit, [PROGRAM, "nvcc"])

    assert "--yes to install nvtx" in cukit.run("setup", "--with", "nvtx").stderr
    assert "nvidia-nvtx" in cukit.ok("setup", "--with", "nvtx", "--dry-run", env=online()).stdout
    assert not (root / "include/nvtx3").exists()
    before = profile_file(cukit).read_text()
    said = cukit.ok("setup", "--yes", "--with", "nvtx", env=online()).stderr
    assert ": 1 package," in said and f"added nvtx to CUDA {RELEASE} ({root})" in said
    assert profile_file(cukit).read_text() == before and (root / "include/nvtx3").is_dir()
    assert list(root.parent.glob("cuda-*")) == [root]


def test_installing_again_repairs_an_earlier_install(cukit: Cukit) -> None:
    root = with_own_wheel_toolkit(cukit)
    as_the_first_release_left_it(root)
    cukit.ok("install", f"cuda@{RELEASE}")
    assert (root / "lib64/stubs/libcuda.so").is_file() and (root / "nvvm/lib64/libnvvm.so").is_file()


def test_wheels_that_pip_installed_link_too_and_are_not_changed(cukit: Cukit) -> None:
    installed = with_own_wheel_toolkit(cukit)
    as_the_first_release_left_it(installed)
    root = cukit.folder / "site-packages/nvidia/cu13"
    root.parent.mkdir(parents=True)
    installed.rename(root)
    for link in [root / "lib64", *root.glob("lib/*.so")]:
        link.unlink()
    files = sorted(root.rglob("*"))
    hand_written(cukit).write_text(f"cuda = '{root}'\nhost = '{GXX}'\n")
    link_with_everything(cukit, [PROGRAM, "nvcc"])
    assert sorted(root.rglob("*")) == files


@pytest.mark.extended
def test_earlier_install_in_a_read_only_store_links_too(cukit: Cukit) -> None:
    require_bwrap()
    root = with_own_wheel_toolkit(cukit)
    as_the_first_release_left_it(root)
    hand_written(cukit).write_text(f"cuda = '{root}'\nhost = '{GXX}'\n")
    link_with_everything(cukit, ["bwrap", "--dev-bind", "/", "/", "--ro-bind", root, root, PROGRAM, "nvcc"])


def test_the_hpc_sdks_libraries_are_usable(probed: Cukit) -> None:
    sdk = probed.folder / "sdk/25.9"
    (sdk / "compilers").mkdir(parents=True)
    root = copy_of_toolkit(sdk / "cuda/13.0")
    for name, folder in (("blas", "math_libs/13.0"), ("ccl", "comm_libs/13.0/nccl")):
        probed.write(f"sdk/25.9/{folder}/include/sdk_{name}.h", f'extern "C" int {name}();\n')
        (sdk / folder / "lib").mkdir()
        library = sdk / folder / f"lib/libsdk_{name}.so"
        probed.program_ok(
            ["cc", "-shared", "-x", "c", "-", "-o", library], stdin=f"int {name}() {{ return 0; }}"
        )
    source = "#include <sdk_blas.h>\n#include <sdk_ccl.h>\nint main() { return blas() + ccl(); }\n"
    probed.write("a.cu", source)
    probed.ok("config", "--cuda", root, "--host", GXX)
    probed.ok("nvcc", "a.cu", "-lsdk_blas", "-lsdk_ccl")
    probed.ok("exec", "--", "sh", "-c", 'ls "$CUDA_HOME"/include/sdk_blas.h "$CUDA_HOME"/lib64/libsdk_ccl.so')
