"""What the tests of warm compiles share."""

import os
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from artifacts import Artifacts, artifacts, differing_files
from compiling import HOST
from harness import PROGRAM, Cukit, Word, wait_until


@contextmanager
def with_residents(cukit: Cukit) -> Iterator[Cukit]:
    """The default setting, which the harness overrides; no resident outlives the block."""
    del cukit.environment["CUKIT_WARM"]
    try:
        yield cukit
    finally:
        cukit.run("warm", "stop")


def residents(cukit: Cukit) -> list[dict[str, Any]]:
    return list(cukit.json("warm", "list")["residents"])


def wait_for_host_header(cukit: Cukit) -> None:
    """It is made at the lowest priority, so asking often would take the processor that it needs."""

    def is_ready() -> bool:
        time.sleep(0.5)
        return all(resident["state"] == "ready" for resident in residents(cukit))

    wait_until(is_ready, seconds=600)


def warm_stages(cukit: Cukit) -> set[str]:
    """The first word of each stage that the last compile resumed."""
    stages = cukit.json("log")["compiles"][-1]["stages"]
    return {stage["name"].split()[0] for stage in stages if stage["outcome"] == "ran warm"}


def resident_processes(cukit: Cukit) -> list[int]:
    """The keepers and tools that this user's compiles left: each names its folder in the home."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.fsencode(cukit.home / "cache/warm") in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def kill(process: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(process, signal.SIGKILL)


def compile_into_out(cukit: Cukit, *command: Word) -> Artifacts:
    output = cukit.folder / "out"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    return artifacts(cukit.run_program([*command, "-o", "out/result"]), output)


def assert_same_as_nvcc(cukit: Cukit, nvcc: Path, *arguments: Word, where: str = "") -> Artifacts:
    got = compile_into_out(cukit, PROGRAM, "nvcc", *arguments)
    expected = compile_into_out(cukit, nvcc, "-ccbin", HOST, *arguments)
    assert (got.exit_code, got.stdout, got.stderr) == (
        expected.exit_code,
        expected.stdout,
        expected.stderr,
    ), where
    assert differing_files(got, expected) == [], where
    return got
