"""Fetching MSVC on Linux, for a Windows machine. tests/windows installs and uses it."""

import json
import re
from pathlib import Path

import pytest

from harness import Cukit
from installing import install, refusal
from microsoft_mirror import COMPILER, LICENCE, MicrosoftMirror, open_package
from mirrors import Server, add_wheel_release

FOR_WINDOWS = ("--platform", "windows-x86_64")
PROJECT = 'cuda = 13\nhost = "msvc"\nsource = "pypi"\nplatforms = ["windows-x86_64"]\n'


@pytest.fixture
def mirror(cukit: Cukit, server: Server) -> MicrosoftMirror:
    mirror = MicrosoftMirror(server.folder / "microsoft")
    for toolset in ("14.29", "14.39", "14.44", "14.51"):
        mirror.add_toolset(toolset)
    mirror.add_sdk()
    cukit.write("../home/config/sources.toml", mirror.sdk_facts)
    return mirror


def planned(cukit: Cukit, *arguments: str) -> str:
    return cukit.ok("install", *arguments, *FOR_WINDOWS, "--dry-run").stdout


def archives(folder: Path) -> dict[Path, bytes]:
    files = [*folder.rglob("*.vsix"), *folder.rglob("*.nupkg")]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_downloads_make_a_mirror_that_grows(cukit: Cukit, mirror: MicrosoftMirror) -> None:
    for spec in ("msvc@14.39", "msvc@14.44", "msvc@14.51"):
        stick = install(cukit, spec, *FOR_WINDOWS, "--download-only", "stick")
    assert len(archives(stick)) == 3 * 6 + 2 and archives(stick).items() <= archives(mirror.folder).items()

    online = planned(cukit, "msvc@14.39", "msvc@14.51")
    cukit.environment["CUKIT_OFFLINE"] = "1"
    del cukit.environment["CUKIT_MIRROR_MICROSOFT"]
    cukit.write("../home/settings.toml", f"[mirrors]\nmicrosoft = '{stick}'\n")
    assert planned(cukit, "msvc@14.39", "msvc@14.51") == online
    assert f"Visual Studio Build Tools 2022 ({LICENCE})" in online and "Build Tools 2026" in online


@pytest.mark.usefixtures("mirror")
def test_each_way_to_name_a_toolset(cukit: Cukit) -> None:
    for spec, toolset in {
        "msvc@14.39.33519": "14.39",
        "MSVC@19.39": "14.39",
        "msvc-14.39": "14.39",
        "msvc@2019": "14.29",
        "msvc@14.51": "14.51",
    }.items():
        assert planned(cukit, spec).startswith(f"msvc-{toolset} from microsoft: 8 packages"), spec
    listed = cukit.json("list", "--available", "--source", "microsoft", *FOR_WINDOWS)["available"]
    assert {offer["version"] for offer in listed} == {"14.29", "14.39", "14.44"}
    assert "--platform windows-x86_64 --download-only" in refusal(cukit, "msvc@14.44")


def test_preview_comes_only_by_its_number(cukit: Cukit, server: Server, mirror: MicrosoftMirror) -> None:
    mirror.add_toolset("14.52")
    add_wheel_release(server.folder / "pypi", "13.3.0", "13.3.33")
    assert "msvc-14.51 " in planned(cukit, "cuda@13.3", "msvc@2026")
    assert planned(cukit, "msvc@14.52").startswith("msvc-14.52 ")


def test_toolset_without_a_runtime_takes_its_channels_newest(cukit: Cukit, mirror: MicrosoftMirror) -> None:
    del mirror.packages["Microsoft.VC.14.39.17.9.CRT.Redist.X64.base", ""]
    mirror.write_manifests()
    assert "Microsoft.VC.14.44.17.14.CRT.Redist.X64.base" in planned(cukit, "msvc@14.39")


def test_toolset_that_came_twice_is_the_later_one(cukit: Cukit, mirror: MicrosoftMirror) -> None:
    mirror.add_package(f"Microsoft.VC.14.29.16.9.{COMPILER}", open_package({}))
    assert f"Microsoft.VC.14.29.16.11.{COMPILER}" in planned(cukit, "msvc@14.29")


@pytest.mark.parametrize("file", ["channel", "VisualStudio.vsman"])
def test_page_that_is_no_manifest_is_named(cukit: Cukit, mirror: MicrosoftMirror, file: str) -> None:
    for text in ("<html>Sign in</html>", "[]", json.dumps({"channelItems": [], "other": []})):
        for path in mirror.folder.rglob(file):
            path.write_text(text)
        said = refusal(cukit, "msvc@14.44", *FOR_WINDOWS, "--download-only", "stick")
        assert f"{file} is not one of Visual Studio's manifests" in said


@pytest.mark.usefixtures("mirror")
def test_lock_pins_msvc_for_windows_and_one_without_it_still_serves(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    cukit.write("cukit.toml", PROJECT)
    cukit.ok("lock")
    lock = (cukit.folder / "cukit.lock").read_text()
    assert re.findall(r'tool = "msvc"\nversion = "(.*)"\n.*\nplatform = "(.*)"', lock) == [
        ("14.44", "windows-x86_64")
    ]
    assert len(archives(install(cukit, "--locked", *FOR_WINDOWS, "--download-only", "stick"))) == 8

    cukit.write("cukit.lock", lock[: lock.index('[[install]]\ntool = "msvc"')])
    cukit.ok("lock", "--check")
    assert "msvc" not in planned(cukit)


def test_without_a_mirror_each_file_comes_from_its_own_server(
    cukit: Cukit, server: Server, mirror: MicrosoftMirror
) -> None:
    servers = {"channel_address": "vs", "address": "download", "nuget_address": "v3-flatcontainer"}
    facts = "[microsoft]\n"
    for key, tree in servers.items():
        (server.folder / key).mkdir()
        (mirror.folder / tree).rename(server.folder / key / tree)
        facts += f"{key} = '{server.address}/{key}'\n"
    cukit.write("../home/config/sources.toml", facts + mirror.sdk_facts)
    del cukit.environment["CUKIT_MIRROR_MICROSOFT"]
    assert len(archives(install(cukit, "msvc@14.44", *FOR_WINDOWS, "--download-only", "stick"))) == 8

    # A lock file cannot lead to any other package on NuGet.
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    cukit.write("cukit.toml", PROJECT)
    cukit.ok("lock")
    nuget = server.folder / "nuget_address/v3-flatcontainer"
    (nuget / "microsoft.windows.sdk.cpp.x64").rename(nuget / "other")
    lock = (cukit.folder / "cukit.lock").read_text()
    cukit.write("cukit.lock", lock.replace("/microsoft.windows.sdk.cpp.x64/", "/other/"))
    assert "/address/v3-flatcontainer/other/" in refusal(cukit, *FOR_WINDOWS, "--download-only", "second")
