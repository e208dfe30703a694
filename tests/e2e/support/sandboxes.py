"""Commands that run a program in a sandbox, or as another user."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import PROGRAM, REPOSITORY, Cukit, Word


def refusing(cukit: Cukit, call: str, answer: int | str) -> list[Word]:
    """The answer is "kill" or an errno. Zero makes the call succeed and do nothing."""
    program = cukit.temporary.parent / "refuse_call"
    if not program.exists():
        cukit.program_ok(["cc", REPOSITORY / "tests/data/refuse_call.c", "-o", program])
    return [program, call, str(answer)]


def require_root() -> None:
    if os.geteuid() != 0:
        pytest.skip("only root can mount disks and become other users")


@contextmanager
def common_folder() -> Iterator[Path]:
    """A folder that every user may write to, with a copy of cukit."""
    require_root()
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o777)
        shutil.copy(PROGRAM, Path(name) / "cukit")
        yield Path(name)


def as_user(number: int, folder: Path, *variables: str) -> list[Word]:
    """The user works in the common folder, and has a home there. Every such user is in one group."""
    home = folder / f"home{number}"
    home.mkdir(exist_ok=True)
    os.chown(home, number, 60000)
    user = ["setpriv", f"--reuid={number}", "--regid=60000", "--clear-groups"]
    return [*user, "env", "-i", "-C", folder, "PATH=/usr/bin:/bin", f"HOME={home}", *variables]
