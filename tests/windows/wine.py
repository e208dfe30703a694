"""A Windows machine under Wine: its C: drive, its registry, and cukit.exe on its PATH."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from harness import REPOSITORY, Result
from .stand_ins import Call

CUKIT_EXE = Path(os.environ.get("CUKIT_EXE", REPOSITORY / "build/windows/cukit.exe")).absolute()
PROGRAMS = PureWindowsPath(r"C:\Program Files")
PROGRAMS_X86 = PureWindowsPath(r"C:\Program Files (x86)")
WORK = PureWindowsPath(r"C:\work")

Place = str | PureWindowsPath
Variables = Mapping[str, Place]


class Windows:
    """One Wine prefix. `reset` takes away all that a test has put there."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.drive = prefix / "drive_c"
        self.variables: dict[str, Place] = {}
        self._keys: set[str] = set()
        self._stand_in = prefix / "stand_in.exe"
        source = Path(__file__).with_name("stand_in.cpp")
        compiler = ["x86_64-w64-mingw32-g++-posix", "-municode", "-static", "-s"]
        subprocess.run([*compiler, source, "-o", self._stand_in], check=True)
        # Wine's own processes would otherwise start anew for every command, and hold on to its pipes.
        for command in (["wineserver", "--persistent"], ["wineboot", "--init"]):
            subprocess.run(
                command,
                env=self._environment(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=True,
            )
        # Through these, Clang follows the Windows paths that nvcc writes into #include lines.
        (self.drive / "drives").mkdir()
        (self.drive / "drives/C:").symlink_to("..")
        (self.drive / "cukit").mkdir()
        for name in ("cukit.exe", "cukit-nvcc.exe"):
            shutil.copy(CUKIT_EXE, self.drive / "cukit" / name)
        self._own = set(self._removable())

    def _environment(self, changes: Variables | None = None) -> dict[str, str]:
        own = {
            "PATH": "/usr/bin:/bin",
            "HOME": self.prefix,
            "LANG": "C.UTF-8",
            "WINEPREFIX": self.prefix,
            "WINEDEBUG": "-all",
            "WINEPATH": r"C:\cukit",
            "CUKIT_HOME": r"C:\home",
            "CUKIT_OFFLINE": "1",
        }
        return {name: str(value) for name, value in {**own, **self.variables, **(changes or {})}.items()}

    def _removable(self) -> list[Path]:
        folders: tuple[Place, ...] = (
            "C:/",
            PROGRAMS,
            PROGRAMS_X86,
            "C:/ProgramData",
            "C:/ProgramData/Microsoft",
        )
        return [entry for folder in folders for entry in self.path(folder).iterdir()]

    def reset(self) -> None:
        for entry in sorted(set(self._removable()) - self._own):
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for key in self._keys:
            subprocess.run(
                ["wine", "reg", "delete", key, "/f"], env=self._environment(), capture_output=True, check=True
            )
        self._keys.clear()
        self.variables.clear()
        self.path(WORK).mkdir()

    def shut_down(self) -> None:
        subprocess.run(["wineserver", "--kill"], env=self._environment(), check=False)
        subprocess.run(["wineserver", "--wait"], env=self._environment(), check=False)
        shutil.rmtree(self.prefix)

    def path(self, place: Place) -> Path:
        """Where a file of C: really is. A relative name starts in the working folder."""
        return self.drive.joinpath(*(WORK / place).parts[1:])

    def write(self, place: Place, text: str) -> Path:
        file = self.path(place)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\r\n")
        return file

    def set_registry(self, key: str, name: str, value: Place) -> None:
        self._keys.add(key := rf"HKLM\SOFTWARE\{key}")
        assert self.run("reg", "add", key, "/v", name, "/d", value, "/f").returncode == 0

    def add_stand_in(self, place: Place, behaviour: str, module: str = "stand_ins") -> None:
        """`behaviour` is a call of a function of that module."""
        script = self.write(f"{place}.py", "")
        script.write_text(
            f"import sys\nsys.path[0] = {str(Path(__file__).parents[1])!r}\n"
            f"sys.pycache_prefix = {str(self.prefix / 'bytecode')!r}\n"
            f"from windows import {module}\n{module}.{behaviour}\n"
        )
        shutil.copy(self._stand_in, self.path(place))

    def calls(self, program: str) -> list[Call]:
        """What the stand-ins of that name have been asked, oldest first."""
        log = self.drive / "calls.jsonl"
        calls = [Call(**json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []
        return [call for call in calls if call.program == program]

    def run(self, *words: Place, env: Variables | None = None, console: bool = False) -> Result:
        command = ["wine", *map(str, words)]
        return subprocess.run(
            ["script", "-qec", shlex.join(command), "/dev/null"] if console else command,
            cwd=self.path(WORK),
            env=self._environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
            check=False,
        )

    def start(self, *words: Place) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["wine", *map(str, words)], cwd=self.path(WORK), env=self._environment(), stdin=subprocess.DEVNULL
        )

    def cmd(self, line: str, env: Variables | None = None) -> Result:
        """Runs ASCII lines as a batch file in Wine's cmd.exe."""
        self.write("typed.bat", f"@echo off\n{line}\nexit /b %ERRORLEVEL%\n")
        return self.run("cmd", "/c", "typed.bat", env=env)

    def ok(self, line: str, env: Variables | None = None) -> Result:
        """Like `cmd`, for lines that must succeed."""
        result = self.cmd(line, env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def json(self, line: str, env: Variables | None = None) -> Any:
        return json.loads(self.ok(f"{line} --json", env).stdout)
