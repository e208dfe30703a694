"""Real packages compile and link, with every compiler and toolkit of the machine hidden."""

import os
import shutil
from pathlib import Path

import pytest

from compiling import needed
from harness import EXAMPLES, PROGRAM, Cukit, Word
from installing import install
from machines import require_bwrap
from mirrors import Server, Symlink, add_redist_release
from toolchains import installed, source_arguments

USES_SYSTEM_LIBRARY = """#include <fmt/core.h>
#include <memory>
int main() { fmt::print("{:>4}\\n", *std::make_shared<int>(42)); }
"""


def on_bare_machine(cukit: Cukit, *command: Word) -> str:
    """Runs with the system's libraries, but no program other than sh and rm."""
    require_bwrap()
    hidden = [word for folder in ("/usr/bin", "/usr/local", "/usr/lib/gcc") for word in ("--tmpfs", folder)]
    for name in ("sh", "rm"):
        hidden += ["--ro-bind", os.path.realpath(f"/bin/{name}"), f"/usr/bin/{name}"]
    clean = dict.fromkeys(["LIBRARY_PATH", "LD_LIBRARY_PATH", "CPATH", "CUDA_HOME", "CUDA_PATH"])
    bare = ["bwrap", "--dev-bind", "/", "/", *hidden, "--setenv", "PATH", "/usr/bin"]
    return cukit.program_ok([*bare, *command], clean).stdout


def assert_compiles(cukit: Cukit, toolkit: Path, host: Path) -> None:
    nvcc: list[Word] = [toolkit / "bin/nvcc", "-ccbin", host]
    on_bare_machine(
        cukit, *nvcc, "-rdc=true", EXAMPLES / "multi_file/main.cu", EXAMPLES / "multi_file/square.cu"
    )
    # nvcc cannot parse fmt 9 as C++20, which is the default of GCC 16.
    on_bare_machine(
        cukit, *nvcc, cukit.write("system.cu", USES_SYSTEM_LIBRARY), "-std=c++17", "-lfmt", "-o", "system"
    )
    assert on_bare_machine(cukit, "./system") == "  42\n"


def chosen_gcc(cukit: Cukit, spec: str, source: str) -> Path:
    """The GCC that cukit chooses for a toolkit."""
    conda = source_arguments()[-1]
    plans = cukit.ok(
        "install",
        spec,
        "gcc",
        "--dry-run",
        "--source",
        source,
        env={
            "CUKIT_OFFLINE": None,
            "CUKIT_MIRROR_CONDA_FORGE": conda,
            "CUKIT_MIRROR_PYPI": source_arguments(source)[-1],
        },
    ).stdout
    return (
        installed(next(line.split()[0] for line in plans.splitlines() if line.startswith("gcc-"))) / "bin/g++"
    )


@pytest.mark.parametrize(
    "spec, source",
    [
        ("cuda@12.4", "conda-forge"),
        ("cuda@13", "pypi"),
        *(
            pytest.param(spec, "conda-forge", marks=pytest.mark.extended)
            for spec in ("cuda@12.0", "cuda@12.9", "cuda@13")
        ),
    ],
)
def test_a_toolkit_and_the_gcc_chosen_for_it_need_nothing_else(cukit: Cukit, spec: str, source: str) -> None:
    assert_compiles(cukit, installed(spec, source=source), chosen_gcc(cukit, spec, source))


@pytest.mark.extended
@pytest.mark.parametrize(
    "spec, source", [("cuda@12.4", "conda-forge"), ("cuda@12.9", "conda-forge"), ("cuda@13", "pypi")]
)
def test_added_libraries_link_the_examples(cukit: Cukit, spec: str, source: str) -> None:
    nvcc: list[Word] = [
        installed(spec, "cublas,cufft", source) / "bin/nvcc",
        "-ccbin",
        chosen_gcc(cukit, spec, source),
    ]
    for example in sorted(EXAMPLES.glob("*.cu")):
        on_bare_machine(cukit, *nvcc, example, "-lcublas", "-lcufft")


@pytest.mark.extended
@pytest.mark.parametrize("spec, program", [("clang@22", "clang++"), ("icx@2025", "icpx")])
def test_other_compilers_use_the_systems_libraries(cukit: Cukit, spec: str, program: str) -> None:
    on_bare_machine(
        cukit, installed(spec) / "bin" / program, cukit.write("system.cpp", USES_SYSTEM_LIBRARY), "-lfmt"
    )
    assert on_bare_machine(cukit, "./a.out") == "  42\n"


