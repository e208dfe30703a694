"""What the tests of `cukit install` do and check."""

from pathlib import Path

from harness import Cukit
from mirrors import BULK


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
