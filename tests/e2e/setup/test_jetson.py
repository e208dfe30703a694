"""A Jetson is known by /etc/nv_tegra_release, which these tests lay over this machine's /etc."""

from pathlib import Path

import pytest

from harness import PROGRAM, Cukit, Result, Word
from machines import require_bwrap, stand_in_toolkit
from mirrors import NVCC, Channel, Server, add_redist_release

JETPACK_6 = "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic, EABI: aarch64\n"
JETPACK_7 = "# R38 (release), REVISION: 2.1, GCID: 1, BOARD: generic, EABI: aarch64\n"


def on_jetson(cukit: Cukit, release: str, *arguments: Word) -> Result:
    require_bwrap()
    file = cukit.write("nv_tegra_release", release)
    mounts: list[Word] = [
        "--dev-bind",
        "/",
        "/",
        "--tmpfs",
        "/etc",
        "--ro-bind",
        file,
        "/etc/nv_tegra_release",
    ]
    return cukit.run_program(["bwrap", *mounts, PROGRAM, *arguments])


@pytest.fixture
def archives(server: Server, channel: Channel) -> Path:
    """NVIDIA's server has Jetson builds of three releases, and conda-forge has a toolkit too."""
    channel.add_cuda("12.6.85")
    contents = {"cuda_nvcc": {"bin/nvcc": NVCC}, "cuda_cudart": {"include/cuda.h": b""}}
    for release in ("12.1.1", "12.6.3", "12.9.1"):
        add_redist_release(server.folder / "nvidia", release, contents, platform="linux-aarch64")
    return server.folder / "nvidia"


@pytest.mark.usefixtures("archives")
def test_jetpack_6_gets_its_own_release_from_the_jetson_archives(cukit: Cukit) -> None:
    result = on_jetson(cukit, JETPACK_6, "install", "--yes", "cuda")
    receipt = (cukit.home / "store/cuda-12.6.3/cukit-install.toml").read_text()
    assert "cuda_nvcc/linux-aarch64/" in receipt and "upgrade package" not in result.stderr
    assert "upgrade package" in on_jetson(cukit, JETPACK_6, "install", "--yes", "cuda@12.9").stderr


@pytest.mark.usefixtures("archives")
@pytest.mark.parametrize(
    ("release", "request_", "message"),
    [
        (JETPACK_6, "cuda@13.0", "its JetPack (6.1 or 6.2) takes CUDA 12.2, 12.4"),
        (JETPACK_6, "cuda@12.1", "CUDA 12.1 does not run on this Jetson"),
        (JETPACK_6, "cuda@12.6 --source conda-forge", "are for servers"),
        (JETPACK_6, "cuda@12.6 --source pypi", "are for servers"),
        (JETPACK_6, "cuda@12.4", "sudo apt install nvidia-jetpack"),
        (JETPACK_7, "cuda@12", "takes CUDA 13.0"),
    ],
)
def test_what_cannot_run_is_not_installed(cukit: Cukit, release: str, request_: str, message: str) -> None:
    result = on_jetson(cukit, release, "install", "--yes", *request_.split())
    assert result.returncode == 1 and message in result.stderr
    assert not list(cukit.home.glob("store/cuda*"))


def test_jetpack_is_reported_and_another_toolkit_is_passed_over(cukit: Cukit, tmp_path: Path) -> None:
    assert '"jetpack": "6.1 or 6.2"' in on_jetson(cukit, JETPACK_6, "detect", "--json").stdout
    cukit.environment["CUDA_HOME"] = str(stand_in_toolkit(tmp_path / "cuda", "13.1.80"))
    result = on_jetson(cukit, JETPACK_6, "setup")
    assert "CUDA 13.1 does not run on this Jetson" in result.stderr and "cuda@12.6" in result.stderr
