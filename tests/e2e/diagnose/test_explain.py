"""`cukit explain` on the faults that people report, as each kind of tool wraps them."""

import shutil
import textwrap
from collections.abc import Callable
from typing import Any

import pytest

from harness import EXAMPLES, PROGRAM, REPOSITORY, Cukit
from machines import CUDA, copy_of_toolkit, isolate, stand_in_toolkit, stub_driver


def logs_in(name: str) -> list[tuple[str, str, str]]:
    """The id, a part of the fix and the log of each entry."""
    entries = (REPOSITORY / "tests/data/logs" / name).read_text(encoding="utf-8").split("\n=== ")[1:]
    parts = [(entry.split("\n", 1)[0].split(" | "), entry.split("\n", 1)[1].rstrip()) for entry in entries]
    return [(heading[0], "".join(heading[1:2]), log) for heading, log in parts]


def as_cmake(log: str) -> bytes:
    wrapped = [
        textwrap.fill(line, 160, initial_indent="  ", subsequent_indent="  ") for line in log.splitlines()
    ]
    return "\n\n".join(["CMake Error at CMakeDetermineCompilerId.cmake:751 (message):", *wrapped]).encode()


def as_pip(log: str) -> bytes:
    coloured = log.replace("error", "\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K")
    return f"  × Building wheel did not run successfully.\n{textwrap.indent(coloured, '      ')}\n".encode()


def as_msbuild(log: str) -> bytes:
    return "".join(
        f"  {line} [C:\\src\\app.vcxproj]\r\n" if line.endswith(".") else f"{line}\r\n"
        for line in log.splitlines()
    ).encode("utf-16")


def findings(cukit: Cukit, log: bytes) -> Any:
    (cukit.folder / "build.log").write_bytes(log)
    return cukit.json("explain", "build.log")["findings"]


@pytest.mark.parametrize("wrap", [str.encode, as_cmake, as_pip, as_msbuild])
def test_each_reported_fault_gets_its_cause_and_no_other(cukit: Cukit, wrap: Callable[[str], bytes]) -> None:
    wrong = []
    files = ["common.txt"]
    if wrap is str.encode:
        files += ["public.txt", "rarer.txt", "ecosystem.txt", "projects.txt", "variants.txt", "kinds.txt"]
    for fault, fix, log in (entry for name in files for entry in logs_in(name)):
        found = findings(cukit, wrap(log))
        texts = "".join(finding["cause"] + finding["fix"] for finding in found)
        if [finding["id"] for finding in found] != [fault] or fix not in found[0]["fix"] or "{" in texts:
            wrong.append((log, found))
    assert not wrong


@pytest.mark.parametrize(
    "log",
    [
        "node:1:1 [0] NCCL INFO NET/Plugin: Plugin load returned 2 : libnccl-net.so: cannot open shared object file",
        "k.cu(4): error: expected a ;\nCUDA 12.4.targets(799,9): error MSB3721: The command nvcc.exe exited with code 1.",
        "CUDA error 350 in step 3",
        '3 | puts("CUDA driver is a stub library") oops',
        'k.cpp:4:9: error: expected )\n3 | puts(\n4 | "CUDA driver is a stub library"\n5 | oops',
        "ImportError: /src/ops.cpython-312-x86_64-linux-gnu.so: undefined symbol: _Z7forwardRKN2at6TensorE",
        "ERROR: No matching distribution found for torchh",
        "DKMS module 'zfs-2.1' failed to build, please check /var/lib/dkms",
        "ERROR: fixture 'device_cuda' not found",
        "No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'\nk.cu(4): error: expected a ;",
        "k.cu(4): error: expected a ;\nerror: command '/usr/bin/nvcc' failed with exit status 1",
        "RuntimeError: CUDA error: an illegal memory access was encountered",
        "CUDA error: invalid configuration argument",
        "CUDA error: too many resources requested for launch",
        'src/k.cu(4): error: namespace "thrust" has no member "srot"\nmake[2]: *** [CMakeFiles/k.cu.o] Error 2',
        "ptxas error : Entry function 'k' uses too much shared data\nmake[2]: *** [CMakeFiles/k.cu.o] Error 255",
        "k.cu(4): error: expected a ;\nRuntimeError: Error compiling objects for extension",
        "make: *** No rule to make target 'src/cuda/k.cu', needed by 'k.o'.",
        "RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!",
    ],
)
def test_harmless_line_gets_no_diagnosis(cukit: Cukit, log: str) -> None:
    assert not findings(cukit, log.encode())


