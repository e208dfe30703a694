"""install, list and remove, against a small conda channel."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, REPOSITORY, Cukit
from installing import assert_whole, install, refusal, visible
from machines import stand_in_driver
from mirrors import PLACEHOLDER, TARGET, Channel, Files, HardLink, Server, Symlink

pytestmark = pytest.mark.usefixtures("server")


def at_a_terminal(cukit: Cukit, answer: str) -> str:
    """What a person sees who installs CUDA 12.4 and gives that answer."""
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command: list[str | Path] = [PROGRAM, "install", "cuda@12.4"]
    with subprocess.Popen(
        command, env=cukit.environment_with({"TERM": "xterm"}), stdin=theirs, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        screen = b""
        try:
            while text := os.read(ours, 4096):
                screen += text
        except OSError:
            os.close(ours)
    return screen.decode()


@pytest.mark.parametrize(
    "spec, release",
    [
        ("cuda", "13.0.2"),
        ("cuda@12", "12.9.1"),
        ("CUDA@12.4", "12.4.1"),
        ("cuda@12.4.0", "12.4.0"),
        ("cuda@12.4.99", "12.4.0"),
    ],
)
def test_a_spec_means_the_newest_release_that_it_covers(
    cukit: Cukit, channel: Channel, spec: str, release: str
) -> None:
    for nvcc in ("12.4.99", "12.9.86", "13.0.88"):
        channel.add_cuda(nvcc)
    toolkit = install(cukit, spec)
    assert toolkit == cukit.home / "store" / f"cuda-{release}"
    assert_whole(toolkit)


def test_a_release_with_a_missing_dependency_gives_way_to_an_older_one(
    cukit: Cukit, channel: Channel
) -> None:
    channel.add("cuda-version", "12.9")
    channel.add("cuda-driver-dev_linux-64", "12.9.1")
    channel.add("cuda-nvcc-impl", "12.9.86", depends=["cuda-cudart >=12.9"])
    result = cukit.ok("install", "--yes", "cuda@12")
    assert (
        "12.9.1: the channel has no cuda-cudart >=12.9 (for cuda-nvcc-impl); taking 12.4.1" in result.stderr
    )


def test_dependencies_with_unexpected_names_are_found_in_either_format(
    cukit: Cukit, channel: Channel
) -> None:
    channel.add("zebra", "1.0", {"lib/libzebra.so": b"z"}, suffix=".tar.bz2")
    channel.add("yak", "2.0", depends=["zebra <2"])
    channel.add_tools(depends=["yak"])
    assert (install(cukit, "cuda@12.4") / "lib/libzebra.so").read_bytes() == b"z"


def test_a_package_for_a_newer_glibc_is_not_installed(cukit: Cukit, channel: Channel) -> None:
    channel.add_tools(depends=["__glibc >=9"])
    assert "this machine lacks __glibc >=9" in refusal(cukit, "cuda@12.4", "--source", "conda-forge")


def test_placeholders_become_the_final_folder(cukit: Cukit, channel: Channel) -> None:
    program = f"A{PLACEHOLDER}/lib\0B".encode()
    channel.add_tools(
        {"a.pc": f"prefix={PLACEHOLDER}\n".encode(), "bin/ld": program},
        relocated={"a.pc": "text", "bin/ld": "binary"},
    )
    toolkit = install(cukit, "cuda@12.4")
    assert (toolkit / "a.pc").read_text() == f"prefix={toolkit}\n"
    assert (toolkit / "bin/ld").read_bytes() == f"A{toolkit}/lib".encode().ljust(
        len(program) - 1, b"\0"
    ) + b"B"
    assert os.access(toolkit / "bin/ld", os.X_OK)


def test_a_compiler_gets_plain_names_and_no_sysroot_newer_than_glibc(cukit: Cukit, channel: Channel) -> None:
    channel.add_gcc("13.3.0")
    compiler = install(cukit, "gcc@13")
    assert (compiler / "bin/g++").is_file()
    assert (compiler / "glibc").read_text() == "2.28"


def test_plain_gcc_is_the_newest_that_the_toolkit_accepts(cukit: Cukit, channel: Channel) -> None:
    channel.add_gcc("13.3.0")
    channel.add_gcc("14.2.0")
    install(cukit, "gcc", "cuda@12.4")
    assert visible(cukit) == ["cuda-12.4.1", "gcc-13.3.0"]


@pytest.mark.parametrize(
    "driver, arch, release", [(12040, 80, "12.4.1"), (13000, 61, "12.9.1"), (13000, 90, "13.0.2")]
)
def test_plain_cuda_suits_the_driver_and_the_gpu(
    cukit: Cukit, channel: Channel, driver: int, arch: int, release: str
) -> None:
    for nvcc in ("12.9.86", "13.0.88", "13.2.51"):
        channel.add_cuda(nvcc)
    cukit.environment |= stand_in_driver(cukit.folder / "driver", cuda=driver, arch=arch)
    assert install(cukit, "cuda").name == f"cuda-{release}"


def test_a_driver_that_is_too_old_is_left_to_the_user(cukit: Cukit, channel: Channel) -> None:
    channel.add_cuda("13.0.88")
    cukit.environment |= stand_in_driver(cukit.folder / "driver", cuda=12040)
    assert "takes NVIDIA driver 580." in cukit.ok("install", "--yes", "cuda@13.0").stderr


def test_a_repeated_install_asks_no_server_and_no_person(cukit: Cukit, server: Server) -> None:
    toolkit = install(cukit, "cuda@12.4")
    shutil.rmtree(cukit.home / "cache")
    server.requests.clear()
    assert cukit.ok("install", "cuda@12").stdout == f"{toolkit}\n"
    assert server.requests == []


def test_a_component_added_later_downloads_only_itself(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    cublas = channel.add_cublas()
    toolkit = install(cukit, "cuda@12.4")
    server.requests.clear()
    assert install(cukit, "cuda@12.4", "--with", "cuBLAS") == toolkit
    assert server.requests == [(cublas.name, "")]
    assert (toolkit / "include/cublas_v2.h").is_file()
    assert_whole(toolkit)
    assert cukit.json("list")["installed"][0]["components"] == ["cublas"]


def test_a_dependency_adds_no_program_or_header_to_the_toolkit(cukit: Cukit, channel: Channel) -> None:
    channel.add("python", "3.13", {"bin/python3": b"", "include/Python.h": b"", "lib/libpython3.so": b""})
    channel.add_tools(depends=["python"])
    assert [file.name for file in install(cukit, "cuda@12.4").rglob("*ython*") if file.is_file()] == [
        "libpython3.so"
    ]


def test_nccl_is_put_where_nvcc_looks(cukit: Cukit, channel: Channel) -> None:
    channel.add(
        "nccl",
        "2.22",
        {"include/nccl.h": b"h", "lib/libnccl.so.2": b"so", "lib/libnccl.so": Symlink("libnccl.so.2")},
    )
    install(cukit, "cuda@12.4")
    toolkit = install(cukit, "--with", "nccl")
    assert (toolkit / TARGET / "include/nccl.h").read_bytes() == b"h"
    assert (toolkit / "lib64/libnccl.so").read_bytes() == b"so"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["cuda", "--with", "cubals"], "did you mean `cublas`?"),
        (["gcc@13", "--with", "cublas"], "no toolkit is named"),
        (["cuda@twelve"], "has no valid version"),
        (["icc"], "not something that cukit installs"),
        ([], "there is no cukit.toml"),
        (["cuda", "--mirror", "ftp://127.0.0.1/x"], "give an https://"),
        (["cuda", "--platform", "windows-x86_64"], "--download-only"),
    ],
)
def test_a_mistaken_command_is_a_usage_error(
    cukit: Cukit, server: Server, arguments: list[str], message: str
) -> None:
    result = cukit.run("install", *arguments)
    assert (result.returncode, server.requests) == (2, [])
    assert message in result.stderr


def test_without_a_terminal_it_shows_size_and_licence_and_stops(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    result = cukit.run("install", "cuda@12.4", stdin="y\n")
    assert result.returncode == 1
    assert "4 packages, 2.0 MB to download\n  licences: Test-1.0" in result.stderr
    assert "pass --yes" in result.stderr
    assert server.ranges_asked(channel.tools) == []


def test_a_person_who_declines_gets_nothing(cukit: Cukit) -> None:
    assert "nothing was installed" in at_a_terminal(cukit, "n")
    assert visible(cukit) == []


def test_a_person_who_agrees_sees_speed_and_time_left(cukit: Cukit, server: Server) -> None:
    server.pause = 0.03
    screen = at_a_terminal(cukit, "y")
    assert "B/s" in screen and " left" in screen
    assert visible(cukit) == ["cuda-12.4.1"]


def test_a_dry_run_lists_the_packages_and_changes_nothing(cukit: Cukit) -> None:
    assert "cuda-nvcc-tools" in cukit.ok("install", "cuda@12.4", "--dry-run").stdout
    assert not (cukit.home / "store").exists()


@pytest.mark.parametrize(
    "files",
    [
        {"../../../../../escaped": b"x"},
        {"lib/up": Symlink("../../../../../.."), "lib/up/escaped": b"x", "out": Symlink("..")},
        {"lib/absolute": Symlink("/")},
        {"lib/here": Symlink(".."), "lib/here/up": Symlink("..")},
        {"hard": HardLink("../../../../../work/escaped")},
    ],
    ids=["dots", "through-link", "absolute-link", "chain-of-links", "hard-link"],
)
def test_an_entry_that_leaves_its_folder_is_refused(
    cukit: Cukit, channel: Channel, tmp_path: Path, files: Files
) -> None:
    channel.add_tools(files)
    assert "leaves the archive's folder" in refusal(cukit, "cuda@12.4")
    assert list(tmp_path.rglob("escaped")) == []


def test_an_absolute_entry_is_refused(cukit: Cukit, channel: Channel, tmp_path: Path) -> None:
    channel.add_tools({str(tmp_path / "escaped"): b"x"})
    assert "leaves the archive's folder" in refusal(cukit, "cuda@12.4")
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(
    "limit, message",
    [("unpacked_bytes = 1000000", "more than 1.0 MB"), ("entries = 3", "more than 3 entries")],
)
def test_an_archive_past_a_limit_is_refused(cukit: Cukit, limit: str, message: str) -> None:
    cukit.write("../home/config/sources.toml", f"[limits]\n{limit}\n")
    assert message in refusal(cukit, "cuda@12.4")


def test_list_available_shows_each_source_that_answers(cukit: Cukit) -> None:
    offers = cukit.json("list", "--available")["available"]
    assert {"tool": "cuda", "version": "12.4.1", "source": "conda-forge"} in offers
    assert {"tool": "cuda", "version": "11.8.0", "source": "nvidia"} in offers


def test_an_install_of_format_1_opens_and_a_newer_one_is_passed_over(cukit: Cukit) -> None:
    receipt = (REPOSITORY / "tests/data/install/receipt-format-1.toml").read_text()
    cukit.write("../home/store/cuda-12.4.1/cukit-install.toml", receipt)
    cukit.write("../home/store/cuda-99.0.0/cukit-install.toml", "format = 2\n")
    assert [row["id"] for row in cukit.json("list")["installed"]] == ["cuda-12.4.1"]
    assert "is for a newer cukit" in cukit.ok("list").stderr


def test_remove_warns_of_a_profile_and_leaves_it(cukit: Cukit) -> None:
    toolkit = install(cukit, "cuda@12.4")
    profile = cukit.write(
        "../home/profiles/old.toml", f"format = 1\ncuda = '{toolkit}/bin/nvcc'\nhost = 'g++'\n"
    )
    assert "the profile `old` uses cuda-12.4.1" in cukit.ok("remove", "cuda@12").stderr
    assert visible(cukit) == [] and profile.is_file()


@pytest.mark.parametrize("name", ["..", "../profiles", ".work", "cuda-1.0"])
def test_remove_takes_nothing_but_an_install(cukit: Cukit, name: str) -> None:
    toolkit = install(cukit, "cuda@12.4")
    own = cukit.write("../home/store/cuda-1.0/notes.txt", "mine")
    assert cukit.run("remove", "cuda-12.4.1", name).returncode != 0
    assert own.is_file()
    assert_whole(toolkit)


def test_a_damaged_install_can_be_removed(cukit: Cukit) -> None:
    (install(cukit, "cuda@12.4") / "cukit-install.toml").write_text("[[")
    cukit.ok("remove", "cuda-12.4.1")
    assert visible(cukit) == []
