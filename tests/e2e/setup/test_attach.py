"""Python that finds its toolkit without `cukit exec`, and environments without PyTorch."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compiling import configure
from harness import PROGRAM, Changes, Cukit, Word
from machines import CUDA, isolate, require_bwrap
from profiles import hiding
from toolchains import pip_index
from wheel_toolkits import RELEASE, online, with_wheel_toolkit

SHOW = "import json, os; print(json.dumps(dict(os.environ)))"
WITHOUT_TOOLKIT: Changes = {"PATH": "/usr/bin:/bin"}


def new_environment(cukit: Cukit, name: str = 'it\'s "é" $x', *records: str) -> Path:
    folder = cukit.folder.parent / name
    cukit.program_ok([sys.executable, "-m", "venv", "--without-pip", folder])
    for record in records:
        (site_packages(folder) / f"{record}.dist-info").mkdir()
    return folder


def site_packages(environment: Path) -> Path:
    (site,) = environment.glob("lib/*/site-packages")
    return site


def seen_by(cukit: Cukit, environment: Path, env: Changes | None = None) -> dict[str, str]:
    result = cukit.program_ok([environment / "bin/python", "-c", SHOW], {**WITHOUT_TOOLKIT, **(env or {})})
    assert result.stderr == ""
    variables: dict[str, str] = json.loads(result.stdout)
    return variables


@pytest.fixture
def user(cukit: Cukit) -> Cukit:
    isolate(cukit)
    return configure(cukit)


def test_attached_python_compiles_through_the_cache_and_detach_leaves_nothing(user: Cukit) -> None:
    first, second = new_environment(user), new_environment(user, "second")
    files, variables = set(first.rglob("*")), seen_by(user, first)
    # As run-time compilers do: nvcc from PATH, a new folder each time, and headers in the environment.
    compiles = """
import pathlib, subprocess, sysconfig, tempfile
headers = pathlib.Path(sysconfig.get_path("purelib"))
with tempfile.TemporaryDirectory() as folder:
    source = pathlib.Path(folder, "k.cu")
    source.write_text("#include <value.h>\\n__global__ void k(int* x) { *x = VALUE; }")
    subprocess.run(["nvcc", "-cubin", "-lineinfo", "-I", headers, source, "-o", f"{folder}/k.cubin"], check=True)
