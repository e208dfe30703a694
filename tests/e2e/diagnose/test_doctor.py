"""`cukit doctor` on faults set up in its environment. The driver is a stand-in, except for the real stub."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest

from harness import Changes, Cukit
from machines import (
    CUDA,
    PLAIN_PATH,
    copy_of_toolkit,
    isolate,
    script,
    stand_in_driver,
    stand_in_toolkit,
    stub_driver,
)

pytestmark = pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="these play machines of their own")


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One probe serves the tests that write no profile."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def alone(cukit: Cukit, shared_home: Path) -> None:
    isolate(cukit)
    cukit.environment["CUKIT_HOME"] = str(shared_home)


def findings(cukit: Cukit, env: Changes, *arguments: str) -> dict[str, Any]:
    result = cukit.run("doctor", "--json", *arguments, env=env)
    found = json.loads(result.stdout)["findings"]
    assert result.returncode == any(finding["severity"] == "problem" for finding in found)
    assert all(finding["cause"] and finding["fix"] for finding in found)
    return {finding["id"]: finding for finding in found}


def test_build_machine_has_only_the_missing_driver_to_report(cukit: Cukit, shared_home: Path) -> None:
    assert list(findings(cukit, {})) == ["driver-missing"]
    assert not list(shared_home.glob("profiles/*.toml"))


def test_stub_first_on_the_path_is_named_with_the_path_to_use(cukit: Cukit) -> None:
    stubs = stub_driver(cukit.folder / "stubs")
    finding = findings(cukit, {"LD_LIBRARY_PATH": f"{stubs}/:/my libs"})["stub-driver"]
    assert str(stubs) in finding["cause"]
    assert finding["fix"] == "run `export LD_LIBRARY_PATH='/my libs'`"


@pytest.mark.parametrize(
    "settings, fault, fix",
    [
        ({"cuda": 12040}, "driver-too-old", "cuda@12.4"),
        ({"arch": 61}, "gpu-unsupported", "cuda@12.9"),
        ({"nvml_status": 18, "cuda_status": 803}, "driver-not-reloaded", "reboot"),
        ({"nvml_status": 9, "cuda_status": 100}, "kernel-module-missing", "modprobe"),
    ],
)
def test_driver_fault(cukit: Cukit, settings: dict[str, int], fault: str, fix: str) -> None:
    assert fix in findings(cukit, stand_in_driver(cukit.folder / "driver", **settings))[fault]["fix"]


@pytest.mark.parametrize("value", ["", "-1", "1", '"0"'])
def test_hidden_gpu(cukit: Cukit, value: str) -> None:
    machine = stand_in_driver(cukit.folder / "driver", cuda_status=100)
    assert list(findings(cukit, {**machine, "CUDA_VISIBLE_DEVICES": value})) == ["gpus-hidden"]


def test_driver_that_answers_but_cannot_launch_fails_the_last_check(cukit: Cukit) -> None:
    found = findings(cukit, stand_in_driver(cukit.folder / "driver"))
    assert ["a test kernel does not run" in finding["cause"] for finding in found.values()] == [True]


def test_mixed_toolkits(cukit: Cukit) -> None:
    old = stand_in_toolkit(cukit.folder / "old", "11.5.119")
    cukit.write("old/lib64/libcudart.so.11.5.117", "")
    found = findings(
        cukit, {"PATH": f"{old}/bin:{PLAIN_PATH}", "CUDA_HOME": CUDA, "LD_LIBRARY_PATH": old / "lib64"}
    )
    assert "PATH has CUDA 11.5" in found["toolkits-mixed"]["cause"]
    assert found["libraries-mixed"]["fix"] == "run `unset LD_LIBRARY_PATH`"


def test_jit_cache_settings(cukit: Cukit) -> None:
    settings = {"CUDA_CACHE_DISABLE": "1", "CUDA_CACHE_MAXSIZE": "1024", "CUDA_CACHE_PATH": "/proc/jit"}
    assert {"jit-cache-off", "jit-cache-small", "jit-cache-unwritable"} < set(findings(cukit, settings))


def test_pytorch_of_another_major_version(cukit: Cukit) -> None:
    cukit.write("site/torch/__init__.py", "raise SystemExit('must not be imported')")
    cukit.write("site/torch/version.py", "__version__ = '2.0.1'\ncuda = '11.7'\n")
    found = findings(cukit, {"PYTHONPATH": cukit.folder / "site"})
    assert "cukit setup --cuda 11.7" in found["pytorch-mismatch"]["fix"]


def test_fix_replaces_a_profile_whose_compiler_has_gone(cukit: Cukit) -> None:
    own: Changes = {"CUKIT_HOME": cukit.home}
    host = script(cukit.folder / "g++", 'exec /usr/bin/g++ "$@"')
    cukit.ok("config", "--host", host, env=own)
    host.unlink()
    assert "profile-broken" in findings(cukit, own)
    assert "profile-broken" not in findings(cukit, own, "--fix")
    assert "profile-broken" not in findings(cukit, own)


def with_headers_of_12_4(root: Path) -> Path:
    header = root / "include/cuda_runtime_api.h"
    text = re.sub(r"(#define CUDART_VERSION\s+)\d+", r"\g<1>12040", header.read_text())
    header.unlink()
    header.write_text(text)
    return root


def test_toolkit_of_mixed_parts_in_cuda_home(cukit: Cukit) -> None:
    root = with_headers_of_12_4(copy_of_toolkit(cukit.folder / "mixed"))
    (root / "bin/ptxas").unlink()
    script(root / "bin/ptxas", "echo 'Cuda compilation tools, release 11.5, V11.5.119'")
    cause = findings(cukit, {"CUDA_HOME": root})["toolkit-parts-mixed"]["cause"]
    assert f"{root} (CUDA_HOME)" in cause and "headers of 12.4, ptxas of 11.5" in cause


def test_wheels_that_are_out_of_step(cukit: Cukit) -> None:
    with_headers_of_12_4(copy_of_toolkit(cukit.folder / "venv/lib/python3.12/site-packages/nvidia/cu13"))
    finding = findings(cukit, {"VIRTUAL_ENV": cukit.folder / "venv"})["toolkit-parts-mixed"]
    assert "Python's wheels" in finding["cause"] and "==12.4.*" in finding["fix"]


def test_gcc_without_cc1plus_first_on_path(cukit: Cukit) -> None:
    (cukit.folder / "bin").mkdir()
    shutil.copy("/usr/bin/gcc", cukit.folder / "bin")
    finding = findings(cukit, {"PATH": f"{cukit.folder}/bin:{PLAIN_PATH}"})["cxx-compiler-missing"]
    assert f"{cukit.folder}/bin/gcc" in finding["cause"]


def test_compiler_that_plain_nvcc_refuses(cukit: Cukit) -> None:
    gcc = script(cukit.folder / "g++", 'exec /usr/bin/g++ -U__GNUC__ -D__GNUC__=99 "$@"')
    assert str(gcc) in findings(cukit, {"NVCC_CCBIN": gcc})["gcc-too-new"]["cause"]
