"""The parallel stages and the cache, with NVIDIA's own nvcc.exe. Only cl.exe is a stand-in."""

import os
import time
from pathlib import PureWindowsPath
from typing import Any

import pytest

from harness import wait_until
from .wine import Variables, Windows

PLAIN = {"CUKIT_PLAIN": "1"}
THREE = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (75, 80, 90)]
USES_VALUE = 'extern "C" __global__ void put(int* out) { *out = VALUE; }\n'


def nvcc(windows: Windows, *arguments: str, env: Variables | None = None) -> str:
    result = windows.run("cukit", "nvcc", *arguments, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def last(windows: Windows) -> Any:
    return windows.json("cukit log")["compiles"][-1]


def value_built(windows: Windows, *arguments: str, env: Variables | None = None) -> int:
    nvcc(windows, "-ptx", "a.cu", *arguments, env=env)
    line = next(
        line
        for line in windows.path("a.ptx").read_text().splitlines()
        if "mov.b32" in line or "mov.u32" in line
    )
    return int(line.rstrip(";").split()[-1])


@pytest.mark.parametrize(
    "arguments",
    [
        ["-ptx", "-lineinfo"],
        ["-cubin", "-arch=sm_90", r'-DTEXT="a b"', "-Ia b\\"],
        ["-fatbin", "--threads=2", *THREE],
        pytest.param(["-cubin", "-G"], marks=pytest.mark.extended),
        pytest.param(["-fatbin", "-rdc=true", "-arch=sm_90"], marks=pytest.mark.extended),
    ],
    ids=" ".join,
)
def test_planned_and_cached_results_are_nvccs(ready: Windows, arguments: list[str]) -> None:
    ready.write("in/kernel.cu", ready.path("kernel.cu").read_text())
    ready.path("o ut").mkdir()
    words = [*arguments, r"in\kernel.cu", "-o", r"o ut\k.out", "-MD", "-MP"]

    def results(env: Variables | None = None) -> list[bytes]:
        printed = nvcc(ready, *words, env=env)
        files = [ready.path("o ut/k.out"), ready.path("o ut/k.d")]
        contents = [file.read_bytes() for file in files]
        for file in files:
            file.unlink()
        return [printed.encode(), *contents]

    expected = results(PLAIN)
    assert results() == expected
    assert (last(ready)["outcome"], last(ready)["not_stored"]) == ("miss", "")
    calls = len(ready.calls("cl.exe"))
    assert results() == expected
    assert (last(ready)["outcome"], len(ready.calls("cl.exe"))) == ("hit", calls)


def test_pytorchs_command_is_planned_and_its_object_cached(ready: Windows) -> None:
    host = [word for flag in ("/MD", "/wd4819", "/EHsc") for word in ("-Xcompiler", flag)]
    words = ["-MD", "-MF", "k.obj.d", "-std=c++17", "--use-local-env", *host, "-c", r"C:\work\kernel.cu"]
    words += ["-Xcudafe", "--diag_suppress=field_without_dll_interface", "--expt-relaxed-constexpr"]
    nvcc(ready, *words, "-o", r"C:\work\k.obj")
    nvcc(ready, *words, "-o", r"C:\work\again.obj")
    assert last(ready)["outcome"] == "hit"
    assert b".nv_fatb" in ready.path("again.obj").read_bytes() == ready.path("k.obj").read_bytes()
    assert ready.path("k.obj.d").read_text().startswith("C:/work/again.obj : C:/work/kernel.cu")


def test_msbuilds_command_is_cached(ready: Windows) -> None:
    """The words are those of a public log of whisper.cpp's build."""
    compiler = PureWindowsPath(ready.json("cukit profile show")["host"]["path"]).parent
    words = ["--use-local-env", "-ccbin", str(compiler), "-x", "cu", "--keep-dir", r"x64\Release"]
    words += ["-maxrregcount=0", "--machine", "64", "--compile", "-cudart", "static", "-Xcompiler=/EHsc -Ob2"]
    words += ['-DCMAKE_INTDIR="Release"', "-Xcompiler", "/EHsc /W1 /nologo /O2 /FS   /MD /GR"]
    words += [
        "-Xcompiler",
        r"/Fdk.dir\Release\vc143.pdb",
        "-Xcompiler",
        "/wd 4819",
        "-o",
        "k.obj",
        r"C:\work\kernel.cu",
    ]
    ready.path("x64/Release").mkdir(parents=True)
    nvcc(ready, *words, env=PLAIN)
    assert not list(ready.path("x64/Release").iterdir())
    for _ in range(2):
        nvcc(ready, *words)
    assert last(ready)["outcome"] == "hit", last(ready)


def test_dependency_file_spells_accented_names_as_nvcc_does(ready: Windows) -> None:
    ready.write("café/é.cu", "#include <v.h>\n" + USES_VALUE)
    ready.write("größe/v.h", ONE)
    files = []
    for env in (PLAIN, None, None):
        nvcc(ready, "-ptx", "-Igröße", "café/é.cu", "-o", "ü.ptx", "-MD", "-MF", "k.d", env=env)
        files.append(ready.path("k.d").read_bytes())
        ready.path("k.d").unlink()
    assert files[0] == files[1] == files[2]
    assert last(ready)["outcome"] == "hit", last(ready)["not_stored"] + last(ready)["reason"]


def test_exec_repairs_architectures_and_builds_only_those_named(ready: Windows) -> None:
    flags = " ".join(["-gencode=arch=compute_30,code=sm_30", *THREE])
    said = ready.ok(f"cukit exec --only-arch sm_80 -- nvcc {flags} -fatbin kernel.cu").stderr
    assert "left out sm_30" in said
    assert [image["arch"] for image in ready.json("cukit inspect kernel.fatbin")["images"]] == ["sm_80"]


def test_one_architecture_lends_its_launch_stubs(ready: Windows) -> None:
    ready.write("t.cu", "template <int N> __global__ void k() {}\nvoid launch() { k<1><<<1, 1>>>(); }\n")
    nvcc(ready, "-c", *THREE, "t.cu", env={"CUKIT_ONLY_ARCH": "sm_80"})
    stages = {stage["name"]: stage["outcome"] for stage in last(ready)["stages"]}
    assert (stages["cicc compute_90"], stages["host compile"]) == ("skipped", "ran")


def test_debug_database_is_written_by_every_compile(ready: Windows) -> None:
    for _ in range(2):
        nvcc(ready, "-c", "kernel.cu", "-Xcompiler=-Zi,-Fdk.pdb,-FS")
        ready.path("k.pdb").unlink()
    stages = {stage["name"]: stage["outcome"] for stage in last(ready)["stages"]}
    assert (stages["ptxas sm_75"], stages["host compile"]) == ("cached", "ran")


def test_failure_has_nvccs_words_and_exit_code(ready: Windows) -> None:
    ready.write("bad.cu", "__global__ void bad() { missing; }\n")
    ours, theirs = (ready.run("cukit", "nvcc", "-ptx", "bad.cu", env=env) for env in (None, PLAIN))
    assert "missing" in ours.stdout + ours.stderr and last(ready)["outcome"] == "failed"
    assert (ours.returncode, ours.stderr) == (theirs.returncode, theirs.stderr)
    # In a pipe, nvcc.exe's buffer may hold the source's name back until the end.
    assert sorted(ours.stdout.splitlines()) == sorted(theirs.stdout.splitlines())


@pytest.mark.parametrize(
    ("arguments", "env", "reason"),
    [(["-Xcompiler=/showIncludes"], {}, "host option /showIncludes"), ([], {"CL": "/DX"}, "CL is set")],
)
def test_what_the_plan_does_not_show_goes_to_nvcc(
    ready: Windows, arguments: list[str], env: Variables, reason: str
) -> None:
    nvcc(ready, "-ptx", "kernel.cu", *arguments, env=env)
    assert (last(ready)["outcome"], last(ready)["reason"]) == ("handed to nvcc", reason)


ONE, TWO = "#define VALUE 1\n", "#define VALUE 2\n"
OPTIONAL = '#include "v.h"\n#else\n' + ONE + "#endif\n"
STRINGIFY = "#define STR(x) #x\n"
# The source's first lines, the files before, the files after, and whether the first result can be a whole hit.
CHANGES: dict[str, tuple[str, dict[str, str], dict[str, str], bool]] = {
    "an edit": ('#include "v.h"\n', {"v.h": ONE}, {"v.h": TWO}, True),
    "a shadow": ("#include <sub/v.h>\n", {"late/sub/v.h": ONE}, {"early/sub/v.h": TWO}, True),
    "a shadow beside an outer includer": (
        "#include <outer.h>\n",
        {"late/outer.h": '#include "v.h"\n', "early/v.h": ONE},
        {"v.h": TWO},
        True,
    ),
    "a shadow of a skipped header": (
        '#include "late/v.h"\n#include <v.h>\n',
        {"late/v.h": "#pragma once\n" + ONE},
        {"early/v.h": "#undef VALUE\n" + TWO},
        True,
    ),
    "a shadow of a computed name": (STRINGIFY + "#include STR(v.h)\n", {"late/v.h": ONE}, {"v.h": TWO}, True),
    "has_include": (
        '#define HAS(x) __has_include(x)\n#if HAS("v.h")\n' + OPTIONAL,
        {},
        {"late/v.h": TWO},
        True,
    ),
    "a computed has_include": (
        STRINGIFY + "#if __has_include(STR(v.h))\n" + OPTIONAL,
        {},
        {"v.h": TWO},
        False,
    ),
    "a header that goes": ("#include <v.h>\n", {"early/v.h": ONE, "late/v.h": TWO}, {"early/v.h": ""}, True),
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_result_is_stale_after(ready: Windows, change: str) -> None:
    lines, before, after, is_stored = CHANGES[change]
    for name, text in {"a.cu": lines + USES_VALUE, **before}.items():
        ready.write(name, text)
    assert [value_built(ready, "-Iearly", "-Ilate") for _ in range(2)] == [1, 1]
    assert (last(ready)["outcome"] == "hit") == is_stored
    for name, text in after.items():
        # An edit that keeps the size and the time is the hardest to see.
        old = ready.path(name).stat() if name in before else None
        file = ready.write(name, text)
        if old:
            os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
        if not text:
            file.unlink()
    assert value_built(ready, "-Iearly", "-Ilate") == 2


def test_include_variable_and_options_file_count(ready: Windows) -> None:
    ready.write("a.cu", "#include <v.h>\n" + USES_VALUE)
    ready.write("one/v.h", ONE)
    ready.write("two/v.h", TWO)
    assert [value_built(ready, env={"INCLUDE": rf"C:\work\{name}"}) for name in ("one", "two")] == [1, 2]
    for value, name in ((1, "one"), (2, "two")):
        ready.write("options", f"-I{name}")
        assert value_built(ready, "--options-file", "options") == value


def test_time_macro_is_never_stored(ready: Windows) -> None:
    ready.write("a.cu", "#define GLUE(a, b) a##b\n__device__ char when[] = GLUE(__TI, ME__);\n")
    nvcc(ready, "-ptx", "a.cu")
    assert last(ready)["not_stored"] == "the source uses the date or the time"


def test_edit_during_the_compile_is_not_recorded_as_compiled(ready: Windows) -> None:
    ready.write("a.cu", '#include "v.h"\n' + USES_VALUE)
    ready.write("v.h", ONE)
    assert value_built(ready) == 1
    ready.write("v.h", "#define VALUE 3\n")
    ready.write("a.cu.edits-v.h", TWO)
    assert [value_built(ready), value_built(ready)] == [3, 2]


@pytest.mark.extended
def test_shadow_in_a_long_unchanged_folder_is_seen(ready: Windows) -> None:
    for name, text in {"a.cu": "#include <v.h>\n" + USES_VALUE, "late/v.h": ONE, "early/other.h": ""}.items():
        ready.write(name, text)
    time.sleep(2.5)
    assert [value_built(ready, "-Iearly", "-Ilate") for _ in range(2)] == [1, 1]
    ready.write("early/V.H", TWO)
    assert "early/v.h appeared" in (
        nvcc(ready, "-ptx", "a.cu", "-Iearly", "-Ilate") and last(ready)["reason"]
    )


def test_result_comes_back_from_a_remote_cache(ready: Windows) -> None:
    ready.path("shared").mkdir()
    remote = {"CUKIT_REMOTE_CACHE": r"C:\work\shared", "CUKIT_OFFLINE": "0"}
    # Under this name, too, the program must be able to start its own uploader.
    assert ready.run("cukit-nvcc", "-ptx", "kernel.cu", env=remote).returncode == 0
    wait_until(lambda: any(file.is_file() for file in ready.path("shared").rglob("*")))
    ready.ok("cukit cache push\ncukit cache clear", remote)
    nvcc(ready, "-ptx", "kernel.cu", env=remote)
    assert ready.json("cukit cache stats", remote)["remote_hits"] == 1


def test_doctor_says_that_the_fast_path_is_proven(ready: Windows) -> None:
    assert "the cache and the parallel stages are proven with" in ready.cmd("cukit doctor").stdout
