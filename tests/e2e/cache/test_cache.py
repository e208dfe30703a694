"""The cache is never stale, reruns only what it must, and never fails a build."""

import os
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
    after_preprocessing,
    hits,
    own_toolkit,
    prime,
    ptx,
    stages_that_ran,
)
from compiling import HOST
from harness import PROGRAM, Cukit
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


def test_an_edit_that_keeps_size_and_time_is_seen(project: Cukit) -> None:
    header = project.folder / "late/value.h"
    time.sleep(2.1)  # only a file this old is trusted by its stamp
    prime(project, "-Ilate")
    before = header.stat()
    header.write_text("#define VALUE 2222\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "2222" in ptx(project, "-Ilate")


def test_a_touched_header_is_still_a_hit(project: Cukit) -> None:
    prime(project, "-Ilate")
    (project.folder / "late/value.h").touch()
    ptx(project, "-Ilate")
    assert hits(project) == 2


def test_line_information_records_the_time_of_a_touched_source(ready: Cukit) -> None:
    source = ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    stages_that_ran(ready, "-arch=sm_80", "-lineinfo")
    os.utime(source, (1e9, 1e9))
    assert "ptxas" in stages_that_ran(ready, "-arch=sm_80", "-lineinfo")
    assert_object_is_nvccs(ready, "-arch=sm_80", "-lineinfo")


def test_an_edit_during_the_compile_is_not_recorded_as_compiled(project: Cukit) -> None:
    edit = 'case "$*" in *" a.cu "*) echo "#define VALUE 2222" > late/value.h; esac'
    env = after_preprocessing(project, edit)
    assert "1111" in ptx(project, "-Ilate", env=env)
    assert "2222" in ptx(project, "-Ilate", env=env)


@pytest.mark.parametrize("shadow", ["value.h", "early/value.h", "absent/folder/value.h"])
def test_a_new_header_that_shadows_an_old_one_is_a_miss(project: Cukit, shadow: str) -> None:
    (project.folder / "early").mkdir()
    prime(project, "-Iearly", "-Iabsent/folder", "-Ilate")
    project.write(shadow, "#define VALUE 2222\n")
    assert "2222" in ptx(project, "-Iearly", "-Iabsent/folder", "-Ilate")


def test_shadowing_a_header_that_a_guard_had_skipped_is_a_miss(project: Cukit) -> None:
    project.write("late/value.h", "#ifndef VALUE\n#define VALUE 1111\n#endif\n")
    project.write("other/again.h", '#include "value.h"\n')
    project.write("a.cu", '#include <value.h>\n#include "other/again.h"\n' + USES_VALUE)
    prime(project, "-Ilate")
    project.write("other/value.h", "#undef VALUE\n#define VALUE 2222\n")
    assert "2222" in ptx(project, "-Ilate")


def test_shadowing_a_header_named_by_a_macro_is_a_miss(project: Cukit) -> None:
    project.write("src/pick.h", "#define TEXT(x) #x\n#include TEXT(value.h)\n")
    project.write("a.cu", USES_VALUE.replace("value.h", "src/pick.h"))
    prime(project, "-Ilate")
    project.write("src/value.h", "#define VALUE 2222\n")
    assert "2222" in ptx(project, "-Ilate")


@pytest.mark.parametrize("test", ["__has_include(<extra/flag.h>)", 'HAVE("extra/flag.h")'])
def test_has_include_is_watched_both_ways(project: Cukit, test: str) -> None:
    choice = (
        f"#define HAVE(x) __has_include(x)\n#if {test}\n#undef VALUE\n#define VALUE 2222\n#endif\n__global__"
    )
    project.write("a.cu", USES_VALUE.replace("__global__", choice))
    prime(project, "-Ilate")
    flag = project.write("late/extra/flag.h", "")
    assert "2222" in ptx(project, "-Ilate")
    flag.unlink()
    assert "1111" in ptx(project, "-Ilate")


@pytest.mark.parametrize("option", ["-I", "-isystem"])
def test_a_link_pointed_elsewhere_is_a_miss(project: Cukit, option: str) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    link = project.folder / "a_link_with_a_long_name"
    link.symlink_to("late")
    prime(project, option, link)
    link.unlink()
    link.symlink_to("new")
    assert "2222" in ptx(project, option, link)


def test_time_macros_are_expanded_afresh(ready: Cukit) -> None:
    ready.write("a.cu", "__device__ char now[] = __DATE__ __TIME__;\n")
    first = ptx(ready)
    time.sleep(1.1)
    assert ptx(ready) != first


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_header_search_variables_count(project: Cukit, variable: str) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    prime(project, env={variable: "late"})
    assert "2222" in ptx(project, env={variable: "new"})


def test_an_edited_options_file_is_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    project.write("flags", "-Ilate")
    prime(project, "-optf", "flags")
    project.write("flags", "-Inew")
    assert "2222" in ptx(project, "-optf", "flags")


def test_an_edited_nvcc_profile_is_a_miss(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    programs = own_toolkit(project) / "bin"
    for _ in range(3):
        project.ok(programs / "nvcc", "-ptx", "a.cu", "-isystem", "late")
    assert hits(project) > 0
    with (programs / "nvcc.profile").open("a") as profile:
        profile.write('\nINCLUDES += "-Inew" $(_SPACE_)\n')
    project.ok(programs / "nvcc", "-ptx", "a.cu", "-isystem", "late")
    assert "2222" in (project.folder / "a.ptx").read_text()


def test_an_upgraded_ptxas_is_a_miss(project: Cukit) -> None:
    programs = own_toolkit(project) / "bin"
    for _ in range(3):
        project.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    assert hits(project) > 0
    (programs / "ptxas").unlink()
    script(programs / "ptxas", "echo upgraded >&2; exit 9")
    assert project.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate").stderr == "upgraded\n"


def test_an_upgraded_compiler_behind_the_same_driver_is_a_miss(project: Cukit) -> None:
    real = project.run_program([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    project.write("new/value.h", "#define VALUE 2222\n")
    env = {"COMPILER_PATH": project.folder / "tools"}
    script(project.folder / "tools/cc1plus", f'exec {real} "$@"')
    prime(project, "-Ilate", env=env)
    project.write("tools/cc1plus", f'#!/bin/sh\nexec {real} -Inew "$@"\n')
    assert "2222" in ptx(project, "-Ilate", env=env)


def test_a_wrapper_script_as_host_compiler_is_asked_every_time(project: Cukit) -> None:
    project.write("new/value.h", "#define VALUE 2222\n")
    wrapper = script(project.folder / "tools/g++", f'exec {HOST} -I"$WHERE" "$@"')
    assert "1111" in ptx(project, "-ccbin", wrapper, env={"WHERE": "late"})
    assert "2222" in ptx(project, "-ccbin", wrapper, env={"WHERE": "new"})


def test_a_file_that_the_assembler_reads_is_read_afresh(ready: Cukit) -> None:
    ready.write("a.cu", 'asm(".data\\n.incbin \\"blob\\"\\n.text");\nint f() { return 0; }\n')
    for content in ("first blob", "other blob"):
        ready.write("blob", content)
        ready.ok("nvcc", "-c", "a.cu")
        assert content.encode() in (ready.folder / "a.o").read_bytes()


def test_debug_information_names_the_folder_of_each_compile(ready: Cukit) -> None:
    source = ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    for name in ("first_folder", "other_folder"):
        ready.folder = source.parent / name
        ready.folder.mkdir()
        ready.ok("nvcc", "-g", "-c", source)
        assert name.encode() in (ready.folder / "a.o").read_bytes()


def test_kept_files_appear_even_when_the_result_is_cached(project: Cukit) -> None:
    prime(project, "-Ilate")
    for _ in range(2):
        ptx(project, "-Ilate", "--keep")
        (project.folder / "a.cpp1.ii").unlink()
    assert project.json("cache", "stats")["handed_to_nvcc"] == {"option -keep": 2}


def test_the_native_architecture_is_looked_up_every_time(project: Cukit) -> None:
    programs = own_toolkit(project) / "bin"
    (programs / "__nvcc_device_query").unlink(missing_ok=True)
    for architecture in ("80", "80", "90"):
        # nvcc runs this program to learn the GPU's architecture.
        script(programs / "__nvcc_device_query", f"printf {architecture}")
        project.ok(programs / "nvcc", "-ptx", "a.cu", "-Ilate", "-arch=native")
        assert f".target sm_{architecture}" in (project.folder / "a.ptx").read_text()
    assert hits(project) == 0


@pytest.mark.parametrize("damage", ["cut short", "one bit", "emptied"])
def test_a_damaged_entry_is_a_miss(project: Cukit, damage: str) -> None:
    prime(project, "-Ilate")
    good = ptx(project, "-Ilate")
    for file in entries(project):
        data = file.read_bytes()
        half = len(data) // 2
        flipped = data[:half] + bytes([data[half] ^ 1]) + data[half + 1 :]
        file.write_bytes({"cut short": data[:half], "one bit": flipped, "emptied": b""}[damage])
    before = hits(project)
    assert ptx(project, "-Ilate") == good
    assert hits(project) == before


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


def test_clear_empties_the_cache_and_keeps_the_profile(project: Cukit) -> None:
    prime(project, "-Ilate")
    project.ok("cache", "clear")
    assert entries(project) == []
    assert project.ok("nvcc", "-ptx", "a.cu", "-Ilate").stderr == ""
    assert hits(project) == 0


def test_with_the_cache_off_nothing_is_stored(project: Cukit) -> None:
    ptx(project, "-Ilate", env={"CUKIT_CACHE": "off"})
    assert entries(project) == []


def test_verify_accepts_a_sound_entry(ready: Cukit) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    ready.ok("nvcc", "-g", "-c", "a.cu")
    log = ready.ok(
        "build", "--emit=obj", "--explain", "a.cu", "--", "-g", env={"CUKIT_CACHE": "verify"}
    ).stderr
    assert "verifying the cache" in log


def test_verify_reports_an_entry_that_a_fresh_compile_contradicts(project: Cukit) -> None:
    programs = own_toolkit(project) / "bin"
    (programs / "ptxas").unlink()
    script(programs / "ptxas", "echo $$ > a.cubin")
    project.ok(programs / "nvcc", "-cubin", "a.cu", "-Ilate")
    result = project.run(programs / "nvcc", "-cubin", "a.cu", "-Ilate", env={"CUKIT_CACHE": "verify"})
    assert result.returncode == 1
    assert "the cached a.cubin differs from a fresh compile" in result.stderr


def test_shadowing_the_header_behind_an_include_next_is_a_miss(project: Cukit) -> None:
    project.write("first/value.h", "#pragma GCC system_header\n#include_next <value.h>\n")
    (project.folder / "middle").mkdir()
    prime(project, "-Ifirst", "-Imiddle", "-Ilate")
    project.write("middle/value.h", "#define VALUE 2222\n")
    assert "2222" in ptx(project, "-Ifirst", "-Imiddle", "-Ilate")


def test_a_new_header_in_a_long_unchanged_include_folder_is_a_miss(project: Cukit) -> None:
    installed = project.write("include/other.h", "").parent
    time.sleep(2.1)  # such a folder is watched by its stamp alone
    prime(project, "-I", installed, "-Ilate")
    project.write("include/value.h", "#define VALUE 2222\n")
    assert "2222" in ptx(project, "-I", installed, "-Ilate")
