"""Read-only homes, no home, other people's stores, and stores that have been moved."""

import os
import shutil
from pathlib import Path

import pytest

from harness import EXAMPLES, PROGRAM, Cukit, Result, Word
from installing import install, visible
from machines import copy_of_toolkit, require_bwrap
from mirrors import PLACEHOLDER, Channel, Server
from profiles import GXX, NVCC, profile_file

GCC_FOLDER = "lib/gcc/x86_64-conda-linux-gnu/13.3.0"
KERNEL = EXAMPLES / "add_one/kernel.cu"


def read_only(cukit: Cukit, folders: list[Path], *arguments: Word) -> Result:
    """Mounts the folders read-only, which also binds root."""
    require_bwrap()
    mounts = [word for folder in folders for word in ("--ro-bind", str(folder), str(folder))]
    return cukit.run_program(["bwrap", "--dev-bind", "/", "/", *mounts, PROGRAM, *arguments])


def assert_all_but_installing_works(cukit: Cukit, folders: list[Path]) -> None:
    commands: list[list[Word]] = [
        ["exec", "--", "nvcc", "-c", KERNEL, "-o", "kernel.o"],
        ["nvcc", "-c", KERNEL, "-o", "kernel.o"],
    ]
    for line in ("env", "setup", "list", "profile show", "profile list", "cache stats"):
        commands.append([*line.split()])
    for command in commands:
        result = read_only(cukit, folders, *command)
        assert result.returncode == 0, (command, result.stderr)
    assert (cukit.folder / "kernel.o").stat().st_size > 0


def test_a_read_only_home_serves_with_its_profile(cukit: Cukit, server: Server) -> None:
    cukit.environment |= {"HOME": str(cukit.folder), "XDG_CACHE_HOME": str(cukit.folder / ".cache")}
    cukit.ok("config", "--cuda", NVCC, "--host", GXX)
    assert_all_but_installing_works(cukit, [cukit.home])
    assert str(cukit.folder / ".cache") in read_only(cukit, [cukit.home], "env").stdout
    cukit.write("cukit.toml", 'arch = ["sm_86"]\n')
    assert read_only(cukit, [cukit.home], "nvcc", "-ptx", KERNEL).returncode == 0
    assert ".target sm_86" in (cukit.folder / "kernel.ptx").read_text()
    result = read_only(cukit, [cukit.home], "install", "--yes", "cuda@12.4")
    assert result.returncode == 1 and "set CUKIT_HOME" in result.stderr


def test_a_home_folder_that_cannot_be_made_is_replaced_by_a_private_one(cukit: Cukit, tmp_path: Path) -> None:
    (tmp_path / "locked").mkdir()
    unset = dict.fromkeys(["CUKIT_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"])
    cukit.environment = cukit.environment_with({**unset, "HOME": tmp_path / "locked/nobody"})
    assert_all_but_installing_works(cukit, [tmp_path / "locked"])
    assert (cukit.temporary / f"cukit-user-{os.getuid()}").stat().st_mode & 0o777 == 0o700


def test_a_user_without_a_home_gets_no_folder_that_others_can_enter(cukit: Cukit) -> None:
    require_bwrap()
    unset = dict.fromkeys(["HOME", "CUKIT_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"])
    command: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", "/dev/null", "/etc/passwd"]
    command += ["--unshare-user", "--uid", "54321", PROGRAM]
    assert "cukit-user-54321" in cukit.program_ok([*command, "env"], unset).stdout
    (cukit.temporary / "cukit-user-54321").chmod(0o777)
    assert "this user has no home folder" in cukit.run_program([*command, "env"], unset).stderr


@pytest.fixture
def shared(cukit: Cukit, channel: Channel, server: Server, tmp_path: Path) -> Path:
    """An administrator's store with CUDA 12.4.1, which the user's settings name."""
    channel.add_cublas()
    store = Path(
        cukit.ok("install", "--yes", "cuda@12.4", env={"CUKIT_HOME": tmp_path / "admin"}).stdout.strip()
    ).parent
    cukit.write("../home/settings.toml", f"stores = ['{store}']\n")
    server.requests.clear()
    return store


def test_a_shared_install_is_used_and_never_removed(cukit: Cukit, server: Server, shared: Path) -> None:
    assert read_only(cukit, [shared], "install", "cuda@12").stdout.strip() == str(shared / "cuda-12.4.1")
    assert server.requests == [] and visible(cukit) == []
    assert [row["shared"] for row in cukit.json("list")["installed"]] == [True]
    assert "is in a shared store" in cukit.run("uninstall", "cuda-12.4.1").stderr
    assert (shared / "cuda-12.4.1/bin/nvcc").is_file()


