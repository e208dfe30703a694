"""Profiles and machines for the tests of set-up."""

import shutil
from pathlib import Path

import pytest

from harness import Cukit, Word

NVCC = Path("/usr/local/cuda/bin/nvcc").resolve()
GXX = Path("/usr/bin/g++")


@pytest.fixture
def warm(cukit: Cukit, tmp_path_factory: pytest.TempPathFactory) -> Cukit:
    """A new user, except that probes are remembered from test to test. Compiles are not."""
    shared = tmp_path_factory.getbasetemp() / "probes"
    shared.mkdir(exist_ok=True)
    cukit.home.mkdir()
    (cukit.home / "cache").symlink_to(shared)
    cukit.environment["CUKIT_CACHE"] = "off"
    return cukit


def profile_file(cukit: Cukit, name: str = "default") -> Path:
    return cukit.home / f"profiles/{name}.toml"


def hand_written(cukit: Cukit, name: str = "default", host: Word = GXX, more: str = "") -> Path:
    file = profile_file(cukit, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"cuda = '{NVCC.parents[1]}'\nhost = '{host}'\n{more}")
    return file


def wrapper(file: Path, program: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
    file.chmod(0o755)
    return file


def hiding(*tools: str) -> list[Word]:
    """The start of a command that runs without this machine's "toolkit" or "compiler"."""
    if shutil.which("bwrap") is None:
        pytest.skip("bubblewrap is not installed")
    folders = {"toolkit": NVCC.parents[1], "compiler": Path("/usr/lib/gcc")}
    command: list[Word] = ["bwrap", "--dev-bind", "/", "/"]
    command += ["--setenv", "PATH", "/usr/bin", "--setenv", "HOME", "/nonexistent", "--unsetenv", "CUDA_HOME"]
    for tool in tools:
        command += ["--tmpfs", folders[tool]]
    if "compiler" in tools:
        names = ("*++*", "*gcc*", "clang*")
        for program in {path.resolve() for name in names for path in Path("/usr/bin").glob(name)}:
            command += ["--ro-bind", "/dev/null", program]
    return command
