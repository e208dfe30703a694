"""CUKIT_SPLIT: threads within ptxas and cicc."""

import os
from pathlib import Path

import pytest

from artifacts import elf_sections
from caching import hits, nvcc_whose_ptxas
from compiling import HOST, configure, system_nvcc
from harness import Changes, Cukit
from toolchains import installed

# The string must survive the change to the thread count that a cubin records.
KERNELS = """__device__ char text[] = " -split-compile 1 -split-compile 2 ";
template <int N> __global__ void k(float* x) { x[N] = sinf(x[0]) * text[threadIdx.x]; }
template __global__ void k<1>(float*);
template __global__ void k<2>(float*);
__global__ void plain(int* x) { *x = 1; }
"""
DROP_IN = ["nvcc", "-cubin", "a.cu"]
BUILD = ["build", "--emit", "cubin", "a.cu"]


def cubin(cukit: Cukit, command: list[str], env: Changes | None = None) -> bytes:
    cukit.write("a.cu", KERNELS)
    cukit.ok(*command, env=env)
    return (cukit.folder / "a.cubin").read_bytes()


def nvccs_cubin(cukit: Cukit, *arguments: str, nvcc: Path | None = None) -> bytes:
    cukit.write("a.cu", KERNELS)
    cukit.program_ok(
        [nvcc or system_nvcc(), "-ccbin", HOST, "-cubin", "a.cu", "-o", "nvcc.cubin", *arguments]
    )
    return (cukit.folder / "nvcc.cubin").read_bytes()


def is_split(cukit: Cukit, command: list[str], env: Changes | None = None) -> bool:
    return b"-split-compile 8" in cubin(cukit, command, env)


def test_build_splits_ptxas_and_keeps_the_code_while_the_drop_in_keeps_the_bytes(ready: Cukit) -> None:
    plain = nvccs_cubin(ready)
    ours, theirs = elf_sections(cubin(ready, BUILD)), elf_sections(plain)
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == [".note.nv.tkinfo"]
    assert is_split(ready, DROP_IN, {"CUKIT_SPLIT": "ptxas"})
    assert cubin(ready, DROP_IN) == plain
    assert cubin(ready, BUILD, {"CUKIT_SPLIT": "off"}) == plain


@pytest.mark.parametrize(
    "split, option", [("ptxas", "-Xptxas=-split-compile=8"), ("all", "-split-compile=8")]
)
def test_the_thread_count_changes_neither_bytes_nor_hits(ready: Cukit, split: str, option: str) -> None:
    one = {"CUKIT_SPLIT": split, "CUKIT_JOBS": "1"}
    many = {"CUKIT_SPLIT": split}
    # In relocatable code, a single thread puts the kernels in another order.
    command = [*DROP_IN, "-rdc=true"]
    assert cubin(ready, command, one) == nvccs_cubin(ready, "-rdc=true", option)
    ready.ok(*command, env=many | {"CUKIT_CACHE": "verify"})
    before = hits(ready)
    ready.ok(*command, env=many)
    assert hits(ready) == before + 1


def test_tools_get_as_many_threads_as_there_are_idle_slots_and_at_least_two(ready: Cukit) -> None:
    nvcc = nvcc_whose_ptxas(ready, 'echo "$*" > arguments')
    for jobs in range(1, min(len(os.sched_getaffinity(0)), 3) + 1):
        env = {"CUKIT_SPLIT": "ptxas", "CUKIT_JOBS": str(jobs), "CUKIT_CACHE": "off"}
        cubin(ready, [str(nvcc), *DROP_IN[1:]], env)
        assert (ready.folder / "arguments").read_text().endswith(f" -split-compile {max(jobs, 2)}\n")


def test_the_variable_beats_the_profile_which_beats_the_settings(ready: Cukit) -> None:
    (ready.home / "settings.toml").write_text('split = "ptxas"\n')
    assert is_split(ready, DROP_IN)
    ready.ok("config", "--split", "off")
    assert ready.json("profile", "show")["split"] == "off"
    assert not is_split(ready, BUILD)
    assert is_split(ready, DROP_IN, {"CUKIT_SPLIT": "PTXAS"})


def test_the_profiles_choice_reaches_a_build_under_exec(ready: Cukit) -> None:
    ready.ok("config", "--split", "ptxas")
    assert is_split(ready, ["exec", "--", *DROP_IN])


def test_the_users_own_option_stands(ready: Cukit) -> None:
    ours = cubin(ready, [*DROP_IN, "--split-compile=3"], {"CUKIT_SPLIT": "all"})
    assert ours == nvccs_cubin(ready, "--split-compile=3")


def test_an_unknown_value_is_refused(ready: Cukit) -> None:
    result = ready.run(*DROP_IN, env={"CUKIT_SPLIT": "4"})
    assert result.returncode == 2
    assert "CUKIT_SPLIT is `4`" in result.stderr and "off, ptxas or all" in result.stderr


@pytest.mark.extended
@pytest.mark.parametrize("release", ["12.0", "12.4"])
def test_a_ptxas_without_threads_runs_as_nvcc_would_run_it(cukit: Cukit, release: str) -> None:
    nvcc = installed(f"cuda@{release}") / "bin/nvcc"
    configure(cukit, nvcc)
    flags = cukit.json("profile", "show")["flags"]
    assert cubin(cukit, BUILD) == nvccs_cubin(cukit, *flags, nvcc=nvcc)
    assert b"plain" in cubin(cukit, BUILD, {"CUKIT_SPLIT": "all"})
