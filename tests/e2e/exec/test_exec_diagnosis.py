"""`cukit exec` explains a failed build, and is otherwise not there between the command and its caller."""

import os
import signal
import subprocess
from typing import Any

import pytest

from harness import PROGRAM, Cukit, heed_ctrl_c
from terminal import at_terminal

FAULT = "echo \"nvcc fatal : Unsupported gpu architecture 'compute_35'\""
DIAGNOSIS = "cukit: compute_35 is too old for this toolkit"


def start(user: Cukit, script: str, **streams: Any) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [PROGRAM, "exec", "--", "sh", "-c", script],
        cwd=user.folder,
        env=user.environment,
        preexec_fn=heed_ctrl_c,
        **streams,
    )


def test_real_build_ends_with_its_diagnosis(ready: Cukit) -> None:
    ready.write("k.cu", "")
    ready.write("Makefile", "all: ; nvcc -arch=sm_35 -c k.cu\n")
    result = ready.run("exec", "--", "make", env={"CUKIT_REPAIR": "off"})
    assert result.returncode == 2 and result.stdout == "nvcc -arch=sm_35 -c k.cu\n"
    assert result.stderr.index("make: ***") < result.stderr.index(DIAGNOSIS)


@pytest.mark.parametrize("script, code", [(FAULT, 0), ("echo mine >&2; exit 3", 3)])
def test_success_and_ordinary_failure_add_nothing(ready: Cukit, script: str, code: int) -> None:
    result, plain = ready.run("exec", "--", "sh", "-c", script), ready.run_program(["sh", "-c", script])
    assert (result.returncode, result.stdout, result.stderr) == (code, plain.stdout, plain.stderr)


def test_setup_is_not_advised_where_it_would_change_nothing(ready: Cukit) -> None:
    result = ready.run("exec", "--", "sh", "-c", "echo 'No CMAKE_CUDA_COMPILER could be found'; exit 1")
    assert "cannot find a CUDA toolkit" in result.stderr and "cukit setup" not in result.stderr


def test_input_and_any_bytes_pass_unchanged(ready: Cukit) -> None:
    data = os.urandom(20_000_000)
    assert start(ready, "cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE).communicate(data)[0] == data


def test_one_pipe_keeps_the_order_of_both_streams(ready: Cukit) -> None:
    script = "for i in $(seq 200); do echo $i; echo $i >&2; done"
    output = start(ready, script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).communicate()[0]
    assert output.split() == [str(number // 2).encode() for number in range(2, 402)]


def test_file_stays_a_file_and_only_its_new_part_is_read(ready: Cukit) -> None:
    log = ready.write("build.log", "No CUDA toolset found\n")
    with log.open("ab") as stream:
        assert (
            start(ready, f"test -f /dev/stdout && {FAULT}; exit 5", stdout=stream, stderr=stream).wait() == 5
        )
    assert DIAGNOSIS in log.read_text() and "MSBuild" not in log.read_text()


def test_reader_that_leaves_ends_the_command(ready: Cukit) -> None:
    process = start(ready, "exec yes", stdout=subprocess.PIPE)
    assert process.stdout and process.stdout.readline() == b"y\n"
    process.stdout.close()
    assert process.wait(30) == -signal.SIGPIPE


def test_background_process_is_not_waited_for_and_keeps_its_output(ready: Cukit) -> None:
    os.mkfifo(ready.folder / "go")
    process = start(ready, "(cat go; echo late) &", stdout=subprocess.PIPE)
    assert process.wait(30) == 0
    (ready.folder / "go").write_text("")
    assert process.communicate()[0] == b"late\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGKILL])
def test_signal_reaches_the_command_and_ends_cukit_alike(ready: Cukit, number: int) -> None:
    process = start(ready, "echo started; exec sleep 600", stdout=subprocess.PIPE)
    assert process.stdout and process.stdout.readline() == b"started\n"
    process.send_signal(number)
    assert process.wait(30) == -number


def test_command_may_survive_a_signal(ready: Cukit) -> None:
    process = start(
        ready, "trap 'exit 42' TERM; echo started; while :; do sleep 0.05; done", stdout=subprocess.PIPE
    )
    assert process.stdout and process.stdout.readline() == b"started\n"
    process.terminate()
    assert process.wait(30) == 42


def test_terminal_stays_a_terminal(ready: Cukit) -> None:
    script = f"test -t 0 && test -t 1 && test -t 2 && stty size <&2 && read name && echo hello $name; {FAULT}; exit 7"
    code, shown = at_terminal(ready, ["sh", "-c", script], b"132\r\n", b"you\n")
    assert code == 7 and shown.startswith("40 132\r\nyou\r\nhello you\r\nnvcc fatal") and DIAGNOSIS in shown


def test_ctrl_c_at_a_terminal(ready: Cukit) -> None:
    assert (
        at_terminal(ready, ["sh", "-c", "echo started; exec sleep 600"], b"started", b"\x03")[0]
        == -signal.SIGINT
    )


def test_interactive_shell_has_the_terminal_itself(ready: Cukit) -> None:
    keys = b'test "$(tty)" = "$(tty <&2)"; exit\n'
    assert at_terminal(ready, ["env", "PS1=ready>", "bash", "--norc"], b"ready>", keys)[0] == 0
