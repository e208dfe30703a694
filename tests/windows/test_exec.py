"""Repairs, components on demand, the project's release and the shell hook, as they work on Windows."""

import json
import os
import shutil

import pytest

from toolchains import pip_index
from .real_tools import conda_environment, real_toolkit
from .trees import add_studio, add_toolkit
from .wine import Windows


def test_project_gets_its_release_and_the_toolset_for_it(windows: Windows) -> None:
    add_studio(windows, 2022, "14.39.33519", "14.44.35207")
    for version in ("11.8.89", "13.0.88"):
        add_toolkit(windows, version)
    windows.write("Makefile", "all:\n\tnvcc kernel.cu\n")
    windows.write("kernel.cu", "void bind() { cudaBindTexture(0, image, data); }\n")
    assert "this folder gets CUDA 11.8" in windows.ok("cukit exec -- nvcc -c kernel.cu").stderr
    assert windows.calls("nvcc.exe")[-1].environment["VCTOOLSVERSION"] == "14.39.33519"


def test_compiler_that_is_gone_or_refused_becomes_the_profiles(windows: Windows) -> None:
    toolsets = add_studio(windows, 2022, "14.39.33519", "14.44.35207") / "VC/Tools/MSVC"
    add_toolkit(windows, "12.2.140")
    for named, fault in (
        ("14.44.35207/bin/Hostx64/x64", "does not work with CUDA 12.2"),
        ("14.29.30133/bin/Hostx64/x64/cl.exe", "is not here"),
    ):
        assert fault in windows.ok(f'cukit exec -- nvcc -ccbin "{toolsets / named}" -c kernel.cu').stderr
        arguments = windows.calls("nvcc.exe")[-1].arguments
        assert arguments.count("-ccbin") == 1 and "14.39.33519" in arguments[arguments.index("-ccbin") + 1]


def test_powershell_follows_projects_and_gets_its_variables_back(windows: Windows) -> None:
    add_studio(windows, 2022, "14.39.33519", "14.44.35207")
    for folder, version in (("old", "12.2.140"), ("it's new", "13.0.88")):
        add_toolkit(windows, version)
        windows.write(f"{folder}/.cuda-version", version[:4])
    show = "$null = prompt; $all = @{}; gci env: | % { $all[$_.Name.ToUpper()] = $_.Value }; ConvertTo-Json -Compress $all | Add-Content C:\\work\\seen"
    visits = [f'Set-Location "C:\\work\\{folder}"; {show}' for folder in ("", "old", "it's new", "")]
    windows.write("visit.ps1", "\n".join(["cukit hook powershell | Out-String | Invoke-Expression", *visits]))
    pwsh = next(conda_environment("powershell").rglob("pwsh.exe"))
    # Wine passes for Windows 7, on which PowerShell does not start.
    windows.ok(r"reg add HKCU\Software\Wine\AppDefaults\pwsh.exe /f /v Version /d win10")
    result = windows.run(str(pwsh), "-NoProfile", "-NonInteractive", "-File", "visit.ps1", console=True)
    assert windows.path("seen").exists(), result.stdout + result.stderr
    start, old, new, end = map(json.loads, windows.path("seen").read_text().splitlines())
    assert (old["VCTOOLSVERSION"], new["VCTOOLSVERSION"]) == ("14.39.33519", "14.44.35207")
    assert "14.39" not in new["PATH"] + new["INCLUDE"] and new["CUDA_PATH"].endswith("v13.0")
    assert end == start


def test_missing_component_is_added_while_the_build_runs(windows: Windows) -> None:
    """With the real nvcc.exe, in a store that has moved. Reading the source cannot tell which header it wants."""
    add_studio(windows, 2022, "14.44.35207")
    toolkit = windows.path(real_toolkit(windows))
    shutil.copytree(toolkit, windows.path(r"C:\home\store") / toolkit.name, copy_function=os.link)
    windows.write("kernel.cu", "#include HEADER\n")
    windows.variables.update(CUKIT_OFFLINE="0", CUKIT_MIRROR=r"C:\no-mirror", CUKIT_MIRROR_PYPI=pip_index())
    # The check of the cache would run before and after, and has tests of its own.
    windows.variables["CUKIT_PLAIN"] = "1"
    result = windows.run("cukit", "exec", "--yes", "--", "nvcc", "-ptx", '-DHEADER="nvml.h"', "kernel.cu")
    assert result.returncode == 0 and "again" not in result.stderr, result.stdout + result.stderr
    assert windows.json("cukit list")["installed"][0]["components"] == ["nvml"]
