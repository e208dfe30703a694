"""Fixtures that every end-to-end test may use."""

from pathlib import Path

import pytest

from compiling import configure
from harness import Cukit


@pytest.fixture
def cukit(tmp_path: Path) -> Cukit:
    """The built program, with an empty home and working folder of its own."""
    return Cukit(tmp_path)


@pytest.fixture
def ready(cukit: Cukit) -> Cukit:
    """The same, with a profile for the nvcc on PATH and the system's GCC."""
    return configure(cukit)
