"""From a plain cmd window to a compile: the choice of toolset, and vcvars."""

import shutil
from pathlib import PureWindowsPath

import pytest

from .stand_ins import Call
from .trees import SDK, add_studio, add_studio_2008, add_studio_2015, add_toolkit, vcvars_runs
from .wine import Windows

THREE_TOOLSETS = ("14.29.30133", "14.39.33519", "14.44.35207")
VCVARSALL = "VC/Auxiliary/Build/vcvarsall.bat"


def build(windows: Windows) -> Call:
    windows.ok("cukit build kernel.cu")
    return windows.calls("nvcc.exe")[-1]


def value_after(call: Call, option: str) -> str:
    return call.arguments[call.arguments.index(option) + 1]


@pytest.mark.parametrize(
    ("cuda", "toolset"),
    [("11.4.152", "14.29.30133"), ("12.2.140", "14.39.33519"), ("12.9.86", "14.44.35207")],
)
def test_newest_toolset_that_the_toolkit_accepts_is_chosen(windows: Windows, cuda: str, toolset: str) -> None:
    studio = add_studio(windows, 2022, *THREE_TOOLSETS)
    add_toolkit(windows, cuda)
    call = build(windows)
    assert value_after(call, "-ccbin") == str(studio / "VC/Tools/MSVC" / toolset / "bin/Hostx64/x64/cl.exe")
    assert call.environment["VCTOOLSVERSION"] == toolset
    assert "--use-local-env" in call.arguments


def test_2019_is_chosen_over_a_2026_that_is_too_new(windows: Windows) -> None:
    add_studio(windows, 2026, "14.51.36231")
    add_studio(windows, 2019, "14.29.30133")
    add_toolkit(windows, "13.0.88")
    assert build(windows).environment["VCTOOLSVERSION"] == "14.29.30133"


def test_2026_serves_a_toolkit_that_is_new_enough(windows: Windows) -> None:
    add_studio(windows, 2026, "14.51.36231")
    add_toolkit(windows, "13.2.78")
    assert build(windows).environment["VCTOOLSVERSION"] == "14.51.36231"


