"""A project's cukit.toml and cukit.lock."""

import re
from pathlib import Path

import pytest

from harness import Cukit
from installing import assert_whole, install, refusal, visible
from mirrors import NVCC, Channel, Server, add_wheel, add_wheel_release

pytestmark = pytest.mark.usefixtures("server")


def locked(cukit: Cukit, project: str, *arguments: str) -> Path:
    cukit.write("cukit.toml", project)
    cukit.ok("lock", *arguments)
    return cukit.folder / "cukit.lock"


def test_without_a_lock_install_takes_what_the_project_asks_for(cukit: Cukit, channel: Channel) -> None:
    channel.add_gcc("13.3.0")
    cukit.write("cukit.toml", 'cuda = "12.4"\nhost = "gcc@13"\n')
    install(cukit)
    assert visible(cukit) == ["cuda-12.4.1", "gcc-13.3.0"]


def test_a_lock_is_reproduced_after_the_channel_has_moved_on(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cublas()
    lock = locked(cukit, 'cuda = 12\ncomponents = ["cublas"]\n')
    assert "://" not in lock.read_text()
    channel.add_cuda("12.9.86")
    server.requests.clear()
    toolkit = install(cukit)
    assert toolkit.name == "cuda-12.4.1" and (toolkit / "include/cublas_v2.h").is_file()
    assert not any(name.startswith("repodata") for name, _ in server.requests)


def test_a_file_that_changed_under_the_lock_is_refused(cukit: Cukit, channel: Channel) -> None:
    locked(cukit, 'cuda = "12.4"\n')
    channel.add_tools({"bin/nvcc": b"other"})
    assert "is not the file that was expected" in refusal(cukit)


def test_locking_again_keeps_the_pins_until_update(cukit: Cukit, channel: Channel) -> None:
    cukit.environment["CUKIT_MIRROR_CONDA_FORGE"] = str(channel.folder)
    lock = locked(cukit, "cuda = 12\n")
    before = lock.read_text()
    channel.add_cuda("12.9.86")
    cukit.ok("lock")
    assert lock.read_text() == before
    cukit.ok("lock", "--update")
    assert 'version = "12.9.1"' in lock.read_text()


def test_a_lock_that_no_longer_meets_the_project_is_refused(cukit: Cukit) -> None:
    locked(cukit, 'cuda = "12.4"\n')
    cukit.write("cukit.toml", 'cuda = "12.9"\n')
    assert "run `cukit lock`" in refusal(cukit)


def test_other_files_of_an_installed_release_go_beside_it(cukit: Cukit, channel: Channel) -> None:
    cukit.environment["CUKIT_MIRROR_CONDA_FORGE"] = str(channel.folder)
    first = install(cukit, "cuda@12.4")
    channel.add_tools({"rebuilt": b""})
    locked(cukit, 'cuda = "12.4"\n')
    second = install(cukit)
    assert (second / "rebuilt").exists() and not (first / "rebuilt").exists()
    assert_whole(first)
    assert install(cukit) == second


def test_each_platform_is_pinned_from_a_source_that_serves_it(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cuda("13.0.88")
    channel.add_gcc("13.3.0")
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    lock = locked(cukit, 'cuda = 13\nhost = "gcc"\nplatforms = ["windows-x86_64"]\n')
    assert re.findall(r'source = "(.*)"\nplatform = "(\w*)', lock.read_text()) == [
        ("conda-forge", "linux"),
        ("conda-forge", "linux"),
        ("pypi", "windows"),
    ]


@pytest.mark.parametrize(
    "line, message",
    [('mirror = "{}"', "cannot choose a mirror"), ('host = "./g++"', "cannot name a program")],
)
def test_a_project_names_no_mirror_and_no_program(
    cukit: Cukit, server: Server, line: str, message: str
) -> None:
    cukit.write("cukit.toml", line.format(server.address))
    assert message in refusal(cukit)
    assert server.requests == []


@pytest.mark.parametrize("start", ["../other/", "%2e%2e/other/", "/other/", "{}/other/"])
def test_a_lock_cannot_lead_out_of_the_users_mirror(cukit: Cukit, server: Server, start: str) -> None:
    lock = locked(cukit, 'cuda = "12.4"\n')
    lock.write_text(lock.read_text().replace('path = "', f'path = "{start.format(server.address)}'))
    server.requests.clear()
    assert "is not a plain relative path" in refusal(cukit)
    assert server.requests == []


def test_a_lock_cannot_name_a_strangers_wheel(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    add_wheel(server.folder / "pypi", "nvidia-nvvn", "13.0.88", {"nvidia/cu13/bin/nvcc": NVCC})
    lock = locked(cukit, 'cuda = 13\nsource = "pypi"\n')
    lock.write_text(lock.read_text().replace("nvvm", "nvvn"))
    assert "is not one of NVIDIA's CUDA wheels" in refusal(cukit)


def test_a_lock_from_a_newer_cukit_is_refused_and_kept(cukit: Cukit) -> None:
    cukit.write("cukit.toml", "")
    lock = cukit.write("cukit.lock", "format = 2\n")
    assert "is for a newer cukit" in refusal(cukit)
    assert cukit.run("lock").returncode == 1 and lock.read_text() == "format = 2\n"


@pytest.mark.parametrize(
    ("project", "reason"),
    [
        ('cuda = "12.9"\nhost = "gcc@13"\n', "asks for cuda@12.9 for linux-x86_64"),
        ('cuda = "12.4"\nhost = "gcc@13"\n', "asks for cuda@12.4 for linux-x86_64"),
        ('cuda = "12.4"\ncomponents = ["cublas"]\n', "no longer asks for gcc-13.3.0"),
    ],
    ids=["version", "component dropped", "compiler dropped"],
)
def test_check_and_locked_refuse_a_lock_that_locking_would_change(
    cukit: Cukit, channel: Channel, server: Server, project: str, reason: str
) -> None:
    channel.add_cublas()
    channel.add_gcc("13.3.0")
    lock = locked(cukit, 'cuda = "12.4"\ncomponents = ["cublas"]\nhost = "gcc@13"\n')
    before = lock.read_text()
    server.requests.clear()
    cukit.ok("lock", "--check")
    cukit.write("cukit.toml", project)
    result = cukit.run("lock", "--check")
    assert result.returncode == 1 and reason in result.stderr and reason in refusal(cukit, "--locked")
    assert lock.read_text() == before and server.requests == []


def test_check_and_locked_need_a_lock(cukit: Cukit) -> None:
    cukit.write("cukit.toml", 'cuda = "12.4"\n')
    assert cukit.run("lock", "--check").returncode == 1 and not (cukit.folder / "cukit.lock").exists()
    assert "cukit.lock is missing" in refusal(cukit, "--locked")
    assert cukit.run("install", "--locked", "cuda@12.4").returncode == 2
