"""Adding components to a toolkit that is installed, and asking for their versions."""

import re
from pathlib import Path

import pytest

from compiling import needed
from harness import PROGRAM, Cukit
from installing import install, refusal, visible
from machines import stand_in_toolkit
from mirrors import NVCC, TARGET, Channel, Files, Server, add_redist_release, add_wheel, add_wheel_release
from profiles import profile_file

pytestmark = pytest.mark.usefixtures("server")

COMPILER: dict[str, Files] = {"cuda_nvcc": {"bin/nvcc": NVCC}, "cuda_cudart": {}}


def add_cudnn(channel: Channel) -> None:
    for version in ("9.8.0.87", "9.10.2.21"):
        channel.add("cudnn", version, {"include/cudnn.h": version.encode()})
    channel.add_cublas()
    channel.add("cuda-nvrtc-dev", "12.4.127", {f"{TARGET}/include/nvrtc.h": b""})


def archives_fetched(server: Server) -> list[str]:
    return sorted({name for name, _ in server.requests if name.endswith((".conda", ".whl", ".xz"))})


def test_the_toolkit_in_use_gets_the_component_not_the_newest(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cublas()
    channel.add_cuda("12.9.86")
    channel.add("libcublas-dev", "12.9.1", {f"{TARGET}/include/cublas_v2.h": b""}, ["cuda-version 12.9.*"])
    used = install(cukit, "cuda@12.4")
    install(cukit, "cuda@12.9", "--with", "cublas")
    stand_in_toolkit(used, "12.4.131")
    profile_file(cukit).parent.mkdir()
    profile_file(cukit).write_text(f"cuda = '{used}'\nhost = 'g++'\n")
    server.requests.clear()
    assert install(cukit, "--with", "cublas") == used and (used / "include/cublas_v2.h").is_file()
    assert archives_fetched(server) == ["libcublas-dev-12.4.5-h0_0.conda"]
    assert install(cukit, "cuda@12", "--with", "cublas") == used


def test_a_component_that_the_toolkits_source_lacks_comes_from_another(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cublas()
    channel.add("libcurand-dev", "10.3", {f"{TARGET}/include/curand.h": b""})
    toolkit = install(cukit, "cuda@12.4", "--with", "cublas")
    nvrtc: Files = {"include/nvrtc.h": b"", "lib/libnvrtc.so.12": b"rtc"}
    add_redist_release(server.folder / "nvidia", "12.4.1", {**COMPILER, "cuda_nvrtc": nvrtc})
    server.requests.clear()
    assert install(cukit, "cuda@12.4", "--with", "nvrtc") == toolkit
    assert archives_fetched(server) == ["cuda_nvrtc-linux-x86_64-12.4.1-archive.tar.xz"]
    assert (toolkit / "lib64/libnvrtc.so").read_bytes() == b"rtc" and (toolkit / "include/nvrtc.h").is_file()
    assert install(cukit, "cuda@12.4", "--with", "curand") == toolkit
    assert cukit.json("list")["installed"][0]["components"] == ["cublas", "curand", "nvrtc"]


def test_a_new_toolkit_takes_each_component_from_a_source_that_has_it(
    cukit: Cukit, channel: Channel, server: Server, tmp_path: Path
) -> None:
    channel.add_cublas()
    index = server.folder / "pypi"
    pins = b"Requires-Dist: nvidia-cuda-nvrtc-cu12==12.4.127.*\n"
    add_wheel(index, "cuda-toolkit", "12.4.1", {"cuda_toolkit.dist-info/METADATA": pins})
    add_wheel(index, "nvidia-cuda-nvrtc-cu12", "12.4.127", {"nvidia/cuda_nvrtc/include/nvrtc.h": b""})
    for version in ("9.8.0.87", "9.10.2.21"):
        add_wheel(index, "nvidia-cudnn-cu12", version, {"nvidia/cudnn/lib/libcudnn.so.9": version.encode()})
    request = ("cuda@12.4", "--with", "cudnn@9.8")
    stick = install(cukit, *request, "--download-only", "stick")
    toolkit = install(Cukit(tmp_path / "offline"), *request, "--mirror", stick)
    assert (toolkit / "lib64/libcudnn.so").read_text() == "9.8.0.87"
    assert (toolkit / "include/nvrtc.h").is_file() and (toolkit / "include/cublas_v2.h").is_file()


def test_a_second_toolkit_is_announced_and_has_the_components_of_the_first(
    cukit: Cukit, channel: Channel
) -> None:
    add_cudnn(channel)
    channel.add("libcurand-dev", "10.3", {f"{TARGET}/include/curand.h": b""})
    first = install(cukit, "cuda@12.4", "--with", "cudnn,curand")
    result = cukit.ok("install", "--yes", "cuda@12.4", "--with", "cudnn@9.8")
    second = Path(result.stdout.strip())
    assert "a second toolkit with all its components goes beside it" in result.stderr
    assert (first / "include/cudnn.h").read_text() == "9.10.2.21"
    assert (second / "include/cudnn.h").read_text() == "9.8.0.87" and (second / "include/curand.h").is_file()
    assert [install(cukit, "cuda@12.4", "--with", f"cudnn@{one}") for one in ("9.10", "9.8")] == [
        first,
        second,
    ]


def test_another_sources_version_does_not_overwrite_the_installed_one(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    add_cudnn(channel)
    add_redist_release(server.folder / "nvidia", "12.4.1", COMPILER)
    add_redist_release(server.folder / "nvidia", "9.5.0", {"cudnn": {"include/cudnn.h": b"9.5"}}, "cuda12")
    toolkits = [install(cukit, "cuda@12.4", "--with", cudnn) for cudnn in ("cudnn", "cudnn@9.5")]
    assert [(toolkit / "include/cudnn.h").read_text() for toolkit in toolkits] == ["9.10.2.21", "9.5"]


def test_a_version_is_locked_and_checked(cukit: Cukit, channel: Channel) -> None:
    add_cudnn(channel)
    cukit.write("cukit.toml", 'cuda = "12.4"\ncomponents = ["cuDNN@9.8"]\n')
    cukit.ok("lock")
    assert (install(cukit, "--locked") / "include/cudnn.h").read_text() == "9.8.0.87"
    cukit.write("cukit.toml", 'cuda = "12.4"\ncomponents = ["cudnn@9.10"]\n')
    assert "cudnn@9.10" in cukit.run("lock", "--check").stderr


def test_a_version_that_no_source_has_is_refused(cukit: Cukit, channel: Channel) -> None:
    add_cudnn(channel)
    assert "cudnn" in refusal(cukit, "cuda@12.4", "--with", "cudnn@9.1")


@pytest.mark.parametrize(
    ("components", "message"),
    [("cudnn@new", "no valid version"), ("cudnn@", "no valid version"), ("cudnn@9.8,cudnn@9.9", "as both")],
)
def test_a_bad_version_is_a_usage_error(cukit: Cukit, components: str, message: str) -> None:
    result = cukit.run("install", "cuda@12.4", "--with", components)
    assert result.returncode == 2 and message in result.stderr


def test_wheels_with_releases_of_their_own(cukit: Cukit, server: Server) -> None:
    index = server.folder / "pypi"
    add_wheel_release(index, "13.0.2", "13.0.88")
    for version in ("3.4.5", "3.9.1"):
        add_wheel(
            index, "nvidia-nvshmem-cu13", version, {"nvidia/nvshmem/include/nvshmem.h": version.encode()}
        )
    headers = {"cutlass_library/source/include/cutlass/cutlass.h": b"", "cutlass_library/generator.py": b""}
    add_wheel(index, "nvidia-cutlass", "4.2.0.0", headers)
    toolkit = install(cukit, "cuda@13", "--source", "pypi", "--with", "nvshmem@3.4,cutlass")
    assert (toolkit / "include/nvshmem.h").read_text() == "3.4.5"
    assert (toolkit / "include/cutlass/cutlass.h").is_file() and not list(toolkit.rglob("*.py"))


@pytest.mark.parametrize("inside", ["", "nsight-compute/2022.3.0/"])
def test_nsight_compute_keeps_a_folder_of_its_own(cukit: Cukit, server: Server, inside: str) -> None:
    profiler: Files = {f"{inside}ncu": NVCC, f"{inside}lib/libQt6Core.so": b""}
    add_redist_release(server.folder / "nvidia", "11.8.0", {**COMPILER, "nsight_compute": profiler})
    toolkit = install(cukit, "cuda@11.8", "--source", "nvidia", "--with", "ncu")
    assert cukit.program_ok([toolkit / "bin/ncu"]).stdout and not (toolkit / "lib/libQt6Core.so").exists()


def test_nvidias_listings_name_the_releases(cukit: Cukit, server: Server, tmp_path: Path) -> None:
    parts: dict[str, Files] = {**COMPILER, "libcublas": {}, "cuda_nvrtc": {}}
    add_redist_release(server.folder / "cuda/redist", "12.9.7", parts)
    for release in ("9.8.0", "9.8.1", "9.10.2"):
        files: Files = {"include/cudnn.h": release.encode()}
        add_redist_release(server.folder / "cudnn/redist", release, {"cudnn": files}, "cuda12")
    for folder in server.folder.glob("*/redist"):
        links = [f"<a href='{file.name}'>{file.name}</a>" for file in folder.iterdir()]
        (folder / "index.html").write_text("".join(links))
    request = ("cuda@12.9", "--source", "nvidia", "--with", "cudnn@9.8")
    stick = install(cukit, *request, "--mirror", f"{server.address}/cuda/redist", "--download-only", "stick")
    toolkit = install(Cukit(tmp_path / "offline"), *request, "--mirror", stick)
    assert toolkit.name == "cuda-12.9.7" and (toolkit / "include/cudnn.h").read_text() == "9.8.1"


@pytest.mark.parametrize(("nvcc", "newest"), [("12.4.100", "cuda-12.4.1"), ("12.4.140", "cuda-12.4.140")])
def test_an_nvcc_of_no_known_release_ranks_by_its_own_number(
    cukit: Cukit, channel: Channel, nvcc: str, newest: str
) -> None:
    channel.add_cuda(nvcc)
    assert install(cukit, "cuda@12.4").name == newest
    install(cukit, "cuda@12.4.1", f"cuda@{nvcc}")
    assert len(visible(cukit)) == 2 and install(cukit, "cuda@12").name == newest


def test_every_file_is_synced_before_the_install_becomes_visible(cukit: Cukit) -> None:
    trace = [str(needed("strace")), "-f", "-y", "-e", "trace=fsync,/^rename", "-o", "trace"]
    toolkit = Path(cukit.program_ok([*trace, PROGRAM, "install", "--yes", "cuda@12.4"]).stdout.strip())
    before, after = (cukit.folder / "trace").read_text().split(f'"{toolkit}"')
    synced = set(re.findall(r"fsync\(\d+<.*/scratch/tree/(.*?)>", before))
    assert synced == {str(path.relative_to(toolkit)) for path in toolkit.rglob("*") if not path.is_symlink()}
    assert f"<{toolkit.parent}>)" in after
