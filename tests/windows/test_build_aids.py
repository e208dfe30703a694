"""What `cukit exec` provides beside the compilers: CMake, Ninja, and the files that an embedded Python lacks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from mirrors import Channel, Server, add_wheel
from toolchains import conda_channel
from .real_tools import embedded_python
from .trees import add_linkers, add_studio, add_toolkit
from .wine import Variables, Windows

TOOLSET = "VC/Tools/MSVC/14.44.35207"
PYTHON_LIBRARY = "python{}{}".format(*sys.version_info[:2])
SETUP = f"""from setuptools import Extension, setup
setup(name="answer", ext_modules=[Extension("answer", ["answer.c"], libraries=["{PYTHON_LIBRARY}"])])
"""
# The stand-in SDK lacks most of what Python.h includes.
CHECKS_HEADERS = f"""#include <patchlevel.h>
#if !__has_include(<Python.h>) || PY_MINOR_VERSION != {sys.version_info.minor}
#error these are not this Python's headers
#endif
"""
EXTENSION = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "answer", "built for " PY_VERSION};
PyMODINIT_FUNC PyInit_answer(void) { return PyModule_Create(&module); }
"""
SHOW = "import json, os; print(json.dumps(dict(os.environ)))"


@pytest.fixture
def studio(windows: Windows) -> PureWindowsPath:
    """One without MSBuild."""
    studio = add_studio(windows, 2022, "14.44.35207")
    shutil.rmtree(windows.path(studio / "MSBuild"))
    add_toolkit(windows, "12.9.86")
    return studio


def online(**mirrors: str) -> Variables:
    own = {f"CUKIT_MIRROR_{name.upper()}": address for name, address in mirrors.items()}
    return {"CUKIT_OFFLINE": "0", "CUKIT_MIRROR": r"C:\no-mirror", **own}


def program_files(windows: Windows, folder: str, name: str) -> dict[str, bytes]:
    windows.add_stand_in(name, "prints()")
    return {f"{folder}/{file}": windows.path(file).read_bytes() for file in (name, f"{name}.py")}


def installs(windows: Windows) -> list[str]:
    return [install["id"] for install in windows.json("cukit list")["installed"]]


@pytest.mark.usefixtures("studio")
def test_cmake_and_ninja_come_with_consent_and_only_when_missing(windows: Windows, tmp_path: Path) -> None:
    cmake = program_files(windows, "cmake/data/bin", "cmake.exe")
    for version, attributes in (("3.31.6", ""), ("4.1.0", ""), ("4.2.0", "data-yanked"), ("4.3.0rc1", "")):
        add_wheel(tmp_path, "cmake", version, cmake, "win_amd64", attributes)
    add_wheel(tmp_path, "cmake", "4.4.0", cmake, "win_arm64")
    windows.add_stand_in(r"C:\own\ninja.exe", "prints()")
    with Server(tmp_path) as index:
        windows.variables.update(online(pypi=index.address))
        refused = windows.cmd("cukit exec -- cmake -B build").stderr
        assert "lacks cmake and ninja; run `cukit exec --yes -- cmake -B build` to install" in refused
        windows.write("CMakeLists.txt", "")
        windows.ok("cukit exec --yes -- nvcc --version")
        assert not index.requests
        windows.ok("cukit exec --yes -- cmake -B build", {"WINEPATH": r"C:\cukit;C:\own"})
    windows.ok("cukit prune --yes")
    assert installs(windows) == ["cmake-4.1.0"]
    variables = windows.calls("cmake.exe")[-1].environment
    assert (variables["CMAKE_GENERATOR"], variables["CMAKE_BUILD_TYPE"]) == ("Ninja", "Release")
    assert variables["PATH"].endswith(r"store\cmake-4.1.0\bin")


@pytest.mark.usefixtures("studio")
def test_conda_forge_serves_where_no_index_does(windows: Windows, tmp_path: Path) -> None:
    channel = Channel(tmp_path, "win-64")
    channel.add(
        "cmake", "4.1.0", program_files(windows, "Library/bin", "cmake.exe"), ["zstd", "ucrt", "__win"]
    )
    channel.add("ninja", "1.13.1", program_files(windows, "Library/bin", "ninja.exe"))
    channel.add("zstd", "1.5.7", {"Library/bin/zstd.dll": b"", "Library/bin/zstd.exe": b""})
    channel.add("ucrt", "10.0", {"Library/bin/ucrtbase.dll": b""})
    with Server(tmp_path) as server:
        windows.ok("cukit exec --yes -- cmake -B build", online(conda_forge=server.address))
    assert installs(windows) == ["cmake-4.1.0", "ninja-1.13.1"]
    programs = {file.name for file in windows.path(r"C:\home\store\cmake-4.1.0\bin").iterdir()}
    assert programs == {"cmake.exe", "cmake.exe.py", "zstd.dll"}


