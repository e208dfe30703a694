"""Real toolkits and compilers for the tests, installed once by cukit itself into a home that all share."""

import fcntl
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, REPOSITORY

HOME = Path(os.environ.get("CUKIT_TEST_TOOLCHAINS", REPOSITORY / "build/toolchains")).resolve()


@functools.cache
def conda_channel() -> str:
    """conda-forge's address, as this machine's micromamba has it."""
    if not shutil.which("micromamba"):
        pytest.skip("there is no micromamba to name conda-forge's address")
    settings = subprocess.check_output(["micromamba", "config", "list", "channel_alias", "--all", "--json"])
    return f"{json.loads(settings)['channel_alias'].rstrip('/')}/conda-forge"


@functools.cache
def pip_index() -> str:
    """The index that this machine's pip uses."""
    if not shutil.which("pip3"):
        pytest.skip("there is no pip to name an index")
    usage = subprocess.check_output(
        ["pip3", "install", "--help"], env=os.environ | {"COLUMNS": "2000"}, text=True
    )
    default = re.search(r"--index-url <.*?\(default\s+(\S+)\)", usage, re.DOTALL)
    assert default, usage
    return default[1]


def source_arguments(source: str = "conda-forge") -> list[str]:
    """Names a source and its address, so that cukit tries no other."""
    return ["--source", source, "--mirror", conda_channel() if source == "conda-forge" else pip_index()]


@functools.cache
def installed(spec: str, components: str = "", source: str = "conda-forge") -> Path:
    """The folder of `cuda@12.4` or `gcc@13`. cukit's own locks make this safe from several processes."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CUKIT_")}
    result = subprocess.run(
        [
            PROGRAM,
            "install",
            "--yes",
            spec,
            *source_arguments(source),
            *(["--with", components] if components else []),
        ],
        env=environment | {"CUKIT_HOME": str(HOME)},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


def default_toolkit() -> Path:
    """What the tests compile with on a machine that has no nvcc."""
    return installed(
        "cuda@13.0", "cublas,cufft,nvrtc", "conda-forge" if shutil.which("micromamba") else "pypi"
    )


@functools.cache
def uv_program() -> Path:
    """Astral's own wheel of uv, installed once beside the toolkits."""
    folder = HOME / "uv"
    folder.mkdir(parents=True, exist_ok=True)
    with (HOME / "uv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "bin/uv").exists():
            subprocess.run(
                ["pip3", "install", "--quiet", "--only-binary=:all:", "--target", folder, "uv"], check=True
            )
    return folder / "bin/uv"


def provided(name: str, program: str, script: str) -> Path:
    """Unless the program is on PATH, runs the script in a folder among the toolchains, once for all processes."""
    if found := shutil.which(name):
        return Path(found)
    folder = HOME / name
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["flock", ".", "sh", "-ec", f"[ -x {program} ] || {{ {script}; }}"], cwd=folder, check=True
    )
    return folder / program


def conda_program(package: str, name: str) -> Path:
    if found := shutil.which(name):
        return Path(found)
    script = f"micromamba create -qy -p ./env --override-channels -c {shlex.quote(conda_channel())} {package}"
    return provided(name, f"env/bin/{name}", script)
