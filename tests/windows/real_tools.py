"""Real programs for Windows: nvcc.exe, CMake and Ninja from their makers' wheels, and conda-forge's Python."""

import shlex
import shutil
import sys
import zipfile
from pathlib import Path, PureWindowsPath

from toolchains import conda_channel, provided, source_arguments
from .wine import Windows

# Windows.reset leaves this folder alone.
KEPT = PureWindowsPath(r"C:\cukit")
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(example LANGUAGES CXX CUDA)
add_executable(example main.cpp kernel.cu)
"""


def real_toolkit(windows: Windows) -> PureWindowsPath:
    """cukit.exe installs it, once for each prefix."""
    result = windows.run(
        "cukit",
        "install",
        "--yes",
        "cuda@13.0",
        *source_arguments("pypi"),
        env={"CUKIT_OFFLINE": "0", "CUKIT_HOME": KEPT / "NVIDIA (x64)"},
    )
    assert result.returncode == 0, result.stderr
    return PureWindowsPath(result.stdout.strip())


def real_build_tools(windows: Windows) -> str:
    """The folders of cmake.exe and ninja.exe, as a part of PATH. cukit.exe installs them too."""
    result = windows.run(
        *("cukit", "install", "--yes", "cmake", "ninja", *source_arguments("pypi")),
        env={"CUKIT_OFFLINE": "0", "CUKIT_HOME": KEPT / "tools"},
    )
    assert result.returncode == 0, result.stderr
    return ";".join(rf"{folder}\bin" for folder in result.stdout.splitlines())


def conda_environment(*packages: str) -> Path:
    """conda-forge's packages for Windows, installed once beside the toolkits."""
    words = [
        "micromamba",
        "create",
        "-qy",
        "--no-pyc",
        "-p",
        "./env",
        "--platform=win-64",
        "--override-channels",
    ]
    script = shlex.join([*words, "-c", conda_channel(), *packages]) + " && install /dev/null done"
    return provided(f"windows-{packages[0]}", "done", script).parent / "env"


def embedded_python(windows: Windows) -> PureWindowsPath:
    """A real Python with setuptools, laid out as ComfyUI has python.org's embeddable package."""
    # Its library is compiled here, so it has the version of the Python that runs the tests.
    major, minor = sys.version_info[:2]
    source = conda_environment(f"python={major}.{minor}", "setuptools")
    place = KEPT / "Comfy UI/python_embeded"
    folder = windows.path(place)
    if folder.exists():
        return place
    shutil.copytree(source / f"lib/python{major}.{minor}/site-packages", folder / "Lib/site-packages")
    for pattern in ("python.exe", "python3*.dll", "DLLs/*.pyd", "Library/bin/*.dll"):
        for file in source.glob(pattern):
            if not file.name.startswith(("api-ms-", "ucrtbase")):
                shutil.copy(file, folder)
    with zipfile.PyZipFile(f"{folder}/python{major}{minor}.zip", "w") as library:
        unused = ("test", "site-packages", "idlelib", "lib2to3", "tkinter", "turtledemo")
        for entry in (source / "Lib").iterdir():
            if entry.name not in unused and (entry.suffix == ".py" or (entry / "__init__.py").exists()):
                library.writepy(str(entry), filterfunc=lambda path: Path(path).name not in unused)
    (folder / f"python{major}{minor}._pth").write_text(f"python{major}{minor}.zip\n.\nimport site\n")
    return place
