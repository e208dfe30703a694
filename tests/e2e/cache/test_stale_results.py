"""After a change to anything that a compile depends on, the result must be a fresh compile's.

These tests show that cukit sees what real tools look at. tests/unit/linux/recorder_test.cpp has the same
kind of table for the recorder alone, on disks and clocks that a real one cannot be made to play.
"""

import mmap
import os
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from caching import (
    LAUNCHER,
    USES_VALUE,
    after_preprocessing,
    assert_object_is_nvccs,
    hits,
    own_toolkit,
    prime,
    ptx,
    stages_that_ran,
    without_runtime,
)
from compiling import HOST, configure, needed, system_nvcc
from harness import PROGRAM, Changes, Cukit, Word
from machines import require_bwrap, script

# A file's new text, or what to do to it. In all the texts of a row, {work} stands for the working folder.
Edit = str | Callable[[Path], object]


@dataclass(frozen=True)
class Row:
    """a.cu stores the VALUE 1111 of late/value.h, until the change makes it 2222, as new/value.h has it."""

    change: Mapping[str, Edit] = field(default_factory=dict)
    files: Mapping[str, Edit] = field(default_factory=dict)
    directives: str = ""  # follow a.cu's #include
    arguments: str = "-Ilate"
    variables: Mapping[str, str] = field(default_factory=dict)
    changed_variables: Mapping[str, str] = field(default_factory=dict)
    message: str | None = None  # what the compile then prints, if VALUE is not the sign of a fresh one
    engine: str = "nvcc"
    has_own_toolkit: bool = False
    has_old_files: bool = False