def test_message_cut_in_the_middle_of_a_word_by_a_narrow_console(cukit: Cukit) -> None:
    assert (
        findings(cukit, b"nvcc fatal : Unsupported gpu archi\r\ntecture 'compute_89'")[0]["id"]
        == "architecture-too-new"
    )


@pytest.mark.parametrize(
    "label",
    [
        "2026-03-01T10:15:30.1234567Z ",
        "build (ubuntu)\tCompile\t2026-03-01T10:15:30.1234567Z ",
        "#12 34.56 ",
        "0.512 ",
        "[2026-03-01T10:15:30.123Z] ",
        "12:32:13 ",
        "  3>",
        "(Worker pid=451) [rank0]: ",
        "builder-1  | ",
        " │ │ ",
        "> ",
        "965 | ",
    ],
)
def test_labels_before_each_line_change_nothing(cukit: Cukit, label: str) -> None:
    wrapped = (
        "The detected CUDA version (10.1) mismatches the version that was used to compile\nPyTorch (11.7).\n"
    )
    quoted = """k.cpp:3:9: error: expected ';'
    3 |   puts("CUDA driver is a stub library") oops
k.cu(4): error: expected a ";"
    puts("no CUDA-capable device is detected") oops
                                               ^
  File "setup.py", line 9, in <module>
    require(nvcc, "No CUDA toolset found")
NameError: name 'require' is not defined
"""
    plain = findings(cukit, (quoted + wrapped).encode())
    assert [finding["id"] for finding in plain] == ["pytorch-mismatch"]
    assert findings(cukit, textwrap.indent(quoted + wrapped, label).encode()) == plain


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_outside_ascii_survives(cukit: Cukit, encoding: str) -> None:
    line = "/home/José/𝄞.cu:65:10: 致命错误：nv/target：没有那个文件或目录"
    assert findings(cukit, f"{line}\r\n".encode(encoding))[0]["evidence"] == line


def test_machine_decides_only_for_a_log_from_here(cukit: Cukit) -> None:
    isolate(cukit)
    log = "nvcc fatal   : Unsupported gpu architecture 'compute_61'\n"
    old = stand_in_toolkit(cukit.folder / "old", "7.5.17")

    def cause(text: str, *options: str, path: str = cukit.environment["PATH"]) -> str:
        return cukit.ok("explain", *options, stdin=text, env={"PATH": path}).stdout

    assert "the log does not say which nvcc ran" in cause(log)
    assert "too old for this toolkit" in cause(log, "--here")
    assert "too old for this toolkit" in cause(f"make: Entering directory '{cukit.folder}'\n{log}")
    assert "too new for this toolkit" in cause(log, "--here", path=f"{old}/bin")
    assert "too new for this toolkit" in cause(f"{old}/bin/nvcc k.cu\n{log}", path=f"{CUDA}/bin:{old}/bin")


def test_jetson_is_not_told_to_install_a_toolkit(cukit: Cukit) -> None:
    log = b"/usr/local/cuda/targets/aarch64-linux/include/x.h\nnvcc fatal : Value 'c++20' is not defined for option 'std'"
    fix = findings(cukit, log)[0]["fix"]
    assert "JetPack" in fix and "cukit setup" not in fix


@pytest.mark.parametrize("mention", ["cmake -DIS_JETSON=false", "/home/jetson/x86_64-linux-gnu/x.h"])
def test_word_jetson_does_not_make_a_jetson(cukit: Cukit, mention: str) -> None:
    fix = findings(cukit, f"{mention}\nnvcc fatal : Unsupported gpu architecture 'compute_120'".encode())[0][
        "fix"
    ]
    assert "JetPack" not in fix and "cukit setup --cuda 12.8" in fix


