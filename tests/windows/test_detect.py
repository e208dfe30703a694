"""What cukit.exe finds on a Windows machine."""

import json
from pathlib import PureWindowsPath

from .trees import SDK_VERSION, add_cl, add_studio, add_studio_2008, add_studio_2015, add_toolkit, add_toolset
from .wine import PROGRAMS_X86, Windows


def hosts(windows: Windows) -> set[str]:
    return {f"{host['family']} {host['version']}" for host in windows.json("cukit detect")["hosts"]}


def test_bare_windows_has_nothing(windows: Windows) -> None:
    found = windows.json("cukit detect")
    assert (found["driver"], found["gpus"], found["toolkits"], found["hosts"]) == (None, [], [], [])


def test_every_toolset_of_every_studio_from_2008_to_2026_is_found(windows: Windows) -> None:
    add_studio_2008(windows)
    add_studio_2015(windows)
    add_studio(windows, 2019, "14.29.30133")
    add_studio(windows, 2022, "14.39.33519", "14.44.35207", edition="BuildTools")
    add_studio(windows, 2026, "14.51.36231")
    versions = ["15.0.30729", "19.0.24215", "19.29.30133", "19.39.33519", "19.44.35207", "19.51.36231"]
    assert hosts(windows) == {f"msvc {version}" for version in versions}
    assert SDK_VERSION in windows.ok("cukit detect").stdout


def test_vswhere_is_asked_for_build_tools_and_previews_in_utf8(windows: Windows) -> None:
    studio = PureWindowsPath(r"C:\工具\Preview")
    add_toolset(windows, studio, "14.44.35207")
    listing = [{"installationPath": str(studio), "installationVersion": "17.14.1"}]
    vswhere = PROGRAMS_X86 / "Microsoft Visual Studio/Installer/vswhere.exe"
    windows.add_stand_in(vswhere, f"prints({json.dumps(listing, ensure_ascii=False).encode()!r})")
    assert windows.json("cukit detect")["hosts"][0]["path"].startswith(str(studio))
    assert (
        " ".join(windows.calls("vswhere.exe")[0].arguments)
        == "-all -prerelease -products * -format json -utf8"
    )


def test_open_developer_prompt_counts_although_no_installer_knows_it(windows: Windows) -> None:
    add_cl(windows, PureWindowsPath(r"C:\portable\bin"), "19.44.35207")
    found = windows.json("set PATH=C:\\portable\\bin;%PATH%\ncukit detect")
    assert [host["path"] for host in found["hosts"]] == [r"C:\portable\bin\cl.exe"]


def test_banner_in_chinese_gives_the_version(windows: Windows) -> None:
    banner = "用于 x64 的 Microsoft (R) C/C++ 优化编译器 19.44.35211 版".encode("gbk")
    add_toolset(windows, add_studio(windows, 2022, "14.44.35207"), "14.44.35207", banner)
    assert hosts(windows) == {"msvc 19.44.35211"}


def test_intel_compiler_is_set_up_through_setvars(windows: Windows) -> None:
    oneapi = PROGRAMS_X86 / "Intel/oneAPI"
    banner = b"Intel(R) oneAPI DPC++/C++ Compiler for applications running on Intel(R) 64, Version 2025.1.0 Build 20250317"
    windows.add_stand_in(oneapi / "compiler/2025.1/bin/icx.exe", f"prints(err={banner!r})")
    windows.write(oneapi / "setvars.bat", '@set "SETVARS_COMPLETED=%1"\n@set "PATH=%~dp0compiler;%PATH%"\n')
    add_toolkit(windows, "12.4.131")
    assert hosts(windows) == {"icx 2025.1.0"}
    windows.cmd("cukit check")
    assert windows.calls("nvcc.exe")[-1].environment["SETVARS_COMPLETED"] == "intel64"


def test_toolkits_come_from_variables_registry_and_program_files(windows: Windows) -> None:
    add_toolkit(windows, "12.4.131")
    windows.variables["CUDA_PATH"] = add_toolkit(windows, "12.6.85", PureWindowsPath(r"C:\a"))
    windows.variables["CUDA_PATH_V11_8"] = add_toolkit(windows, "11.8.89", PureWindowsPath(r"C:\b"))
    registered = add_toolkit(windows, "12.9.86", PureWindowsPath(r"C:\c"))
    windows.set_registry(r"NVIDIA Corporation\GPU Computing Toolkit\CUDA\v12.9", "InstallDir", registered)
    found = windows.json("cukit detect")["toolkits"]
    assert sorted(toolkit["version"] for toolkit in found) == ["11.8.89", "12.4.131", "12.6.85", "12.9.86"]


def test_toolkits_come_from_conda_and_pip(windows: Windows) -> None:
    windows.variables["CONDA_PREFIX"] = add_toolkit(
        windows, "12.4.131", PureWindowsPath(r"C:\env\Library")
    ).parent
    add_toolkit(windows, "12.6.85", PureWindowsPath(r"C:\ProgramData\miniforge3\envs\gpu\Library"))
    windows.variables["VIRTUAL_ENV"] = PureWindowsPath(r"C:\venv")
    add_toolkit(windows, "13.0.88", PureWindowsPath(r"C:\venv\Lib\site-packages\nvidia\cu13"))
    add_toolkit(windows, "13.2.51", PureWindowsPath(r"C:\roaming\Python\Python313\site-packages\nvidia\cu13"))
    # Wine sets APPDATA itself, over what it inherits.
    found = windows.json(r"set APPDATA=C:\roaming&& cukit detect")["toolkits"]
    assert sorted(toolkit["version"] for toolkit in found) == ["12.4.131", "12.6.85", "13.0.88", "13.2.51"]
