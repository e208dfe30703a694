"""Verdicts, and reported faults with their fixes, on toolkits and compilers that cukit installs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from compiling import needed
from harness import EXAMPLES, PROGRAM, REPOSITORY, Cukit, Word
from machines import CUDA, copy_of_toolkit, isolate, script, require_bwrap
from toolchains import installed

SAXPY = EXAMPLES / "saxpy.cu"


@pytest.fixture(autouse=True)
def alone(cukit: Cukit) -> None:
    isolate(cukit)


def fault_of(cukit: Cukit, *command: Word) -> tuple[str, str]:
    """The id and the fix that `cukit explain` gives for a command that fails."""
    failure = cukit.run_program(command)
    assert failure.returncode != 0
    finding = cukit.json("explain", cukit.write("build.log", failure.stdout + failure.stderr))["findings"][0]
    return finding["id"], finding["fix"]


def tool_in(fix: str) -> Path:
    """Installs what a fix asks for."""
    spec = re.search(r"cukit setup.*?--(?:host (\w+@[\d.]+)|cuda ([\d.]+))", fix)
    assert spec, fix
    return installed(spec[1] or f"cuda@{spec[2]}")


@pytest.mark.parametrize("release", ["12.0", "12.4"])
def test_names_came_with_the_release_that_their_row_gives(release: str) -> None:
    include = installed(f"cuda@{release}") / "include"
    headers = [path for pattern in ("*.h", "*.hpp", "crt/*.h") for path in include.glob(pattern)]
    code = re.sub(
        r"/\*.*?\*/|//[^\n]*",
        "",
        "".join(path.read_text(errors="replace") for path in headers),
        flags=re.DOTALL,
    )
    declared = set(re.findall(r"\w+", code))
    rows = re.findall(r"\[identifier - ([\d.]+) -\]([^[]*)", (REPOSITORY / "config/names.txt").read_text())
    added = {
        name: float(first)
        for first, names in rows
        for name in names.split()
        if re.fullmatch(r"cuda\w+", name)
    }
    assert added and added.keys() & declared == {name for name in added if added[name] <= float(release)}


def test_corner_of_the_matrix(cukit: Cukit) -> None:
    toolkits = f"{installed('cuda@12.0')},{installed('cuda@12.4')}"
    hosts = f"{installed('gcc@12')},{installed('gcc@13')}"
    options = [f"--cukit={PROGRAM}", f"--cuda={toolkits}", f"--hosts={hosts}", "--examples=saxpy,add_one"]
    result = cukit.run_program([REPOSITORY / "scripts/matrix", *options, "--record=builds.json"])
    assert result.returncode == 0, result.stderr
    assert re.search(r"\| gcc 12\S* \| works \| works \|\n\| gcc 13\S* \| fails \| works \|", result.stdout)


@pytest.mark.extended
@pytest.mark.parametrize(
    "forced, fault", [([], "gcc-too-new"), (["-allow-unsupported-compiler"], "gcc-builtin-types")]
)
def test_gcc_13_with_cuda_12_0(cukit: Cukit, forced: list[str], fault: str) -> None:
    nvcc = installed("cuda@12.0") / "bin/nvcc"
    # GCC 13's types show in the system's glibc, not in the compiler's own older one.
    system: list[Word] = ["-Xcompiler=-idirafter,/usr/include/x86_64-linux-gnu,--sysroot=/", "-c", SAXPY]
    found, fix = fault_of(cukit, nvcc, "-ccbin", installed("gcc@13") / "bin/g++", *forced, *system)
    assert found == fault
    assert cukit.run_program([nvcc, "-ccbin", tool_in(fix) / "bin/g++", SAXPY]).returncode == 0


@pytest.mark.extended
def test_architecture_newer_than_the_toolkit(cukit: Cukit) -> None:
    found, fix = fault_of(cukit, installed("cuda@12.4") / "bin/nvcc", "-arch=compute_121", SAXPY)
    assert found == "architecture-too-new"
    assert cukit.run_program([tool_in(fix) / "bin/nvcc", "-arch=compute_121", SAXPY]).returncode == 0


@pytest.mark.extended
def test_architecture_older_than_the_toolkit(cukit: Cukit) -> None:
    found, fix = fault_of(cukit, CUDA / "bin/nvcc", "-arch=sm_61", SAXPY)
    assert found == "architecture-too-old"
    assert cukit.run_program([tool_in(fix) / "bin/nvcc", "-arch=sm_61", SAXPY]).returncode == 0


@pytest.mark.extended
def test_icpx_builds_only_with_consent(cukit: Cukit) -> None:
    icpx = installed("icx@2025") / "bin/icpx"
    assert fault_of(cukit, CUDA / "bin/nvcc", "-ccbin", icpx, SAXPY)[0] == "icx-unsupported"
    assert cukit.run("config", "--host", icpx).returncode == 3
    cukit.ok("config", "--host", icpx, "--allow-unsupported")
    cukit.ok("nvcc", SAXPY)


@pytest.mark.extended
def test_clang_that_borrows_too_new_a_libstdcxx(cukit: Cukit) -> None:
    toolkit = installed("cuda@12.4")
    (newest,) = installed("gcc@15").glob("lib/gcc/*/15*")
    clang = script(
        cukit.folder / "clang++", f'exec {installed("clang@19")}/bin/clang++ --gcc-install-dir={newest} "$@"'
    )
    forced: list[Word] = [toolkit / "bin/nvcc", "-allow-unsupported-compiler", "-ccbin", clang, SAXPY]
    assert fault_of(cukit, *forced)[0] == "libstdcxx-too-new"
    cukit.ok(
        "config",
        "--cuda",
        toolkit,
        "--host",
        clang,
        "--allow-unsupported",
        env={"CXX": installed("gcc@13") / "bin/g++"},
    )
    cukit.ok("nvcc", SAXPY)


@pytest.mark.extended
def test_cicc_newer_than_ptxas(cukit: Cukit) -> None:
    mixed = copy_of_toolkit(cukit.folder / "cuda")
    (mixed / "nvvm").unlink()
    (mixed / "nvvm").symlink_to(installed("cuda@13.2") / "nvvm")
    assert fault_of(cukit, mixed / "bin/nvcc", SAXPY)[0] == "mixed-toolkit"
    assert "different releases" in cukit.run("check", "--cuda", mixed, "--host", "g++").stdout


@pytest.mark.extended
def test_program_that_loads_an_older_libstdcxx(cukit: Cukit) -> None:
    source = cukit.write("hello.cu", "#include <iostream>\nint main() { std::cout << 1; }")
    build: list[Word] = [CUDA / "bin/nvcc", "-ccbin", installed("gcc@15") / "bin/g++", source]
    older = ["env", "LD_PRELOAD=/usr/lib/x86_64-linux-gnu/libstdc++.so.6", "./a.out"]
    # Named by its file, the compiler's own library is linked whole.
    assert cukit.run_program([*build, "-l:libstdc++.so.6"]).returncode == 0
    assert fault_of(cukit, *older)[0] == "libstdcxx-at-run-time"
    assert cukit.run_program([*build, "-Xcompiler", "-static-libstdc++"]).returncode == 0
    assert cukit.run_program(older).returncode == 0


@pytest.fixture(scope="module")
def debian_13() -> Path:
    """A root with glibc 2.41 and GCC 14, made once from the mirror that this machine's apt uses."""
    needed("debootstrap")
    require_bwrap()
    root = REPOSITORY / "build/debian-13"
    if not (root / "usr/bin/g++").exists():
        shutil.rmtree(root, ignore_errors=True)
        targets = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
        mirror = subprocess.check_output(targets, text=True).split()[0]
        subprocess.run(
            ["debootstrap", "--variant=minbase", "--include=g++", "trixie", root, mirror], check=True
        )
    return root


