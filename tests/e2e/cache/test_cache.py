"""The cache reruns only what it must, restores what nvcc would write, and never fails a build."""

import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from caching import (
    LAUNCHER,
    USES_VALUE,
    assert_object_is_nvccs,
    entries,
    hits,
    own_toolkit,
    prime,
    ptx,
    stages_that_ran,
)
from compiling import configure, system_nvcc
from harness import PROGRAM, Cukit, Word, wait_until
from machines import script


def test_a_hit_restores_output_warnings_and_dependencies_without_a_compiler(ready: Cukit) -> None:
    ready.write("a.cu", "__global__ void k() { int unused; }\n")
    first = ready.ok("nvcc", "-c", "-MD", "-frandom-seed=1", "a.cu")
    made = {name: (ready.folder / name).read_bytes() for name in ("a.o", "a.d")}
    for name in made:
        (ready.folder / name).unlink()
    # No tool can run without a temporary folder.
    second = ready.ok("nvcc", "-c", "-MD", "-frandom-seed=1", "a.cu", env={"TMPDIR": "/nonexistent"})
    assert "never referenced" in second.stderr and second.stderr == first.stderr
    assert all((ready.folder / name).read_bytes() == content for name, content in made.items())


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("option, output", [("-c", "a.o"), ("-ptx", "a.ptx")])
def test_an_output_that_is_a_link_fares_as_under_nvcc(
    ready: Cukit, link: Callable[[Path, Path], None], option: str, output: str
) -> None:
    ready.write("a.cu", "__global__ void k() {}\n")
    ready.ok("nvcc", option, "a.cu")
    fates = []
    for plain in ("1", None):
        target = ready.write("target", "old")
        (ready.folder / output).unlink()
        link(target, ready.folder / output)
        ready.ok("nvcc", option, "a.cu", env={"CUKIT_PLAIN": plain})
        fates.append((target.read_bytes() == b"old", target.samefile(ready.folder / output)))
    assert fates[0] == fates[1]


@pytest.mark.parametrize("name", ["a.cu", "absent/a.ptx", "-"])
def test_a_hit_is_not_written_where_nvcc_would_not_write(bare: Cukit, name: str) -> None:
    prime(bare, "-Ilate", "-o", "a.ptx")
    theirs = bare.run_program([system_nvcc(), "-ptx", "a.cu", "-Ilate", "-o", name])
    bare.write("a.cu", USES_VALUE)
    ours = bare.run("nvcc", "-ptx", "a.cu", "-Ilate", "-o", name)
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout)
    assert hits(bare) == 1


def test_ptx_that_ptxas_checks_is_a_whole_hit_in_a_clean_folder(ready: Cukit) -> None:
    ready.write("a.cu", "__global__ void k() {}\n")
    for _ in range(2):
        ready.ok("nvcc", "-ptx", "-arch=sm_90", "a.cu")
        (ready.folder / "a.ptx").unlink()
    assert hits(ready) == 1


@pytest.mark.parametrize("device", ["2", "2;\n  x[1] = 3"], ids=["in place", "adding a line"])
def test_an_edit_to_a_kernels_body_skips_the_host_compiler(ready: Cukit, device: str) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    assert "host" in stages_that_ran(ready, "-arch=sm_80")
    ready.write("a.cu", LAUNCHER.format(device=device, host=1))
    ran = stages_that_ran(ready, "-arch=sm_80")
    assert "ptxas" in ran and "host" not in ran
    assert_object_is_nvccs(ready, "-arch=sm_80")


def test_with_debug_information_a_moved_line_reruns_the_host_compiler(ready: Cukit) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    stages_that_ran(ready, "-g")
    ready.write("a.cu", LAUNCHER.format(device="1;\n  x[1] = 3", host=1))
    assert "host" in stages_that_ran(ready, "-g")
    assert_object_is_nvccs(ready, "-g")


def test_a_host_only_edit_skips_ptxas(ready: Cukit) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    stages_that_ran(ready, "-arch=sm_80")
    ready.write("a.cu", LAUNCHER.format(device=1, host=2))
    ran = stages_that_ran(ready, "-arch=sm_80")
    assert "host" in ran and "ptxas" not in ran
    assert_object_is_nvccs(ready, "-arch=sm_80")


def test_a_touched_header_is_still_a_hit(bare: Cukit) -> None:
    prime(bare, "-Ilate")
    (bare.folder / "late/value.h").touch()
    ptx(bare, "-Ilate")
    assert hits(bare) == 2


def test_an_unrelated_file_among_the_headers_costs_one_recheck(bare: Cukit) -> None:
    for number in range(200):
        bare.write(f"late/h{number}.h", "")
    bare.write("a.cu", "".join(f"#include <h{number}.h>\n" for number in range(200)) + USES_VALUE)
    (bare.folder / "early").mkdir()
    prime(bare, "-Iearly", "-Ilate")
    bare.write("early/.value.h.swp", "")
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
    rechecked = ["early/h7.h" in bare.program_ok(trace).stderr for _ in range(2)]
    assert (rechecked, hits(bare)) == ([True, False], 3)


def test_kept_files_appear_even_when_the_result_is_cached(bare: Cukit) -> None:
    prime(bare, "-Ilate")
    for _ in range(2):
        ptx(bare, "-Ilate", "--keep")
        (bare.folder / "a.cpp1.ii").unlink()
    assert bare.json("cache", "stats")["handed_to_nvcc"] == {"option -keep": 2}


