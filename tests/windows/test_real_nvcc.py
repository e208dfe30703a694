"""NVIDIA's own nvcc.exe, installed by cukit.exe from its wheels. Only cl.exe is a stand-in."""

import shutil

from harness import EXAMPLES
from toolchains import source_arguments
from .trees import add_studio, vcvars_runs
from .wine import Windows


def test_from_nothing_but_visual_studio_to_ptx_cubin_and_object(windows: Windows) -> None:
    add_studio(windows, 2026, "14.44.35207", "14.51.36231")
    shutil.copy(EXAMPLES / "add_one/kernel.cu", windows.path("kernel.cu"))
    installed = windows.run(
        "cukit", "install", "--yes", "cuda@13.0", *source_arguments("pypi"), env={"CUKIT_OFFLINE": "0"}
    )
    assert installed.returncode == 0, installed.stderr

    windows.ok("cukit kernel.cu")
    windows.ok("cukit build kernel.cu --emit cubin -- -arch=sm_90")
    windows.ok("cukit nvcc -c kernel.cu")

    assert ".entry add_one(" in windows.path("kernel.ptx").read_text()
    assert windows.path("kernel.cubin").read_bytes().startswith(b"\x7fELF")
    assert "sm_90" in windows.ok("cukit inspect kernel.cubin").stdout
    assert b".nv_fatb" in windows.path("kernel.obj").read_bytes()
    assert windows.calls("cl.exe")[-1].environment["VCTOOLSVERSION"] == "14.44.35207"
    assert vcvars_runs(windows).count("x64 -vcvars_ver=14.44.35207") == 1

    windows.ok("cukit env --format nvccbat >nvccbat.bat\ncall nvccbat.bat -ptx kernel.cu -o again.ptx")
    assert ".entry add_one(" in windows.path("again.ptx").read_text()
