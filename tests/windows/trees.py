"""Visual Studios and toolkits laid out like real ones, with stand-ins for their programs."""

import json
import shutil
from pathlib import PureWindowsPath

from harness import REPOSITORY
from .wine import PROGRAMS, PROGRAMS_X86, Windows

SDK = PROGRAMS_X86 / "Windows Kits/10"
SDK_VERSION = "10.0.22621.0"
VCVARS_LOG = r"C:\vcvars-runs.txt"
ENGLISH_BANNER = "Microsoft (R) C/C++ Optimizing Compiler Version {} for x64"
# Each toolset's floor, as its yvals_core.h words it.
LEAST_CUDA = {"14.16": "10.0", "14.29": "10.1 Update 2", "14.39": "11.6", "14.44": "12.4", "14.51": "13.2"}
STANDARD_HEADERS = """assert.h crtdefs.h ctype.h limits.h math.h stddef.h stdio.h stdlib.h string.h time.h ciso646
    cmath cstdarg cstddef cstdint cstdio cstdlib cstring functional memory new string type_traits utility vector version"""
SYSTEM_LIBRARIES = "kernel32 user32 gdi32 winspool shell32 ole32 oleaut32 uuid comdlg32 advapi32"

VCVARSALL = rf"""@echo off
>>{VCVARS_LOG} echo %*
echo ** Visual Studio Developer Command Prompt
pushd "%~dp0..\..\.."
set "VSINSTALLDIR=%CD%\"
popd
set /p VCToolsVersion=<"%~dp0Microsoft.VCToolsVersion.default.txt"
if "%2"=="-vcvars_ver" set "VCToolsVersion=%3"
set "VCToolsInstallDir=%VSINSTALLDIR%VC\Tools\MSVC\%VCToolsVersion%\"
set "WindowsSdkDir={SDK}\"
set "VSCMD_VER=17.0"
set "__VSCMD_PREINIT_PATH=%PATH%"
set "VCINSTALLDIR=%VSINSTALLDIR%VC\"
set "VisualStudioVersion=17.0"
set "VSCMD_ARG_TGT_ARCH=x64"
set "Platform=x64"
set "WindowsSDKVersion={SDK_VERSION}\"
set "PATH=%VCToolsInstallDir%bin\HostX64\x64;{SDK}\bin\{SDK_VERSION}\\x64;%PATH%"
set "PATH=%PATH%;%VSINSTALLDIR%Common7\IDE\CommonExtensions\Microsoft\CMake\CMake\bin"
set "LIB=%VCToolsInstallDir%lib\x64;{SDK}\Lib\{SDK_VERSION}\\um\x64;%LIB%"
set "INCLUDE=%VCToolsInstallDir%include;{SDK}\Include\{SDK_VERSION}\ucrt;%INCLUDE%"
set "EXTERNAL_INCLUDE=%INCLUDE%"
echo [vcvarsall.bat] Environment initialized for: '%1'
exit /b 0
"""


def add_cl(
    windows: Windows, folder: PureWindowsPath, version: str, banner: bytes | None = None, fault: str = ""
) -> None:
    printed = banner or ENGLISH_BANNER.format(version).encode()
    windows.add_stand_in(folder / "cl.exe", f"cl({version!r}, {printed!r}, {fault!r})", "msvc")


def add_linkers(windows: Windows, folder: PureWindowsPath) -> None:
    for name in ("link.exe", "lib.exe", "rc.exe", "mt.exe"):
        windows.add_stand_in(folder / name, "link()", "msvc")


def add_sdk(windows: Windows) -> None:
    headers = SDK / "Include" / SDK_VERSION
    windows.write(headers / "um/Windows.h", "")
    for name in STANDARD_HEADERS.split():
        windows.write(headers / "ucrt" / name, "#include <corecrt.h>\n")
    for name in SYSTEM_LIBRARIES.split():
        windows.write(SDK / "Lib" / SDK_VERSION / f"um/x64/{name}.lib", "")
    shutil.copy(REPOSITORY / "tests/data/windows/crt/corecrt.h", windows.path(headers / "ucrt"))


def add_toolset(windows: Windows, studio: PureWindowsPath, toolset: str, banner: bytes | None = None) -> None:
    folder = studio / "VC/Tools/MSVC" / toolset
    add_cl(windows, folder / "bin/Hostx64/x64", "19" + toolset[2:], banner)
    floor = f'_EMIT_STL_ERROR(STL1002, "Unexpected compiler version, expected CUDA {LEAST_CUDA[toolset[:5]]} or newer.");'
    windows.write(folder / "include/yvals_core.h", floor)
    windows.write(studio / "VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt", toolset + "\n")


