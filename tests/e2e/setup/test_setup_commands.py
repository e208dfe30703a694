"""`setup`'s options and reports, `exec` with other tools, `init` and `which`."""

from pathlib import Path

import pytest

from compiling import needed
from harness import PROGRAM, Cukit
from installing import visible
from machines import CUDA, isolate
from mirrors import Server, add_wheel_release
from profiles import GXX, NVCC, profile_file
from wheel_toolkits import RELEASE, toolkit_root, with_wheel_toolkit


def test_dry_run_shows_the_named_sources_download_and_changes_nothing(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "elsewhere", "13.9.1", "13.9.88")
    source = ["--source", "pypi", "--mirror", f"{server.address}/elsewhere"]
    result = cukit.ok("setup", "--cuda", "13.9", "--with", "cublas", "--dry-run", *source)
    assert "cuda-13.9.1 with cublas from pypi" in result.stdout and "Ready" not in result.stderr
    assert visible(cukit) == [] and not profile_file(cukit).exists()


def test_dry_run_shows_the_profile_and_does_not_write_it(probed: Cukit) -> None:
    assert str(CUDA) in probed.ok("setup", "--dry-run").stdout
    assert not profile_file(probed).exists()


def test_setup_says_what_it_changed(cukit: Cukit) -> None:
    wheels = toolkit_root(with_wheel_toolkit(cukit))
    cukit.ok("config", "--cuda", NVCC)
    said = cukit.ok("setup", "--cuda", RELEASE, "--arch", "h100").stderr
    assert f"({CUDA}) to CUDA {RELEASE} ({wheels})" in said
    assert "it lacks cublas" in said and "from sm_80 to sm_90" in said
    assert "has these tools already" in cukit.ok("setup", "--cuda", RELEASE).stderr


def test_component_never_moves_the_profile_to_another_release(cukit: Cukit) -> None:
    before = toolkit_root(with_wheel_toolkit(cukit))
    result = cukit.run("setup", "--with", "cublas", "--no-install")
    assert result.returncode == 3 and f"CUDA {RELEASE} has no cublas" in result.stderr
    assert toolkit_root(cukit) == before


@pytest.mark.skipif((CUDA / "cukit-install.toml").exists(), reason="cukit can add to a toolkit of its own")
def test_toolkit_that_cannot_grow_gives_way_only_to_its_own_release(ready: Cukit) -> None:
    release = ready.json("profile", "show")["toolkit"]["version"].rsplit(".", 1)[0]
    result = ready.run("setup", "--with", "opencl")
    assert f"cannot add to {CUDA}" in result.stderr and f"--yes to install cuda@{release}" in result.stderr


def test_exec_takes_other_tools_for_one_command(cukit: Cukit) -> None:
    with_wheel_toolkit(cukit)
    before = profile_file(cukit).read_text()
    show = f'echo $CUDAHOSTCXX $CUDAARCHS; nvcc --dryrun -E a.cu 2>&1 | grep _HERE_=; "{PROGRAM}" which'
    shown = cukit.ok("exec", "--cuda", CUDA, "--", "sh", "-c", show).stdout.splitlines()
    assert shown == [f"{GXX} 80", f"#$ _HERE_={NVCC.parent}", str(NVCC)]
    missing = cukit.run("exec", "--cuda", "11.4", "--", "true")
    assert missing.returncode == 3 and "cukit exec --yes --cuda 11.4 -- true" in missing.stderr
    assert profile_file(cukit).read_text() == before


def test_exec_takes_another_host_compiler(probed: Cukit) -> None:
    needed("clang++-14")
    assert "clang" in probed.ok("exec", "--host", "clang@14", "--", "printenv", "CUDAHOSTCXX").stdout


def test_which_prints_one_path(ready: Cukit) -> None:
    expected = {"nvcc": NVCC, "ptxas": CUDA / "bin/ptxas", "cuda": CUDA, "host": GXX}
    assert {tool: Path(ready.ok("which", tool).stdout.strip()) for tool in expected} == expected
    assert ready.json("which")["path"] == str(NVCC)


def test_which_names_the_component_of_a_missing_program(cukit: Cukit) -> None:
    result = with_wheel_toolkit(cukit).run("which", "cuda-gdb")
    assert (result.returncode, result.stdout) == (1, "") and "--with cuda-gdb" in result.stderr


def test_init_starts_a_project_that_builds(ready: Cukit) -> None:
    ready.ok("init", "--host", "gcc", "--with", "cuBLAS", "--arch", "h100")
    shown = ready.json("profile", "show")
    release = shown["toolkit"]["version"].rsplit(".", 1)[0]
    assert f'cuda = "{release}"' in (ready.folder / "cukit.toml").read_text()
    assert shown["architectures"] == ["sm_90"]
    ready.ok("build", "main.cu")


def test_init_adds_only_its_own_file_and_replaces_nothing(cukit: Cukit) -> None:
    isolate(cukit)
    cukit.write("old/kernel.cu", "")
    cukit.ok("init", "old", "--cuda", "12.4")
    again = cukit.run("init", "old")
    assert again.returncode == 1 and "is there already" in again.stderr
    assert sorted(file.name for file in (cukit.folder / "old").iterdir()) == ["cukit.toml", "kernel.cu"]
    assert 'cuda = "12.4"' in (cukit.folder / "old/cukit.toml").read_text()


@pytest.mark.parametrize(
    "wrong", [["--cuda", "/opt/cuda"], ["--host", "/usr/bin/g++"], ["--with", "cublass"]]
)
def test_init_refuses_what_a_project_cannot_hold(cukit: Cukit, wrong: list[str]) -> None:
    assert cukit.run("init", *wrong).returncode == 2
    assert list(cukit.folder.iterdir()) == []
