"""MSVC without Visual Studio, from a loopback mirror. nvcc.exe is real where a test says so; cl.exe never is."""

import shutil
from pathlib import PureWindowsPath

import pytest

from harness import EXAMPLES, wait_until
from microsoft_mirror import COMPILER, LICENCE, SDK_VERSION, open_package
from mirrors import add_redist_release, zip_bytes
from toolchains import conda_channel, pip_index
from .microsoft import STORE, Microsoft, taken_files
from .real_tools import KEPT, PROJECT, embedded_python, real_toolkit
from .trees import add_studio, add_toolkit
from .wine import Windows

pytestmark = pytest.mark.usefixtures("microsoft")

MSVC = STORE / "msvc-14.44"
PROGRAMS = "VC/Tools/MSVC/14.44.35207/bin/Hostx64/x64"


def installs(windows: Windows) -> list[str]:
    return sorted(folder.name for folder in windows.path(STORE).glob("[!.]*"))


def refusal(windows: Windows, line: str) -> str:
    result = windows.cmd(line)
    assert result.returncode != 0 and not installs(windows), result.stdout + result.stderr
    return result.stderr


def compiler_of_a_build(windows: Windows) -> PureWindowsPath:
    windows.ok("cukit build kernel.cu")
    arguments = windows.calls("nvcc.exe")[-1].arguments
    return PureWindowsPath(arguments[arguments.index("-ccbin") + 1])


def assert_real_cubin(windows: Windows) -> None:
    shutil.copy(EXAMPLES / "add_one/kernel.cu", windows.path("kernel.cu"))
    windows.ok("cukit build kernel.cu --emit cubin -- -arch=sm_90")
    assert "sm_90" in windows.ok("cukit inspect kernel.cubin").stdout
    assert windows.calls("cl.exe")[-1].environment["VSINSTALLDIR"] == f"{MSVC}\\"


def build_with_cmake(windows: Windows, options: str = "", more: str = "") -> None:
    """With the real CMake and Ninja, which cukit must provide."""
    windows.write("CMakeLists.txt", PROJECT + more)
    windows.write("main.cpp", "int main() { return 0; }\n")
    windows.variables.update(CUKIT_MIRROR_PYPI=pip_index(), CUDAARCHS="90")
    assert "from pypi" in windows.ok(f"cukit exec --yes -- cmake -B build {options}").stderr
    windows.ok("cukit exec -- cmake --build build --config Release")


def test_from_nothing_to_a_cubin_and_a_cmake_project(windows: Windows) -> None:
    windows.ok("cukit setup --yes --cuda 13.0", {"CUKIT_MIRROR_PYPI": pip_index()})
    assert_real_cubin(windows)

    windows.ok("cukit env --format nvccbat >nvccbat.bat\ncall nvccbat.bat -ptx kernel.cu")
    assert ".entry add_one(" in windows.path("kernel.ptx").read_text()

    # Left to itself, nvcc.exe climbs from cl.exe to vcvars64.bat and runs it.
    nvcc = STORE / installs(windows)[0] / "bin/nvcc.exe"
    windows.ok(f'{nvcc} -ccbin "{MSVC / PROGRAMS}" -ptx kernel.cu -o plain.ptx')
    assert ".entry add_one(" in windows.path("plain.ptx").read_text()

    build_with_cmake(windows)
    assert b".nv_fatb" in windows.path("build/example.exe").read_bytes()
    assert "-DNDEBUG" in windows.path("build/build.ninja").read_text()
    assert "for Debug" in windows.ok("cukit exec -- cmake --build build --config Debug -- -n").stderr
    assert "-DNDEBUG" not in windows.path("build/build.ninja").read_text()


@pytest.mark.extended
def test_real_nvcc_beside_a_visual_studio_that_is_too_new(windows: Windows) -> None:
    studio = add_studio(windows, 2026, "14.51.36231")
    windows.variables["CUDA_PATH"] = real_toolkit(windows)
    said = windows.ok("cukit setup --yes").stderr
    assert f'setup.exe" modify --installPath "{studio}"' in said
    assert_real_cubin(windows)
    build_with_cmake(windows, '-G "Visual Studio 17 2022" -A x64')
    assert b".nv_fatb" in windows.path("build/Release/example.exe").read_bytes()
    assert "14.51" not in windows.path("build/CMakeCache.txt").read_text()


