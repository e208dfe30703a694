"""Machines to detect and judge: rearrangements of the real toolkit, and stand-ins for what is not here."""

import shutil
import subprocess
from pathlib import Path

import pytest

from compiling import system_nvcc
from harness import REPOSITORY, Cukit

CUDA = system_nvcc().parents[1]
PLAIN_PATH = f"{CUDA}/bin:/usr/bin:/bin"

PROFILE_OF_A_FLAT_TOOLKIT = """
CICC_PATH = $(_HERE_)/../nvvm/bin
NVVMIR_LIBRARY_DIR = $(_HERE_)/../nvvm/libdevice
PATH += $(_HERE_):
INCLUDES += "-I$(_HERE_)/../include" "-I$(_HERE_)/../include/cccl"
LIBRARIES += "-L$(_HERE_)/../lib64"
"""


def isolate(cukit: Cukit) -> None:
    """Leaves only the system's own toolkit and compilers in sight."""
    hidden = ("CUDA", "CONDA", "MAMBA", "VIRTUAL_ENV", "CXX", "LD_LIBRARY_PATH", "LIBRARY_PATH", "PYTHONPATH")
    for name in [name for name in cukit.environment if name.startswith(hidden)]:
        del cukit.environment[name]
    cukit.environment.update(HOME=str(cukit.home.parent), PATH=PLAIN_PATH)


def require_bwrap() -> None:
    if subprocess.run("bwrap --dev-bind / / true", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("bubblewrap is missing, or may not make namespaces here")


def script(file: Path, body: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)
    return file


def stand_in_toolkit(root: Path, version: str) -> Path:
    """Enough to be detected; it compiles nothing."""
    release = version.rsplit(".", 1)[0]
    script(root / "bin/nvcc", f"echo 'Cuda compilation tools, release {release}, V{version}'")
    (root / "bin/nvcc.profile").touch()
    (root / "nvvm").mkdir()
    return root


def copy_of_toolkit(root: Path) -> Path:
    """The real toolkit with its own nvcc, nvcc.profile and headers, which a test may change."""
    (root / "bin").mkdir(parents=True)
    for program in (CUDA / "bin").iterdir():
        if program.name.startswith("nvcc"):
            shutil.copy(program, root / "bin")
        else:
            (root / "bin" / program.name).symlink_to(program)
    (root / "bin/nvcc.profile").write_text(PROFILE_OF_A_FLAT_TOOLKIT)
    (root / "include").mkdir()
    for header in (CUDA / "include").iterdir():
        if header.name == "crt":
            shutil.copytree(header, root / "include/crt")
        elif header.name == "cuda_runtime.h":
            shutil.copy(header, root / "include")
        else:
            (root / "include" / header.name).symlink_to(header)
    for name in ("nvvm", "lib64"):
        (root / name).symlink_to(CUDA / name)
    return root


def stand_in_driver(folder: Path, **settings: int) -> dict[str, str]:
    """The environment for a machine with one GPU; see tests/data/driver/stand_in.c for the settings."""
    folder.mkdir(exist_ok=True)
    source = REPOSITORY / "tests/data/driver/stand_in.c"
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", folder / "libcuda.so.1"], check=True)
    shutil.copy(folder / "libcuda.so.1", folder / "libnvidia-ml.so.1")
    variables = {f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}
    return {"LD_LIBRARY_PATH": str(folder), **variables}


def stub_driver(folder: Path) -> Path:
    """The toolkit's real stub, under the name that programs load."""
    if not (CUDA / "lib64/stubs/libcuda.so").exists():
        pytest.skip("NVIDIA's wheels have no stub of the driver")
    folder.mkdir(parents=True)
    (folder / "libcuda.so.1").symlink_to(CUDA / "lib64/stubs/libcuda.so")
    return folder
