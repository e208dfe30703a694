"""Runs the built cukit as a user would, apart from the state of whoever runs the tests."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[3]
EXAMPLES = REPOSITORY / "examples"
PROGRAM = Path(os.environ.get("CUKIT_UNDER_TEST", REPOSITORY / "build/release/cukit")).absolute()
# The beginnings of the variables that hold the settings of whoever runs the tests, or lead to their toolkits.
PRIVATE = (
    *("CUKIT_", "NVCC_", "MAKEFLAGS", "XDG_"),
    *("CUDACXX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "NVHPC_"),
    *("CONDA_PREFIX", "MAMBA_ROOT_PREFIX", "VIRTUAL_ENV"),
)

Result = subprocess.CompletedProcess[str]
Word = str | Path
Changes = Mapping[str, Word | None]


def heed_ctrl_c() -> None:
    """A preexec_fn: tests started in the background inherit an ignored SIGINT, which cukit respects."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition: Callable[[], bool], seconds: int = 60) -> None:
    """The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Cukit:
    """One user's cukit: `home` is CUKIT_HOME, `folder` the working folder, `temporary` TMPDIR.

    HOME is an empty folder, so the only toolkits in sight are those on PATH and in the system's folders.
    """

    def __init__(self, root: Path) -> None:
        self.home = root / "home"
        self.folder = root / "work"
        self.temporary = root / "tmp"
        self.folder.mkdir(parents=True)
        self.temporary.mkdir()
        (root / "user").mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(PRIVATE)}
        self.environment["HOME"] = str(root / "user")
        self.environment.update(CUKIT_HOME=str(self.home), TMPDIR=str(self.temporary), CUKIT_OFFLINE="1")
        # A test that wants residents asks for them, and ends them.
        self.environment["CUKIT_WARM"] = "off"

    def environment_with(self, changes: Changes | None = None) -> dict[str, str]:
        """A value of None unsets the variable."""
        merged: dict[str, Word | None] = dict(self.environment)
        merged.update(changes or {})
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run_program(self, command: Sequence[Word], env: Changes | None = None, stdin: str = "") -> Result:
        """Runs any program in this user's folder and environment."""
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment_with(env),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=900,
            check=False,
        )

    def program_ok(self, command: Sequence[Word], env: Changes | None = None, stdin: str = "") -> Result:
        """Like `run_program`, for a command that must succeed."""
        result = self.run_program(command, env, stdin)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def run(self, *arguments: Word, env: Changes | None = None, stdin: str = "") -> Result:
        return self.run_program([PROGRAM, *arguments], env, stdin)

    def ok(self, *arguments: Word, env: Changes | None = None, stdin: str = "") -> Result:
        return self.program_ok([PROGRAM, *arguments], env, stdin)

    def json(self, *arguments: Word, env: Changes | None = None) -> Any:
        return json.loads(self.ok(*arguments, "--json", env=env).stdout)

    def write(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file
