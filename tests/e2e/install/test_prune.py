"""`cukit prune`, the sizes and uses in `cukit list`, and build folders that outlive cukit's place."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from compiling import HOST, configure
from harness import PROGRAM, REPOSITORY, Cukit
from machines import copy_of_toolkit, isolate
from wheel_toolkits import exported

ID = "cuda-13.0.99"


@pytest.fixture
def install(cukit: Cukit) -> Path:
    """A working toolkit in the store, which the default profile does not use."""
    isolate(cukit)
    configure(cukit)
    folder = copy_of_toolkit(cukit.home / "store" / ID)
    (folder / "lib64").unlink()
    shutil.copytree(folder / "nvvm/../lib64", folder / "lib64", copy_function=os.symlink)
    shutil.copy(REPOSITORY / "tests/data/install/receipt-format-1.toml", folder / "cukit-install.toml")
    return folder


def let_weeks_pass(cukit: Cukit) -> None:
    long_ago = time.time() - 40 * 86400
    for file in [*cukit.home.glob("uses/*"), *cukit.home.glob("shims/**/*.toml")]:
        os.utime(file, (long_ago, long_ago))


def why_it_stays(cukit: Cukit) -> str:
    said = cukit.ok("prune", "--dry-run").stderr
    return said.split(f"{ID} stays: ")[1].splitlines()[0] if "stays" in said else ""


def test_prune_asks_and_then_frees_what_no_profile_uses(cukit: Cukit, install: Path) -> None:
    (listed,) = cukit.json("list")["installed"]
    assert listed["last_used"] is None and listed["bytes"] > (install / "bin/nvcc").stat().st_size
    cukit.ok("config", "--name", "kept", "--cuda", install, "--host", HOST)
    shim = Path(exported(cukit, {"CUKIT_PROFILE": "kept"})["CUDA_HOME"])
    other_shim = Path(exported(cukit)["CUDA_HOME"])
    assert "used today" in cukit.ok("list").stdout and why_it_stays(cukit) == "the profile `kept` uses it"
    cukit.ok("profile", "remove", "kept")
    assert "a build has used it" in why_it_stays(cukit)
    let_weeks_pass(cukit)
    assert "used 40 days ago" in cukit.ok("list").stdout

    download = cukit.write(f"{cukit.home}/store/.work/gcc-13.1.0/downloads/part", "half")
    assert ID in cukit.ok("prune", "--dry-run").stdout
    refused = cukit.run("prune")
    assert refused.returncode == 1 and "--yes" in refused.stderr and "no longer start" in refused.stderr
    assert install.exists() and download.exists()
    cukit.ok("prune", "--yes")
    assert [path.exists() for path in (install, download, shim, other_shim)] == [False, False, False, True]
    assert "nothing to free" in cukit.ok("prune").stderr


def test_what_projects_environments_and_programs_need_stays(cukit: Cukit, install: Path) -> None:
    project = cukit.write("project/.cuda-version", "13.0.99").parent
    cukit.program_ok(["env", "-C", project, PROGRAM, "which", "cuda"])
    venv = cukit.folder / "venv"
    cukit.program_ok([sys.executable, "-m", "venv", "--without-pip", venv])
    cukit.program_ok(["env", "-C", project, PROGRAM, "attach", "--python", venv])
    cukit.write("main.c", "int cudaFree(void*);\nint main() { return cudaFree(0); }")
    cukit.ok("exec", "--cuda", install, "--", "gcc", "main.c", "-o", "main", "-lcudart")
    let_weeks_pass(cukit)
    assert why_it_stays(cukit) == f"{project} uses it"
    shutil.rmtree(project)
    assert "is attached to it" in why_it_stays(cukit)
    cukit.ok("detach", "--python", venv)
    assert why_it_stays(cukit) == f"{cukit.folder}/main loads its libraries"
    (cukit.folder / "main").unlink()
    cukit.ok("prune", "--yes")
    assert not install.exists() and not list(cukit.home.glob("profiles/projects/*.toml"))


def test_build_folder_outlives_the_place_of_cukit(cukit: Cukit) -> None:
    isolate(cukit)
    configure(cukit)
    first, second = cukit.folder / "it's here", cukit.folder / "there"
    first.mkdir()
    shutil.copy(PROGRAM, first / "cukit")
    asks = "command -v nvcc; command -v g++"
    said = cukit.program_ok([first / "cukit", "exec", "--", "sh", "-c", asks]).stdout.splitlines()
    nvcc = [said[0], "-ptx", str(cukit.write("k.cu", "__global__ void k() {}"))]
    first.rename(second)
    assert "is not on PATH" in cukit.program_ok(nvcc).stderr
    cukit.program_ok([said[-1], "--version"])
    assert cukit.program_ok(nvcc, {"PATH": f"{second}:/usr/bin"}).stderr == ""
    cukit.program_ok([second / "cukit", "env"])
    assert cukit.program_ok(nvcc).stderr == ""
