"""`cukit detect` on the real toolkit and compilers, and on the layouts that others have."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

from harness import PROGRAM, Cukit
from machines import CUDA, PLAIN_PATH, isolate, script, stand_in_driver, stand_in_toolkit, stub_driver


@pytest.fixture(autouse=True)
def alone(cukit: Cukit) -> None:
    isolate(cukit)


def toolkit_of_version(inventory: Any, version: str) -> Any:
    (toolkit,) = [toolkit for toolkit in inventory["toolkits"] if toolkit["version"] == version]
    return toolkit


def test_one_toolkit_reached_by_link_wrapper_and_variable_is_one_entry(cukit: Cukit) -> None:
    (cukit.folder / "link").mkdir()
    (cukit.folder / "link/nvcc").symlink_to(CUDA / "bin/nvcc")
    script(cukit.folder / "plain/nvcc", f'exec {CUDA}/bin/nvcc "$@"')
    script(cukit.folder / "computed/nvcc", f'top={CUDA}\nexec "$top/bin/nvcc" "$@"')
    path = ":".join(str(cukit.folder / name) for name in ("link", "plain", "computed"))
    inventory = cukit.json("detect", env={"PATH": f"{path}:{PLAIN_PATH}", "CUDA_HOME": CUDA})
    assert [toolkit["root"] for toolkit in inventory["toolkits"]].count(str(CUDA)) == 1
    assert not [toolkit for toolkit in inventory["toolkits"] if str(cukit.folder) in toolkit["nvcc"]]
    assert {"cudart", "thrust"} <= set(inventory["toolkits"][0]["components"])


def test_cukit_under_the_name_nvcc_is_no_toolkit(cukit: Cukit) -> None:
    (cukit.folder / "nvcc").symlink_to(PROGRAM)
    inventory = cukit.json("detect", env={"PATH": f"{cukit.folder}:{PLAIN_PATH}"})
    assert any("is cukit itself" in entry["reason"] for entry in inventory["rejected"])


@pytest.mark.parametrize(
    "root, marker, variable, named, layout",
    [
        ("env", "env/conda-meta", "CONDA_PREFIX", "env", "conda"),
        ("venv/lib/python3.12/site-packages/nvidia/cu13", "venv/bin", "VIRTUAL_ENV", "venv", "pip"),
        ("sdk/24.5/cuda/12.4", "sdk/24.5/compilers", "NVHPC_ROOT", "sdk/24.5", "hpc-sdk"),
        ("own/store/cuda-12.4.1", "own/store/.draft", "CUKIT_HOME", "own", "store"),
    ],
)
def test_layout(cukit: Cukit, root: str, marker: str, variable: str, named: str, layout: str) -> None:
    stand_in_toolkit(cukit.folder / root, "12.4.131")
    (cukit.folder / marker).mkdir()
    toolkit = toolkit_of_version(cukit.json("detect", env={variable: cukit.folder / named}), "12.4.131")
    assert (toolkit["layout"], toolkit["root"]) == (layout, str(cukit.folder / root))


def test_debians_split_toolkit_takes_its_headers_from_usr(cukit: Cukit) -> None:
    real = stand_in_toolkit(cukit.folder / "usr/lib/nvidia-cuda-toolkit", "11.8.89")
    script(cukit.folder / "usr/bin/nvcc", f'exec {real}/bin/nvcc "$@"')
    cukit.write("usr/include/cublas_v2.h", "")
    toolkit = toolkit_of_version(cukit.json("detect", env={"PATH": cukit.folder / "usr/bin"}), "11.8.89")
    assert (toolkit["layout"], toolkit["components"]) == ("debian", ["cublas"])


def test_toolkit_without_nvvm_is_passed_over_with_the_reason(cukit: Cukit) -> None:
    root = stand_in_toolkit(cukit.folder / "cuda", "12.4.131")
    (root / "nvvm").rmdir()
    assert f"{root} has bin/nvcc but no nvvm folder" in cukit.ok("detect", env={"CUDA_HOME": root}).stdout


def test_toolkit_upgraded_in_place_shows_its_new_version(cukit: Cukit) -> None:
    root = cukit.folder / "cuda"
    for version in ("12.4.131", "12.5.082"):
        shutil.rmtree(root, ignore_errors=True)
        inventory = cukit.json("detect", env={"CUDA_HOME": stand_in_toolkit(root, version)})
        assert inventory["toolkits"][0]["version"].startswith(version[:4])


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
def test_clang_named_gxx_is_known_as_clang(cukit: Cukit) -> None:
    liar = script(cukit.folder / "g++", 'exec clang++ "$@"')
    hosts = cukit.json("detect", env={"PATH": f"{cukit.folder}:{PLAIN_PATH}"})["hosts"]
    assert (hosts[0]["path"], hosts[0]["family"]) == (str(liar), "clang")


def test_ccache_link_and_other_names_give_one_gcc(cukit: Cukit) -> None:
    (cukit.folder / "g++").symlink_to(script(cukit.folder / "ccache", "exit 1"))
    hosts = cukit.json("detect", env={"PATH": f"{cukit.folder}:{PLAIN_PATH}"})["hosts"]
    version = subprocess.run(["/usr/bin/g++", "-dumpfullversion"], capture_output=True, text=True).stdout
    assert [host["path"] for host in hosts if host["version"] == version.strip()] == ["/usr/bin/g++"]


def test_warm_run_starts_no_compiler(cukit: Cukit) -> None:
    calls = cukit.folder / "calls"
    script(cukit.folder / "g++-99", f'echo >> {calls}\nexec /usr/bin/g++ "$@"')
    for _ in range(2):
        cukit.ok("detect", env={"PATH": f"{cukit.folder}:{PLAIN_PATH}"})
    assert calls.read_text() == "\n"


def test_damaged_cache_changes_nothing(cukit: Cukit) -> None:
    before = cukit.json("detect")
    for memo in (cukit.home / "cache/memos").iterdir():
        memo.write_bytes(memo.read_bytes()[2:])
    assert cukit.json("detect") == before


@pytest.mark.parametrize("nvml_status", [0, 9])
def test_driver_and_gpu_are_found_with_or_without_nvml(
    cukit: Cukit, tmp_path: Path, nvml_status: int
) -> None:
    machine = stand_in_driver(tmp_path / "driver", cuda=12040, arch=86, nvml_status=nvml_status)
    inventory = cukit.json("detect", env=machine)
    assert inventory["driver"]["cuda_version"] == "12.4"
    assert inventory["gpus"] == [{"name": "Stand-in GPU", "arch": "sm_86"}]


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="NVML would still show the real driver")
def test_stub_libcuda_is_no_driver(cukit: Cukit) -> None:
    inventory = cukit.json("detect", env={"LD_LIBRARY_PATH": stub_driver(cukit.folder / "stubs")})
    assert (inventory["driver"], inventory["gpus"]) == (None, [])
