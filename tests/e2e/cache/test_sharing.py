"""The cache follows the code to other build folders, environments and checkouts, and says why it missed."""

import json
import os
import shutil
from pathlib import Path

import pytest

from artifacts import comparable, differing_parts
from caching import (
    LAUNCHER,
    NEWER_ASSERT,
    assert_object_is_nvccs,
    hits,
    last_compile,
    own_toolkit,
    prime,
    ptx,
    stages_that_ran,
)
from compiling import HOST, configure, system_nvcc
from harness import PROGRAM, Changes, Cukit, Word

KERNEL = """#include <cassert>
#include "value.h"
namespace { __device__ int hidden; __global__ void k(int* x) { assert(x); *x = VALUE + hidden; } }
const char* launch() {
  k<<<1, 1>>>(nullptr);
  return __FILE__;
}
"""


def check_out(cukit: Cukit, name: str, source: str = KERNEL) -> Path:
    cukit.write(f"{name}/src/k.cu", source)
    cukit.write(f"{name}/include/value.h", "#define VALUE 1111\n")
    (cukit.folder / name / "build").mkdir()
    return cukit.folder / name


def build_in(cukit: Cukit, root: Path, *options: Word, env: Changes | None = None) -> str:
    """Compiles as CMake would, with absolute paths from a build folder. Returns the messages."""
    command: list[Word] = ["env", "-C", root / "build", PROGRAM, "nvcc", f"-I{root}/include", *options]
    command += ["-MD", "-MT", "k.o", "-MF", "k.d", "-c", root / "src/k.cu", "-o", "k.o"]
    return cukit.program_ok(command, {"CUKIT_BASE_DIR": root} if env is None else env).stderr


def test_another_build_folder_and_other_output_names_hit(ready: Cukit) -> None:
    root = check_out(ready, "project")
    arguments: list[Word] = [f"-I{root}/include", "-MD", "-c", root / "src/k.cu"]
    ready.program_ok(["env", "-C", root / "build", PROGRAM, "nvcc", *arguments, "-o", "first.o"])
    shutil.rmtree(root / "build")
    ready.ok("nvcc", *arguments, "-o", "a.o")
    assert hits(ready) == 1
    rule, ours = (ready.folder / "a.d").read_text(), comparable((ready.folder / "a.o").read_bytes())
    ready.program_ok([system_nvcc(), "-ccbin", HOST, *arguments, "-o", "a.o"])
    assert (ready.folder / "a.d").read_text() == rule
    assert differing_parts(ours, comparable((ready.folder / "a.o").read_bytes())) == []


def test_line_information_of_a_relative_source_names_each_build_folder(ready: Cukit) -> None:
    root = check_out(ready, "project")
    for folder in (root / "build", root / "include"):
        command: list[Word] = [PROGRAM, "nvcc", "-I../include", "-lineinfo", "-ptx", "../src/k.cu"]
        ready.program_ok(["env", "-C", folder, *command])
        assert f"{folder}/../src/k.cu" in (folder / "k.ptx").read_text()


def test_another_path_locale_and_temporary_folder_hit_and_so_does_cukit_exec(project: Cukit) -> None:
    project.ok("nvcc", "-c", "a.cu", "-Ilate")
    project.program_ok(["python3", "-m", "venv", "--without-pip", "env"])
    changes: list[Changes] = [
        {"PATH": f"{project.folder}/env/bin:{os.environ['PATH']}", "VIRTUAL_ENV": project.folder / "env"},
        {"LC_ALL": "C.UTF-8", "NVM_DIR": "/elsewhere", "TMPDIR": project.folder / "env"},
    ]
    for env in changes:
        project.ok("nvcc", "-c", "a.cu", "-Ilate", env=env)
    project.ok("exec", "--", "nvcc", "-c", "a.cu", "-Ilate")
    assert hits(project) == 3


def test_the_locale_counts_once_there_is_a_warning(ready: Cukit) -> None:
    ready.write("a.cu", "static int unused() { return 1; }\nint f(unsigned a, int b) { return a < b; }\n")
    for locale, quote in (("C", "'"), ("C.UTF-8", "‘")):
        assert (
            f"function {quote}int f"
            in ready.ok("nvcc", "-c", "a.cu", "-Xcompiler=-Wall", env={"LC_ALL": locale}).stderr
        )


def test_going_back_to_an_earlier_header_hits(bare: Cukit) -> None:
    for value in ("1111", "2222", "1111", "2222"):
        bare.write("late/value.h", f"#define VALUE {value}\n")
        assert value in ptx(bare, "-Ilate")
    assert hits(bare) == 2