@pytest.mark.extended
def test_cmake_builds_a_module_for_an_embedded_python(windows: Windows) -> None:
    windows.variables.update(
        CUDA_PATH=real_toolkit(windows),
        WINEPATH=f"{KEPT};{embedded_python(windows)}",
        CUKIT_MIRROR_CONDA_FORGE=conda_channel(),
    )
    windows.ok("cukit setup --yes")
    assert_real_cubin(windows)
    windows.write("module.cu", "#include <patchlevel.h>\n__device__ int minor = PY_MINOR_VERSION;\n")
    module = "find_package(Python REQUIRED Interpreter Development.Module)\nPython_add_library(module MODULE module.cu)\n"
    build_with_cmake(windows, more=module)
    assert rb"store\libpython-" in windows.path("build/module.pyd").read_bytes()


def test_tree_is_microsofts_and_its_script_works_after_a_move(windows: Windows) -> None:
    assert windows.ok("cukit install msvc --yes").stdout.strip() == str(MSVC)
    programs = {file.name for file in windows.path(MSVC / PROGRAMS).iterdir()}
    assert {"cl.exe", "1033", "a b.txt"} <= programs and not {"vctip.exe", "1031", "pgomgr.exe"} & programs
    assert [entry.name for entry in windows.path(MSVC / "Windows Kits/10/bin" / SDK_VERSION).iterdir()] == [
        "x64"
    ]
    assert "19.44.35207" in (found := windows.ok("cukit detect").stdout) and SDK_VERSION in found

    moved = PureWindowsPath(r"C:\Tools (x64) & more")
    windows.path(MSVC).rename(windows.path(moved))
    script = moved / "VC/Auxiliary/Build/vcvarsall.bat"
    # This is how setuptools and PyTorch call it.
    lines = windows.ok(f'set PATH=C:\\own\ncall "{script}" x86_amd64\nset').stdout.splitlines()
    variables = {name.upper(): value for name, _, value in (line.partition("=") for line in lines)}
    assert (variables["VCTOOLSVERSION"], variables["VSCMD_ARG_TGT_ARCH"]) == ("14.44.35207", "x64")
    assert variables["DISTUTILS_USE_SDK"] == "1"
    assert variables["WINDOWSSDKDIR"] == f"{moved}\\Windows Kits\\10\\"
    for name, files in {
        "PATH": ["cl.exe", "link.exe", "rc.exe", "mt.exe", "msvcp140d.dll", "vcomp140.dll"],
        "INCLUDE": ["vcruntime.h", "stdio.h", "Windows.h"],
        "LIB": ["libcmt.lib", "oldnames.lib", "ucrt.lib", "kernel32.lib"],
    }.items():
        folders = [windows.path(folder) for folder in variables[name].split(";") if folder]
        assert [file for file in files if not any((folder / file).exists() for folder in folders)] == []
    for arguments in ("x86", "x64 -vcvars_ver=14.39"):
        assert "only MSVC 14.44.35207 for x64" in refusal(windows, f'call "{script}" {arguments}')


def test_an_old_runtime_gets_a_toolset_whose_programs_run_with_it(windows: Windows) -> None:
    add_toolkit(windows, "13.0.88")
    windows.set_registry(r"Microsoft\VisualStudio\14.0\VC\Runtimes\x64", "Version", "v14.32.31332.00")
    said = windows.ok("cukit setup --yes").stderr
    assert "14.39" in said and "C++ runtime" not in said
    assert "C++ runtime 14.32" in windows.ok("cukit setup --yes --host msvc@14.44").stderr


def test_licence_comes_before_the_question(windows: Windows, microsoft: Microsoft) -> None:
    said = refusal(windows, "cukit install msvc")
    assert said.index(LICENCE) < said.index("a licence for Visual Studio") < said.index("pass --yes")
    assert not [name for name, _ in microsoft.server.requests if name.endswith((".vsix", ".nupkg"))]


def test_setup_without_consent_names_both_ways(windows: Windows) -> None:
    add_toolkit(windows, "12.2.140")
    said = refusal(windows, "cukit setup")
    assert "--yes to install msvc@14.39" in said and "winget install Microsoft.VisualStudio" in said


@pytest.mark.parametrize(
    "line", ["setup --yes --cuda 12.2", "setup --yes --host msvc@2022", "exec --yes -- nvcc a.cu"]
)
def test_older_toolkit_gets_the_toolset_that_it_accepts(windows: Windows, line: str) -> None:
    add_studio(windows, 2022, "14.44.35207")
    add_toolkit(windows, "12.2.140")
    windows.ok(f"cukit {line}")
    assert installs(windows) == ["msvc-14.39"]
    assert compiler_of_a_build(windows).is_relative_to(STORE / "msvc-14.39")


