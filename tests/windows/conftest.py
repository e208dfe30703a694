"""Fixtures for the tests under Wine, which scripts/test-windows runs."""

from collections.abc import Iterator

import pytest

from .wine import Windows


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
