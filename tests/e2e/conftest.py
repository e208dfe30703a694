"""Fixtures that every end-to-end test may use."""

from pathlib import Path

import pytest

from harness import Cukit


@pytest.fixture
def cukit(tmp_path: Path) -> Cukit:
    """The built program, with an empty home and working folder of its own."""
    return Cukit(tmp_path)
