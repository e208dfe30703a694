"""A disk that fills at any point of a compile leaves nothing wrong behind."""

import os
import shlex

import pytest

from artifacts import comparable
from caching import LAUNCHER
from compiling import HOST, system_nvcc
from harness import PROGRAM, Cukit

PAGE = 4096
VARIABLES = {"output": "", "temporary": "TMPDIR=$PWD/small", "cache": "CUKIT_CACHE_DIR=$PWD/small"}


def compile_as_the_disk_fills(cukit: Cukit, place: str, kind: str, free_pages: list[int]) -> None:
    """For each amount of room: compiles with an empty cache, frees the disk, and compiles again."""
    cukit.write("a.cu", LAUNCHER.format(device=1, host=1))
    (cukit.folder / "small").mkdir()
    output = "small/result" if place == "output" else "result"
    arguments = f"{kind} -arch=sm_80 a.cu -o {output}"
    cukit.program_ok([system_nvcc(), "-ccbin", HOST, *arguments.split()])
    expected = comparable((cukit.folder / output).read_bytes())
    size = 4096 * PAGE
    program = f"env {VARIABLES[place]} {shlex.quote(str(PROGRAM))}"
    steps = f"""
        {program} cache clear; rm -rf small/*
        head -c $(({size} - $1 * {PAGE})) /dev/zero > small/ballast
        {program} nvcc {arguments}
        rm -f small/ballast {output}
        {program} nvcc {arguments} && cp {output} second"""
    for pages in free_pages:
        jail = ["bwrap", "--dev-bind", "/", "/", "--size", str(size), "--tmpfs", str(cukit.folder / "small")]
        cukit.program_ok([*jail, "sh", "-c", steps, "sh", str(pages)])
        is_nvccs = comparable((cukit.folder / "second").read_bytes()) == expected
        assert is_nvccs, f"with {pages} free pages"
        os.remove(cukit.folder / "second")


@pytest.mark.parametrize("kind", ["-cubin", "-fatbin", "-c"])
def test_the_output_folder_fills(ready: Cukit, kind: str) -> None:
    compile_as_the_disk_fills(ready, "output", kind, list(range(4 if kind == "-c" else 2)))


@pytest.mark.parametrize("place, free_pages", [("temporary", [0, 1, 3, 300]), ("cache", [0, 1, 2, 3, 5, 8])])
def test_another_folder_fills(ready: Cukit, place: str, free_pages: list[int]) -> None:
    compile_as_the_disk_fills(ready, place, "-fatbin", free_pages)


@pytest.mark.extended
@pytest.mark.parametrize(
    "place, first", [*(("temporary", first) for first in range(0, 340, 20)), ("cache", 0)]
)
def test_another_folder_fills_at_every_page(ready: Cukit, place: str, first: int) -> None:
    """The compile needs under 340 pages of temporary files, and under 20 of the cache."""
    compile_as_the_disk_fills(ready, place, "-fatbin", list(range(first, first + 20)))


def test_a_cut_cubin_is_an_error_that_names_the_disk(ready: Cukit) -> None:
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    (ready.folder / "small").mkdir()
    jail = ["bwrap", "--dev-bind", "/", "/", "--size", str(PAGE), "--tmpfs", str(ready.folder / "small")]
    steps = f'head -c {PAGE} /dev/zero > small/ballast; "$0" nvcc -cubin a.cu -o small/a.cubin; echo $? $(ls small)'
    result = ready.program_ok([*jail, "sh", "-c", steps, PROGRAM])
    assert result.stdout == "1 ballast\n" and "could not write all of small/a.cubin" in result.stderr