@pytest.mark.parametrize("damage", ["cut short", "one bit", "emptied"])
def test_a_damaged_entry_is_a_miss(bare: Cukit, damage: str) -> None:
    prime(bare, "-Ilate")
    good = ptx(bare, "-Ilate")
    for file in entries(bare):
        data = file.read_bytes()
        half = len(data) // 2
        flipped = data[:half] + bytes([data[half] ^ 1]) + data[half + 1 :]
        file.write_bytes({"cut short": data[:half], "one bit": flipped, "emptied": b""}[damage])
    before = hits(bare)
    assert ptx(bare, "-Ilate") == good
    assert hits(bare) == before


def test_an_output_that_another_build_overwrites_meanwhile_is_not_stored_so(bare: Cukit) -> None:
    bare.write("b.cu", "")
    programs = own_toolkit(bare) / "bin"
    (programs / "ptxas").unlink()
    # The other build, played by a loop outside cukit, writes a.cubin while b.cu is being assembled.
    wait = 'case "$*" in *b.cubin*) : > "$TMPDIR/asked"; until [ -e "$TMPDIR/done" ]; do :; done; esac'
    script(programs / "ptxas", f'{wait}\nexec {system_nvcc().parent / "ptxas"} "$@"')
    command: list[Word] = [PROGRAM, programs / "nvcc", "-cubin", "a.cu", "b.cu", "-Ilate"]
    with subprocess.Popen(command, cwd=bare.folder, env=bare.environment):
        wait_until(lambda: any(bare.temporary.glob("*/asked")))
        own = (bare.folder / "a.cubin").read_bytes()
        bare.write("a.cubin", "another build's")
        next(bare.temporary.glob("*/asked")).with_name("done").touch()
    bare.program_ok(command)
    assert hits(bare) == 1 and (bare.folder / "a.cubin").read_bytes() == own


def test_a_cut_output_that_its_tool_calls_a_success_is_not_stored(bare: Cukit) -> None:
    programs = own_toolkit(bare) / "bin"
    (programs / "ptxas").unlink()
    real = system_nvcc().parent / "ptxas"
    script(programs / "ptxas", f'{real} "$@"\nif [ -e /proc/self/fd/9 ]; then : > a.cubin; fi')
    bare.run_program(
        ["sh", "-c", '"$@" 9</dev/null', "sh", PROGRAM, programs / "nvcc", "-cubin", "a.cu", "-Ilate"]
    )
    assert (bare.folder / "a.cubin").read_bytes() == b""
    bare.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    assert (bare.folder / "a.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    "mount", [["--size", "4096", "--tmpfs", "{}"], ["--ro-bind", "{}", "{}"]], ids=["full", "read-only"]
)
def test_an_unwritable_cache_does_not_fail_the_build(project: Cukit, mount: list[str]) -> None:
    folder = project.home / ("cache/compile" if "--tmpfs" in mount else "")
    folder.mkdir(exist_ok=True)
    jail = ["bwrap", "--dev-bind", "/", "/", *(word.format(folder) for word in mount)]
    result = project.run_program([*jail, PROGRAM, "nvcc", "-c", "a.cu", "-Ilate"])
    assert (result.returncode, result.stderr) == (0, "")
    assert (project.folder / "a.o").exists()


def test_many_processes_share_a_tiny_cache(project: Cukit) -> None:
    project.ok("cache", "limit", "300kB")

    def compile_one(number: int) -> str:
        project.ok("nvcc", "-ptx", "a.cu", "-Ilate", f"-DUNUSED={number % 2}", "-o", f"{number}.ptx")
        return (project.folder / f"{number}.ptx").read_text()

    with ThreadPoolExecutor(8) as pool:
        (text,) = set(pool.map(compile_one, range(8)))
    stats = project.json("cache", "stats")
    assert "1111" in text
    assert stats["hits"] + stats["partial_hits"] + stats["misses"] == 8
    assert stats["bytes"] <= stats["limit"] == 300_000


def test_clear_empties_the_cache_and_keeps_the_profile(bare: Cukit) -> None:
    prime(bare, "-Ilate")
    bare.ok("cache", "clear")
    assert entries(bare) == []
    assert bare.ok("nvcc", "-ptx", "a.cu", "-Ilate").stderr == ""
    assert hits(bare) == 0


def test_with_the_cache_off_nothing_is_stored(bare: Cukit) -> None:
    ptx(bare, "-Ilate", env={"CUKIT_CACHE": "off"})
    assert entries(bare) == []


def test_verify_accepts_a_sound_entry(ready: Cukit) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    ready.ok("nvcc", "-g", "-c", "a.cu")
    log = ready.ok(
        "build", "--emit=obj", "--explain", "a.cu", "--", "-g", env={"CUKIT_CACHE": "verify"}
    ).stderr
    assert "verifying the cache" in log


def test_verify_reports_an_entry_that_a_fresh_compile_contradicts(bare: Cukit) -> None:
    programs = own_toolkit(bare) / "bin"
    (programs / "ptxas").unlink()
    script(programs / "ptxas", "echo $$ > a.cubin")
    bare.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    result = bare.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate", env={"CUKIT_CACHE": "verify"})
    assert result.returncode == 1
    assert "the cached a.cubin differs from a fresh compile" in result.stderr


def test_base_file_in_a_header_names_the_source_under_clang(ready: Cukit) -> None:
    configure(ready, engine="clang")
    ready.write("name.h", "inline const char* name() { return __BASE_FILE__; }\n")
    ready.write(
        "a.cu",
        '#include "name.h"\n#include <cstdio>\nint main() { std::printf("%s %s", name(), __BASE_FILE__); }\n',
    )
    assert ready.ok("run", "a.cu").stdout == "a.cu a.cu"


def test_a_source_redirected_to_standard_input_is_compiled(bare: Cukit) -> None:
    bare.program_ok(["sh", "-c", '"$0" nvcc -Ilate -x cu -ptx /dev/stdin -o a.ptx <a.cu', PROGRAM])
    assert "1111" in (bare.folder / "a.ptx").read_text()
