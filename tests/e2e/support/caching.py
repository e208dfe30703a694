"""What the tests of the cache share."""

import shutil
from pathlib import Path

import pytest

from artifacts import comparable, differing_parts
from compiling import HOST, system_nvcc
from harness import Changes, Cukit, Word
from machines import script

USES_VALUE = '#include "value.h"\n__global__ void k(int* x) { *x = VALUE; }\n'
# assert() as Ubuntu 24.04's glibc expands it in C++. Debian 12's uses __FILE__.
NEWER_ASSERT = """#include <cassert>
#undef assert
#define PLACE __builtin_FILE (), __builtin_LINE (), __extension__ __PRETTY_FUNCTION__
#define assert(x) ((x) ? void() : __assert_fail(#x, PLACE))
"""
LAUNCHER = """__global__ void k(int* x) {{
  *x = {device};
}}
int launch(int* x) {{ k<<<1, 1>>>(x); return {host}; }}
"""


def without_runtime(cukit: Cukit) -> Cukit:
    """Leaves out CUDA's headers. That makes -ptx and -cubin several times quicker, and rules out -c."""
    cukit.environment["NVCC_PREPEND_FLAGS"] = "-D__CUDA_RUNTIME_H__ -D__global__=__attribute__((global))"
    return cukit


def ptx(cukit: Cukit, *arguments: Word, env: Changes | None = None) -> str:
    cukit.ok("nvcc", "-ptx", "a.cu", *arguments, env=env)
    return (cukit.folder / "a.ptx").read_text()


def hits(cukit: Cukit) -> int:
    return int(cukit.json("cache", "stats")["hits"])


def prime(cukit: Cukit, *arguments: Word, env: Changes | None = None) -> None:
    """Compiles a.cu with VALUE 1111 until that is a hit, so that a test starts from a live entry."""
    for _ in range(3):
        assert "1111" in ptx(cukit, *arguments, env=env)
        if hits(cukit):
            return
    pytest.fail("the result was never served from the cache")


def stages_that_ran(cukit: Cukit, *arguments: Word) -> set[str]:
    command: list[Word] = ["build", "--emit", "obj", "--explain", "a.cu", "--", *arguments]
    lines = cukit.ok(*command, env={"CUKIT_SPLIT": "off"}).stderr.splitlines()
    return {line.split()[1] for line in lines if " ran: " in line}


def assert_object_is_nvccs(cukit: Cukit, *arguments: Word) -> None:
    cukit.run_program(
        [system_nvcc(), "-ccbin", HOST, "-c", "a.cu", "-o", "nvcc.o", *arguments]
    ).check_returncode()
    ours, theirs = (comparable((cukit.folder / name).read_bytes()) for name in ("a.o", "nvcc.o"))
    assert differing_parts(ours, theirs) == []


def entries(cukit: Cukit) -> list[Path]:
    return [file for file in (cukit.home / "cache/compile/entries").rglob("*") if file.is_file()]


def after_preprocessing(cukit: Cukit, action: str) -> Changes:
    """Variables under which GCC's preprocessor runs a shell action the moment that it has read the headers."""
    real = cukit.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    script(cukit.folder / "tools/cc1plus", f'{real} "$@" || exit\n{action}')
    return {"COMPILER_PATH": cukit.folder / "tools"}


def own_toolkit(cukit: Cukit) -> Path:
    """A toolkit whose bin folder a test may change."""
    real = system_nvcc().parents[1]
    root = cukit.folder / "toolkit"
    # conda-forge's nvcc finds its tools at targets/*/../../bin, so those folders must be real too.
    folders = [real, real / "bin", *real.glob("targets"), *real.glob("targets/*")]
    for entry in (entry for folder in folders for entry in folder.iterdir()):
        (root / entry.relative_to(real)).parent.mkdir(parents=True, exist_ok=True)
        if entry.name in ("nvcc", "nvcc.profile"):
            shutil.copy(entry, root / "bin")
        elif entry not in folders:
            (root / entry.relative_to(real)).symlink_to(entry)
    return root


def nvcc_whose_ptxas(cukit: Cukit, action: str) -> Path:
    """The nvcc of a toolkit whose ptxas first runs a shell action."""
    toolkit = own_toolkit(cukit)
    real = (toolkit / "bin/ptxas").resolve()
    (toolkit / "bin/ptxas").unlink()
    script(toolkit / "bin/ptxas", f'{action}\nexec {real} "$@"')
    return toolkit / "bin/nvcc"


def last_compile(cukit: Cukit) -> tuple[str, str]:
    """The outcome and the reason that `cukit log` gives."""
    record = cukit.json("log")["compiles"][-1]
    return record["outcome"], record["reason"]
