"""What `cukit exec` gives a build, and what real tools would pass to it."""

import json
import shutil
from pathlib import PureWindowsPath

import pytest

from .trees import add_studio, add_toolkit
from .wine import PROGRAMS_X86, Windows

TOOLSET = "VC/Tools/MSVC/14.44.35207"


@pytest.fixture
def studio(windows: Windows) -> PureWindowsPath:
    """The profile has one flag of its own."""
    toolkit = add_toolkit(windows, "12.9.86")
    windows.write("nvccbat.bat", f'"{toolkit}\\bin\\nvcc" a.cu -DREPAIR -o a\n')
    studio = add_studio(windows, 2022, "14.44.35207")
    windows.ok("cukit profile import nvccbat.bat")
    return studio


def exported(windows: Windows) -> dict[str, str]:
    variables: dict[str, str] = json.loads(windows.ok("cukit env --format json").stdout)["variables"]
    return variables


@pytest.mark.usefixtures("studio")
def test_every_way_to_nvcc_gets_the_profiles_flags(windows: Windows) -> None:
    windows.write("build.bat", '@"%CUDA_HOME%\\bin\\nvcc" one\n@"%CUDACXX%" two\n@nvcc three\n')
    windows.ok(r"cukit exec -- .\build.bat")
    calls = [call.arguments[-2:] for call in windows.calls("nvcc.exe")[-3:]]
    assert calls == [["-DREPAIR", word] for word in ("one", "two", "three")]
    assert windows.path(exported(windows)["CUDA_HOME"] + r"\lib\x64\cudart.lib").exists()


@pytest.mark.usefixtures("studio")
def test_configured_build_keeps_its_profile_outside_exec(windows: Windows) -> None:
    nvcc = exported(windows)["CUDACXX"]
    windows.ok("cukit profile remove default")
    assert windows.run(nvcc, "later").returncode == 0
    call = windows.calls("nvcc.exe")[-1]
    assert (call.arguments[-2:], call.environment["VCTOOLSVERSION"]) == (["-DREPAIR", "later"], "14.44.35207")


def test_short_name_of_the_profiles_compiler_keeps_its_flags(
    windows: Windows, studio: PureWindowsPath
) -> None:
    compiler = studio / TOOLSET / "bin/Hostx64/x64/cl.exe"
    windows.ok(f'for %%f in ("{compiler}") do cukit nvcc -ccbin=%%~sf -c kernel.cu')
    arguments = windows.calls("nvcc.exe")[-1].arguments
    assert "-DREPAIR" in arguments and "~" in arguments[-3]


@pytest.mark.usefixtures("studio")
def test_cmake_of_visual_studio_comes_after_the_users(windows: Windows) -> None:
    folders = exported(windows)["PATH"].split(";")
    assert folders[-1].endswith(r"CMake\bin") and r"C:\cukit" in folders[:-1]


def test_scripts_see_where_any_visual_studio_is(windows: Windows, studio: PureWindowsPath) -> None:
    script = studio / "VC/Auxiliary/Build/vcvarsall.bat"
    windows.write(script, '@set "SEEN=%VS2026INSTALLDIR%"\n' + windows.path(script).read_text())
    windows.ok("cukit nvcc x", {"VS2026INSTALLDIR": r"C:\vs", "VS_UNICODE_OUTPUT": "1234"})
    environment = windows.calls("nvcc.exe")[-1].environment
    assert environment["SEEN"] == r"C:\vs" and "VS_UNICODE_OUTPUT" not in environment