def test_a_shared_toolkit_is_copied_to_grow(cukit: Cukit, server: Server, shared: Path) -> None:
    result = read_only(cukit, [shared], "install", "--yes", "cuda@12", "--with", "cublas")
    own = Path(result.stdout.strip())
    assert own == cukit.home / "store/cuda-12.4.1" and (own / "include/cublas_v2.h").is_file()
    assert [name for name, _ in server.requests if name.endswith(".conda")] == [
        "libcublas-dev-12.4.5-h0_0.conda"
    ]
    assert install(cukit, "cuda@12") == own
    cukit.ok("uninstall", "cuda@12")
    assert install(cukit, "cuda@12") == shared / "cuda-12.4.1"


def test_setup_moves_the_profile_to_the_copy_that_has_the_component(
    probed: Cukit, channel: Channel, server: Server, tmp_path: Path
) -> None:
    channel.add("cuda-nvprune", "12.4.127", {"bin/nvprune": b""})
    admin = {"CUKIT_HOME": tmp_path / "admin"}
    installed = Path(probed.ok("install", "--yes", "cuda@12.4", env=admin).stdout.strip())
    receipt = (installed / "cukit-install.toml").read_text()
    shutil.rmtree(installed)
    copy_of_toolkit(installed).joinpath("cukit-install.toml").write_text(receipt)
    (installed / "bin/nvprune").unlink(missing_ok=True)
    probed.environment["CUKIT_STORES"] = str(installed.parent)
    probed.ok("config", "--cuda", installed, "--host", GXX)
    probed.ok("setup", "--yes", "--with", "nvprune")
    assert str(probed.home / "store/cuda-12.4.1") in profile_file(probed).read_text()


def test_toolkits_in_every_store_are_detected(cukit: Cukit, tmp_path: Path) -> None:
    toolkit = copy_of_toolkit(tmp_path / "admin/store/cuda-13.0.2")
    found = cukit.json("detect", env={"CUKIT_STORES": f"{tmp_path}/absent:{tmp_path}/admin"})["toolkits"]
    assert [row["layout"] for row in found if row["root"] == str(toolkit)] == ["store"]


def move_home(cukit: Cukit) -> None:
    cukit.home = cukit.home.rename(cukit.home.with_name("new home"))
    cukit.environment["CUKIT_HOME"] = str(cukit.home)


@pytest.fixture
def gcc(cukit: Cukit, channel: Channel, server: Server) -> Path:
    """An installed compiler that hands over to the system's, and has its folder in two text files."""
    channel.add_gcc("13.3.0")
    files = {
        "bin/x86_64-conda-linux-gnu-g++": f'#!/bin/sh\nexec {GXX} "$@"\n# {PLACEHOLDER}\n'.encode(),
        f"{GCC_FOLDER}/specs": f"*link:\n-rpath {PLACEHOLDER}/lib\n".encode(),
    }
    channel.add("gxx_impl_linux-64", "13.3.0", files, relocated=dict.fromkeys(files, "text"))
    folder = install(cukit, "gcc@13")
    cukit.environment["CUKIT_OFFLINE"] = "1"
    return folder


def assert_repaired(cukit: Cukit, old: Path) -> None:
    new = cukit.home / "store" / old.name
    specs = (new / GCC_FOLDER / "specs").read_text()
    assert "-rpath " + str(new).replace(" ", "\\ ") + "/lib" in specs and specs.count("*cpp:") == 1
    assert str(new) in (new / "bin/g++").read_text() and os.access(new / "bin/g++", os.X_OK)
    assert "moved" not in cukit.ok("list").stderr


def test_a_moved_store_says_so_and_install_repairs_it_offline(cukit: Cukit, gcc: Path) -> None:
    move_home(cukit)
    assert (
        f"was moved from {gcc}; you can repair it with `cukit install gcc-13.3.0`" in cukit.ok("list").stderr
    )
    cukit.ok("install", "gcc-13.3.0")
    assert_repaired(cukit, gcc)


def test_a_profile_follows_its_store_which_the_next_compile_repairs(cukit: Cukit, gcc: Path) -> None:
    profile_file(cukit).parent.mkdir()
    profile_file(cukit).write_text(f"cuda = '{NVCC.parents[1]}'\nhost = '{gcc}/bin/g++'\n")
    move_home(cukit)
    assert "was moved from" in cukit.ok("nvcc", "-c", KERNEL).stderr
    assert_repaired(cukit, gcc)


def test_a_store_that_is_reached_through_a_link_has_not_moved(
    cukit: Cukit, gcc: Path, tmp_path: Path
) -> None:
    (tmp_path / "link").symlink_to(cukit.home)
    assert cukit.ok("list", env={"CUKIT_HOME": tmp_path / "link"}).stderr == ""


def test_a_moved_shared_store_is_left_to_its_owner(cukit: Cukit, gcc: Path, tmp_path: Path) -> None:
    cukit.environment["CUKIT_STORES"] = str(shutil.move(gcc.parent, tmp_path / "mounted"))
    assert "its owner can repair it" in cukit.ok("list").stderr
    assert install(cukit, "gcc@13") == tmp_path / "mounted" / gcc.name and visible(cukit) == []
