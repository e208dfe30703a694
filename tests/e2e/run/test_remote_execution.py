"""Stages that run on a real buildbox-casd give what a local run gives."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from caching import LAUNCHER, assert_object_is_nvccs, last_compile
from clusters import Cluster, buildgrid, last_stages, running_cluster, sent_tools
from compiling import HOST, system_nvcc
from harness import PROGRAM, Cukit, Word, wait_until
from machines import script
from toolchains import installed

KERNEL = """#include "../twice.h"
namespace { __device__ int hidden; }
__global__ void k(float* x) { x[0] = sinf(twice(x[1])) + hidden++; }
"""


@pytest.fixture
def cluster(ready: Cukit, tmp_path: Path) -> Iterator[Cluster]:
    ready.write("twice.h", "__device__ __noinline__ float twice(float x) { return 2 * x; }\n")
    ready.write("src/k.cu", KERNEL)
    ready.write("a.cu", LAUNCHER.format(device=1, host=1))
    with running_cluster(ready, tmp_path / "cluster") as running:
        yield running


def assert_same_as_nvcc(cukit: Cukit, *arguments: Word, nvcc: Path | None = None) -> None:
    """Compares the output, the exit code and both streams."""
    command: list[Word] = [nvcc or system_nvcc(), "-ccbin", HOST, *arguments, "-o", "out"]
    results = []
    for words in (command, [PROGRAM, *command]):
        (cukit.folder / "out").write_bytes(b"")
        run = cukit.run_program(words)
        results.append(
            (run.returncode, run.stdout, run.stderr, run.returncode or (cukit.folder / "out").read_bytes())
        )
    assert results[1] == results[0]


def test_an_object_is_nvccs_and_the_log_says_where_each_stage_ran(ready: Cukit, cluster: Cluster) -> None:
    options = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"]
    assert ready.ok("nvcc", "-c", "a.cu", *options).stderr == ""
    assert sorted(sent_tools(ready)) == ["cicc", "cicc", "ptxas", "ptxas"] and cluster.actions_started() == 4
    assert_object_is_nvccs(ready, *options)
    assert ready.ok("log").stdout.count("ran remotely: ") == 4
    # Each tool went once, though two stages needed it at the same moment.
    assert len([stage for stage in last_stages(ready) if stage["bytes_sent"] > 10_000_000]) == 2
    ready.ok("nvcc", "-c", "a.cu", *options)
    assert last_compile(ready)[0] == "hit"
    ready.ok("cache", "clear")
    ready.ok("nvcc", "-c", "a.cu", *options)
    assert "the server had the result" in {stage["where_reason"] for stage in last_stages(ready)}


@pytest.mark.parametrize("options", [["-cubin"], ["-cubin", "-lineinfo"], ["-ptx", "-lineinfo", "-rdc=true"]])
def test_paths_and_times_in_the_output_are_this_machines(
    ready: Cukit, cluster: Cluster, options: list[str]
) -> None:
    assert_same_as_nvcc(ready, "src/k.cu", *options)
    assert sent_tools(ready) == (["cicc"] if "-ptx" in options else ["cicc", "ptxas"])
    if options == ["-cubin", "-lineinfo"]:
        os.utime(ready.folder / "twice.h", (1_000_000_000, 1_000_000_000))
        assert_same_as_nvcc(ready, "src/k.cu", *options)


@pytest.mark.parametrize(
    "version", ["12.4", *(pytest.param(v, marks=pytest.mark.extended) for v in ("12.0", "13.2", "13.5"))]
)
def test_other_toolkits_carry_their_own_libraries(ready: Cukit, cluster: Cluster, version: str) -> None:
    toolkit = installed(f"cuda@{version}", source="pypi" if version == "13.5" else "conda-forge")
    assert_same_as_nvcc(ready, "src/k.cu", "-cubin", "-lineinfo", nvcc=toolkit / "bin/nvcc")
    assert sent_tools(ready) == ["cicc", "ptxas"]


def test_warnings_and_errors_are_nvccs(ready: Cukit, cluster: Cluster) -> None:
    ready.write("a.cu", "__global__ void k(int* x) { int unused; *x = WHAT; }\n")
    assert_same_as_nvcc(ready, "a.cu", "-cubin", "-DWHAT=1", "-maxrregcount=1")
    assert sent_tools(ready) == ["cicc", "ptxas"]
    assert_same_as_nvcc(ready, "a.cu", "-cubin")
    assert last_stages(ready)[-1]["where_reason"] == "it failed on a worker"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["-ptx", "-G"], "cicc's -g ties it to this machine"),
        (["--optix-ir"], "cicc's --emit-optix-ir ties it to this machine"),
        (["-ptx", "-include", "marked.h"], "its input holds `cukit-remote-`"),
    ],
)
def test_a_stage_that_needs_this_machine_stays(
    ready: Cukit, cluster: Cluster, options: list[str], reason: str
) -> None:
    ready.write("marked.h", '__device__ char name[] = "cukit-remote-0/";\n')
    assert_same_as_nvcc(ready, "src/k.cu", *options)
    assert (last_stages(ready)[-1]["where"], last_stages(ready)[-1]["where_reason"]) == ("local", reason)


def test_a_worker_without_a_sandbox_serves_too(ready: Cukit, cluster: Cluster) -> None:
    """Most workers lay the input root out in some folder, as this stand-in for bubblewrap does."""
    script(
        cluster.folder / "bin/bwrap",
        'case "$*" in *--chdir*) ;; *) exec ' + f'{shutil.which("bwrap")} "$@" ;; esac\n'
        'while :; do case $1 in --bind) [ "$3" = / ] && root=$2 ;; --chdir) folder=$2 ;; *ld-linux*) break ;; esac\n'
        f'shift; done; touch {cluster.folder}/plain; cd "$root/$folder" && TMPDIR=. exec "$@"',
    )
    cluster.before_each_action(f"PATH={cluster.folder}/bin:$PATH")
    assert_same_as_nvcc(ready, "src/k.cu", "-cubin", "-lineinfo")
    assert sent_tools(ready) == ["cicc", "ptxas"] and (cluster.folder / "plain").exists()


def test_an_idle_processor_is_used_first(ready: Cukit, cluster: Cluster) -> None:
    del ready.environment["CUKIT_REMOTE_STRATEGY"]
    ready.ok("nvcc", "-cubin", "a.cu", env={"CUKIT_JOBS": "2"})
    assert sent_tools(ready) == [] and last_stages(ready)[-1]["where_reason"] == "a processor here was free"
    # The last processor is kept for preprocessing. This PTX is assembled sooner than it is sent.
    ready.ok("nvcc", "-cubin", "src/k.cu", env={"CUKIT_JOBS": "1"})
    assert sent_tools(ready) == ["cicc"]


def test_local_tools_take_turns_and_waiting_for_a_worker_holds_no_processor(
    ready: Cukit, cluster: Cluster
) -> None:
    real = ready.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    busy = ready.folder / "busy"
    script(ready.folder / "tools/cc1plus", f'mkdir {busy} || exit\n{real} "$@" || exit\nrmdir {busy}')
    ready.ok("nvcc", "--version")
    environment = ready.environment_with(
        {"CUKIT_JOBS": "1", "CUKIT_TIMEOUT": "600", "COMPILER_PATH": ready.folder / "tools"}
    )
    cluster.hold_actions()
    ready.environment["CUKIT_REMOTE_EXEC"] = environment["CUKIT_REMOTE_EXEC"] = (
        "grpc://" + cluster.start_proxy()
    )
    compiles = [
        subprocess.Popen(
            [PROGRAM, "nvcc", "-ptx", ready.write(f"{n}.cu", LAUNCHER.format(device=n, host=n))],
            cwd=ready.folder,
            env=environment,
        )
        for n in range(4)
    ]
    try:
        wait_until(lambda: len(cluster.calls("Execute")) == 4)
    finally:
        cluster.release_actions()
        assert [process.wait() for process in compiles] == [0] * 4
    assert len([call for call in cluster.calls("Write") if call["size"] > 10_000_000]) == 1


def test_the_wait_for_a_processor_is_no_time_saved(ready: Cukit, cluster: Cluster) -> None:
    ready.environment["CUKIT_JOBS"] = "1"
    real = ready.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    script(ready.folder / "tools/cc1plus", f'touch began; sleep 3; exec {real} "$@"')
    slow = ready.environment_with({"COMPILER_PATH": ready.folder / "tools"})
    with subprocess.Popen([PROGRAM, "nvcc", "-ptx", "src/k.cu"], cwd=ready.folder, env=slow):
        wait_until((ready.folder / "began").exists)
        ready.ok("nvcc", "-ptx", "a.cu")
    ready.ok("nvcc", "-ptx", "a.cu")
    *earlier, hit = ready.json("log")["compiles"]
    (waiter,) = [record for record in earlier if record["sources"] == hit["sources"]]
    assert hit["outcome"] == "hit" and hit["seconds_saved"] < waiter["seconds"] - 1


def test_the_action_cache_is_a_remote_cache(ready: Cukit, cluster: Cluster) -> None:
    ready.environment |= {"CUKIT_REMOTE_CACHE": cluster.address, "CUKIT_REMOTE_EXEC": "off"}
    for outcome in ("miss", "remote hit"):
        assert ready.ok("nvcc", "-c", "a.cu").stderr == ""
        assert last_compile(ready)[0] == outcome
        ready.ok("cache", "push")
        ready.ok("cache", "clear")
    assert_object_is_nvccs(ready)
    shutil.rmtree(cluster.folder / "store/cas/objects")
    assert ready.ok("nvcc", "-ptx", "a.cu", env={"CUKIT_REMOTE_CACHE_READONLY": "1"}).stderr == ""
    assert last_compile(ready)[0] == "miss"


@pytest.mark.extended
def test_buildgrid_is_a_remote_cache(ready: Cukit, tmp_path: Path) -> None:
    """The object is too large for a batch, so it goes through ByteStream."""
    (ready.folder / "noise").write_bytes(os.urandom(5_000_000))
    ready.write("a.cu", LAUNCHER.format(device=1, host=1) + 'asm(".incbin \\"noise\\"");\n')
    with buildgrid(tmp_path) as address:
        ready.environment |= {"CUKIT_REMOTE_CACHE": address, "no_proxy": "127.0.0.1"}
        for outcome in ("miss", "remote hit"):
            assert ready.ok("nvcc", "-c", "a.cu").stderr == ""
            assert last_compile(ready)[0] == outcome
            ready.ok("cache", "push")
            ready.ok("cache", "clear")
    assert_object_is_nvccs(ready)


def test_doctor_runs_a_real_action(ready: Cukit, cluster: Cluster) -> None:
    def check() -> str:
        (line,) = [line for line in ready.run("doctor").stdout.splitlines() if "remote execution" in line]
        return line

    assert check().startswith("ok") and "gave the same cubin" in check() and cluster.actions_started() == 2
    cluster.before_each_action("kill -9 $$")
    assert check().startswith("warning")
    ready.environment["CUKIT_REMOTE_EXEC"] = "localhost:1"
    assert check().startswith("problem")
