"""Builds that are short of memory."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from caching import assert_object_is_nvccs, nvcc_whose_ptxas
from compiling import HOST, system_nvcc
from harness import PROGRAM, Changes, Cukit, Result, wait_until
from machines import require_bwrap, script

KERNEL = "__global__ void k(int* x) { *x = 1; }\n"


def cc1plus_that(cukit: Cukit, action: str) -> Changes:
    """Variables under which GCC's child first runs a shell action whenever it preprocesses a source."""
    real = cukit.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    script(cukit.folder / "tools/cc1plus", f'case "$*" in *" a.cu "*) {action};; esac\nexec {real} "$@"')
    cukit.write("a.cu", KERNEL)
    return {"COMPILER_PATH": cukit.folder / "tools"}


def make(cukit: Cukit, nvcc: str, jobs: int, env: Changes | None = None, first: str = "true") -> Result:
    """Compiles a.cu once for each job. `first` is a shell command to run before make."""
    targets = " ".join(f"{job}.cubin" for job in range(jobs))
    cukit.write("Makefile", f"all: {targets}\n%.cubin:\n\t{nvcc} -cubin a.cu -DJOB=$* -o $@\n")
    return cukit.run_program(["sh", "-c", f"{first} && exec make -sB -j{jobs}"], env)


def test_stages_that_do_not_fit_together_take_turns_across_processes(ready: Cukit) -> None:
    env = cc1plus_that(ready, "echo in >> log; sleep 0.3; echo out >> log")
    (ready.home / "config").mkdir()
    (ready.home / "config/memory.toml").write_text("guesses.preprocess.megabytes = 100_000_000\n")
    # The history must not correct the guess, so it is made unwritable.
    shutil.rmtree(ready.home / "cache/memory", ignore_errors=True)
    (ready.home / "cache/memory").touch()
    assert make(ready, f"{PROGRAM} nvcc", 3, env).returncode == 0
    assert (ready.folder / "log").read_text().split() == ["in", "out"] * 3


def test_a_limit_on_addresses_that_nvcc_bears_is_enough(ready: Cukit) -> None:
    if "TSAN_OPTIONS" in ready.environment:
        pytest.skip("a sanitizer cannot start under such a limit")
    ready.write("a.cu", KERNEL)
    ready.program_ok(["sh", "-c", 'ulimit -v 500000; exec "$0" nvcc -c a.cu', PROGRAM])
    assert ready.json("log")["compiles"][-1]["stages"]


def test_stages_that_fit_run_together(ready: Cukit) -> None:
    env = cc1plus_that(
        ready, "echo in >> log; timeout 60 sh -c 'until [ $(wc -l < log) = 3 ]; do sleep 0.05; done' || exit"
    )
    assert make(ready, f"{PROGRAM} nvcc", 3, env).returncode == 0


def test_a_killed_child_of_the_host_compiler_runs_again_in_silence(ready: Cukit) -> None:
    env = cc1plus_that(ready, "mkdir killed 2> /dev/null && kill -9 $$")
    assert ready.ok("nvcc", "-c", "a.cu", env=env).stderr == ""
    assert (ready.folder / "killed").exists()
    assert_object_is_nvccs(ready)


def test_a_killed_stage_runs_again_alone(ready: Cukit) -> None:
    """The first three runs wait for each other and are killed. Their second runs must not overlap."""
    first = "echo >> killed; until [ $(wc -l < killed) = 3 ]; do sleep 0.05; done; kill -9 $$"
    again = "echo in >> log; sleep 0.3; echo out >> log"
    nvcc = nvcc_whose_ptxas(ready, f'if mkdir "$TMPDIR/seen" 2> /dev/null; then {first}; fi; {again}')
    ready.write("a.cu", KERNEL)
    result = make(ready, f"{PROGRAM} {nvcc}", 3)
    assert (result.returncode, result.stderr) == (0, "")
    assert (ready.folder / "log").read_text().split() == ["in", "out"] * 3


