"""No compile waits without end for another process, and none is left behind where something waits for it."""

import fcntl
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from caching import hits
from compiling import needed
from harness import PROGRAM, Cukit, Word, heed_ctrl_c
from mirrors import Channel, Server
from sandboxes import require_root
from warming import kill, resident_processes, residents, warm_stages, with_residents

SOURCE = "#include <cstdio>\n__global__ void k(int* x) {{ *x = {}; }}\n"
# It only ends a test that would otherwise hang.
LIMITED: list[Word] = ["timeout", "-sKILL", "90"]
SUBREAPER = """import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
subprocess.run(sys.argv[1:], check=True)
try:
    while True: os.wait()
except ChildProcessError: pass
"""


def compile_value(cukit: Cukit, value: int, *before: Word) -> None:
    cukit.write("a.cu", SOURCE.format(value))
    cukit.program_ok([*LIMITED, *before, PROGRAM, "nvcc", "-ptx", "a.cu"])
    assert str(value) in (cukit.folder / "a.ptx").read_text()


@pytest.fixture
def edited(ready: Cukit) -> Iterator[Cukit]:
    """A user whose a.cu is warm."""
    with with_residents(ready):
        for value in (1001, 1002, 1003):
            compile_value(ready, value)
        assert "cicc" in warm_stages(ready)
        try:
            yield ready
        finally:
            for process in resident_processes(ready):
                kill(process)


def suspend_residents(cukit: Cukit, keepers: bool) -> None:
    for process in resident_processes(cukit):
        if Path(f"/proc/{process}/comm").read_text().startswith("cukit") == keepers:
            os.kill(process, signal.SIGSTOP)


@pytest.mark.parametrize("keepers", [True, False])
def test_a_suspended_resident_is_passed_over(edited: Cukit, keepers: bool) -> None:
    suspend_residents(edited, keepers)
    compile_value(edited, 1004)
    assert warm_stages(edited) == set()


def test_ctrl_c_ends_the_wait_for_a_resident(edited: Cukit) -> None:
    suspend_residents(edited, True)
    edited.write("a.cu", SOURCE.format(1004))
    command: list[Word] = [PROGRAM, "nvcc", "-ptx", "a.cu"]
    with subprocess.Popen(command, cwd=edited.folder, env=edited.environment, preexec_fn=heed_ctrl_c) as run:
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        try:
            assert run.wait(60) == -signal.SIGINT
        finally:
            run.kill()


def test_no_lock_of_a_suspended_process_holds_up_a_compile(edited: Cukit) -> None:
    edited.ok("exec", "--", "true")
    with ExitStack() as held:
        for file in edited.home.rglob("*lock"):
            os.utime(file, (0, 0))
            with suppress(BlockingIOError):
                fcntl.flock(held.enter_context(file.open()), fcntl.LOCK_EX | fcntl.LOCK_NB)
        for _ in range(2):
            compile_value(edited, 1004, PROGRAM, "exec", "--")
    assert hits(edited) == 1


@pytest.mark.parametrize("waiter", ["strace", "subreaper"])
def test_nothing_stays_behind_where_something_waits(ready: Cukit, waiter: str) -> None:
    before: list[Word] = (
        ["strace", "-f", "-e", "trace=none"] if waiter == "strace" else [sys.executable, "-c", SUBREAPER]
    )
    with with_residents(ready):
        compile_value(ready, 1001, *before, "env", "CUKIT_WARM=on")
        assert residents(ready) == []


def test_an_install_names_the_suspended_one_that_it_waits_for(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cuda("12.4.131")
    lock = cukit.home / "store/.work/cuda-12.4.1.lock"
    lock.parent.mkdir(parents=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        result = cukit.run_program([*LIMITED, PROGRAM, "install", "--yes", "cuda@12.4"])
    assert result.returncode == 1 and "resume or end it" in result.stderr


def test_a_remote_folder_on_a_hung_mount_is_passed_over(project: Cukit) -> None:
    require_root()
    for name in ("behind", "mounted"):
        (project.folder / name).mkdir()
    steps = f"""{needed("bindfs")} -f behind mounted >/dev/null 2>&1 & trap "kill -9 $!" EXIT
until mountpoint -q mounted; do sleep 0.05; done; kill -STOP $!; "$@"\n"""
    command: list[Word] = [*LIMITED, PROGRAM, "nvcc", "-ptx", "a.cu", "-Ilate"]
    remote = {"CUKIT_REMOTE_CACHE": str(project.folder / "mounted"), "CUKIT_REMOTE_CACHE_READONLY": "1"}
    result = project.program_ok(["unshare", "--mount", "sh", "-ec", steps, "sh", *command], env=remote)
    assert "did not answer" in result.stderr


@pytest.mark.parametrize("count", [9, pytest.param(300, marks=pytest.mark.extended)])
def test_a_compile_runs_beside_one_that_is_suspended_at_a_random_moment(edited: Cukit, count: int) -> None:
    """The suspended one is in turn a miss, a hit and a warm compile, and must also end rightly."""
    chance = random.Random(count)
    edited.write("hit.cu", SOURCE.format(999))
    edited.ok("nvcc", "-ptx", "hit.cu")
    for step in range(count):
        name, value, longest = [
            (f"new{step}", 5000 + step, 0.6),
            ("hit", 999, 0.01),
            ("a", 5000 + step, 0.15),
        ][step % 3]
        edited.write(f"{name}.cu", SOURCE.format(value))
        command: list[Word] = [PROGRAM, "nvcc", "-ptx", f"{name}.cu"]
        with subprocess.Popen(command, cwd=edited.folder, env=edited.environment, process_group=0) as first:
            time.sleep(chance.random() * longest)
            os.killpg(first.pid, signal.SIGSTOP)
            try:
                edited.write("beside.cu", SOURCE.format(7000 + step // 2))
                edited.program_ok([*LIMITED, PROGRAM, "nvcc", "-ptx", "beside.cu"])
            finally:
                os.killpg(first.pid, signal.SIGCONT)
            assert first.wait(90) == 0, step
        assert str(value) in (edited.folder / f"{name}.ptx").read_text(), step
        assert str(7000 + step // 2) in (edited.folder / "beside.ptx").read_text(), step
