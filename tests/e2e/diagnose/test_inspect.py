"""`cukit inspect` on what the real nvcc builds."""

import zipfile
from typing import Any

import pytest

from harness import EXAMPLES, Cukit, Word
from machines import CUDA, stand_in_driver

KERNEL = "__global__ void k(float* x) { *x = 1; }\nint main() {}\n"


def built(cukit: Cukit, *flags: Word) -> str:
    build = cukit.run_program([CUDA / "bin/nvcc", *flags, cukit.write("k.cu", KERNEL), "-o", "out"])
    assert build.returncode == 0, build.stderr
    return "out"


def runs(report: Any) -> list[str]:
    return [gpu["runs"] for gpu in report["gpus"]]


@pytest.mark.parametrize("flags", [[], ["-c"], ["-lib"], ["-fatbin"], ["-Xfatbin=-compress-all"]])
def test_cubin_runs_in_its_family_and_ptx_on_later_gpus(cukit: Cukit, flags: list[str]) -> None:
    report = cukit.json("inspect", built(cukit, "-arch=sm_80", *flags), "--arch", "75,80,RTX 4090,90")
    assert [image["arch"] for image in report["images"]] == ["sm_80", "compute_80"]
    assert runs(report) == ["no", "native", "native", "jit"]


@pytest.mark.parametrize("form", ["-cubin", "-fatbin"])
def test_code_for_one_gpu_alone(cukit: Cukit, form: str) -> None:
    report = cukit.json(
        "inspect", built(cukit, form, "-gencode=arch=compute_100a,code=sm_100a"), "--arch=100,103"
    )
    assert (report["images"][0]["arch"], runs(report)) == ("sm_100a", ["native", "no"])


def test_ptx_too_new_for_this_driver(cukit: Cukit) -> None:
    ptx = built(cukit, "-ptx", "-arch=compute_80")
    (gpu,) = cukit.json("inspect", ptx, env=stand_in_driver(cukit.folder / "driver", cuda=12000))["gpus"]
    assert gpu["runs"] == "no" and "too new for the driver" in gpu["reason"]


def test_device_linked_program_runs_on_later_gpus_from_its_objects_ptx(cukit: Cukit) -> None:
    program = built(cukit, "-rdc=true", "-arch=sm_80", EXAMPLES / "multi_file/square.cu")
    assert runs(cukit.json("inspect", program, "--arch", "75,80,90")) == ["no", "native", "jit"]


@pytest.mark.parametrize("file, message", [("/bin/ls", "holds no device code"), ("/no/where", "cannot read")])
def test_file_without_device_code(cukit: Cukit, file: str, message: str) -> None:
    result = cukit.run("inspect", file)
    assert result.returncode == 1 and message in result.stderr


def test_wheel_and_folder_say_what_they_need_elsewhere(cukit: Cukit) -> None:
    own = f"{cukit.environment['HOME']}/lib"
    links = ["-Xlinker", f"--no-as-needed,-rpath={own},-rpath=/opt/lib", "-cudart=shared", "-lstdc++"]
    library = cukit.folder / built(cukit, "-arch=sm_80", "-shared", "-Xcompiler=-fPIC", *links)
    wheel = cukit.write('it\'s "dist"/notes.txt', "text").with_name("a-1-py3-none-any.whl")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(library, "a/kernels.so")
        archive.writestr("a/__init__.py", "")
    report = cukit.json("inspect", wheel, "--arch", "75,86")
    assert report["files"] == [{"name": "a/kernels.so", "modules": 1}] and runs(report) == ["no", "native"]
    needs = report["needs"]
    (runtime,) = needs["cuda_libraries"]
    assert runtime.startswith("libcudart.so.") and needs["home_paths"] == [own]
    assert int(needs["driver"].split(".")[0]) >= 525
    assert f"GLIBC_{needs['glibc']}" in cukit.program_ok(["readelf", "-V", library]).stdout
    assert cukit.json("inspect", wheel.parent)["needs"] == cukit.json("inspect", library)["needs"] == needs
    cukit.program_ok(["cp", "-L", CUDA / "lib64" / runtime, wheel.parent])
    assert cukit.json("inspect", wheel.parent)["needs"]["cuda_libraries"] == []


@pytest.mark.parametrize("damage", ["cut", "changed", "empty"])
def test_damaged_wheel(cukit: Cukit, damage: str) -> None:
    wheel = cukit.folder / "a.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write("/bin/ls", "ls")
    whole = wheel.read_bytes()
    assert "holds no device code" in cukit.ok("inspect", wheel).stdout
    changed = whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]
    wheel.write_bytes({"cut": whole[:-30], "changed": changed, "empty": b""}[damage])
    result = cukit.run("inspect", wheel)
    assert result.returncode == 1 and "the wheel is damaged" in result.stderr
    assert not list(cukit.temporary.iterdir())


def test_ptx_of_a_release_with_no_known_driver_names_the_release(cukit: Cukit) -> None:
    cukit.write("a.ptx", ".version 9.9\n.target sm_90\n.address_size 64\n")
    needs = cukit.json("inspect", "a.ptx")["needs"]
    assert (needs["driver"], needs["driver_cuda"], needs["driver_cuda_for_ptx"]) == (None, "13.9", "13.9")
    assert "one for CUDA 13.9 or newer" in cukit.ok("inspect", "a.ptx").stdout


def test_library_that_is_cut_off_is_called_damaged(cukit: Cukit) -> None:
    (cukit.folder / "a.so").write_bytes((CUDA / "lib64/libcudart.so").read_bytes()[:5000])
    for name in ("a.so", "."):
        result = cukit.run("inspect", name)
        assert result.returncode == 1 and "a.so is cut off" in result.stderr