@pytest.mark.usefixtures("studio")
def test_recipe_for_visual_studio_gets_ninja(windows: Windows) -> None:
    for name in ("cmake.exe", "ninja.exe"):
        windows.add_stand_in(rf"C:\own\{name}", "prints()")
    windows.variables["WINEPATH"] = r"C:\cukit;C:\own"
    several = ["-G", "Ninja Multi-Config", "-B", "b"]
    for words, expected in {
        '-B b -G "Visual Studio 17 2022" -A x64 -Thost=x64': several,
        "-Ax64 -B b": several,
        "-A Win32 -B b": ["-A", "Win32", "-B", "b"],
        '-G "NMake Makefiles"': ["-G", "NMake Makefiles"],
        "-E echo -A x64": ["-E", "echo", "-A", "x64"],
    }.items():
        windows.ok(f"cukit exec -- cmake {words}")
        assert windows.calls("cmake.exe")[-1].arguments == expected
    windows.ok("cukit exec -- cmake -A x64", {"CUKIT_REPAIR": "off"})
    assert windows.calls("cmake.exe")[-1].arguments == ["-A", "x64"]


def test_embedded_python_builds_extensions(windows: Windows, studio: PureWindowsPath) -> None:
    add_linkers(windows, studio / TOOLSET / "bin/Hostx64/x64")
    folder = embedded_python(windows)
    python = f'"{folder}\\python.exe"'
    windows.write("setup.py", SETUP)
    windows.write("answer.c", CHECKS_HEADERS)
    windows.write("show.py", SHOW)
    build = f"{python} setup.py build_ext --force"
    assert (
        "lacks the headers and import library of Python 3." in windows.ok(f"cukit exec -- {python} -V").stderr
    )
    windows.ok(f"cukit exec --yes -- {build}", online(conda_forge=conda_channel()))
    assert not any(windows.path(folder / name).exists() for name in ("include", "libs"))

    # MinGW's GCC has a whole C library, so it can show that those files make an extension that loads.
    variables = json.loads(windows.ok(f"cukit exec -- {python} show.py").stdout)
    headers, libraries = (windows.path(variables[name].split(";")[-1]) for name in ("INCLUDE", "LIB"))
    compiler = [
        "x86_64-w64-mingw32-gcc-posix",
        "-shared",
        f"-I{headers}",
        "-xc",
        "-",
        "-xnone",
        "-oanswer.pyd",
    ]
    library = str(libraries / f"{PYTHON_LIBRARY}.lib")
    subprocess.run([*compiler, library], input=EXTENSION, text=True, cwd=windows.path("."), check=True)
    script = "import sys; sys.path.append('.'); import answer; print(answer.__doc__, sys.version)"
    words = windows.run(folder / "python.exe", "-c", script).stdout.split()
    assert words[:3] == ["built", "for", words[3]]

    windows.ok(f'cukit attach --python "{folder}"')
    windows.ok(build)
    assert windows.calls("cl.exe")[-1].environment["VCTOOLSVERSION"] == "14.44.35207"
    windows.write("child.py", "import subprocess, sys; subprocess.run([sys.executable, 'show.py'])")
    parent, child = (json.loads(windows.ok(f"{python} {name}.py").stdout) for name in ("show", "child"))
    assert parent == child and windows.path(parent["CUDA_HOME"] + r"\bin\nvcc.exe").exists()
    windows.ok(f'cukit detach --python "{folder}"')
    assert "INCLUDE" not in json.loads(windows.ok(f"{python} show.py").stdout)


@pytest.mark.usefixtures("studio")
def test_embedded_pythons_pytorch_chooses_the_release(windows: Windows) -> None:
    folder = embedded_python(windows)
    add_toolkit(windows, "13.0.88")
    windows.write(folder / "Lib/site-packages/torch/__init__.py", "")
    windows.write(folder / "Lib/site-packages/torch/version.py", "__version__ = '2.8.0'\ncuda = '12.9'\n")
    windows.write("show.py", SHOW)
    for name in ("cublas_v2.h", "cusparse.h", "cusolverDn.h"):
        windows.write(rf"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v12.9\include\{name}", "")
    try:
        result = windows.ok(f'cukit exec -- "{folder}\\python.exe" show.py')
    finally:
        shutil.rmtree(windows.path(folder / "Lib/site-packages/torch"))
    assert json.loads(result.stdout)["CUDA_PATH"].endswith("v12.9"), result.stderr