@pytest.mark.extended
def test_a_locked_project_builds_in_a_home_with_a_space(cukit: Cukit) -> None:
    """A lock has a sysroot older than the machine's glibc, whose headers it must keep out."""
    cukit.environment = cukit.environment_with({"CUKIT_OFFLINE": None, "CUKIT_HOME": cukit.home / "Ann Lee"})
    cukit.write("cukit.toml", 'cuda = "12.4"\nhost = "gcc@13"\n')
    cukit.ok("lock", *source_arguments())
    toolkit, compiler = on_bare_machine(cukit, PROGRAM, "install", "--yes", *source_arguments()).splitlines()
    assert_compiles(cukit, Path(toolkit), Path(compiler) / "bin/g++")
    shutil.rmtree(cukit.home)


@pytest.mark.parametrize("spec, source", [("cuda@12.4", "conda-forge"), ("cuda@13", "pypi")])
def test_cmake_takes_the_install_as_a_toolkit(cukit: Cukit, spec: str, source: str) -> None:
    toolkit = installed(spec, source=source)
    cukit.write(
        "main.cpp",
        "#include <cuda_runtime.h>\nint main() { return cudaGetErrorName(cudaSuccess)[0] != 'c'; }\n",
    )
    cukit.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nfind_package(CUDAToolkit REQUIRED)\n"
        "add_executable(main main.cpp)\ntarget_link_libraries(main CUDA::cudart)\n",
    )
    configured = cukit.run_program(["cmake", "-G", "Ninja", "-B", "build", f"-DCUDAToolkit_ROOT={toolkit}"])
    built = cukit.run_program(["ninja", "-v", "-C", "build"])
    assert built.returncode == 0, configured.stderr + built.stdout
    assert f"-isystem {toolkit}/" in built.stdout and f" {toolkit}/" in built.stdout.splitlines()[-1]
    assert cukit.run_program(["build/main"]).returncode == 0


def test_clang_takes_the_install_as_a_toolkit(cukit: Cukit) -> None:
    clang = needed("clang++-22")
    path = f"--cuda-path={installed('cuda@12.4')}"
    result = cukit.run_program([clang, path, "--cuda-gpu-arch=sm_80", "-c", EXAMPLES / "add_one/kernel.cu"])
    assert result.returncode == 0, result.stderr


def files_under(folder: Path, prefix: str) -> dict[str, bytes | Symlink]:
    files: dict[str, bytes | Symlink] = {}
    for file in sorted(folder.rglob("*")):
        if file.is_file() and "nvptxcompiler" not in file.name:
            name = f"{prefix}/{file.relative_to(folder)}"
            files[name] = Symlink(os.readlink(file)) if file.is_symlink() else file.read_bytes()
    return files


@pytest.mark.extended
def test_real_files_in_nvidias_format_compile(cukit: Cukit, tmp_path: Path) -> None:
    """NVIDIA's server is not used: the archives are made from conda-forge's toolkit, laid out as NVIDIA's are."""
    real = installed("cuda@12.0")
    profile = (
        b"TOP = $(_HERE_)/..\nNVVMIR_LIBRARY_DIR = $(TOP)/$(_NVVM_BRANCH_)/libdevice\n"
        b"PATH += $(TOP)/$(_NVVM_BRANCH_)/bin:$(_HERE_):\n"
        b'INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)\n'
        b'LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"\n'
    )
    compiler = files_under(real / "bin", "bin") | files_under(real / "nvvm", "nvvm")
    compiler["bin/nvcc.profile"] = profile
    runtime = {**files_under(real / "include", "include"), **files_under(real / "lib64", "lib")}
    add_redist_release(tmp_path / "redist", "12.0.0", {"cuda_nvcc": compiler, "cuda_cudart": runtime})
    del cukit.environment["CUKIT_OFFLINE"]
    with Server(tmp_path / "redist") as server:
        toolkit = install(cukit, "cuda@12.0", "--source", "nvidia", "--mirror", server.address)
    assert_compiles(cukit, toolkit, installed("gcc@12") / "bin/g++")


@pytest.mark.extended
def test_an_old_clang_finds_the_cxx_library(cukit: Cukit) -> None:
    source = cukit.write("old.cpp", '#include <iostream>\nint main() { std::cout << "old"; }\n')
    on_bare_machine(cukit, installed("clang@14") / "bin/clang++", source)
    assert on_bare_machine(cukit, "./a.out") == "old"


@pytest.mark.extended
def test_added_programs_start(cukit: Cukit) -> None:
    toolkit = installed("cuda@12.9", "cuda-gdb,compute-sanitizer")
    for program in ("cuda-gdb", "compute-sanitizer", "cuobjdump"):
        assert "NVIDIA" in cukit.run_program([toolkit / "bin" / program, "--version"]).stdout, program