def test_tools_installed_again_and_a_cache_restored_by_tar_hit(project: Cukit) -> None:
    env = {"CUKIT_CACHE_DIR": project.folder / "cache"}
    nvcc = own_toolkit(project) / "bin/nvcc"
    project.ok(nvcc, "-c", "a.cu", "-Ilate", env=env)
    project.program_ok(
        ["sh", "-c", "tar cf saved.tar cache toolkit late && rm -r cache toolkit late && tar xf saved.tar"]
    )
    project.ok(nvcc, "-c", "a.cu", "-Ilate", env=env)
    assert project.json("cache", "stats", env=env)["hits"] == 1
    assert not (project.home / "cache/compile").exists()


def test_a_comment_that_moves_lines_runs_neither_cicc_nor_the_host_compiler(ready: Cukit) -> None:
    source = '#include <cstdio>\nconst char* text = R"(\n# 1 "not a marker"\n)";\n' + LAUNCHER.format(
        device=1, host=1
    )
    ready.write("a.cu", source)
    stages_that_ran(ready)
    ready.write("a.cu", source.replace("__global__", "// A comment.\n" * 12 + "__global__"))
    assert stages_that_ran(ready).isdisjoint({"cicc", "ptxas", "host"})
    assert_object_is_nvccs(ready)


def test_clang_as_host_names_a_lambda_after_its_new_line(ready: Cukit) -> None:
    source = "template <class T> auto name(T) { return __PRETTY_FUNCTION__; }\nconst char* f() { return name([] {}); }\n"
    for blank in (0, 3):
        ready.write("a.cu", "\n" * blank + source)
        ready.ok("nvcc", "-ccbin", "clang++", "-c", "a.cu")
        assert f"(lambda at a.cu:{blank + 2}:".encode() in (ready.folder / "a.o").read_bytes()


@pytest.mark.parametrize("way", ["source", "macro"])
def test_a_header_included_by_its_full_path_is_watched_where_it_is(ready: Cukit, way: str) -> None:
    name = f'"{ready.folder}/one/include/value.h"'
    source = f"#include {name if way == 'source' else 'NAME'}\nconst char* text() {{ return VALUE; }}\n"
    roots = [check_out(ready, copy, source) for copy in ("one", "two")]
    ready.write("two/include/value.h", '#define VALUE "first"\n')
    for root, value in zip(roots, ("first", "second")):
        ready.write("one/include/value.h", f'#define VALUE "{value}"\n')
        build_in(ready, root, *([f"-DNAME={name}"] if way == "macro" else []))
        assert value.encode() in (root / "build/k.o").read_bytes()


def test_a_warning_keeps_up_with_its_line(ready: Cukit) -> None:
    for blank in (0, 3):
        ready.write("a.cu", "\n" * blank + "__global__ void k() { int unused; }\n")
        assert f"a.cu({blank + 1}): warning" in ready.ok("nvcc", "-ptx", "a.cu").stderr


@pytest.mark.parametrize("engine", ["nvcc", "clang"])
@pytest.mark.parametrize("options", [[], ["-g", "-lineinfo"]], ids=["plain", "debug"])
def test_two_checkouts_give_the_same_bytes_and_share_them(
    cukit: Cukit, engine: str, options: list[str]
) -> None:
    configure(cukit, engine=engine)
    first, second = (check_out(cukit, name, "#warning look\n" + KERNEL) for name in ("one", "another copy"))
    os.utime(second / "src/k.cu", (1e9, 1e9))
    build_in(cukit, first, *options)
    messages = build_in(cukit, second, *options)
    assert hits(cukit) == 1 and f"{second}/src/k.cu:1:" in messages
    shared, rule = (second / "build/k.o").read_bytes(), (second / "build/k.d").read_text()
    assert b"\0src/k.cu\0" in shared and str(cukit.folder).encode() not in shared
    assert "another\\ copy/include/value.h" in rule
    cukit.ok("cache", "clear")
    assert build_in(cukit, second, *options) == messages
    assert (second / "build/k.o").read_bytes() == shared and (second / "build/k.d").read_text() == rule


def test_single_stages_are_shared_between_checkouts(ready: Cukit) -> None:
    build_in(ready, check_out(ready, "one"))
    build_in(ready, check_out(ready, "two", KERNEL.replace("+ hidden", "- hidden")))
    stages = {stage["name"]: stage["outcome"] for stage in ready.json("log")["compiles"][-1]["stages"]}
    assert (stages["host compile"], stages["ptxas sm_75"]) == ("cached", "ran")


@pytest.mark.parametrize("way", ["macro", "builtin"])
def test_a_path_that_reaches_the_output_is_each_checkouts_own(ready: Cukit, way: str) -> None:
    value = "DATA" if way == "macro" else "__builtin_FILE()"
    for name in ("one", "two"):
        root = check_out(ready, name, f"__global__ void k(const char** x) {{ *x = {value}; }}\n")
        build_in(ready, root, "-no-compress", *([f'-DDATA="{root}/data"'] if way == "macro" else []))
        assert str(root).encode() in (root / "build/k.o").read_bytes()


