"""When the messages of a compile's stages appear."""

import subprocess

from caching import nvcc_whose_ptxas
from compiling import HOST, system_nvcc
from harness import PROGRAM, Cukit, wait_until

WARNS = "__global__ void k(int* x) { int unused; *x = 1; }\n"


def test_a_warning_is_out_while_a_later_stage_still_runs(ready: Cukit) -> None:
    nvcc = nvcc_whose_ptxas(ready, "until [ -e go ]; do sleep 0.05; done")
    ready.write("a.cu", WARNS)
    messages = ready.folder / "messages"
    with messages.open("w") as stream:
        command = [str(PROGRAM), str(nvcc), "-c", "a.cu"]
        compile_ = subprocess.Popen(command, cwd=ready.folder, env=ready.environment, stderr=stream)
    try:
        wait_until(lambda: '"unused" was declared' in messages.read_text())
    finally:
        ready.write("go", "")
    assert compile_.wait() == 0
    assert messages.read_text() == ready.program_ok([system_nvcc(), "-ccbin", HOST, "-c", "a.cu"]).stderr


def test_nothing_is_printed_twice_when_nvcc_takes_over_after_a_crash(ready: Cukit) -> None:
    nvcc = nvcc_whose_ptxas(ready, "kill -SEGV $$")
    ready.write("a.cu", WARNS)
    ours, theirs = ready.run(nvcc, "-c", "a.cu"), ready.run_program([nvcc, "-c", "a.cu"])
    assert '"unused" was declared' in ours.stderr
    assert (ours.returncode, ours.stderr) == (theirs.returncode, theirs.stderr)