def removed(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link_to(target: str | Path) -> Edit:
    def link(path: Path) -> None:
        removed(path)
        path.symlink_to(target)

    return link


def copy_of(name: str) -> Edit:
    """The name is relative to the copy's folder. The copy keeps its time."""
    return lambda path: shutil.copy2(path.parent / name, path)


def appended(text: str) -> Edit:
    return lambda path: path.write_text(f"{path.read_text()}\n{text}\n")


def dated(seconds: float) -> Edit:
    return lambda path: os.utime(path, (seconds, seconds))


def edited_in_secret(path: Path) -> None:
    """Keeps the size and the time."""
    before = path.stat()
    path.write_text(NEW)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def wrapping(program: str, options: str = "") -> str:
    return f'#!/bin/sh\nexec {program} {options} "$@"\n'


def let_files_settle() -> None:
    """Only a file this old is trusted by its stamp."""
    time.sleep(2.1)


OLD = "#define VALUE 1111\n"
NEW = "#define VALUE 2222\n"
OVERRIDE = "#undef VALUE\n" + NEW
SECOND_TIME = f"#ifdef SEEN\n{OVERRIDE}#endif\n#define SEEN\n"
STRINGIFIED = f"#define STR(x) #x\n#if __has_include(STR(opt.h))\n{OVERRIDE}#endif\n"
FOLDER: Edit = Path.mkdir
CC1PLUS = "{cc1plus}"  # stands for GCC's own
MANY = [f"h{number}.h" for number in range(100)]


def twins(directive: str, name: str, start: str, change: Edit) -> Row:
    """GCC skips the second of two headers that have the same bytes and time."""
    return Row(
        {f"two/{name}": change},
        {f"one/{name}": start + SECOND_TIME, f"two/{name}": copy_of(f"../one/{name}")},
        f'#define GUARD _Pragma("once")\n#{directive} "one/{name}"\n#{directive} "two/{name}"',
    )


HEADER_SEARCHES = {
    **{
        f"a header that shadows from {name}": Row(
            {name: NEW}, {"early": FOLDER}, arguments="-Iearly -Iabsent/folder -Ilate"
        )
        for name in ("value.h", "early/value.h", "absent/folder/value.h")
    },
    "shadowing a header that a guard had skipped": Row(
        {"other/value.h": OVERRIDE},
        {"late/value.h": f"#ifndef VALUE\n{OLD}#endif\n", "other/again.h": '#include "value.h"\n'},
        '#include "other/again.h"',
    ),
    "shadowing a header named by a macro": Row(
        {"src/value.h": OVERRIDE},
        {"src/pick.h": "#define TEXT(x) #x\n#include TEXT(value.h)\n"},
        '#include "src/pick.h"',
    ),
    "shadowing the header behind an include_next": Row(
        {"middle/value.h": NEW},
        {"first/value.h": "#pragma GCC system_header\n#include_next <value.h>\n", "middle": FOLDER},
        arguments="-Ifirst -Imiddle -Ilate",
    ),
    **{
        f"{test} turns": Row(
            {"late/extra/flag.h": removed if "!" in test else ""},
            {"late/extra/flag.h": ""} if "!" in test else {},
            f"#define HAVE(x) __has_include(x)\n#if {test}\n{OVERRIDE}#endif",
        )
        for lookup in ("__has_include(<extra/flag.h>)", 'HAVE("extra/flag.h")')
        for test in (lookup, f"!{lookup}")
    },
    **{
        f"a stringified name in {place} under {engine}": Row(
            {"late/opt.h": ""}, {"late/test.h": STRINGIFIED}, directives, engine=engine
        )
        for place, directives in (("the source", STRINGIFIED), ("a header", '#include "test.h"'))
        for engine in ("nvcc", "clang")
    },
    "an empty file that only has_embed saw": Row(
        {"blob": "content"}, {"blob": ""}, f'#if __has_embed("blob") == 1\n{OVERRIDE}#endif', engine="clang"
    ),
    # So many lookups fail here that cukit answers them from each folder's listing.
    "a header that appears among very many old folders": Row(
        {"folder30/part/last.h": OVERRIDE},
        {f"folder{number}": FOLDER for number in range(60)}
        | {f"late/{name}": f"// {name}\n" for name in [*MANY, "part/last.h"]},
        "".join(f"#include <{name}>\n" for name in [*MANY, "part/last.h"]),
        " ".join(f"-Ifolder{number}" for number in range(60)) + " -Ilate",
        has_old_files=True,
    ),
    "a newer GCC that Clang would find": Row(
        {"gcc/lib/gcc/x86_64-linux-gnu/12/crtbegin.o": "", "gcc/include/c++/12/value.h": NEW},
        {"gcc/lib/gcc/x86_64-linux-gnu/11/crtbegin.o": "", "gcc/include/c++/11/value.h": OLD},
        arguments="-ccbin clang++ -Xcompiler=--gcc-toolchain={work}/gcc",
    ),
}

EDITS = {
    "an edit that keeps size and time": Row({"late/value.h": edited_in_secret}, has_old_files=True),
    **{
        f"a header in {folder}, which resembles a system folder": Row(
            {f"{folder}/value.h": NEW}, {f"{folder}/value.h": OLD}, arguments=f"-I{{work}}/{folder}"
        )
        for folder in ("dev/null_safe", "lib/locale")
    },
    "a header that is reached through proc": Row({"late/value.h": NEW}, arguments="-I/proc/self/cwd/late"),
    "an edit to a twin": twins("include", "once.h", "#pragma once\n", OVERRIDE),
    "the time of a twin": twins("include", "once.h", "#pragma once\n", dated(1e9)),
    "the time of an imported twin": twins("import", "twin.h", "", dated(1e9)),
    "the time of a twin whose pragma is a macro": twins("include", "twin.h", "GUARD\n", dated(1e9)),
    "the time of a twin named like a library": twins("include", "lib.so.h", "#pragma once\n", dated(1e9)),
    "an options file": Row({"flags": "-Inew"}, {"flags": "-Ilate"}, arguments="-optf flags"),
}

LINKS = {
    **{
        f"a linked {option} folder pointed elsewhere": Row(
            {"a_link_with_a_long_name": link_to("new")},
            {"a_link_with_a_long_name": link_to("late")},
            arguments=f"{option} {{work}}/a_link_with_a_long_name",
        )
        for option in ("-I", "-isystem")
    },
    "a link among system headers pointed elsewhere": Row(
        {"a_folder_with_a_long_name/value.h": link_to("../new/value.h")},
        {"a_folder_with_a_long_name/value.h": link_to("../late/value.h")},
        arguments="-isystem {work}/a_folder_with_a_long_name",
    ),
    "two names of one folder that part ways": Row(
        {"alias": link_to("new")},
        {"empty": FOLDER, "alias": link_to("empty")},
        arguments="-Iempty -Ialias -Ilate",
    ),
    "an include folder that becomes a link to its twin": Row(
        {"first": link_to("late")}, {"first/value.h": OLD}, arguments="-Ifirst -Inew -isystem late"
    ),
    "include folders that a link above them joins": Row(
        {"first": link_to("system")},
        {"first/include/value.h": OLD, "system/include/value.h": OLD},
        arguments="-Ifirst/include -Inew -isystem system/include",
    ),
    "a link to itself before the header": Row(
        {"early/value.h": link_to("value.h")}, {"early": FOLDER}, arguments="-Iearly -Ilate", message="error"
    ),
}

TOOLS_AND_VARIABLES = {
    **{
        f"the variable {name}": Row(arguments="", variables={name: "late"}, changed_variables={name: "new"})
        for name in ("CPATH", "CPLUS_INCLUDE_PATH")
    },
    "a specs folder on LIBRARY_PATH": Row(
        files={"specs": FOLDER}, changed_variables={"LIBRARY_PATH": "/usr/lib:"}, message="specs"
    ),
    "the variable compiler-bindir": Row(changed_variables={"compiler-bindir": "/absent"}, message=""),
    "a library that LD_LIBRARY_PATH replaces": Row(
        {"more/libmpfr.so.6": "not a library"},
        variables={"LD_LIBRARY_PATH": "{work}/libraries;{work}/more:"},
        message="libmpfr",
    ),
    "an edit to nvcc.profile": Row(
        {"toolkit/bin/nvcc.profile": appended('INCLUDES += "-Inew" $(_SPACE_)')},
        arguments="-isystem late",
        has_own_toolkit=True,
    ),
    "a variable that nvcc.profile names": Row(
        files={"toolkit/bin/nvcc.profile": appended('INCLUDES += "-I$(CHOICE)" $(_SPACE_)')},
        arguments="",
        variables={"CHOICE": "late"},
        changed_variables={"CHOICE": "new"},
        has_own_toolkit=True,
    ),
    "an upgraded compiler behind the same driver": Row(
        {"tools/cc1plus": wrapping(CC1PLUS, "-Inew")},
        {"tools/cc1plus": wrapping(CC1PLUS)},
        variables={"COMPILER_PATH": "{work}/tools"},
    ),
    "the compiler behind a ccache link": Row(
        {"real/g++": wrapping(HOST, "-Inew")},
        {"real": FOLDER, "masks/g++": lambda path: path.symlink_to(needed("ccache"))},
        arguments="-Ilate -ccbin {work}/masks/g++",
        variables={"PATH": f"{{work}}/real:{os.environ['PATH']}", "CCACHE_DIR": "{work}/ccache"},
    ),
    "a changed overlay": Row(
        {"{home}/config/clang_options.toml": '[options]\n--optimize = { both = ["-DOVERLAID"] }\n'},
        directives=f"#ifdef OVERLAID\n{OVERRIDE}#endif",
        arguments="-Ilate -O2",
        engine="clang",
    ),
}

ROWS = HEADER_SEARCHES | EDITS | LINKS | TOOLS_AND_VARIABLES


def source_with(directives: str) -> str:
    return USES_VALUE.replace("__global__", f"{directives}\n__global__")


def filled_in(cukit: Cukit, text: str) -> str:
    if CC1PLUS in text:
        text = text.replace(CC1PLUS, cukit.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip())
    return text.replace("{work}", str(cukit.folder)).replace("{home}", str(cukit.home))


def apply(cukit: Cukit, edits: Mapping[str, Edit]) -> None:
    for name, edit in edits.items():
        path = cukit.folder / filled_in(cukit, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if callable(edit):
            edit(path)
        else:
            path.write_text(filled_in(cukit, edit))
            path.chmod(0o755 if edit.startswith("#!") else 0o644)


@pytest.mark.parametrize("row", ROWS.values(), ids=[name.replace(" ", "_") for name in ROWS])
def test_a_change_is_a_miss(project: Cukit, row: Row) -> None:
    if row.engine == "nvcc":
        without_runtime(project)
    else:
        configure(project, engine=row.engine)
    nvcc: Word = own_toolkit(project) / "bin/nvcc" if row.has_own_toolkit else "nvcc"
    command: list[Word] = [
        nvcc,
        "-ptx",
        "a.cu",
        *(filled_in(project, word) for word in row.arguments.split()),
    ]
    env: Changes = {name: filled_in(project, value) for name, value in row.variables.items()}
    apply(project, {"a.cu": source_with(row.directives), "new/value.h": NEW, **row.files})
    if row.has_old_files:
        let_files_settle()
    for _ in range(2):
        project.ok(*command, env=env)
        assert "1111" in (project.folder / "a.ptx").read_text()
    assert hits(project) == 1

    apply(project, row.change)
    result = project.run(*command, env={**env, **row.changed_variables})
    assert hits(project) == 1
    if row.message is None:
        assert result.returncode == 0 and "2222" in (project.folder / "a.ptx").read_text(), result.stderr
    else:
        assert row.message in result.stderr


HOST_ROWS = {
    name: row
    for name, row in ROWS.items()
    if row.engine == "nvcc"
    and not row.has_own_toolkit
    and not any(sign in f"{row.arguments} {row.changed_variables}" for sign in ("-ccbin", "-optf", "bindir"))
}


@pytest.mark.parametrize("row", HOST_ROWS.values(), ids=[name.replace(" ", "_") for name in HOST_ROWS])
def test_a_change_is_a_miss_for_a_cpp_file_too(cukit: Cukit, row: Row) -> None:
    command = [HOST, "-c", "a.cpp", *(filled_in(cukit, word) for word in row.arguments.split())]
    env: Changes = {name: filled_in(cukit, value) for name, value in row.variables.items()}
    source = f"""#include "value.h"\n{row.directives}
#define QUOTED(x) #x
#define TEXT_OF(x) QUOTED(x)
const char* text = "value " TEXT_OF(VALUE);
"""
    apply(cukit, {"a.cpp": source, "late/value.h": OLD, "new/value.h": NEW, **row.files})
    if row.has_old_files:
        let_files_settle()
    for _ in range(2):
        cukit.ok(*command, env=env)
        assert b"value 1111" in (cukit.folder / "a.o").read_bytes()
    assert hits(cukit) == 1

    apply(cukit, row.change)
    result = cukit.run(*command, env={**env, **row.changed_variables})
    assert hits(cukit) == 1
    if row.message is None:
        assert result.returncode == 0 and b"value 2222" in (cukit.folder / "a.o").read_bytes(), result.stderr
    else:
        assert row.message in result.stderr


# The changes below need more than a row: another kind of output, another process, or no first hit.


@pytest.mark.parametrize(
    "action", ['echo "#define VALUE 2222" > late/value.h', "ln -sfn new current"], ids=["edit", "link"]
)
def test_a_change_just_after_the_header_was_read_is_not_recorded(bare: Cukit, action: str) -> None:
    apply(bare, {"new/value.h": NEW, "current": link_to("late")})
    env = after_preprocessing(bare, f'case "$*" in *__CUDA_ARCH__=*" a.cu "*) {action}; esac')
    assert "1111" in ptx(bare, "-Icurrent", env=env)
    assert "2222" in ptx(bare, "-Icurrent", env=env)


@pytest.mark.parametrize(
    ("engine", "macros"),
    [("nvcc", "__DATE__ __TIME__"), ("nvcc", "JOIN(__TI, ME__)"), ("clang", "JOIN(__TI, ME__)")],
)
def test_time_macros_are_expanded_afresh(ready: Cukit, engine: str, macros: str) -> None:
    if engine == "nvcc":
        without_runtime(ready)
    else:
        configure(ready, engine=engine)
    ready.write("a.cu", f"#define JOIN(a, b) a##b\n__attribute__((device)) char now[] = {macros};\n")
    first = ptx(ready)
    time.sleep(1.1)
    assert ptx(ready) != first


def test_files_that_the_assembler_reads_are_watched(ready: Cukit) -> None:
    directives = {"plain": '".incbin', "upper": '".INCBIN', "joined": '".inc" "bin'}
    lines = [f'asm(".data\\n" {start} \\"{name}\\"\\n.text");\n' for name, start in directives.items()]
    ready.write("a.cu", "".join(lines) + "int f() { return 0; }\n")
    apply(ready, dict.fromkeys(directives, "first blob"))
    for _ in range(2):
        ready.ok("nvcc", "-c", "a.cu")
    assert (ready.folder / "a.o").read_bytes().count(b"first blob") == 3
    for name in directives:
        ready.write(name, f"{name} blob")
        ready.ok("nvcc", "-c", "a.cu")
        assert f"{name} blob".encode() in (ready.folder / "a.o").read_bytes()
    assert hits(ready) == 1


def test_a_second_write_through_an_open_memory_map_is_a_miss(bare: Cukit) -> None:
    with open(bare.folder / "late/value.h", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[-5:-1] = b"1111"
        let_files_settle()
        prime(bare, "-Ilate")
        mapped[-5:-1] = b"2222"
    assert "2222" in ptx(bare, "-Ilate")


def test_a_pragma_that_compares_file_times_is_obeyed_afresh(bare: Cukit) -> None:
    grammar = bare.write("grammar.y", "")
    os.utime(grammar, (1e9, 1e9))
    bare.write("a.cu", f'#pragma GCC dependency "grammar.y"\n{USES_VALUE}')
    ptx(bare, "-Ilate")
    os.utime(grammar, (4e9, 4e9))
    assert "older than grammar.y" in bare.ok("nvcc", "-ptx", "a.cu", "-Ilate").stderr


def test_an_include_folder_that_the_working_folder_hid_is_a_miss_elsewhere(bare: Cukit) -> None:
    # The empty entry makes "." a system folder, and GCC drops an -I that names a system folder.
    env = {"CPLUS_INCLUDE_PATH": "/usr/local/include:"}
    first = bare.write("first/value.h", "#define VALUE 2222\n").parent
    (bare.folder / "other").mkdir()
    output = bare.folder / "a.ptx"
    words: list[Word] = ["-I", first, "-I", bare.folder / "late", bare.folder / "a.cu", "-o", output]
    for folder, value in [("first", "1111"), ("other", "2222")]:
        bare.program_ok(["env", "-C", folder, PROGRAM, "nvcc", "-ptx", *words], env=env)
        assert value in output.read_text()


def test_an_include_folder_that_may_no_longer_be_searched_fails_as_it_would_afresh(bare: Cukit) -> None:
    require_bwrap()
    (bare.folder / "early").mkdir()
    # Root may search any folder, until it gives up its capabilities.
    command: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--cap-drop", "ALL", PROGRAM]
    command += ["nvcc", "-ptx", "a.cu", "-Iearly", "-Ilate"]
    bare.program_ok(command)
    (bare.folder / "early").chmod(0o600)
    assert "Permission denied" in bare.run_program(command).stderr


def test_a_library_that_ldconfig_puts_first_is_a_miss(bare: Cukit) -> None:
    require_bwrap()
    (bare.folder / "libraries").mkdir()
    bare.program_ok("cc -shared -x c /dev/null -Wl,-soname,libmpfr.so.6 -o libraries/libmpfr.so.6".split())
    folders = bare.write("ld.so.conf", f"{bare.folder}/libraries\n")
    bare.program_ok(["/sbin/ldconfig", "-i", "-X", "-f", folders, "-C", bare.folder / "new.cache"])
    table = shutil.copy("/etc/ld.so.cache", bare.folder)
    jail: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", table, "/etc/ld.so.cache"]
    steps = '"$@"; "$@"; cat new.cache > ld.so.cache; "$@"'
    result = bare.run_program([*jail, "sh", "-ec", steps, "sh", PROGRAM, "nvcc", "-ptx", "a.cu", "-Ilate"])
    assert "mpfr" in result.stderr and hits(bare) == 1


def test_a_wrapper_script_as_host_compiler_is_asked_every_time(bare: Cukit) -> None:
    bare.write("new/value.h", NEW)
    wrapper = script(bare.folder / "tools/g++", f'exec {HOST} -I"$WHERE" "$@"')
    assert "1111" in ptx(bare, "-ccbin", wrapper, env={"WHERE": "late"})
    assert "2222" in ptx(bare, "-ccbin", wrapper, env={"WHERE": "new"})


def test_a_compiled_wrapper_with_the_compilers_name_is_not_trusted(bare: Cukit) -> None:
    bare.write("new/value.h", NEW)
    main = f'(void)n; setenv("CPATH", getenv("CHOICE"), 1); v[0] = "{HOST}"; return execv(v[0], v);'
    bare.write(
        "wrapper.c", f"#include <stdlib.h>\n#include <unistd.h>\nint main(int n, char** v) {{ {main} }}\n"
    )
    bare.program_ok(["cc", "wrapper.c", "-o", "g++"])
    for choice, value in [("late", "1111"), ("new", "2222")]:
        assert value in ptx(bare, "-ccbin", bare.folder / "g++", env={"CHOICE": choice})


def test_a_file_whose_size_a_script_tests_is_watched(bare: Cukit) -> None:
    programs = own_toolkit(bare) / "bin"
    (programs / "ptxas").unlink()
    script(programs / "ptxas", f'if [ -s stop ]; then exit 9; fi\nexec {system_nvcc().parent / "ptxas"} "$@"')
    for content, exit_code in [("", 0), ("now", 9)]:
        bare.write("stop", content)
        assert bare.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate").returncode == exit_code


def test_an_upgraded_ptxas_is_a_miss(bare: Cukit) -> None:
    programs = own_toolkit(bare) / "bin"
    for _ in range(3):
        bare.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    assert hits(bare) > 0
    (programs / "ptxas").unlink()
    script(programs / "ptxas", "echo upgraded >&2; exit 9")
    assert bare.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate").stderr == "upgraded\n"


def test_a_new_assembler_on_path_is_a_miss(project: Cukit) -> None:
    env = {"PATH": f"{project.folder / 'tools'}:{os.environ['PATH']}"}
    for _ in range(2):
        project.ok("nvcc", "-c", "a.cu", "-Ilate", env=env)
    assert hits(project) == 1
    script(project.folder / "tools/as", "echo upgraded >&2; exit 9")
    assert "upgraded" in project.run("nvcc", "-c", "a.cu", "-Ilate", env=env).stderr


def test_the_native_architecture_is_looked_up_every_time(bare: Cukit) -> None:
    programs = own_toolkit(bare) / "bin"
    (programs / "__nvcc_device_query").unlink(missing_ok=True)
    for architecture in ("80", "80", "90"):
        # nvcc runs this program to learn the GPU's architecture.
        script(programs / "__nvcc_device_query", f"printf {architecture}")
        bare.ok(programs / "nvcc", "-ptx", "a.cu", "-Ilate", "-arch=native")
        assert f".target sm_{architecture}" in (bare.folder / "a.ptx").read_text()
    assert hits(bare) == 0


def test_a_variable_that_nvcc_echoes_reaches_the_tools_unquoted(bare: Cukit) -> None:
    env = {"NV_NVVM_VERSION": "nvvm70"}
    words = ["-Ilate", "-arch=sm_100"]
    ptx(bare, *words)
    bare.program_ok([system_nvcc(), "-ptx", "a.cu", *words, "-o", "theirs.ptx"], env=env)
    assert ptx(bare, *words, env=env) == (bare.folder / "theirs.ptx").read_text()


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


def test_under_another_listener_the_tools_are_watched_with_ptrace(bare: Cukit, tmp_path: Path) -> None:
    """A container manager may hold the one seccomp listener that a process can have."""
    launcher = tmp_path / "listening"
    bare.program_ok(["cc", Path(__file__).parents[2] / "data/seccomp_listener.c", "-o", launcher])
    command: list[Word] = [launcher, PROGRAM, "nvcc", "-ptx", "a.cu", "-Iearly", "-Ilate"]
    for _ in range(2):
        bare.program_ok(command)
    assert hits(bare) == 1
    bare.write("early/value.h", "#define VALUE 2222\n")
    bare.program_ok(command)
    assert "2222" in (bare.folder / "a.ptx").read_text()
    # With strace in the way as well, nothing can be known, and so nothing is stored.
    for _ in range(2):
        bare.program_ok(["strace", "-f", "-o", "/dev/null", *command, "-DOTHER"])
    assert hits(bare) == 1


def test_line_information_records_the_time_of_a_touched_source(ready: Cukit) -> None:
    source = ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    stages_that_ran(ready, "-arch=sm_80", "-lineinfo")
    os.utime(source, (1e9, 1e9))
    assert "ptxas" in stages_that_ran(ready, "-arch=sm_80", "-lineinfo")
    assert_object_is_nvccs(ready, "-arch=sm_80", "-lineinfo")


def test_debug_information_names_the_folder_of_each_compile(ready: Cukit) -> None:
    source = ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    for name in ("first_folder", "other_folder"):
        ready.folder = source.parent / name
        ready.folder.mkdir()
        ready.ok("nvcc", "-g", "-c", source)
        assert name.encode() in (ready.folder / "a.o").read_bytes()


@pytest.mark.parametrize("flags", ["-ltoir -dlto -rdc=true", "--optix-ir"])
def test_moved_lines_reach_intermediate_code(ready: Cukit, flags: str) -> None:
    without_runtime(ready)
    results: list[bytes] = []
    for gap, cache in [("", "on"), ("\n\n", "on"), ("\n\n", "off")]:
        ready.write("a.cu", gap + "__global__ void k(int* p) { *p = 1; }\n")
        ready.ok("nvcc", *flags.split(), "a.cu", "-o", "a.ir", env={"CUKIT_CACHE": cache})
        results.append((ready.folder / "a.ir").read_bytes())
    assert results[1] == results[2]


def test_line_directives_that_join_jumps_reach_unoptimised_code(ready: Cukit) -> None:
    body = [
        "for (;;) {",
        "if (x)",
        "break;",
        "g();",
        "if (x > 2)",
        "continue;",
        "goto e;",
        "}",
        "e:",
        "return x; }",
    ]
    for gap in ("\n", "\n#line 5\n"):
        ready.write("a.cu", gap.join(["void g();\nint f(int x) {", *body]) + "\n")
        ready.ok("nvcc", "-c", "a.cu")
    assert_object_is_nvccs(ready)
