"""Fixtures that every end-to-end test may use."""

import subprocess
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from company import network as network
from caching import USES_VALUE, without_runtime
from compiling import configure
from harness import Cukit
from mirrors import Channel, Server


def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> None:
    """CI has all that the tests need, so there a skipped test has found a fault."""
    if os.environ.get("CI") and call.excinfo and call.excinfo.errisinstance(pytest.skip.Exception):
        with pytest.raises(pytest.fail.Exception) as failure:
            pytest.fail(f"skipped: {call.excinfo.value}")
        call.excinfo = failure


@pytest.fixture
def cukit(tmp_path: Path) -> Cukit:
    """The built program, with an empty home and working folder of its own."""
    return Cukit(tmp_path)


@pytest.fixture
def ready(cukit: Cukit) -> Cukit:
    """The same, with a profile for the nvcc on PATH and the system's GCC."""
    return configure(cukit)


@pytest.fixture
def project(ready: Cukit) -> Cukit:
    """The same, with an a.cu that stores the VALUE of late/value.h."""
    ready.write("a.cu", USES_VALUE)
    ready.write("late/value.h", "#define VALUE 1111\n")
    return ready


@pytest.fixture
def bare(project: Cukit) -> Cukit:
    """The project without CUDA's headers, for a test that compiles no host code."""
    return without_runtime(project)


@pytest.fixture
def probed(cukit: Cukit, tmp_path_factory: pytest.TempPathFactory) -> Cukit:
    """A new user, except that the verdicts of probes are remembered from test to test. Compiles are not."""
    shared = tmp_path_factory.getbasetemp() / "probes"
    shared.mkdir(exist_ok=True)
    cukit.home.mkdir()
    (cukit.home / "cache").symlink_to(shared)
    cukit.environment["CUKIT_CACHE"] = "off"
    return cukit


@pytest.fixture
def channel(tmp_path: Path) -> Channel:
    return Channel(tmp_path / "mirrors/conda")


@pytest.fixture
def server(cukit: Cukit, channel: Channel) -> Iterator[Server]:
    """Serves the channel, and the other sources' folders beside it, and points the user's cukit at them."""
    with Server(channel.folder.parent) as running:
        cukit.environment = cukit.environment_with(
            {
                "CUKIT_OFFLINE": None,
                "CUKIT_MIRROR_CONDA_FORGE": f"{running.address}/conda",
                "CUKIT_MIRROR_PYPI": f"{running.address}/pypi",
                "CUKIT_MIRROR_NVIDIA": f"{running.address}/nvidia",
                "CUKIT_MIRROR_MICROSOFT": f"{running.address}/microsoft",
                "no_proxy": "127.0.0.1",
            }
        )
        yield running


@pytest.fixture
def pem(cukit: Cukit) -> Path:
    """A key and its self-signed certificate, which no variable names."""
    file = cukit.folder / "server.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -addext"
    file.write_bytes(subprocess.check_output([*request.split(), "subjectAltName=IP:127.0.0.1"]))
    cukit.environment = cukit.environment_with(
        dict.fromkeys(["SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT"])
    )
    return file
