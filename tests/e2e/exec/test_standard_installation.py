"""Under `cukit exec` a build sees a standard, whole CUDA installation."""

import json
import re

import pytest

from bare_machine import RELEASE, BareMachine, with_profile
from harness import PROGRAM, Cukit

KERNEL = "__global__ void kernel() {}\nint main() { return 0; }\n"
PRINTS_RUNTIME = """#include <cuda_runtime_api.h>
#include <stdio.h>
int main(void) { printf("%d\\n", CUDART_VERSION); return cudaGetErrorString(cudaSuccess) == 0; }
"""
RUNTIME = "13020\n"


@pytest.fixture
def machine(cukit: Cukit) -> BareMachine:
    return with_profile(cukit)


def test_project_builds_from_nothing_and_starts_outside(cukit: Cukit) -> None:
    machine = BareMachine(cukit)
    cukit.write(
        "a.cu",
        "#include <nvml.h>\n#include <cudaProfiler.h>\n#include <curand.h>\n"
        "int main() { int version; return curandGetVersion(&version); }\n",
    )
    cukit.write("Makefile", "a: a.cu ; nvcc -arch=sm_86 a.cu -lcurand -o a\n")
    refused = machine.run(PROGRAM, "exec", "--", "make")
    assert refused.returncode == 3 and "`cukit exec --yes -- make`" in refused.stderr
    assert machine.ok(PROGRAM, "exec", "--yes", "--", "make").stdout.count("nvcc") == 1
    machine.ok("./a")
    assert cukit.json("list")["installed"][0]["components"] == ["curand"]


def test_every_librarys_headers_are_there_without_the_library(machine: BareMachine) -> None:
    headers = "cublas_v2 cufft curand cusparse cusolverDn nppcore nvrtc nvml cupti nvtx3/nvToolsExt cuda_profiler_api"
    machine.cukit.write("a.c", "".join(f"#include <{header}.h>\n" for header in headers.split()))
    machine.ok(PROGRAM, "exec", "--", "cc", "-c", "a.c", env={"CUKIT_OFFLINE": "1"})
    assert "cusolver" not in machine.cukit.json("profile", "show")["toolkit"]["components"]


def test_pytorchs_wheel_supplies_a_library_whose_headers_are_there(machine: BareMachine) -> None:
    environment = machine.environment_with_torch()
    (wheels,) = environment.glob("lib/*/site-packages/nvidia/cu13/lib")
    result = machine.builds('realpath "$CUDA_HOME/lib64/libcusparse.so"', env={"VIRTUAL_ENV": environment})
    assert result.stdout == f"{wheels}/libcusparse.so.12\n" and "warning" not in result.stderr


def test_library_comes_while_the_step_waits(machine: BareMachine) -> None:
    source = "#include <nvjpeg.h>\nint main(void) { int major; return nvjpegGetProperty(MAJOR_VERSION, &major); }\n"
    (machine.cukit.temporary / "a.c").write_text(source)
    script = 'echo run >> runs; cc "$TMPDIR/a.c" -lnvjpeg -o a'
    refused = machine.run(PROGRAM, "exec", "--", "sh", "-c", script)
    assert refused.returncode == 1 and "cukit exec --yes -- sh -c" in refused.stderr
    assert "cannot find" not in machine.builds(script).stderr
    assert (machine.cukit.folder / "runs").read_text() == "run\nrun\n"
    machine.ok("./a")


@pytest.mark.parametrize("is_there", [False, True])
def test_usual_path_is_the_profiles_toolkit(machine: BareMachine, is_there: bool) -> None:
    if is_there:
        machine.show_toolkit_at_usual_path()
    machine.cukit.write("h.c", PRINTS_RUNTIME)
    machine.cukit.write(
        "Makefile",
        "CUDA := /usr/local/cuda\nall: $(CUDA)/include/cuda.h\n\t$(CUDA)/bin/nvcc --version\n"
        "\tenv PATH=$(CUDA)/bin:/usr/bin nvcc --version\n\tcat /usr/local/cuda-11.3/version.json\n"
        "\tgcc -MD -I$(CUDA)/include h.c -L$(CUDA)/lib64 -Wl,-rpath,$(CUDA)/lib64 -lcudart -o h\n",
    )
    assert machine.builds("make").stdout.count(f"release {RELEASE}") == 2
    assert machine.ok("./h").stdout == RUNTIME
    assert "/usr/local/cuda" not in (machine.cukit.folder / "h.d").read_text()


def test_usual_path_holds_in_the_bare_environment_of_scons(machine: BareMachine) -> None:
    machine.show_toolkit_at_usual_path()
    machine.cukit.write("h.c", PRINTS_RUNTIME)
    machine.cukit.write(
        "SConstruct",
        "Command('said', [], '/usr/local/cuda/bin/nvcc --version >$TARGET')\n"
        "Program('h.c', CPPPATH='/usr/local/cuda/include', LIBPATH='/usr/local/cuda/lib64', LIBS='cudart_static')\n",
    )
    machine.builds("scons")
    assert f"release {RELEASE}" in (machine.cukit.folder / "said").read_text()
    assert machine.ok("./h").stdout == RUNTIME


