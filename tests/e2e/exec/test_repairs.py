"""Under `cukit exec`, a command that cannot do what it means is repaired, and any other is left alone."""

import pytest

from harness import Cukit, Result
from machines import script, stand_in_driver

KERNEL = "__global__ void kernel() {}\n"
OLD_AND_NEW = "-gencode arch=compute_30,code=sm_30 -gencode arch=compute_86,code=sm_86"


@pytest.fixture
def project(ready: Cukit) -> Cukit:
    ready.ok("config", "--arch", "sm_86")
    ready.write("a.cu", KERNEL)
    return ready


def build(cukit: Cukit, commands: str, *options: str, **variables: str) -> Result:
    return cukit.ok("exec", *options, "--", "sh", "-ec", commands, env=variables)


def images(cukit: Cukit) -> set[str]:
    return {image["arch"] for image in cukit.json("inspect", "a.o")["images"]}


def test_architecture_that_no_toolkit_has_is_dropped_with_one_note(project: Cukit) -> None:
    said = build(project, f"nvcc {OLD_AND_NEW} -c a.cu; nvcc {OLD_AND_NEW} -c a.cu").stderr
    assert images(project) == {"sm_86"}
    assert said.count("\n") == 1 and "left out sm_30" in said


@pytest.mark.parametrize(
    "flags", ["-arch=sm_35", "-arch=native", "-arch=sm_", "-gencode arch=compute_,code=[sm_,compute_]"]
)
def test_profiles_architecture_stands_in(project: Cukit, flags: str) -> None:
    build(project, "nvcc -c a.cu", NVCC_PREPEND_FLAGS=flags, CUDA_VISIBLE_DEVICES="")
    assert images(project) == {"sm_86", "compute_86"}


def test_repairs_can_be_turned_off_and_stay_inside_exec(project: Cukit) -> None:
    command = ["nvcc", *OLD_AND_NEW.split(), "-c", "a.cu"]
    assert "compute_30" in project.run("exec", "--", *command, env={"CUKIT_REPAIR": "off"}).stderr
    assert project.run(*command).returncode != 0


def test_working_command_gives_the_same_object_and_no_note(project: Cukit) -> None:
    flags = "-arch=sm_80 -std=c++14 -ccbin /usr/bin/g++ -c a.cu"
    assert build(project, f"nvcc {flags} -o inside.o").stderr == ""
    project.ok("nvcc", *flags.split(), "-o", "outside.o")
    assert (project.folder / "inside.o").read_bytes() == (project.folder / "outside.o").read_bytes()


@pytest.mark.parametrize("compiler", ["/usr/bin/gcc-6", "/usr/bin/clang++-22"])
def test_compiler_that_is_gone_or_refused_becomes_the_profiles(project: Cukit, compiler: str) -> None:
    assert f"for {compiler}, which" in build(project, f"nvcc -ccbin {compiler} -c a.cu").stderr


def test_wrapper_such_as_mpicxx_stays(project: Cukit) -> None:
    wrapper = script(project.folder / "mpicxx", 'exec /usr/bin/g++ -DWRAPPED "$@"')
    project.write("a.cu", "#ifndef WRAPPED\n#error replaced\n#endif\n")
    build(project, f"nvcc -ccbin {wrapper} -c a.cu")


@pytest.mark.parametrize("compiler", ["nvcc", "g++ -x c++"])
def test_standard_is_raised_for_a_header_that_needs_it(project: Cukit, compiler: str) -> None:
    project.write("a.cu", "#include <cuda/std/type_traits>\n")
    said = build(project, f"cp a.cu a.cpp; {compiler} -std=c++14 -c a.cpp").stderr
    assert "raised -std to c++17" in said and "error" not in said


@pytest.mark.parametrize("compiler", ["nvcc -x cu", "g++"])
def test_standard_is_raised_for_a_library_that_uses_a_later_one(project: Cukit, compiler: str) -> None:
    header = project.write("library/include/a.h", "#include <bit>\nint width = std::bit_width(4U);\n")
    project.write("a.cpp", "#include <a.h>\n")
    said = build(project, f"{compiler} -std=c++17 -I{header.parent} -c a.cpp", "--yes").stderr
    assert "raised -std to c++20" in said and "error" not in said


def test_ordinary_error_under_an_old_standard_stays(project: Cukit) -> None:
    project.write("a.cpp", "#include <optional>\nstd::optional<int> value;\n")
    result = project.run("exec", "--", "g++", "-std=c++14", "-c", "a.cpp")
    assert result.returncode == 1 and result.stderr.count("does not name a template type") == 1


def test_build_that_the_gpu_cannot_run_is_noted_and_mended(project: Cukit) -> None:
    gpu = stand_in_driver(project.temporary / "driver", arch=90)
    command = "nvcc -gencode arch=compute_80,code=sm_80 -c a.cu"
    assert "--add-arch native" in build(project, command, **gpu).stderr
    assert build(project, command, "--add-arch", "native", **gpu).stderr == ""
    assert images(project) == {"sm_80", "sm_90"}


def test_step_with_a_bare_environment_is_still_repaired(project: Cukit) -> None:
    assert "left out sm_30" in build(project, f'env -i PATH=/usr/bin "$CUDACXX" {OLD_AND_NEW} -c a.cu').stderr


@pytest.mark.parametrize(
    ("compiler", "code", "header"),
    [
        ("nvcc -x cu", "float most = FLT_MAX;", "float.h"),
        ("nvcc -x cu", "void f(int* a) { thrust::max_element(a, a); }", "thrust/extrema.h"),
        (
            "nvcc -x cu",
            "auto policy = thrust::make_constant_iterator(1);",
            "thrust/iterator/constant_iterator.h",
        ),
        ("g++", "std::uintptr_t a; uint32_t b;", "cstdint"),
        ("g++ -fdiagnostics-color=always", "int most = std::numeric_limits<int>::max();", "limits"),
    ],
)
def test_header_that_older_releases_brought_in_is_included(
    project: Cukit, compiler: str, code: str, header: str
) -> None:
    project.write("a.cpp", f"namespace thrust {{}}\n{code}\n")
    assert project.run("exec", "--", *compiler.split(), "-c", "a.cpp").returncode != 0
    said = build(project, f"{compiler} -c a.cpp", "--yes").stderr
    assert f"included <{header}>" in said and "error" not in said


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("conftest.cpp", "uint32_t a;"),
        ("a.c", "uint32_t a;"),
        ("a.cpp", "#define _GLIBCXX_USE_CXX11_ABI 0\nuint32_t a;"),
        ("a.cpp", "int a = mine;"),
    ],
)
def test_no_header_is_included_where_it_would_change_the_meaning(
    project: Cukit, file: str, code: str
) -> None:
    project.write(file, code + "\n")
    result = project.run("exec", "--yes", "--", "gcc", "-c", file)
    assert (
        result.returncode == 1 and "included <" not in result.stderr and "No such file" not in result.stderr
    )


@pytest.mark.parametrize("compiler", ["nvcc -x cu", "g++"])
def test_code_that_cxx17_refuses_gets_cxx14_unless_the_command_says_otherwise(
    project: Cukit, compiler: str
) -> None:
    project.write("a.cpp", "void f() throw(int);\n")
    assert "used C++14" in build(project, f"{compiler} -c a.cpp", "--yes").stderr
    assert project.run("exec", "--yes", "--", *compiler.split(), "-std=c++17", "-c", "a.cpp").returncode != 0