@pytest.mark.parametrize(
    "death, sign",
    [
        ("kill -9 $$", "killed by signal 9"),
        ("echo 'ptxas fatal   : Memory allocation failure' >&2; exit 255", "Memory allocation failure"),
    ],
)
def test_a_second_death_is_reported_with_the_figures(ready: Cukit, death: str, sign: str) -> None:
    ready.write("a.cu", KERNEL)
    result = ready.run(nvcc_whose_ptxas(ready, f"echo run >> log; {death}"), "-arch=sm_90", "-c", "a.cu")
    size = r"[\d.]+ [kKMGT]B"
    assert result.returncode == 1
    assert re.search(
        f"ptxas sm_90 ran out of memory on a.cu.* alone: .*{sign}.*{size}; {size} was available of .*{size}",
        result.stderr,
    )
    assert (ready.folder / "log").read_text().split() == ["run", "run"]
    assert not (ready.folder / "a.o").exists()


def test_the_figures_come_from_a_control_group_of_version_2(ready: Cukit) -> None:
    """The group is a stand-in: a folder with the kernel's files, mounted where the real ones are."""
    require_bwrap()
    ready.write("group/memory.max", "900000000\n")
    ready.write("group/memory.high", "max\n")
    ready.write("group/memory.stat", "anon 200000000\nfile 600000000\nshmem 100000000\n")
    ready.write("a.cu", KERNEL)
    inside = ["bwrap", "--dev-bind", "/", "/", "--bind", "group", "/sys/fs/cgroup"]
    result = ready.run_program([*inside, PROGRAM, nvcc_whose_ptxas(ready, "kill -9 $$"), "-cubin", "a.cu"])
    assert re.search(r"600\S* MB was available of the 900\S* MB that the control group", result.stderr)


@pytest.fixture
def group() -> Iterator[Path]:
    """A control group of 400 MB without swap, below this process's own."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    is_v1 = "memory" in paths
    parent = Path("/sys/fs/cgroup" + (f"/memory{paths['memory']}" if is_v1 else paths[""]))
    folder = parent / f"cukit-test-{os.getpid()}"
    try:
        folder.mkdir()
    except OSError as refusal:
        pytest.skip(f"this user may not make a control group: {refusal}")
    try:
        limit = folder / ("memory.limit_in_bytes" if is_v1 else "memory.max")
        if not limit.exists():
            pytest.skip("the memory controller is not delegated")
        limit.write_text("400000000")
        for swap in folder.glob("memory.swappiness" if is_v1 else "memory.swap.max"):
            swap.write_text("0")
        yield folder
    finally:
        wait_until(lambda: not (folder / "cgroup.procs").read_text())
        folder.rmdir()


def instantiating(depth: int) -> str:
    """A short source for which cicc needs far more memory than its size suggests."""
    return f"""template <int D, int N> struct T {{ static constexpr int v = (T<D - 1, 2 * N>::v + T<D - 1, 2 * N + 1>::v) % 7; }};
template <int N> struct T<0, N> {{ static constexpr int v = N; }};
__global__ void k(int* x) {{ *x = T<{depth}, 1>::v + JOB; }}
"""


@pytest.mark.extended
def test_a_build_that_nvcc_cannot_finish_in_a_control_group_finishes(ready: Cukit, group: Path) -> None:
    ready.write("a.cu", instantiating(13))
    enter = f"echo $$ > {group}/cgroup.procs"
    assert make(ready, f"{system_nvcc()} -ccbin {HOST}", 8, first=enter).returncode != 0
    result = make(ready, f"{PROGRAM} nvcc", 8, first=enter)
    assert (result.returncode, result.stderr) == (0, "")
    ready.program_ok([system_nvcc(), "-ccbin", HOST, "-cubin", "a.cu", "-DJOB=7"])
    assert (ready.folder / "7.cubin").read_bytes() == (ready.folder / "a.cubin").read_bytes()


@pytest.mark.extended
def test_a_file_too_large_for_its_control_group_names_the_limit(ready: Cukit, group: Path) -> None:
    ready.write("a.cu", instantiating(18))
    result = make(ready, f"{PROGRAM} nvcc", 1, first=f"echo $$ > {group}/cgroup.procs")
    assert re.search(
        f"cicc .* ran out of memory on a.cu.* the 400.* MB that the control group {group} allows",
        result.stderr,
    )
