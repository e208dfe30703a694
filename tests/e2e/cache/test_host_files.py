"""C and C++ files go through the cache, under `exec` and through the launcher form."""

import shutil
from pathlib import Path

import pytest

from caching import NEWER_ASSERT, hits, last_compile
from compiling import HOST, needed
from harness import PROGRAM, Cukit, Word
from machines import script

SOURCE = '#include <stddef.h>\n#include "value.h"\nsize_t f(void) { int unused; return VALUE; }\n'


@pytest.fixture(autouse=True)
def sources(cukit: Cukit) -> None:
    cukit.write("a.cpp", SOURCE)
    cukit.write("a.c", SOURCE)
    cukit.write("value.h", "#define VALUE 1\n")


def take_outputs(cukit: Cukit) -> dict[str, bytes]:
    files = [file for file in cukit.folder.iterdir() if file.suffix not in (".c", ".cpp", ".h")]
    contents = {file.name: file.read_bytes() for file in files}
    for file in files:
        file.unlink()
    return contents


@pytest.mark.parametrize(
    "command",
    [
        "g++ -c a.cpp -O2 -Wall",
        "gcc -c a.c -g -MMD -MP -o out.o",
        "g++ -MD -MT named.o -MF rule.d -x c++ -D NAME -isystem . -c a.c -oout.o",
        "clang++ -c a.cpp -g -Wall -MD -MQ out.o -MF out.o.d -o out.o",
    ],
)
def test_a_miss_and_a_hit_give_the_compilers_files_and_messages(cukit: Cukit, command: str) -> None:
    needed(command.split()[0])
    plain = cukit.program_ok(command.split())
    expected = take_outputs(cukit)
    for count in range(2):
        result = cukit.ok(*command.split())
        assert (result.stdout, result.stderr) == (plain.stdout, plain.stderr)
        assert take_outputs(cukit) == expected and hits(cukit) == count


def test_an_error_is_the_compilers(cukit: Cukit) -> None:
    cukit.write("value.h", "")
    ours, plain = cukit.run(HOST, "-c", "a.cpp"), cukit.run_program([HOST, "-c", "a.cpp"])
    assert (ours.returncode, ours.stderr) == (1, plain.stderr) and take_outputs(cukit) == {}


def test_a_hit_under_another_name_has_a_rule_for_that_name(cukit: Cukit) -> None:
    for name in ("first.o", "other.o"):
        cukit.ok(HOST, "-MMD", "-c", "a.cpp", "-o", name)
    assert hits(cukit) == 1 and (cukit.folder / "other.d").read_text() == "other.o: a.cpp value.h\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "--version",
        "-E a.cpp",
        "-S -c a.cpp",
        "-shared a.cpp",
        "-c a.cpp a.c",
        "-c a.cpp --coverage",
        "-c a.cpp -g -gsplit-dwarf",
        "-c a.cpp -Wp,-MD,rule.d",
        "-c a.cpp -MD -MT one -MT two",
        "-c a.cpp -o /dev/null",
        "-c -x c++-header value.h",
        "-c @value.h",
        "-c absent.cpp",
    ],
)
def test_anything_unusual_runs_plainly(cukit: Cukit, arguments: str) -> None:
    plain = cukit.run_program([HOST, *arguments.split()])
    expected = take_outputs(cukit).keys()
    ours = cukit.run(HOST, *arguments.split())
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    assert take_outputs(cukit).keys() == expected and cukit.json("log")["compiles"] == []


def test_a_script_with_a_compilers_name_runs_plainly(cukit: Cukit) -> None:
    wrapper = script(cukit.folder / "tools/g++", f'echo wrapped; exec {HOST} "$@"')
    assert [cukit.ok(wrapper, "-c", "a.cpp").stdout for _ in range(2)] == ["wrapped\n"] * 2
    assert cukit.json("log")["compiles"] == []


def test_the_time_is_expanded_afresh(cukit: Cukit) -> None:
    cukit.write("a.cpp", "const char* now = __TIME__;\n")
    for _ in range(2):
        cukit.ok(HOST, "-c", "a.cpp")
    assert hits(cukit) == 0