@pytest.mark.extended
def test_debian_13_builds_the_examples_with_cuda_12_9_and_its_own_gcc(cukit: Cukit, debian_13: Path) -> None:
    folders = {
        installed("cuda@12.9", "cublas,cufft"): "/opt/cuda",
        PROGRAM: "/opt/cukit",
        EXAMPLES: "/opt/examples",
    }
    inside: list[Word] = ["bwrap", "--bind", debian_13, "/", "--proc", "/proc", "--dev", "/dev", "--clearenv"]
    inside += ["--bind", cukit.folder, "/root", "--chdir", "/root", "--setenv", "HOME", "/root"]
    inside += ["--setenv", "PATH", "/usr/bin", "--setenv", "CUKIT_OFFLINE", "1"]
    for outside, place in folders.items():
        inside += ["--ro-bind", outside, place]
    assert (
        fault_of(cukit, *inside, "/opt/cuda/bin/nvcc", "/opt/examples/saxpy.cu")[0]
        == "glibc-math-declarations"
    )

    setup = cukit.run_program([*inside, "/opt/cukit", "setup", "--no-install"])
    assert setup.returncode == 0 and "/usr/bin/g++" in setup.stdout, setup.stderr
    shutil.rmtree(cukit.folder / ".cache")
    builds = [
        [name]
        for name in ("saxpy.cu", "thrust_sort.cu", "cublas_gemm.cu", "cufft_tone.cu", "add_one/load.cpp")
    ]
    for words in [
        *builds,
        ["multi_file/main.cu", "multi_file/square.cu"],
        ["add_one/kernel.cu", "--emit=ptx"],
    ]:
        arguments = [word if word.startswith("-") else f"/opt/examples/{word}" for word in words]
        build = cukit.run_program([*inside, "/opt/cukit", "build", *arguments])
        assert build.returncode == 0, build.stderr