def test_earliest_fault_comes_first_and_own_rows_before_it(cukit: Cukit) -> None:
    lines = ["No CUDA toolset found", "ld: cannot find -lcudart"]
    ids = ["msbuild-integration-missing", "cudart-not-linkable"]
    assert ids_in(cukit, "\n".join(lines)) == ids and ids_in(cukit, "\n".join(lines[::-1])) == ids[::-1]
    (cukit.home / "config").mkdir(parents=True)
    row = '[[diagnosis]]\nid = "{}"\nmatch = "{}"\ncause = "c"\nfix = "f"\n'
    (cukit.home / "config/diagnoses.toml").write_text(
        row.format("mine", "cudart") + row.format("hint", "CUDA") + "weak = true\n"
    )
    assert ids_in(cukit, "\n".join(lines)) == ["mine", ids[0]]


@pytest.mark.parametrize("line", [b"\n", b"a\n", b"x", b'k.cu(1): error: identifier "cu" is undefined\n'])
@pytest.mark.extended
def test_largest_log_fits_in_300_megabytes(cukit: Cukit, line: bytes) -> None:
    log = cukit.folder / "huge.log"
    log.write_bytes(line * (99_000_000 // len(line)) + b"\nNo CUDA toolset found.\n")
    limited = ["sh", "-c", 'ulimit -d 292968 && exec "$0" explain huge.log', str(PROGRAM)]
    assert "MSBuild files" in cukit.program_ok(limited).stdout
    log.unlink()


def test_message_across_two_pieces_of_a_long_log(cukit: Cukit) -> None:
    for shift in range(0, 60, 12):
        filler = b"\n" * (2**20 - shift)
        assert len(findings(cukit, filler + b"nvcc fatal : Unsupported gpu\narchitecture 'compute_89'")) == 1
        assert not findings(cukit, filler + b'  f("No CUDA toolset found") x\n         ^\n')


def ids_in(cukit: Cukit, log: str) -> list[str]:
    return [finding["id"] for finding in findings(cukit, log.encode())]


def test_real_gcc_without_its_cxx_half(cukit: Cukit) -> None:
    """A copy of the driver looks for cc1plus beside itself, and finds none."""
    gcc = cukit.folder / "bin/gcc"
    gcc.parent.mkdir()
    shutil.copy("/usr/bin/gcc", gcc)
    build = cukit.run_program([CUDA / "bin/nvcc", "-ccbin", gcc, EXAMPLES / "saxpy.cu"])
    assert ids_in(cukit, build.stderr) == ["cxx-compiler-missing"]
    assert "its cc1plus is missing" in cukit.ok("detect", env={"PATH": gcc.parent}).stdout


def test_real_toolkit_without_cccl(cukit: Cukit) -> None:
    root = copy_of_toolkit(cukit.folder / "cuda")
    for name in ("cccl", "nv"):
        (root / "include" / name).unlink(missing_ok=True)
    # Some systems link the toolkit's headers into /usr/local/include, which this sysroot lacks.
    (cukit.folder / "usr").mkdir()
    (cukit.folder / "usr/include").symlink_to("/usr/include")
    source = cukit.write("half.cu", "#include <cuda_fp16.h>")
    build = cukit.run_program([root / "bin/nvcc", f"-Xcompiler=--sysroot={cukit.folder}", "-c", source])
    assert ids_in(cukit, build.stderr) == ["cccl-missing"]


def test_real_ptxas_given_newer_ptx(cukit: Cukit) -> None:
    build = cukit.run_program([CUDA / "bin/ptxas", cukit.write("k.ptx", ".version 19.9\n.target sm_90\n")])
    assert ids_in(cukit, build.stderr) == ["mixed-toolkit"]


def test_real_program_with_the_stub_on_its_path(cukit: Cukit) -> None:
    assert cukit.run_program([CUDA / "bin/nvcc", REPOSITORY / "config/probes/launch.cu"]).returncode == 0
    run = cukit.run_program(["./a.out"], env={"LD_LIBRARY_PATH": stub_driver(cukit.folder / "stubs")})
    assert ids_in(cukit, run.stdout + run.stderr) == ["stub-driver"]


@pytest.mark.parametrize("log, message", [("gone.log", "gone.log"), ("/dev/zero", "is larger than 100")])
def test_unreadable_log(cukit: Cukit, log: str, message: str) -> None:
    result = cukit.run("explain", log)
    assert result.returncode == 1 and message in result.stderr