def test_a_number_computed_from_a_files_name_is_each_checkouts_own(ready: Cukit) -> None:
    source = (
        "__host__ __device__ constexpr int length(const char* s) { return *s ? 1 + length(s + 1) : 7000; }\n"
        "__global__ void k(int* x) { constexpr int n = length(__builtin_FILE()); *x = n; }\n"
    )
    for name in ("one", "three"):
        root = check_out(ready, name, source)
        build_in(ready, root, "-no-compress")
        assert b", %d;" % (7000 + len(f"{root}/src/k.cu")) in (root / "build/k.o").read_bytes()


def test_a_number_that_a_library_computes_from_its_callers_name_is_each_checkouts_own(ready: Cukit) -> None:
    length = (
        "constexpr int length(const char* s = __builtin_FILE()) { return *s ? 1 + length(s + 1) : 7000; }"
    )
    library = ready.write("library/length.h", f"__host__ __device__ {length}\n").parent
    source = "#include <length.h>\n__global__ void k(int* x) { constexpr int n = length(); *x = n; }\n"
    for name in ("one", "three"):
        root = check_out(ready, name, source)
        build_in(ready, root, "-no-compress", f"-I{library}")
        assert b", %d;" % (7000 + len(f"{root}/src/k.cu")) in (root / "build/k.o").read_bytes()


def test_an_assertion_that_asks_for_its_files_name_is_shared(ready: Cukit) -> None:
    for name in ("one", "three"):
        root = check_out(ready, name, NEWER_ASSERT + "__global__ void k(int* x) { assert(*x); }\n")
        build_in(ready, root, "-no-compress")
        built = (root / "build/k.o").read_bytes()
        assert b"\0src/k.cu\0" in built and str(ready.folder).encode() not in built
    assert hits(ready) == 1


def test_a_debugger_finds_the_source_from_the_base_and_from_the_build_folder(ready: Cukit) -> None:
    root = check_out(ready, "project")
    build_in(ready, root, "-g")
    for folder in (root, root / "build"):
        listing = ready.program_ok(
            ["env", "-C", folder, "gdb", "-batch", "-ex", "list launch", root / "build/k.o"]
        )
        assert "return __FILE__;" in listing.stdout


def test_relocatable_files_of_one_name_still_link(ready: Cukit) -> None:
    env = {"CUKIT_BASE_DIR": ready.folder}
    for part in ("one", "two"):
        source = ready.write(
            f"{part}/k.cu", f"static __device__ int v;\n__global__ void {part}() {{ ++v; }}\n"
        )
        ready.ok("nvcc", "-dc", source, "-o", f"{part}.o", env=env)
    ready.write("main.cpp", "int main() {}\n")
    ready.ok("nvcc", "one.o", "two.o", "main.cpp", "-o", "program")
    assert (ready.folder / "program").is_file()


def test_a_project_may_ask_for_relative_paths_but_not_name_a_remote_cache(ready: Cukit) -> None:
    for name in ("one", "two"):
        root = check_out(ready, name)
        ready.write(f"{name}/cukit.toml", "[cache]\nportable = true\n")
        build_in(ready, root, env={})
    assert hits(ready) == 1
    ready.write("cukit.toml", '[cache]\nremote_cache = "http://127.0.0.1:9"\n')
    assert "cannot choose a remote cache" in ready.run("env").stderr


def test_under_exec_pips_folders_and_environments_and_the_toolkit_may_be_anywhere(ready: Cukit) -> None:
    for number in (1, 2):
        root = check_out(ready, f"pip-install-{number}/kernels_{number}", "#include <check.h>\n" + KERNEL)
        header = ready.write(f"env{number}/lib/python3.11/site-packages/check.h", 'const char* where = "";\n')
        toolkit = own_toolkit(ready).rename(ready.folder / f"toolkit{number}")
        command: list[Word] = ["env", "-C", root / "build", "nvcc", f"-I{header.parent}", f"-I{root}/include"]
        ready.ok("exec", "--cuda", toolkit, "--", *command, "-c", root / "src/k.cu", "-o", root / "build/k.o")
    assert hits(ready) == 1


