"""A file that is being edited is compiled by resident front ends, with nvcc's result."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from compiling import system_nvcc
from harness import PROGRAM, Cukit, wait_until
from warming import (
    assert_same_as_nvcc,
    kill,
    resident_processes,
    residents,
    wait_for_host_header,
    warm_stages,
    with_residents,
)

FRONT_ENDS = {"preprocess", "cudafe++", "cicc"}
LIBRARY = "#pragma once\n#include <vector>\nconstexpr int kBase = 1000;\n"
KERNEL = '#pragma once\n#include "library.h"\n__global__ void k(int* x) {{ *x = kBase + {}; }}\n'
MAIN = '#include "kernel.cuh"\nint launch(int* x) {{ k<<<1, 1>>>(x); return std::vector<int>({}).size(); }}\n'


@pytest.fixture
def editing(ready: Cukit) -> Iterator[Cukit]:
    ready.write("include/library.h", LIBRARY)
    ready.write("kernel.cuh", KERNEL.format(1))
    ready.write("a.cu", MAIN.format(1))
    with with_residents(ready):
        yield ready


def ptx(cukit: Cukit) -> str:
    cukit.ok("nvcc", "-Iearly", "-Iinclude", "-ptx", "a.cu")
    return (cukit.folder / "a.ptx").read_text()


def ptx_after_edit(cukit: Cukit, value: int) -> str:
    cukit.write("kernel.cuh", KERNEL.format(value))
    return ptx(cukit)


@pytest.fixture
def warmed(editing: Cukit) -> Cukit:
    """The same, after the edit that makes residents."""
    ptx(editing)
    ptx_after_edit(editing, 2)
    assert len(residents(editing)) == 2
    return editing


def test_edits_to_a_kernel_and_to_host_code_are_compiled_warm(editing: Cukit) -> None:
    arguments = ["-Iinclude", "-O2", "-Xcompiler=-Wall", "-MD", "-c", "a.cu"]
    editing.ok("nvcc", *arguments, "-o", "a.o")
    assert resident_processes(editing) == []
    editing.write("kernel.cuh", KERNEL.format(2))
    editing.write("a.cu", MAIN.format(2))
    assert_same_as_nvcc(editing, system_nvcc(), *arguments)
    wait_for_host_header(editing)

    editing.write("kernel.cuh", KERNEL.format(3))
    assert_same_as_nvcc(editing, system_nvcc(), *arguments)
    assert warm_stages(editing) == FRONT_ENDS
    editing.write("a.cu", MAIN.format(3))
    assert_same_as_nvcc(editing, system_nvcc(), *arguments)
    assert warm_stages(editing) == FRONT_ENDS | {"host"}


def test_a_warm_result_is_cached_with_all_that_the_head_read(warmed: Cukit) -> None:
    assert "1003" in ptx_after_edit(warmed, 3) and warm_stages(warmed) == {"preprocess", "cicc"}
    assert "1003" in ptx(warmed) and warmed.json("log")["compiles"][-1]["outcome"] == "hit"
    warmed.write("include/library.h", LIBRARY.replace("1000", "2000"))
    assert "2003" in ptx(warmed)


def test_a_header_that_shadows_one_in_the_head_is_noticed(warmed: Cukit) -> None:
    warmed.write("early/library.h", LIBRARY.replace("1000", "3000"))
    assert "3003" in ptx_after_edit(warmed, 3)


def test_pragma_once_holds_for_another_spelling_of_a_file(warmed: Cukit) -> None:
    """GCC knows such a file by its size and time, and a resident has old ones."""
    for name in ("kernel.cuh", "include/library.h"):
        os.utime(warmed.folder / name, (1e9, 1e9))
        warmed.write("a.cu", MAIN.format(1) + f'#include "./{name}"\n')
        assert_same_as_nvcc(warmed, system_nvcc(), "-Iearly", "-Iinclude", "-ptx", "a.cu")


def test_odd_tails_give_what_nvcc_gives(warmed: Cukit) -> None:
    tails = {
        "built-in macros": KERNEL.format("__LINE__ + __COUNTER__ + __INCLUDE_LEVEL__ + sizeof __FILE__"),
        "no last newline": KERNEL.format(5).rstrip(),
        "a last backslash": KERNEL.format(5) + "// \\",
        "an open comment": KERNEL.format(5) + "/* never closed",
        "the file's time": KERNEL.format("__TIMESTAMP__[23]"),
        "an error": KERNEL.format("undeclared"),
        "a warning": KERNEL.format(5) + "#warning from the tail\n",
        "more than its room": KERNEL.format(6) + "// a long comment\n" * 5000,
        "BOM and CRLF": "\ufeff" + KERNEL.format(7).replace("\n", "\r\n"),
        "an edit with those": "\ufeff" + KERNEL.format(8).replace("\n", "\r\n"),
    }
    for name, text in tails.items():
        os.utime(warmed.write("kernel.cuh", text), (1e9, 1e9))
        assert_same_as_nvcc(warmed, system_nvcc(), "-Iearly", "-Iinclude", "-ptx", "a.cu", where=name)
    assert warm_stages(warmed) == {"preprocess", "cicc"}


def test_residents_are_private_and_hold_nothing_of_the_build(editing: Cukit) -> None:
    reading, writing = os.pipe()
    environment = editing.environment_with({"CUKIT_WARM": "on"})
    command = [str(PROGRAM), "nvcc", "-Iinclude", "-ptx", "a.cu"]
    of_the_last_test = set(resident_processes(editing))
    subprocess.run(command, cwd=editing.folder, env=environment, pass_fds=[writing], check=True)
    os.close(writing)
    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b""
    os.close(reading)
    assert list(editing.temporary.iterdir()) == []
    processes = set(resident_processes(editing)) - of_the_last_test
    assert len(processes) == 5
    for process in processes:
        held = [
            os.readlink(link)
            for link in (Path(f"/proc/{process}/cwd"), *Path(f"/proc/{process}/fd").iterdir())
        ]
        assert not [name for name in held if name.startswith((str(editing.folder), str(editing.temporary)))]
        assert os.getsid(process) != os.getsid(0)
    assert [folder.stat().st_mode & 0o777 for folder in (editing.home / "cache/warm").iterdir()] == [0o700]

    assert "cicc" in editing.ok("warm", "list").stdout
    assert "stopped 2 residents" in editing.ok("warm", "stop").stderr
    wait_until(lambda: resident_processes(editing) == [])
    assert list(editing.home.glob("cache/warm/*/residents/*")) == []


def test_residents_end_when_idle_or_when_their_folder_goes(warmed: Cukit) -> None:
    idle, removed = (Path(resident["folder"]) for resident in residents(warmed))
    long_ago = time.time() - 16 * 60
    os.utime(idle / "status", (long_ago, long_ago))
    wait_until(lambda: not idle.exists())
    assert len(residents(warmed)) == 1
    shutil.rmtree(removed)
    wait_until(lambda: resident_processes(warmed) == [])


def test_a_short_head_ends_with_its_residents(editing: Cukit) -> None:
    early = "#include <regex>\nconstexpr int kEarly = {};\n" + LIBRARY.replace("<vector>", "<random>")
    for value in (1, 2, 3):
        editing.write("include/library.h", early.format(value))
        ptx(editing)
    ptx_after_edit(editing, 2)
    editing.ok("warm", "stop")
    ptx_after_edit(editing, 3)
    (cicc,) = (resident for resident in residents(editing) if resident["stage"].startswith("cicc"))
    assert any(b"kEarly" in head.read_bytes() for head in Path(cicc["folder"]).glob("head/*.ii"))


def test_killed_residents_are_replaced(warmed: Cukit) -> None:
    for process in resident_processes(warmed):
        kill(process)
    wait_until(lambda: resident_processes(warmed) == [] and residents(warmed) == [])
    assert "1003" in ptx_after_edit(warmed, 3) and warm_stages(warmed) == set()
    assert "1004" in ptx_after_edit(warmed, 4) and warm_stages(warmed) == {"preprocess", "cicc"}


def test_off_uses_no_resident_and_a_wrong_value_is_named(warmed: Cukit) -> None:
    warmed.environment["CUKIT_WARM"] = "off"
    assert "1003" in ptx_after_edit(warmed, 3) and warm_stages(warmed) == set()
    refused = warmed.run("nvcc", "-ptx", "a.cu", env={"CUKIT_WARM": "hot"})
    assert (
        refused.returncode == 2
        and "CUKIT_WARM is `hot`" in refused.stderr
        and "auto, on or off" in refused.stderr
    )


def test_a_pragma_in_the_head_silences_nothing_before_it(editing: Cukit) -> None:
    editing.write("unused.h", "static int helper() { return 1; }\n#include <cuComplex.h>\n")
    for body in ("helper()", "helper() + 1", "helper() + 2", "3"):
        editing.write("a.cu", f'#include "unused.h"\nint host() {{ return {body}; }}\n')
        got = assert_same_as_nvcc(editing, system_nvcc(), "-c", "a.cu", "-Xcompiler", "-Wall,-Werror")
        wait_for_host_header(editing)
    assert got.exit_code != 0 and "helper" in got.stderr
