"""Fixtures for the tests under Wine, which scripts/test-windows runs."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import EXAMPLES
from mirrors import Server
from .microsoft import Microsoft
from .real_tools import real_toolkit
from .trees import add_linkers, add_studio
from .wine import WORK, Windows


@pytest.fixture(scope="session")
def wine_prefix(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Windows]:
    machine = Windows(tmp_path_factory.mktemp("wine"))
    yield machine
    machine.shut_down()


@pytest.fixture
def windows(wine_prefix: Windows) -> Windows:
    """A Windows with nothing on it but cukit.exe."""
    wine_prefix.reset()
    return wine_prefix


@pytest.fixture
def microsoft(windows: Windows, tmp_path: Path) -> Iterator[Microsoft]:
    """`windows` can install MSVC 14.39, 14.44 and 14.51."""
    with Server(tmp_path / "microsoft") as server:
        yield Microsoft(windows, server)


@pytest.fixture(scope="module")
def with_real_nvcc(wine_prefix: Windows) -> Windows:
    """NVIDIA's own nvcc.exe and a stand-in Visual Studio. A module's tests share it, so it is proven once."""
    wine_prefix.reset()
    studio = add_studio(wine_prefix, 2022, "14.44.35207")
    add_linkers(wine_prefix, studio / "VC/Tools/MSVC/14.44.35207/bin/Hostx64/x64")
    wine_prefix.variables["CUDA_PATH"] = real_toolkit(wine_prefix)
    return wine_prefix


@pytest.fixture
def ready(with_real_nvcc: Windows) -> Windows:
    """The same, with nothing in the working folder but kernel.cu, and nothing in the cache."""
    for folder in (str(WORK), r"C:\home\compiles"):
        shutil.rmtree(with_real_nvcc.path(folder), ignore_errors=True)
    with_real_nvcc.variables["CUKIT_CACHE_DIR"] = r"C:\home\compiles"
    with_real_nvcc.write("kernel.cu", (EXAMPLES / "add_one/kernel.cu").read_text())
    return with_real_nvcc