def test_another_machine_gets_the_object_from_the_shared_cache(cukit: Cukit, tmp_path: Path) -> None:
    (tmp_path / "shared").mkdir()
    cukit.environment["CUKIT_REMOTE_CACHE"] = str(tmp_path / "shared")
    cukit.ok(HOST, "-c", "a.cpp")
    cukit.ok("cache", "push")
    expected = take_outputs(cukit)
    cukit.ok("cache", "clear")
    cukit.ok(HOST, "-c", "a.cpp")
    assert cukit.json("cache", "stats")["remote_hits"] == 1 and take_outputs(cukit) == expected


@pytest.mark.parametrize(
    "front", [[], ["--yes"], ["--", PROGRAM], ["--", "ccache"]], ids=["plain", "yes", "launcher", "ccache"]
)
def test_a_build_under_exec_is_cached(ready: Cukit, front: list[Word]) -> None:
    words = front if "--" in front else [*front, "--"]
    for _ in range(2):
        result = ready.ok("exec", *words, "c++", "-Wall", "-c", "a.cpp", env={"CCACHE_RECACHE": "1"})
        assert "unused variable" in result.stderr and "a.o" in take_outputs(ready)
    assert hits(ready) == 1 and [record["engine"] for record in ready.json("log")["compiles"]] == ["host"] * 2


def test_a_build_whose_cxx_is_the_full_path_of_the_profiles_compiler_is_cached(ready: Cukit) -> None:
    for _ in range(2):
        ready.ok("exec", "--", "sh", "-c", "$CXX -c a.cpp", env={"CXX": str(shutil.which(HOST))})
    assert hits(ready) == 1


def build_as_pip(cukit: Cukit, name: str, code: str, *options: str, own: str = "") -> Path:
    """Compiles an extension that pip has unpacked, in an environment of that name, and returns the object."""
    packages = f"{name}/lib/python3.12/site-packages"
    cukit.write(f"{packages}/torch/include/torch.h", "inline const char* where() { return __FILE__; }\n")
    cukit.write(f"{packages}/other/other.h", f"{code}\n")
    text = "#include <torch.h>\n#include <other.h>\n#include <cuda.h>\nconst char* names[] = {where(), __FILE__};\n"
    source = cukit.write(f"pip-req-build-{name[:3]}/a.cpp", text + own)
    output = source.with_suffix(".o")
    folders = [f"-I{cukit.folder}/{packages}/{part}" for part in ("torch/include", "other")]
    compile_it: list[Word] = [
        "c++",
        "-MMD",
        "-MF",
        f"{output}.d",
        *folders,
        *options,
        "-c",
        source,
        "-o",
        output,
    ]
    cukit.ok("exec", "--", "env", "-C", source.parent, *compile_it)
    return output


def test_an_extension_is_a_hit_in_a_new_environment(ready: Cukit) -> None:
    own = NEWER_ASSERT + "void check(int x) { assert(x); }\n"
    first = build_as_pip(ready, "one", "", own=own).read_bytes()
    shutil.rmtree(ready.folder / "one")
    second = build_as_pip(ready, "another", "", own=own)
    assert hits(ready) == 1 and second.read_bytes() == first
    rule = Path(f"{second}.d").read_text()
    assert rule.startswith(f"{second}:") and "/another/lib/" in rule and "/one/" not in rule


@pytest.mark.parametrize(
    "code, option",
    [
        ("const char* name = __FILE__;", "-O2"),
        ("int length = sizeof __FILE__;", "-O2"),
        ("int length = __builtin_strlen(__builtin_FILE());", "-O2"),
        (NEWER_ASSERT + "void check(int x) { assert(x); }", "-O2"),
        ("int f() { return 1; }", "-g -gz"),
    ],
)
def test_an_object_that_depends_on_the_environments_place_is_a_miss(
    ready: Cukit, code: str, option: str
) -> None:
    objects = [build_as_pip(ready, name, code, *option.split()).read_bytes() for name in ("one", "another")]
    assert objects[0] != objects[1] and "full path" in last_compile(ready)[1]