def add_studio(
    windows: Windows,
    year: int,
    *toolsets: str,
    edition: str = "Community",
    root: PureWindowsPath | None = None,
) -> PureWindowsPath:
    """2019 or later, known to the installer's state files. The last toolset is the default."""
    major = {2019: 16, 2022: 17, 2026: 18}[year]
    programs = PROGRAMS_X86 if year == 2019 or edition == "BuildTools" else PROGRAMS
    studio = root or programs / "Microsoft Visual Studio" / ("18" if year == 2026 else str(year)) / edition
    state = {
        "installationPath": str(studio),
        "installationVersion": f"{major}.9.34728.123",
        "product": {"id": f"Microsoft.VisualStudio.Product.{edition}"},
    }
    instances = PureWindowsPath("C:/ProgramData/Microsoft/VisualStudio/Packages/_Instances")
    windows.write(instances / f"{year}{edition}/state.json", json.dumps(state))
    windows.write(studio / "Common7/IDE/devenv.isolation.ini", f"InstallationVersion={major}.9\n")
    windows.write(studio / "MSBuild/Current/Bin/MSBuild.exe", "")
    for toolset in toolsets:
        add_toolset(windows, studio, toolset)
        windows.write(studio / "VC/Auxiliary/Build/vcvarsall.bat", VCVARSALL)
        windows.write(studio / "VC/Auxiliary/Build/vcvars64.bat", '@call "%~dp0vcvarsall.bat" x64 %*\n')
        add_sdk(windows)
    return studio


def add_studio_2008(windows: Windows) -> PureWindowsPath:
    """With the 32-bit compiler alone, and known only through VS90COMNTOOLS."""
    studio = PROGRAMS_X86 / "Microsoft Visual Studio 9.0"
    banner = b"Microsoft (R) 32-bit C/C++ Optimizing Compiler Version 15.00.30729.01 for 80x86"
    add_cl(windows, studio / "VC/bin", "15.0.30729", banner)
    windows.write(studio / "VC/bin/vcvars32.bat", '"%VS90COMNTOOLS%vsvars32.bat"\n')
    windows.write(
        studio / "Common7/Tools/vsvars32.bat",
        f"@echo Setting environment for using Microsoft Visual Studio 2008 x86 tools.\n"
        f'@set "PATH={studio}\\Common7\\IDE;{studio}\\VC\\BIN;%PATH%"\n'
        f'@set "INCLUDE={studio}\\VC\\INCLUDE;%INCLUDE%"\n',
    )
    windows.variables["VS90COMNTOOLS"] = f"{studio}\\Common7\\Tools\\"
    return studio


def add_studio_2015(windows: Windows) -> PureWindowsPath:
    """Known only through the 32-bit view of the registry."""
    studio = PROGRAMS_X86 / "Microsoft Visual Studio 14.0"
    for folder in ("VC/bin", "VC/bin/amd64"):
        add_cl(windows, studio / folder, "19.00.24215")
    windows.write(
        studio / "VC/vcvarsall.bat", '@set "PATH=%~dp0bin\\%1;%PATH%"\n@set "INCLUDE=%~dp0include"\n'
    )
    windows.set_registry(r"Wow6432Node\Microsoft\VisualStudio\SxS\VC7", "14.0", f"{studio}\\VC\\")
    return studio


def add_toolkit(windows: Windows, version: str, root: PureWindowsPath | None = None) -> PureWindowsPath:
    """Its nvcc.exe is a stand-in."""
    release = ".".join(version.split(".")[:2])
    toolkit = root or PROGRAMS / "NVIDIA GPU Computing Toolkit/CUDA" / f"v{release}"
    windows.add_stand_in(toolkit / "bin/nvcc.exe", f"nvcc({version!r})")
    for name in ("bin/nvcc.profile", "include/cuda_runtime.h", "lib/x64/cudart.lib", "nvvm/bin/cicc.exe"):
        windows.write(toolkit / name, "")
    windows.write("kernel.cu", "__global__ void kernel() {}\n")
    return toolkit


def vcvars_runs(windows: Windows) -> list[str]:
    log = windows.path(VCVARS_LOG)
    text = log.read_text().replace("\0", "") if log.exists() else ""  # `cmd /u` writes UTF-16
    return [line.strip() for line in text.splitlines() if line.strip()]
