"""Fixtures for the tests of `cukit install`: a user whose every source is on this machine."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Cukit
from mirrors import BULK, Channel, Server


@pytest.fixture
def channel(tmp_path: Path) -> Channel:
    return Channel(tmp_path / "mirrors/conda")


@pytest.fixture
def server(cukit: Cukit, channel: Channel) -> Iterator[Server]:
    """Serves the channel, and the folders pypi and nvidia beside it, and points the user's cukit at them."""
    with Server(channel.folder.parent) as running:
        cukit.environment = cukit.environment_with(
            {
                "CUKIT_OFFLINE": None,
                "CUKIT_MIRROR_CONDA_FORGE": f"{running.address}/conda",
                "CUKIT_MIRROR_PYPI": f"{running.address}/pypi",
                "CUKIT_MIRROR_NVIDIA": f"{running.address}/nvidia",
                "no_proxy": "127.0.0.1",
            }
        )
        yield running


def require_bwrap() -> None:
    if subprocess.run("bwrap --dev-bind / / true", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("bubblewrap is missing, or may not make namespaces here")


def install(cukit: Cukit, *arguments: str | Path) -> Path:
    """Installs, and returns the first folder that cukit prints."""
    return Path(cukit.ok("install", "--yes", *arguments).stdout.splitlines()[0])


def refusal(cukit: Cukit, *arguments: str | Path) -> str:
    """The message of an install that must fail and leave nothing in the store."""
    result = cukit.run("install", "--yes", *arguments)
    assert result.returncode == 1, result.stderr
    assert visible(cukit) == []
    return result.stderr


def visible(cukit: Cukit) -> list[str]:
    return sorted(folder.name for folder in cukit.home.glob("store/[!.]*"))


def assert_whole(toolkit: Path) -> None:
    assert (toolkit / "bin/ptxas").read_bytes() == BULK
    for name in ("bin/nvcc", "include/cuda.h", "lib64/stubs/libcuda.so", "cukit-install.toml"):
        assert (toolkit / name).is_file(), name