def test_build_tools_alone_are_enough(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207", edition="BuildTools")
    add_toolkit(windows, "12.9.86")
    assert "BuildTools" in build(windows).environment["INCLUDE"]


def test_2015_is_set_up_for_amd64(windows: Windows) -> None:
    studio = add_studio_2015(windows)
    add_toolkit(windows, "8.0.61")
    call = build(windows)
    assert call.environment["PATH"].startswith(str(studio / "VC/bin/amd64"))
    assert value_after(call, "--cl-version") == "2015"


def test_2008_with_cuda_3_2_goes_through_vcvars32(windows: Windows) -> None:
    studio = add_studio_2008(windows)
    add_toolkit(windows, "3.2")
    call = build(windows)
    assert call.environment["INCLUDE"] == str(studio / "VC/INCLUDE")
    assert (value_after(call, "--cl-version"), value_after(call, "--machine")) == ("2008", "32")


def test_toolset_above_the_ceiling_gets_the_component_and_the_toolkit_that_would_fit(
    windows: Windows,
) -> None:
    studio = add_studio(windows, 2022, "14.44.35207")
    add_toolkit(windows, "12.2.140")
    result = windows.cmd("cukit build kernel.cu")
    assert result.returncode == 3
    assert f'setup.exe" modify --installPath "{studio}"' in result.stderr
    assert "--add Microsoft.VisualStudio.Component.VC.14.39.17.9.x86.x64" in result.stderr
    assert "12.4" in result.stderr


def test_floor_in_the_standard_library_counts_where_nvidia_has_no_objection(windows: Windows) -> None:
    studio = add_studio(windows, 2022, "14.39.33519", "14.44.35207")
    windows.write(studio / "VC/Tools/MSVC/14.44.35207/include/yvals_core.h", "expected CUDA 12.8 or newer.")
    add_toolkit(windows, "12.6.85")
    assert build(windows).environment["VCTOOLSVERSION"] == "14.39.33519"


def test_studio_without_cpp_gets_the_command_that_adds_the_workload(windows: Windows) -> None:
    studio = add_studio(windows, 2022)
    add_toolkit(windows, "12.9.86")
    result = windows.cmd("cukit build kernel.cu")
    assert result.returncode == 3
    assert f'--installPath "{studio}" --add Microsoft.VisualStudio.Workload.NativeDesktop' in result.stderr


def test_no_studio_gets_the_command_that_installs_the_build_tools(windows: Windows) -> None:
    add_toolkit(windows, "12.9.86")
    assert (
        "winget install Microsoft.VisualStudio.2022.BuildTools" in windows.cmd("cukit build kernel.cu").stderr
    )


@pytest.fixture
def studio(windows: Windows) -> PureWindowsPath:
    add_toolkit(windows, "12.9.86")
    return add_studio(windows, 2022, "14.44.35207")


def test_vcvars_runs_once_and_again_after_an_update(windows: Windows, studio: PureWindowsPath) -> None:
    windows.ok("cukit build kernel.cu\ncukit nvcc -c kernel.cu\ncukit-nvcc -c kernel.cu")
    assert vcvars_runs(windows) == ["x64 -vcvars_ver=14.44.35207"]
    windows.write(studio / "Common7/IDE/devenv.isolation.ini", "InstallationVersion=17.14.2\n")
    windows.ok("cukit nvcc -c kernel.cu\ncukit nvcc -c kernel.cu")
    assert len(vcvars_runs(windows)) == 2


def test_toolset_that_is_here_but_fails_is_not_advised_again(
    windows: Windows, studio: PureWindowsPath
) -> None:
    shutil.rmtree(windows.path(SDK))
    result = windows.cmd("cukit check", {"STAND_IN_STATUS": "2"})
    assert "add a Windows SDK" in result.stdout and str(studio) + '" --add' not in result.stdout


def test_update_that_replaces_the_toolset_is_followed(windows: Windows, studio: PureWindowsPath) -> None:
    build(windows)
    toolsets = windows.path(studio / "VC/Tools/MSVC")
    (toolsets / "14.44.35207").rename(toolsets / "14.44.35300")
    assert build(windows).environment["VCTOOLSVERSION"] == "14.44.35300"


@pytest.mark.usefixtures("studio")
def test_exec_gives_the_environment_and_path_does_not_grow(windows: Windows) -> None:
    windows.ok("cukit exec -- nvcc once\ncukit exec -- cukit exec -- cukit exec -- nvcc thrice")
    once, thrice = [call.environment for call in windows.calls("nvcc.exe")[-2:]]
    assert (once["VCTOOLSVERSION"], once["DISTUTILS_USE_SDK"]) == ("14.44.35207", "1")
    assert (once["PATH"], once["INCLUDE"]) == (thrice["PATH"], thrice["INCLUDE"])


@pytest.mark.usefixtures("studio")
def test_prompt_of_another_toolset_is_not_remembered(windows: Windows) -> None:
    windows.ok(
        "cukit build kernel.cu", {"INCLUDE": r"C:\other", "VCToolsVersion": "14.16.1", "VSCMD_VER": "17.0"}
    )
    inside = windows.calls("nvcc.exe")[-1].environment
    assert inside["VCTOOLSVERSION"] == "14.44.35207" and inside["INCLUDE"].endswith(r";C:\other")
    outside = build(windows).environment
    assert "other" not in outside["INCLUDE"] and outside["VSCMD_VER"] == "17.0"


def test_noise_of_vcvars_sets_no_variable(windows: Windows, studio: PureWindowsPath) -> None:
    windows.add_stand_in(r"C:\noise.exe", r"prints(b'odd=\xff', b'warning')")
    script = windows.path(studio / VCVARSALL).read_text()
    windows.write(studio / VCVARSALL, "@echo NOISE=1\n@C:\\noise.exe\n" + script)
    environment = build(windows).environment
    assert environment["VCTOOLSVERSION"] == "14.44.35207" and not {"NOISE", "ODD"} & set(environment)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("@echo [ERROR:VsDevCmd.bat] Toolset directory was not found.\n@exit /b 1", "failed"),
        ("@echo The specified configuration type is missing.", "set up no compiler"),
        (
            "@set VCToolsVersion=14.16.1\n@set INCLUDE=C:\\old",
            "set up toolset 14.16.1 rather than 14.44.35207",
        ),
    ],
)
def test_vcvars_that_fails_is_named(
    windows: Windows, studio: PureWindowsPath, script: str, expected: str
) -> None:
    build(windows)
    windows.write(studio / VCVARSALL, script + "\n")
    result = windows.cmd("cukit nvcc -c kernel.cu")
    assert result.returncode == 3
    assert f"vcvarsall.bat {expected}" in result.stderr
    assert script.splitlines()[0].removeprefix("@echo ") in result.stderr or script.startswith("@set")


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (b"probe.cu\r\n", "ended with code 2 and no message"),
        (b"probe.cu\r\nHinweis\r\nx.h(3): Fehler C2065: nicht deklariert\r\n", "x.h(3): Fehler C2065"),
        (b"probe.cu\r\nZugriff verweigert\r\n", "Zugriff verweigert"),
    ],
    ids=["silent", "translated", "unknown"],
)
def test_failed_probe_names_its_cause(windows: Windows, printed: bytes, cause: str) -> None:
    add_studio(windows, 2022, "14.44.35207")
    windows.add_stand_in(add_toolkit(windows, "13.0.88") / "bin/nvcc.exe", f"nvcc('13.0.88', {printed!r})")
    assert cause in windows.cmd("cukit build kernel.cu").stderr


def test_windows_on_arm_is_told_what_it_gets(windows: Windows) -> None:
    add_studio(windows, 2022, "14.44.35207")
    add_toolkit(windows, "13.0.88")
    change = r'reg add "HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment" /f /v PROCESSOR_ARCHITECTURE /d'
    windows.ok(f"{change} ARM64")
    try:
        said = [windows.cmd("cukit setup").stderr, windows.cmd("cukit doctor").stdout]
    finally:
        windows.ok(f"{change} AMD64")
    assert all("builds x64 programs only" in " ".join(text.split()) for text in said)