"""
    outcomes = []
    for environment in (second, new_environment(user, "third")):
        user.ok("attach", "--python", environment)
        (site_packages(environment) / "value.h").write_text("#define VALUE 7\n")
        user.program_ok([environment / "bin/python", "-c", compiles], WITHOUT_TOOLKIT)
        outcomes.append(user.json("cache", "stats")["hits"])
    assert outcomes == [0, 1]

    user.ok("attach", "--python", first)
    assert Path(seen_by(user, first)["CUDA_HOME"], "bin/nvcc").is_file()
    user.ok("detach", "--python", first)
    assert (set(first.rglob("*")), seen_by(user, first)) == (files, variables)
    assert "was not attached" in user.ok("detach", "--python", first).stderr


def test_attachment_yields_to_the_user_and_to_a_missing_home(user: Cukit) -> None:
    environment = new_environment(user)
    before = seen_by(user, environment)
    user.ok("config", "--arch", "sm_86,sm_90a")
    user.ok("attach", "--python", environment)
    seen = seen_by(user, environment, {"TORCH_CUDA_ARCH_LIST": "7.5"})
    assert (seen["TORCH_CUDA_ARCH_LIST"], seen["FLASHINFER_CUDA_ARCH_LIST"]) == ("7.5", "8.6 9.0a")
    assert seen_by(user, environment, {"CUDA_HOME": "/mine"}) == before | {"CUDA_HOME": "/mine"}
    shutil.rmtree(user.home / "shims")
    assert seen_by(user, environment) == before


def test_kernel_of_another_environment_drops_what_its_server_set(user: Cukit) -> None:
    server, kernel = new_environment(user, "server"), new_environment(user, "kernel")
    user.ok("attach", "--python", server)
    user.ok("config", "--arch", "sm_90")
    user.ok("attach", "--python", kernel)
    inherited = seen_by(user, server)
    assert seen_by(user, kernel, inherited) == seen_by(user, kernel) != inherited


def test_bad_input_changes_nothing(cukit: Cukit) -> None:
    require_bwrap()
    environment = new_environment(cukit)
    read_only: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", environment, environment]
    refused = cukit.run_program([*read_only, PROGRAM, "attach", "--python", environment])
    assert refused.returncode == 1 and "cannot write in" in refused.stderr
    assert "there is no Python at" in cukit.run("attach", "--python", "/no/where").stderr
    assert "does not answer as Python does" in cukit.run("attach", "--python", "/bin/true").stderr
    assert not cukit.home.exists()


@pytest.mark.parametrize(
    "records, said",
    [
        (["cupy_cuda12x-13.6.0"], "has CuPy, for CUDA 12."),
        (["cupy_cuda12x-13.6.0", "cuda_toolkit-13.0.2", "nvidia_cuda_nvrtc_cu12-12.6.85"], "for CUDA 12.6."),
        (["jax_cuda13_plugin-0.8.0"], "has JAX, for CUDA 13."),
        (["numba_cuda-0.20.0", "cuda_bindings-12.9.4"], "Numba, for CUDA 12."),
        (["pycuda-2025.1.post1"], "has PyCUDA."),
        (["nvidia_cuda_runtime-13.1.80"], "for CUDA 13.1."),
        (["numpy-2.3.0"], "no other package there uses CUDA"),
    ],
)
def test_packages_tell_the_release(user: Cukit, records: list[str], said: str) -> None:
    environment = new_environment(user, "venv", *records)
    assert said in user.run("setup", "--python", environment, "--no-install", "--dry-run").stderr


def test_setup_offers_to_attach_and_libraries_are_loaded_for_their_package(user: Cukit) -> None:
    environment = new_environment(user, "venv", "pycuda-2025.1")
    library = next((CUDA / "lib64").glob("libcurand.so.??")).name
    (site_packages(environment) / "pycuda.py").write_text("")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    command: list[Word] = [PROGRAM, "setup", "--python", environment]
    subprocess.run(
        command, stdin=terminal, stderr=terminal, env=user.environment, cwd=user.folder, check=True
    )
    os.close(keyboard)
    os.close(terminal)
    is_loaded = f"print({library!r} in open('/proc/self/maps').read())"
    said = user.program_ok([environment / "bin/python", "-c", f"{is_loaded}; import pycuda; {is_loaded}"])
    assert said.stdout.split() == ["False", "True"]


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a driver")
def test_cupti_is_not_loaded_where_it_would_find_no_driver(user: Cukit) -> None:
    environment = new_environment(user, "venv", "jax_cuda13_plugin-0.8.0")
    user.ok("attach", "--python", environment, "--profile", "default")
    (attachment,) = site_packages(environment).glob("*.pth")
    assert "libcupti" in attachment.read_text().rpartition("libraries=")[2]
    (site_packages(environment) / "jax_plugins.py").write_text("")
    maps = user.program_ok(
        [environment / "bin/python", "-c", "import jax_plugins; print(open('/proc/self/maps').read())"]
    ).stdout
    assert "libcublas" in maps and "libcupti" not in maps


def test_exec_takes_the_release_of_an_environments_wheels(cukit: Cukit) -> None:
    with_wheel_toolkit(cukit).ok("config", "--cuda", CUDA)
    environment = new_environment(cukit, "venv", f"nvidia_cuda_runtime-{RELEASE}.1")
    cukit.ok("setup", "--python", environment)
    assert (
        f"release {RELEASE}" in cukit.ok("exec", "--", "nvcc", "-V", env={"VIRTUAL_ENV": environment}).stdout
    )
    assert f"release {RELEASE}" not in cukit.ok("exec", "--", "nvcc", "-V").stdout


@pytest.mark.extended
def test_cupy_and_numba_find_nvrtc_on_a_machine_without_a_toolkit(cukit: Cukit) -> None:
    isolate(cukit)
    environment = new_environment(cukit, "venv")
    python = environment / "bin/python"
    install: list[Word] = [sys.executable, "-m", "pip", "--python", python, "install", "-qi", pip_index()]
    cukit.program_ok([*install, "--only-binary=:all:", "cupy-cuda13x", "numba-cuda", "cuda-bindings==13.*"])
    cukit.program_ok([*hiding("toolkit"), PROGRAM, "attach", "--yes", "--python", python], online())
    asks = "from numba.cuda.cuda_paths import _get_nvrtc as n; import cupy; print(n().abs_path, cupy.cuda.nvrtc.getVersion())"
    said = cukit.program_ok([*hiding("toolkit"), python, "-c", asks]).stdout
    assert str(cukit.home) in said and "(13, " in said
