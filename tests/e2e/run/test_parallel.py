"""How many stages run at once, and what is left when a compile is cut short."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from compiling import HOST
from harness import PROGRAM, Changes, Cukit, Word, heed_ctrl_c, wait_until
from machines import script

SOURCE = "__global__ void k(int* x) { *x = 1; }\n"
PROCESSORS = len(os.sched_getaffinity(0))


def host_that(cukit: Cukit, action: str) -> Path:
    """A host compiler that first runs a shell action whenever it is given the user's source."""
    body = f'case "$*" in *" a.cu "*) {action};; esac\nexec {HOST} "$@"'
    wrapper = script(cukit.folder / "tools/g++", body)
    cukit.write("a.cu", SOURCE)
    return wrapper


def most_at_once(cukit: Cukit, recipe: str, jobs: str, env: Changes | None = None) -> int:
    """Has make run the recipe; counts the preprocessors, which are slowed so that they overlap if they may."""
    host = host_that(cukit, "echo 1 >> log; sleep 0.5; echo -1 >> log")
    command = f"{PROGRAM} nvcc -ccbin {host} -c a.cu"
    cukit.write("Makefile", f"all:\n\t{recipe.format(command)}\n")
    cukit.run_program(["make", jobs], env).check_returncode()
    changes = [int(word) for word in (cukit.folder / "log").read_text().split()]
    return max(sum(changes[:end]) for end in range(len(changes)))


@pytest.mark.skipif(PROCESSORS < 2, reason="needs two processors")
def test_a_free_token_lets_host_and_device_sides_overlap(ready: Cukit) -> None:
    assert most_at_once(ready, "+{}", "-j2") == 2


def test_without_a_free_token_stages_run_one_by_one(ready: Cukit) -> None:
    os.mkfifo(ready.folder / "tokens")
    assert most_at_once(ready, "MAKEFLAGS=--jobserver-auth=fifo:tokens {}", "-j1") == 1


def test_cukit_jobs_limits_one_compile(ready: Cukit) -> None:
    assert most_at_once(ready, "{}", "-j1", env={"CUKIT_JOBS": "1"}) == 1


def test_a_pool_that_others_have_filled_gives_no_extra_stage(ready: Cukit) -> None:
    pool = ready.home / "cache/slots" / os.uname().nodename
    pool.mkdir(parents=True)
    holders = " ".join(f"flock {pool}/{place}" for place in range(PROCESSORS - 1))
    assert most_at_once(ready, holders + " {}", "-j1") == 1


def is_running(process_id: int) -> bool:
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def recorded_children(cukit: Cukit) -> list[int]:
    record = cukit.folder / "children"
    return [int(word) for word in record.read_text().split()] if record.exists() else []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_an_interrupt_leaves_no_child_temporary_file_or_output(ready: Cukit, number: signal.Signals) -> None:
    host = host_that(ready, "sleep 600 & echo $! >> children; wait")
    compile_ = subprocess.Popen(
        [PROGRAM, "nvcc", "-ccbin", host, "-c", "a.cu"],
        cwd=ready.folder,
        env=ready.environment,
        preexec_fn=heed_ctrl_c,
    )
    while not recorded_children(ready) and compile_.poll() is None:
        time.sleep(0.02)
    compile_.send_signal(number)
    assert compile_.wait() == -number
    assert not any(is_running(child) for child in recorded_children(ready))
    assert list(ready.temporary.iterdir()) == []
    assert not (ready.folder / "a.o").exists()


def start_endless_compile(cukit: Cukit, own_group: bool = False) -> subprocess.Popen[bytes]:
    host = host_that(cukit, "sleep 600 & echo $! >> children; wait")
    command: list[Word] = [PROGRAM, "nvcc", "-ccbin", host, "-c", "a.cu"]
    compile_ = subprocess.Popen(command, cwd=cukit.folder, env=cukit.environment, start_new_session=own_group)
    wait_until(lambda: bool(recorded_children(cukit)))
    return compile_


def test_after_sigkill_no_stage_runs_on(ready: Cukit) -> None:
    compile_ = start_endless_compile(ready)
    compile_.kill()
    compile_.wait()
    wait_until(lambda: not any(is_running(child) for child in recorded_children(ready)))
    wait_until(lambda: list(ready.temporary.iterdir()) == [])


def test_the_next_compile_removes_what_a_killed_one_left_but_not_a_running_ones(ready: Cukit) -> None:
    compile_ = start_endless_compile(ready, own_group=True)
    (scratch,) = ready.temporary.iterdir()
    ready.ok("nvcc", "-ptx", "a.cu")
    assert scratch.exists()
    # As when a container is stopped: the guard dies first.
    for child in Path(f"/proc/{compile_.pid}/task/{compile_.pid}/children").read_text().split():
        if Path(f"/proc/{child}/comm").read_text() == "stage-guard\n":
            os.kill(int(child), signal.SIGKILL)
    os.killpg(compile_.pid, signal.SIGKILL)
    compile_.wait()
    assert scratch.exists()
    ready.ok("nvcc", "-ptx", "a.cu", "-DOTHER")
    assert list(ready.temporary.iterdir()) == []


def test_an_interrupt_removes_a_half_written_output(ready: Cukit) -> None:
    ready.write("a.cu", SOURCE)
    stop = 'case "$*" in *"-o a.o") echo half > a.o; kill -TERM $PPID; sleep 600;; esac'
    script(ready.folder / "tools/g++", f'{stop}\nexec {HOST} "$@"')
    assert ready.run("nvcc", "-ccbin", "tools/g++", "-c", "a.cu").returncode == -signal.SIGTERM
    assert not (ready.folder / "a.o").exists()


@pytest.mark.skipif(PROCESSORS < 2, reason="needs two processors")
def test_a_failed_stage_stops_the_stages_after_it(ready: Cukit) -> None:
    device = "sleep 600 & echo $! >> children; wait"
    host = "while [ ! -s children ]; do sleep 0.02; done; echo refused >&2; exit 7"
    wrapper = host_that(ready, f'case "$*" in *__CUDA_ARCH__=*) {device};; *) {host};; esac')
    result = ready.run("nvcc", "-ccbin", wrapper, "-c", "a.cu")
    assert (result.returncode, result.stderr) == (7, "refused\n")
    assert not any(is_running(child) for child in recorded_children(ready))
    assert list(ready.temporary.iterdir()) == []
