"""Ways to fool a cache that predicts what tools read. After each change the result must be a fresh compile's."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from caching import USES_VALUE, after_preprocessing, hits, own_toolkit, prime, ptx
from compiling import HOST, configure, system_nvcc
from harness import PROGRAM, Cukit, Word, wait_until
from machines import script

OVERRIDE = "#undef VALUE\n#define VALUE 2222\n"


def source_with(directives: str) -> str:
    return USES_VALUE.replace("__global__", f"{directives}\n__global__")


@pytest.fixture(params=["nvcc", "clang"])
def either(request: pytest.FixtureRequest, project: Cukit) -> Cukit:
    """The project under each engine."""
    if getattr(request, "param") == "clang":
        configure(project, engine="clang")
    return project


@pytest.mark.parametrize("where", ["in the source", "in a header"])
def test_a_lookup_of_a_stringified_name_is_watched(either: Cukit, where: str) -> None:
    test = f"#define STR(x) #x\n#if __has_include(STR(opt.h))\n{OVERRIDE}#endif\n"
    if where == "in a header":
        either.write("late/value.h", f"#define VALUE 1111\n{test}")
    else:
        either.write("a.cu", source_with(test))
    prime(either, "-Ilate")
    either.write("late/opt.h", "")
    assert "2222" in ptx(either, "-Ilate")


@pytest.mark.parametrize("change", ["edit", "touch"])
def test_a_twin_that_pragma_once_skipped_is_watched(project: Cukit, change: str) -> None:
    counter = f"#pragma once\n#ifdef SEEN\n{OVERRIDE}#endif\n#define SEEN\n"
    twin = project.write("two/once.h", "")
    shutil.copy2(project.write("one/once.h", counter), twin)
    project.write("a.cu", source_with('#include "one/once.h"\n#include "two/once.h"'))
    prime(project, "-Ilate")
    if change == "edit":
        twin.write_text(OVERRIDE)
    else:
        os.utime(twin, (1e9, 1e9))
    assert "2222" in ptx(project, "-Ilate")


@pytest.mark.parametrize("directive", ['".INCBIN \\"blob\\""', '".inc" "bin \\"blob\\""'])
def test_a_file_that_the_assembler_reads_is_watched(ready: Cukit, directive: str) -> None:
    ready.write("a.cu", f'asm(".data\\n" {directive} "\\n.text");\nint f() {{ return 0; }}\n')
    for content in ("first blob", "first blob", "other blob"):
        ready.write("blob", content)
        ready.ok("nvcc", "-c", "a.cu")
        assert content.encode() in (ready.folder / "a.o").read_bytes()
    assert hits(ready) == 1


@pytest.mark.parametrize("folder", ["dev/null_safe", "lib/locale", "/proc/self/cwd/late"])
def test_a_header_whose_path_resembles_the_systems_is_watched(project: Cukit, folder: str) -> None:
    header = project.write(f"{folder.removeprefix('/proc/self/cwd/')}/value.h", "#define VALUE 1111\n")
    prime(project, "-I", project.folder / folder)
    header.write_text("#define VALUE 2222\n")
    assert "2222" in ptx(project, "-I", project.folder / folder)


def test_a_time_macro_made_by_pasting_is_expanded_afresh(either: Cukit) -> None:
    either.write("a.cu", "#define JOIN(a, b) a##b\n__device__ char now[] = JOIN(__TI, ME__);\n")
    first = ptx(either)
    time.sleep(1.1)
    assert ptx(either) != first


def test_a_link_repointed_just_after_the_header_was_read_is_not_recorded(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    (project.folder / "current").symlink_to("late")
    repoint = 'case "$*" in *__CUDA_ARCH__=*" a.cu "*) ln -sfn new current; esac'
    env = after_preprocessing(project, repoint)
    assert "1111" in ptx(project, "-Icurrent", env=env)
    assert "2222" in ptx(project, "-Icurrent", env=env)


def test_an_output_that_another_build_overwrites_meanwhile_is_not_stored_so(project: Cukit) -> None:
    project.write("b.cu", "")
    programs = own_toolkit(project) / "bin"
    (programs / "ptxas").unlink()
    # The other build, played by a loop outside cukit, writes a.cubin while b.cu is being assembled.
    wait = 'case "$*" in *b.cubin*) : > "$TMPDIR/asked"; until [ -e "$TMPDIR/done" ]; do :; done; esac'
    script(programs / "ptxas", f'{wait}\nexec {system_nvcc().parent / "ptxas"} "$@"')
    command: list[Word] = [PROGRAM, programs / "nvcc", "-cubin", "a.cu", "b.cu", "-Ilate"]
    with subprocess.Popen(command, cwd=project.folder, env=project.environment):
        wait_until(lambda: any(project.temporary.glob("*/asked")))
        own = (project.folder / "a.cubin").read_bytes()
        project.write("a.cubin", "another build's")
        next(project.temporary.glob("*/asked")).with_name("done").touch()
    project.program_ok(command)
    assert hits(project) == 1 and (project.folder / "a.cubin").read_bytes() == own


def test_two_names_of_one_folder_that_part_ways_are_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    (project.folder / "empty").mkdir()
    (project.folder / "alias").symlink_to("empty")
    prime(project, "-Iempty", "-Ialias", "-Ilate")
    (project.folder / "alias").unlink()
    (project.folder / "alias").symlink_to("new")
    assert "2222" in ptx(project, "-Iempty", "-Ialias", "-Ilate")


def test_an_include_folder_that_the_working_folder_hid_is_a_miss_elsewhere(project: Cukit) -> None:
    # The empty entry makes "." a system folder, and GCC drops an -I that names a system folder.
    env = {"CPLUS_INCLUDE_PATH": "/usr/local/include:"}
    first = project.write("first/value.h", "#define VALUE 2222\n").parent
    (project.folder / "other").mkdir()
    output = project.folder / "a.ptx"
    words: list[Word] = ["-I", first, "-I", project.folder / "late", project.folder / "a.cu", "-o", output]
    for folder, value in [("first", "1111"), ("other", "2222")]:
        project.program_ok(["env", "-C", folder, PROGRAM, "nvcc", "-ptx", *words], env=env)
        assert value in output.read_text()


@pytest.mark.parametrize("flags", ["-ltoir -dlto -rdc=true", "--optix-ir"])
def test_moved_lines_reach_intermediate_code(ready: Cukit, flags: str) -> None:
    results: list[bytes] = []
    for gap, cache in [("", "on"), ("\n\n", "on"), ("\n\n", "off")]:
        ready.write("a.cu", gap + "__global__ void k(int* p) { *p = 1; }\n")
        ready.ok("nvcc", *flags.split(), "a.cu", "-o", "a.ir", env={"CUKIT_CACHE": cache})
        results.append((ready.folder / "a.ir").read_bytes())
    assert results[1] == results[2]


def test_an_include_folder_that_becomes_a_link_to_its_twin_is_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    shutil.copytree(project.folder / "late", project.folder / "first")
    prime(project, "-Ifirst", "-Inew", "-isystem", "late")
    shutil.rmtree(project.folder / "first")
    (project.folder / "first").symlink_to("late")
    assert "2222" in ptx(project, "-Ifirst", "-Inew", "-isystem", "late")


def test_a_variable_that_nvcc_echoes_reaches_the_tools_unquoted(project: Cukit) -> None:
    env = {"NV_NVVM_VERSION": "nvvm70"}
    words = ["-Ilate", "-arch=sm_100"]
    ptx(project, *words)
    project.program_ok([system_nvcc(), "-ptx", "a.cu", *words, "-o", "theirs.ptx"], env=env)
    assert ptx(project, *words, env=env) == (project.folder / "theirs.ptx").read_text()


def test_a_link_among_system_headers_pointed_elsewhere_is_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    link = project.folder / "a_folder_with_a_long_name/value.h"
    link.parent.mkdir()
    link.symlink_to("../late/value.h")
    prime(project, "-isystem", link.parent)
    link.unlink()
    link.symlink_to("../new/value.h")
    assert "2222" in ptx(project, "-isystem", link.parent)


def test_the_compiler_behind_a_ccache_link_is_watched(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    (project.folder / "masks").mkdir()
    (project.folder / "real").mkdir()
    (project.folder / "masks/g++").symlink_to(shutil.which("ccache") or "ccache")
    env = {
        "PATH": f"{project.folder / 'real'}:{os.environ['PATH']}",
        "CCACHE_DIR": str(project.folder / "ccache"),
    }
    arguments = ("-Ilate", "-ccbin", project.folder / "masks/g++")
    prime(project, *arguments, env=env)
    script(project.folder / "real/g++", f'exec {HOST} -Inew "$@"')
    assert "2222" in ptx(project, *arguments, env=env)


def test_a_newer_gcc_that_clang_would_find_is_a_miss(ready: Cukit) -> None:
    def add_gcc(version: int, value: int) -> None:
        ready.write(f"gcc/lib/gcc/x86_64-linux-gnu/{version}/crtbegin.o", "")
        ready.write(f"gcc/include/c++/{version}/value.h", f"#define VALUE {value}\n")

    ready.write("a.cu", USES_VALUE)
    add_gcc(11, 1111)
    real = Path(ready.program_ok([HOST, "-print-libgcc-file-name"]).stdout).parent.name
    library = [f"-isystem=/usr/include/{folder}c++/{real}" for folder in ("", "x86_64-linux-gnu/")]
    arguments = ("-ccbin", "clang++", f"-Xcompiler=--gcc-toolchain={ready.folder / 'gcc'}", *library)
    prime(ready, *arguments)
    add_gcc(12, 2222)
    assert "2222" in ptx(ready, *arguments)


def test_a_new_assembler_on_path_is_a_miss(project: Cukit) -> None:
    env = {"PATH": f"{project.folder / 'tools'}:{os.environ['PATH']}"}
    for _ in range(2):
        project.ok("nvcc", "-c", "a.cu", "-Ilate", env=env)
    assert hits(project) == 1
    script(project.folder / "tools/as", "echo upgraded >&2; exit 9")
    assert "upgraded" in project.run("nvcc", "-c", "a.cu", "-Ilate", env=env).stderr


@pytest.mark.parametrize(
    "folder", ["libraries", "libraries/glibc-hwcaps/x86-64-v2", "libraries/tls/x86_64", "more", "."]
)
def test_a_library_that_ld_library_path_replaces_is_a_miss(project: Cukit, folder: str) -> None:
    env = {"LD_LIBRARY_PATH": f"{project.folder}/libraries;{project.folder}/more:"}
    prime(project, "-Ilate", env=env)
    project.write(f"{folder}/libmpfr.so.6", "not a library")
    project.run("nvcc", "-ptx", "a.cu", "-Ilate", env=env)
    assert hits(project) == 1


@pytest.mark.parametrize("variable, value", [("LIBRARY_PATH", "/usr/lib:"), ("compiler-bindir", "/absent")])
def test_a_variable_that_breaks_the_compiler_is_a_miss(project: Cukit, variable: str, value: str) -> None:
    (project.folder / "specs").mkdir()
    prime(project, "-Ilate")
    project.run("nvcc", "-ptx", "a.cu", "-Ilate", env={variable: value})
    assert hits(project) == 1


def test_a_changed_overlay_is_a_miss(project: Cukit) -> None:
    configure(project, engine="clang")
    project.write("a.cu", source_with(f"#ifdef OVERLAID\n{OVERRIDE}#endif"))
    prime(project, "-Ilate", "-O2")
    (project.home / "config").mkdir()
    (project.home / "config/clang_options.toml").write_text(
        '[options]\n--optimize = { both = ["-DOVERLAID"] }\n'
    )
    assert "2222" in ptx(project, "-Ilate", "-O2")


def test_another_build_of_cukit_with_another_prelude_is_a_miss(project: Cukit, tmp_path: Path) -> None:
    configure(project, engine="clang")
    project.write("a.cu", source_with(f"#ifdef OTHER\n{OVERRIDE}#endif"))
    prime(project, "-Ilate")
    line = b"// Stores with a cache hint."
    other = tmp_path / "cukit"
    other.write_bytes(PROGRAM.read_bytes().replace(line, b"#define OTHER".ljust(len(line))))
    other.chmod(0o755)
    project.program_ok([other, "nvcc", "-ptx", "a.cu", "-Ilate"])
    assert "2222" in (project.folder / "a.ptx").read_text()


def test_base_file_in_a_header_names_the_source_under_clang(ready: Cukit) -> None:
    configure(ready, engine="clang")
    ready.write("name.h", "inline const char* name() { return __BASE_FILE__; }\n")
    ready.write(
        "a.cu",
        '#include "name.h"\n#include <cstdio>\nint main() { std::printf("%s %s", name(), __BASE_FILE__); }\n',
    )
    assert ready.ok("run", "a.cu").stdout == "a.cu a.cu"


def test_a_cut_output_that_its_tool_calls_a_success_is_not_stored(project: Cukit) -> None:
    programs = own_toolkit(project) / "bin"
    (programs / "ptxas").unlink()
    real = system_nvcc().parent / "ptxas"
    script(programs / "ptxas", f'{real} "$@"\nif [ -e /proc/self/fd/9 ]; then : > a.cubin; fi')
    project.run_program(
        ["sh", "-c", '"$@" 9</dev/null', "sh", PROGRAM, programs / "nvcc", "-cubin", "a.cu", "-Ilate"]
    )
    assert (project.folder / "a.cubin").read_bytes() == b""
    project.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    assert (project.folder / "a.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize("name", ["a.cu", "absent/a.ptx", "-"])
def test_a_hit_is_not_written_where_nvcc_would_not_write(project: Cukit, name: str) -> None:
    prime(project, "-Ilate", "-o", "a.ptx")
    theirs = project.run_program([system_nvcc(), "-ptx", "a.cu", "-Ilate", "-o", name])
    project.write("a.cu", USES_VALUE)
    ours = project.run("nvcc", "-ptx", "a.cu", "-Ilate", "-o", name)
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout)
    assert hits(project) == 1


def test_an_unrelated_file_among_the_headers_costs_one_recheck(project: Cukit) -> None:
    for number in range(200):
        project.write(f"late/h{number}.h", "")
    project.write("a.cu", "".join(f"#include <h{number}.h>\n" for number in range(200)) + USES_VALUE)
    (project.folder / "early").mkdir()
    prime(project, "-Iearly", "-Ilate")
    project.write("early/.value.h.swp", "")
    time.sleep(2.1)  # only a folder this old is trusted by its stamp
    trace: list[Word] = [
        "strace",
        "-f",
        "-e",
        "trace=%file",
        PROGRAM,
        "nvcc",
        "-ptx",
        "a.cu",
        "-Iearly",
        "-Ilate",
    ]
    rechecked = ["early/h7.h" in project.program_ok(trace).stderr for _ in range(2)]
    assert (rechecked, hits(project)) == ([True, False], 3)


def test_under_another_listener_the_tools_are_watched_with_ptrace(project: Cukit, tmp_path: Path) -> None:
    """A container manager may hold the one seccomp listener that a process can have."""
    launcher = tmp_path / "listening"
    project.program_ok(["cc", Path(__file__).parents[2] / "data/seccomp_listener.c", "-o", launcher])
    command: list[Word] = [launcher, PROGRAM, "nvcc", "-ptx", "a.cu", "-Iearly", "-Ilate"]
    for _ in range(2):
        project.program_ok(command)
    assert hits(project) == 1
    project.write("early/value.h", "#define VALUE 2222\n")
    project.program_ok(command)
    assert "2222" in (project.folder / "a.ptx").read_text()
    # With strace in the way as well, nothing can be known, and so nothing is stored.
    for _ in range(2):
        project.program_ok(["strace", "-f", "-o", "/dev/null", *command, "-DOTHER"])
    assert hits(project) == 1


def test_a_profile_without_end_is_refused(cukit: Cukit) -> None:
    result = cukit.run_program(["prlimit", "--as=2000000000", PROGRAM, "env"], {"CUKIT_PROFILE": "/dev/zero"})
    assert result.returncode == 3 and "/dev/zero is larger than" in result.stderr
