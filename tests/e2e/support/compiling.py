"""A user whose profile is already made, so that a test of compiling pays for no probe."""

import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Cukit

HOST = "/usr/bin/g++"


@functools.cache
def configured_home(nvcc: Path, host: Path | str, engine: str) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    first = Cukit(Path(folder.name))
    first.ok("config", "--cuda", nvcc, "--host", host, "--engine", engine)
    shutil.copytree(first.home, Path(folder.name) / "pristine", symlinks=True)
    return folder


@functools.cache
def system_nvcc() -> Path:
    """The toolkit's own program behind the nvcc on PATH, which may be a link or a script."""
    assert shutil.which("nvcc"), "these tests need nvcc on PATH; scripts/test provides one"
    plan = subprocess.check_output(["nvcc", "--dryrun", "-E", "any.cu"], stderr=subprocess.STDOUT, text=True)
    (folder,) = re.findall(r"^#\$ _HERE_=(.*)$", plan, re.MULTILINE)
    return (Path(folder) / "nvcc").resolve()


def needed(program: str) -> Path:
    """The program on PATH; without it the test is skipped."""
    found = shutil.which(program)
    if found is None:
        pytest.skip(f"{program} is not installed")
    return Path(found)


def configure(cukit: Cukit, nvcc: Path | None = None, host: Path | str = HOST, engine: str = "nvcc") -> Cukit:
    """A probe is remembered for one home only, so tests take turns in the same one, reset for each."""
    if engine == "clang":
        needed("clang++-22")
    root = Path(configured_home(nvcc or system_nvcc(), host, engine).name)
    cukit.home = root / "home"
    cukit.environment["CUKIT_HOME"] = str(cukit.home)
    # The last test's uploader may still be writing there.
    shutil.rmtree(cukit.home, ignore_errors=True)
    shutil.copytree(root / "pristine", cukit.home, symlinks=True, dirs_exist_ok=True)
    return cukit
