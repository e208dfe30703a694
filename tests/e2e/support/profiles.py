"""Profiles and machines for the tests of set-up."""

from pathlib import Path

from compiling import HOST, system_nvcc
from harness import Cukit, Word
from machines import require_bwrap

NVCC = system_nvcc()
GXX = Path(HOST)


def profile_file(cukit: Cukit, name: str = "default") -> Path:
    return cukit.home / f"profiles/{name}.toml"


def hand_written(cukit: Cukit, name: str = "default", host: Word = GXX, more: str = "") -> Path:
    file = profile_file(cukit, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"cuda = '{NVCC.parents[1]}'\nhost = '{host}'\n{more}")
    return file


def hiding(*tools: str) -> list[Word]:
    """The start of a command that runs without this machine's "toolkit" or "compiler"."""
    require_bwrap()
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