def test_compiler_is_found_under_msbuild(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    assert windows.json("cukit detect", {"VS_UNICODE_OUTPUT": "1234"})["hosts"][0]["version"] == "19.44.35207"


def test_message_in_the_consoles_code_page_stays_readable(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    toolkit = add_toolkit(windows, "12.9.86")
    said = "fatal error C1083: Datei kann nicht geöffnet werden".encode("cp437")
    windows.add_stand_in(toolkit / "bin/nvcc.exe", f"nvcc('12.9.86', {said!r})")
    assert "nicht geöffnet" in windows.cmd("cukit check").stdout


def test_cccl_of_conda_is_found(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    library = add_toolkit(windows, "12.9.86", PureWindowsPath(r"C:\env\Library"))
    windows.write(library / "include/targets/x64/thrust/version.h", "")
    windows.variables["CONDA_PREFIX"] = library.parent
    assert "thrust" in windows.json("cukit detect")["toolkits"][0]["components"]
    windows.ok("cukit nvcc x")
    assert windows.calls("nvcc.exe")[-1].environment["INCLUDE"].endswith(r"Library\include\targets\x64")


def test_libraries_of_conda_are_where_pytorch_looks(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    library = add_toolkit(windows, "12.9.86", PureWindowsPath(r"C:\env\Library"))
    windows.path(library / "lib/x64/cudart.lib").rename(windows.path(library / "lib/cudart.lib"))
    windows.path(library / "lib/x64").rmdir()
    windows.variables["CONDA_PREFIX"] = library.parent
    assert windows.path(exported(windows)["CUDA_HOME"] + r"\lib\x64\cudart.lib").exists()


def test_cmake_is_kept_from_a_newer_visual_studio(windows: Windows, studio: PureWindowsPath) -> None:
    assert "CMAKE_GENERATOR" not in exported(windows)
    add_studio(windows, 2026, "14.51.36231")
    assert exported(windows)["CMAKE_GENERATOR"] == f"Visual Studio 17 {studio.parent.name}"


@pytest.mark.usefixtures("studio")
def test_another_compiler_gets_none_of_the_profiles_environment(windows: Windows) -> None:
    other = add_studio(windows, 2019, "14.29.30133") / "VC/Tools/MSVC/14.29.30133/bin/Hostx64/x64"
    windows.ok(f'cukit nvcc -ccbin "{other}" x')
    assert "14.44" not in str(windows.calls("nvcc.exe")[-1].environment)


def test_library_without_its_lib_is_named(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    toolkit = add_toolkit(windows, "13.0.88")
    for name in ("include/cublas_v2.h", "bin/x64/cublas64_13.dll"):
        windows.write(toolkit / name, "")
    windows.write("kernel.cu", "#include <cublas_v2.h>\n")
    assert "has cublas64_13.dll but no cublas.lib" in windows.cmd("cukit build kernel.cu").stderr


def test_home_and_source_may_lie_on_a_share(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    add_toolkit(windows, "12.9.86")
    windows.path(r"C:\share").mkdir()
    shutil.copy(windows.path("kernel.cu"), windows.path(r"C:\share"))
    server = windows.prefix / "dosdevices/unc/server"
    if not server.exists():
        server.mkdir(parents=True)
        (server / "share").symlink_to(windows.path(r"C:\share"))
    windows.variables["CUKIT_HOME"] = r"\\server\share\home"
    windows.ok(r"cukit build \\server\share\kernel.cu")
    assert windows.path(r"C:\share\home\profiles\default.toml").exists()
    assert not windows.path(r"C:\server").exists()


def test_setup_runs_microsofts_installer_for_a_toolset_too_old_to_download(windows: Windows) -> None:
    studio = add_studio(windows, 2022, "14.16.27023", "14.44.35207")
    add_toolkit(windows, "10.0.130")
    toolset = windows.path(studio / "VC/Tools/MSVC/14.16.27023")
    toolset.rename(windows.path("download"))
    installer = PROGRAMS_X86 / "Microsoft Visual Studio/Installer/setup.exe"
    windows.add_stand_in(installer, f"moves({str(windows.path('download'))!r}, {str(toolset)!r})")
    for flags in ("", "--yes --no-install", "--yes --dry-run"):
        assert "setup.exe" in windows.cmd(f"cukit setup {flags}").stderr
    assert not windows.calls("setup.exe")
    assert "14.16.27023" in windows.ok("cukit setup --yes").stdout
    (call,) = windows.calls("setup.exe")
    assert call.arguments[:3] == ["modify", "--installPath", str(studio)] and "--passive" in call.arguments
    assert "Microsoft.VisualStudio.Component.VC.v141.x86.x64" in call.arguments


@pytest.mark.usefixtures("studio")
def test_saved_environment_keeps_the_path_of_the_window_that_calls_it(windows: Windows) -> None:
    windows.ok('set PATH=%PATH%;"C:\\then"\ncukit env --format cmd >cuda.bat')
    path = windows.ok("set PATH=C:\\now\ncall cuda.bat\necho %PATH%").stdout.strip().split(";")
    assert r"C:\now" in path and r"C:\then" not in path and path[-1].endswith(r"CMake\bin")