def printed_in_pips_folder(
    cukit: Cukit, name: str, expression: str, environment: str = "env"
) -> tuple[str, str]:
    """Builds and runs a program there. Returns what it printed, and the real name of its source."""
    header = cukit.write(
        f"{environment}/lib/python3.11/site-packages/where.h", "const char* where = __FILE__;\n"
    )
    source = cukit.folder / name / "src/k.cu"
    cukit.write(f"{name}/src/root.h", f'#define ROOT "{source.parents[1]}/"\n')
    headers = [
        "cstdio",
        "cstring",
        *(f"{word.lower()}.h" for word in ("ROOT", "where") if word in expression),
    ]
    source.write_text(
        "".join(f'#include "{file}"\n' for file in headers) + f"int main() {{ puts({expression}); }}\n"
    )
    size = len(str(source.parents[1])) + 1
    command: list[Word] = [
        "nvcc",
        "-c",
        source,
        f"-DSOURCE_PATH_SIZE={size}",
        f"-I{header.parent}",
        "-o",
        "k.o",
    ]
    cukit.ok("exec", "--", "env", "-C", source.parents[1], *command)
    cukit.program_ok([system_nvcc(), source.parents[1] / "k.o", "-o", "program"])
    return cukit.program_ok(["./program"]).stdout.strip(), str(source)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("strrchr(__FILE__, '/') + 1", "k.cu"), ("__FILE__ + SOURCE_PATH_SIZE", "src/k.cu")],
)
def test_a_program_built_in_pips_folder_behaves_as_nvccs(
    ready: Cukit, expression: str, expected: str
) -> None:
    for name in ("pip-req-build-abcd1234", "pip-req-build-wxyz5678"):
        assert printed_in_pips_folder(ready, name, expression)[0] == expected
    assert hits(ready) == 1


def test_code_that_also_holds_the_real_path_gets_no_stand_in(ready: Cukit) -> None:
    expression = 'strstr(__FILE__, ROOT) ? __FILE__ : "elsewhere"'
    printed, source = printed_in_pips_folder(ready, "pip-req-build-abcd1234", expression)
    assert printed == source


def test_folders_that_outlive_the_build_keep_their_real_paths(ready: Cukit) -> None:
    for environment in ("env1", "env2"):
        assert Path(printed_in_pips_folder(ready, "pip-req-build-abcd1234", "where", environment)[0]).match(
            f"{environment}/*/*/*/where.h"
        )
    for revision in ("one", "two"):
        printed, source = printed_in_pips_folder(ready, f"uv/sdists-v9/pypi/k/1.0/{revision}/src", "__FILE__")
        assert printed == source


def test_a_base_that_is_no_folder_is_refused(project: Cukit) -> None:
    result = project.run("nvcc", "-ptx", "a.cu", "-Ilate", env={"CUKIT_BASE_DIR": "absent"})
    assert result.returncode == 2 and "CUKIT_BASE_DIR is `absent`" in result.stderr


def test_the_log_says_why_each_compile_missed(bare: Cukit) -> None:
    prime(bare, "-Ilate")
    assert [record["outcome"] for record in bare.json("log")["compiles"]] == ["miss", "hit"]
    bare.write("late/value.h", "#define VALUE 2222\n")
    ptx(bare, "-Ilate")
    assert last_compile(bare) == ("miss", "late/value.h changed")
    ptx(bare, "-Ilate", "-O3")
    assert last_compile(bare)[1] == "option -O3 added"
    bare.write("a.cu", "__global__ void other() {}\n")
    ptx(bare, "-Ilate", "-O3")
    assert last_compile(bare) == ("miss", "a.cu changed")
    ptx(bare, "-Ilate", "-O3", env={"CPATH": "x"})
    assert last_compile(bare)[1] == "variable CPATH added"
    text = bare.ok("log").stdout
    assert "late/value.h changed" in text and "Slowest files" in text and "cicc compute_" in text


def test_the_log_has_each_stages_time_and_memory_and_gives_a_trace(project: Cukit) -> None:
    ptx(project, "-Ilate")
    (cicc,) = [
        stage for stage in project.json("log")["compiles"][0]["stages"] if stage["name"].startswith("cicc")
    ]
    assert cicc["seconds"] > 0 and cicc["peak_memory"] > 20_000_000
    project.ok("log", "--trace", "trace.json")
    events = json.loads((project.folder / "trace.json").read_text())["traceEvents"]
    assert [event["dur"] > 0 for event in events if event["name"] == cicc["name"]] == [True]


def test_stats_count_the_time_saved_and_no_hit_for_saving_little(ready: Cukit) -> None:
    for host in (1, 2, 2):
        ready.write("a.cu", LAUNCHER.format(device=1, host=host))
        ready.ok("nvcc", "-c", "a.cu")
    stats = ready.json("cache", "stats", "--zero")
    assert (stats["misses"], stats["partial_hits"], stats["hits"]) == (2, 0, 1) and stats["seconds_saved"] > 0
    after = ready.json("cache", "stats")
    assert (after["misses"], after["hits"], after["seconds_saved"], after["files"]) == (
        0,
        0,
        0,
        stats["files"],
    )