@pytest.mark.parametrize("is_there", [False, True])
def test_usual_path_holds_for_a_program_that_clears_its_environment(
    machine: BareMachine, is_there: bool
) -> None:
    if is_there:
        machine.show_toolkit_at_usual_path()
    said = machine.builds(
        "env -i /usr/local/cuda/bin/nvcc --version; env -i PATH=/usr/local/cuda/bin:/usr/bin nvcc --version;"
        "env -i grep 'define CUDA_VERSION' /usr/local/cuda/include/cuda.h"
    ).stdout
    assert said.count(f"release {RELEASE}") == 2 and said.endswith(RUNTIME)


def test_tool_that_a_static_program_starts_is_the_profiles(machine: BareMachine) -> None:
    machine.show_toolkit_at_usual_path()
    machine.cukit.write("start.c", "#include <unistd.h>\nint main(int n, char** v) { execv(v[1], v + 1); }\n")
    said = machine.builds("gcc -static start.c -o start; ./start /usr/local/cuda/bin/nvcc --version").stdout
    assert f"release {RELEASE}" in said


def test_source_may_include_the_usual_path(machine: BareMachine) -> None:
    machine.cukit.write(
        "a.cu", '#include "/usr/local/cuda/include/cuda.h"\nstatic_assert(CUDA_VERSION == 13020);\n'
    )
    machine.builds("nvcc -c a.cu")


def test_usual_path_cannot_be_written_through(machine: BareMachine) -> None:
    assert (
        machine.run(PROGRAM, "exec", "--", "sh", "-c", ": > /usr/local/cuda/include/mine.h").returncode != 0
    )
    machine.builds('test ! -e "$CUDA_HOME/include/mine.h"')


def test_sanitized_program_starts_in_a_build(machine: BareMachine) -> None:
    machine.cukit.write("a.c", "int main(void) { return 0; }\n")
    machine.builds("gcc -fsanitize=address a.c && ./a.out", env={"ASAN_OPTIONS": "detect_leaks=0"})


def test_plain_compilers_and_pkg_config_find_cuda(machine: BareMachine) -> None:
    machine.cukit.write("driver.c", "#include <cuda.h>\nint start(void) { return cuInit(0); }\n")
    machine.cukit.write("main.c", "int start(void);\nint main(void) { return start(); }\n")
    machine.cukit.write("h.c", PRINTS_RUNTIME)
    machine.builds(
        "cc -shared -fPIC driver.c -lcuda -o libdriver.so; cc main.c libdriver.so; cc h.c -lcudart -o h;"
        f"/usr/bin/gcc h.c $(pkg-config --cflags --libs cudart-{RELEASE})"
    )
    assert machine.ok("./h").stdout == RUNTIME


def test_version_file_has_nvidias_form(machine: BareMachine) -> None:
    versions = json.loads(machine.builds('cat "$CUDA_PATH/version.json"').stdout)
    assert (
        re.fullmatch(rf"{RELEASE}\.\d", versions["cuda"]["version"])
        and versions["cuda"]["name"] == "CUDA SDK"
    )


def test_configure_script_keeps_its_default_compiler(machine: BareMachine) -> None:
    assert machine.builds(': ${CXX:=mpicxx}; echo "$CXX"').stdout == "mpicxx\n"


def test_find_package_cuda_builds_through_cukit(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", KERNEL)
    machine.cukit.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.5)\nproject(p)\nfind_package(CUDA REQUIRED)\ncuda_add_executable(a a.cu)\n",
    )
    machine.builds("cmake -B out && cmake --build out")
    assert "sm_86" in machine.images("out/a")


def test_cmake_in_another_folder_gets_its_library_and_starts_outside(machine: BareMachine) -> None:
    project = machine.cukit.temporary
    (project / "p").mkdir()
    (project / "p/a.cu").write_text(
        "#include <nvrtc.h>\nint main() { int a, b; return nvrtcVersion(&a, &b); }\n"
    )
    (project / "p/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(p CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)\n"
        "add_executable(a a.cu)\ntarget_link_libraries(a CUDA::nvrtc)\n"
        "set_target_properties(a PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n"
    )
    assert "again" not in machine.builds('cmake -S "$TMPDIR/p" -B out').stderr
    machine.ok("cmake", "--build", "out")
    machine.ok("out/a")


def test_plain_gxx_links_what_the_profiles_compiler_made(machine: BareMachine) -> None:
    machine.ok(PROGRAM, "setup", "--yes", "--cuda", RELEASE, "--host", "gcc@14")
    machine.cukit.write(
        "a.cu", "void f();\nint main() noexcept { try { f(); } catch (int) {} }\nvoid f() { throw 1; }\n"
    )
    assert machine.builds("nvcc -c a.cu; g++ a.o -lcudart; g++ -dumpversion").stdout.startswith("14")
    machine.ok("./a.out")


@pytest.mark.extended
def test_static_library_comes_from_a_release_that_has_it(machine: BareMachine) -> None:
    machine.cukit.write("a.cu", "#include <curand.h>\nint main() { int v; return curandGetVersion(&v); }\n")
    machine.cukit.write("Makefile", "a: a.cu ; nvcc a.cu -lcurand_static -lculibos -o a\n")
    machine.builds("make")
    assert "curand" not in machine.ok("ldd", "./a").stdout


@pytest.mark.extended
def test_cudnn_joins_the_toolkit_that_has_cublas(machine: BareMachine) -> None:
    for component in ("cublas", "cudnn"):
        machine.ok(PROGRAM, "setup", "--yes", "--with", component)
    assert len(list(machine.cukit.home.glob(f"store/cuda-{RELEASE}*"))) == 1
