"""Inputs that a plain record of opened files would miss. After each change the result must be a fresh compile's."""

import mmap
import os
import shutil
import time
from pathlib import Path

import pytest

from caching import USES_VALUE, assert_object_is_nvccs, hits, own_toolkit, prime, ptx
from compiling import HOST, configure, system_nvcc
from harness import PROGRAM, Cukit, Word
from machines import require_bwrap, script

COUNTER = "#ifdef SEEN\n#undef VALUE\n#define VALUE 2222\n#endif\n#define SEEN\n"


def let_files_settle() -> None:
    """Only a file this old is trusted by its stamp."""
    time.sleep(2.1)


def test_a_second_write_through_an_open_memory_map_is_a_miss(project: Cukit) -> None:
    with open(project.folder / "late/value.h", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[-5:-1] = b"1111"
        let_files_settle()
        prime(project, "-Ilate")
        mapped[-5:-1] = b"2222"
    assert "2222" in ptx(project, "-Ilate")


@pytest.mark.parametrize(
    ("directive", "name", "start"),
    [("import", "twin.h", ""), ("include", "twin.h", "GUARD\n"), ("include", "lib.so.h", "#pragma once\n")],
)
def test_a_skipped_twin_whose_time_changes_is_a_miss(
    project: Cukit, directive: str, name: str, start: str
) -> None:
    twin = project.write(f"two/{name}", "")
    shutil.copy2(project.write(f"one/{name}", start + COUNTER), twin)
    lines = f'#define GUARD _Pragma("once")\n#{directive} "one/{name}"\n#{directive} "two/{name}"\n'
    project.write("a.cu", USES_VALUE.replace("__global__", f"{lines}__global__"))
    prime(project, "-Ilate")
    os.utime(twin, (1e9, 1e9))
    assert "2222" in ptx(project, "-Ilate")


def test_include_folders_that_a_link_above_them_joins_are_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    for parent in ("first", "system"):
        shutil.copytree(project.folder / "late", project.folder / parent / "include")
    arguments = ("-Ifirst/include", "-Inew", "-isystem", "system/include")
    prime(project, *arguments)
    shutil.rmtree(project.folder / "first")
    (project.folder / "first").symlink_to("system")
    assert "2222" in ptx(project, *arguments)


def test_a_pragma_that_compares_file_times_is_obeyed_afresh(project: Cukit) -> None:
    grammar = project.write("grammar.y", "")
    os.utime(grammar, (1e9, 1e9))
    project.write("a.cu", f'#pragma GCC dependency "grammar.y"\n{USES_VALUE}')
    ptx(project, "-Ilate")
    os.utime(grammar, (4e9, 4e9))
    assert "older than grammar.y" in project.ok("nvcc", "-ptx", "a.cu", "-Ilate").stderr


def test_an_empty_file_that_only_has_embed_saw_is_watched(ready: Cukit) -> None:
    configure(ready, engine="clang")
    choice = '#if __has_embed("blob") == 1\n#define VALUE 2222\n#else\n#define VALUE 1111\n#endif\n'
    ready.write("a.cu", USES_VALUE.replace('#include "value.h"\n', choice))
    ready.write("blob", "")
    prime(ready)
    ready.write("blob", "content")
    assert "2222" in ptx(ready)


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


def test_a_link_to_itself_before_the_header_fails_as_it_would_afresh(project: Cukit) -> None:
    (project.folder / "early").mkdir()
    prime(project, "-Iearly", "-Ilate")
    (project.folder / "early/value.h").symlink_to("value.h")
    assert project.run("nvcc", "-ptx", "a.cu", "-Iearly", "-Ilate").returncode != 0


def test_an_include_folder_that_may_no_longer_be_searched_fails_as_it_would_afresh(project: Cukit) -> None:
    require_bwrap()
    (project.folder / "early").mkdir()
    # Root may search any folder, until it gives up its capabilities.
    command: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--cap-drop", "ALL", PROGRAM]
    command += ["nvcc", "-ptx", "a.cu", "-Iearly", "-Ilate"]
    project.program_ok(command)
    (project.folder / "early").chmod(0o600)
    assert "Permission denied" in project.run_program(command).stderr


def test_a_library_that_ldconfig_puts_first_is_a_miss(project: Cukit) -> None:
    require_bwrap()
    prime(project, "-Ilate")
    (project.folder / "libraries").mkdir()
    project.program_ok("cc -shared -x c /dev/null -Wl,-soname,libmpfr.so.6 -o libraries/libmpfr.so.6".split())
    folders = project.write("ld.so.conf", f"{project.folder}/libraries\n")
    table = project.folder / "ld.so.cache"
    project.program_ok(["/sbin/ldconfig", "-i", "-X", "-f", folders, "-C", table])
    jail: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", table, "/etc/ld.so.cache"]
    assert "mpfr" in project.run_program([*jail, PROGRAM, "nvcc", "-ptx", "a.cu", "-Ilate"]).stderr


def test_a_compiled_wrapper_with_the_compilers_name_is_not_trusted(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    main = f'(void)n; setenv("CPATH", getenv("CHOICE"), 1); v[0] = "{HOST}"; return execv(v[0], v);'
    project.write(
        "wrapper.c", f"#include <stdlib.h>\n#include <unistd.h>\nint main(int n, char** v) {{ {main} }}\n"
    )
    project.program_ok(["cc", "wrapper.c", "-o", "g++"])
    for choice, value in [("late", "1111"), ("new", "2222")]:
        assert value in ptx(project, "-ccbin", project.folder / "g++", env={"CHOICE": choice})


def test_a_variable_that_nvccs_profile_names_is_watched(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    programs = own_toolkit(project) / "bin"
    with open(programs / "nvcc.profile", "a", encoding="utf-8") as profile:
        profile.write('\nINCLUDES += "-I$(CHOICE)" $(_SPACE_)\n')
    for choice, value in [("late", "1111"), ("late", "1111"), ("new", "2222")]:
        project.ok(programs / "nvcc", "-ptx", "a.cu", env={"CHOICE": choice})
        assert value in (project.folder / "a.ptx").read_text()
    assert hits(project) == 1


def test_a_file_whose_size_a_script_tests_is_watched(project: Cukit) -> None:
    programs = own_toolkit(project) / "bin"
    (programs / "ptxas").unlink()
    script(programs / "ptxas", f'if [ -s stop ]; then exit 9; fi\nexec {system_nvcc().parent / "ptxas"} "$@"')
    for content, exit_code in [("", 0), ("now", 9)]:
        project.write("stop", content)
        assert project.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate").returncode == exit_code


@pytest.mark.parametrize("name", ["value.h", "part/value.h"])
def test_a_header_that_appears_among_very_many_folders_is_a_miss(project: Cukit, name: str) -> None:
    """So many lookups fail here that cukit answers them from each folder's listing."""
    folders = [Path(f"folder{number}") for number in range(60)]
    for folder in folders:
        (project.folder / folder).mkdir()
    for number in range(100):
        project.write(f"late/h{number}.h", f"// {number}\n")
    project.write(f"late/{name}", "#define VALUE 1111\n")
    includes = "".join(f"#include <h{number}.h>\n" for number in range(100))
    project.write("a.cu", includes + USES_VALUE.replace("value.h", name))
    arguments = [f"-I{folder}" for folder in [*folders, "late"]]
    let_files_settle()
    prime(project, *arguments)
    project.write(f"folder30/{name}", "#define VALUE 2222\n")
    assert "2222" in ptx(project, *arguments)


def test_a_source_redirected_to_standard_input_is_compiled(project: Cukit) -> None:
    project.program_ok(["sh", "-c", '"$0" nvcc -Ilate -x cu -ptx /dev/stdin -o a.ptx <a.cu', PROGRAM])
    assert "1111" in (project.folder / "a.ptx").read_text()