def test_visual_studio_that_suits_comes_first_and_the_rest_can_be_pruned(windows: Windows) -> None:
    studio = add_studio(windows, 2026, "14.39.33519", "14.51.36231")
    add_toolkit(windows, "12.9.86")
    windows.ok("cukit install --yes msvc msvc@19.39 msvc@14.51\ncukit setup --yes")
    assert installs(windows) == ["msvc-14.39", "msvc-14.44", "msvc-14.51"]
    assert compiler_of_a_build(windows).is_relative_to(studio)

    windows.ok("cukit setup --host msvc@14.44\ncukit uninstall msvc@2026\ncukit prune --yes")
    assert installs(windows) == ["msvc-14.44"] and "msvc-14.44" in windows.ok("cukit list").stdout


def test_killed_install_leaves_nothing_and_is_resumed(windows: Windows, microsoft: Microsoft) -> None:
    archive = microsoft.compilers["14.44"]
    microsoft.server.faults[archive.name] = [lambda reply: reply.file(cut_after=1_000_000, stall=True)]
    with windows.start("cukit", "install", "msvc", "--yes") as install:
        downloads = windows.path(STORE / ".work/msvc-14.44/downloads")
        wait_until(lambda: any(file.stat().st_size > 900_000 for file in downloads.glob(archive.parent.name)))
        install.kill()
    assert not installs(windows) and "19.44" not in windows.cmd("cukit detect").stdout

    windows.ok("cukit install msvc --yes")
    assert int(microsoft.server.ranges_asked(archive)[-1][6:-1]) > 900_000
    assert windows.path(MSVC / PROGRAMS / "c1xx.dll").stat().st_size == 2_000_000


def test_wrong_hash_is_refused(windows: Windows, microsoft: Microsoft) -> None:
    for archive in (microsoft.compilers["14.44"], next(microsoft.server.folder.rglob("*.nupkg"))):
        genuine = archive.read_bytes()
        archive.write_bytes(open_package({"other": b""}))
        assert f"{archive.name} is not the file that was expected" in refusal(
            windows, "cukit install msvc -y"
        )
        archive.write_bytes(genuine)


@pytest.mark.parametrize(
    "entry", ["../left.txt", "Contents/VC/%2E%2E/%2E%2E/left.txt", "Contents/VC/..%5C..%5Cleft.txt"]
)
def test_entry_that_leaves_its_folder_is_refused(windows: Windows, microsoft: Microsoft, entry: str) -> None:
    microsoft.mirror.add_package(f"Microsoft.VC.14.44.17.14.{COMPILER}", zip_bytes({entry: b"left"}))
    assert "leaves the archive's folder" in refusal(windows, "cukit install msvc --yes")
    assert not list(windows.path(r"C:\home").rglob("left.txt"))


def test_what_the_manifest_lacks_is_named(windows: Windows, microsoft: Microsoft) -> None:
    for spec in ("msvc@14.41", "msvc@2015"):
        assert "microsoft: it has no such version" in refusal(windows, f"cukit install {spec} --yes")
    del microsoft.mirror.packages["Microsoft.VC.14.39.17.9.CRT.Headers.base", ""]
    microsoft.mirror.add_package(f"Microsoft.VC.14.44.17.14.{COMPILER}", open_package({}))
    assert "no package CRT.Headers.base" in refusal(windows, "cukit install msvc@14.39 --yes")
    assert "hold no cl.exe" in refusal(windows, "cukit install msvc@14.44 --yes")


def test_lock_pins_the_files_unless_visual_studio_has_that_toolset(
    windows: Windows, microsoft: Microsoft
) -> None:
    add_toolkit(windows, "12.9.86", PureWindowsPath(r"C:\staging"))
    toolkit = taken_files(windows.path(r"C:\staging"))
    add_redist_release(
        microsoft.server.folder / "none",
        "12.9.1",
        {"cuda_nvcc": toolkit, "cuda_cudart": {}},
        platform="windows-x86_64",
    )
    windows.write("cukit.toml", 'cuda = "12.9.1"\nhost = "msvc"\nsource = "nvidia"\n')
    windows.ok("cukit lock\ncukit lock --check")
    microsoft.mirror.add_toolset("14.44", {"newer.dll": b""})

    windows.ok("cukit setup --yes")
    assert compiler_of_a_build(windows).is_relative_to(MSVC)
    assert not windows.path(MSVC / PROGRAMS / "newer.dll").exists()

    studio = add_studio(windows, 2022, "14.44.35207")
    windows.ok("cukit uninstall msvc\ncukit install --locked --yes\ncukit setup --yes")
    assert installs(windows) == ["cuda-12.9.1"] and compiler_of_a_build(windows).is_relative_to(studio)


def test_folder_of_downloads_installs_offline(windows: Windows) -> None:
    windows.ok("cukit install msvc@14.39 msvc@14.44 --yes --download-only stick")
    said = windows.ok("cukit install msvc@14.39 --yes --mirror stick", {"CUKIT_OFFLINE": "1"}).stderr
    assert installs(windows) == ["msvc-14.39"] and LICENCE in said
