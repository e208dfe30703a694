"""A cluster that fails costs a local run and one note. The protocol's options are here too."""

import signal
import socket
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from cache_servers import free_port
from clusters import Cluster, last_stages, running_cluster, sent_tools
from compiling import system_nvcc
from harness import PROGRAM, Changes, Cukit, heed_ctrl_c, wait_until
from machines import script

# Without CUDA's headers a compile takes a tenth of the time.
COMPILE = ["nvcc", "-D__CUDA_RUNTIME_H__", "-ptx", "k.cu"]


def write_kernel(cukit: Cukit, value: int = 1, words: int = 1) -> None:
    data = ", ".join(str(value * 2_654_435_761 * (n + 1) % 2**32) for n in range(words))
    cukit.write("k.cu", f"__attribute__((device)) unsigned table[] = {{{data}}};\n")


def notes_of_compile(cukit: Cukit, env: Changes | None = None) -> list[str]:
    """Also checks that the PTX is nvcc's."""
    notes = cukit.ok(*COMPILE, env=env).stderr.splitlines()
    cukit.program_ok([system_nvcc(), *COMPILE[1:], "-o", "nvcc.ptx"])
    assert (cukit.folder / "k.ptx").read_bytes() == (cukit.folder / "nvcc.ptx").read_bytes()
    return notes


def assert_one_note(cukit: Cukit, words: str, env: Changes | None = None) -> None:
    (note,) = notes_of_compile(cukit, env)
    assert note.startswith("cukit: note: remote execution on grpc") and words in note
    assert (
        last_stages(cukit)[-1]["where"] == "local" and cukit.json("log")["compiles"][-1]["not_stored"] == ""
    )
    cukit.write("k.cu", (cukit.folder / "k.cu").read_text().replace("table", "other"))
    assert notes_of_compile(cukit, env) == [] and sent_tools(cukit) == []


def start_compile(cukit: Cukit, env: Changes | None = None) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [PROGRAM, *COMPILE],
        cwd=cukit.folder,
        env=cukit.environment_with(env or {}),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    )


@pytest.fixture
def cluster(ready: Cukit, tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """The servers of these tests share their blobs, so that cicc is uploaded once."""
    write_kernel(ready)
    blobs = tmp_path_factory.getbasetemp() / "blobs"
    blobs.mkdir(exist_ok=True)
    (tmp_path / "cluster/store").mkdir(parents=True)
    (tmp_path / "cluster/store/cas").symlink_to(blobs)
    with running_cluster(ready, tmp_path / "cluster") as running:
        yield running


@pytest.fixture
def proxied(ready: Cukit, cluster: Cluster) -> Cluster:
    ready.environment["CUKIT_REMOTE_EXEC"] = "grpc://" + cluster.start_proxy()
    return cluster


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("full-queue", "RESOURCE_EXHAUSTED (the queue is full)"),
        ("evict-input", "it answered "),
        ("evict-output", "NOT_FOUND"),
        ("missing-output", "its result lacks k.ptx"),
        ("bad-digest", "does not match its digest"),
        ("no-execution", "it executes no actions"),
        ("other-hash", "SHA-256"),
        ("small-blobs", "it takes no file over 10 B"),
        ("token", "UNAUTHENTICATED (who are you?)"),
    ],
)
def test_a_fault_ends_in_a_local_run(ready: Cukit, proxied: Cluster, fault: str, words: str) -> None:
    write_kernel(ready, zlib.crc32(fault.encode()))
    proxied.add_faults(fault)
    assert_one_note(ready, words)


def test_a_worker_that_dies(ready: Cukit, cluster: Cluster) -> None:
    cluster.before_each_action("kill -9 $$")
    assert_one_note(ready, "it answered ")


def test_a_worker_that_never_ends(ready: Cukit, cluster: Cluster) -> None:
    cluster.hold_actions()
    assert_one_note(ready, "", {"CUKIT_TIMEOUT": "5"})
    assert cluster.actions_started() > 0


def test_a_queue_that_never_moves(ready: Cukit, proxied: Cluster) -> None:
    proxied.add_faults("stuck-queue")
    assert_one_note(ready, "", {"CUKIT_TIMEOUT": "5"})
    wait_until(lambda: proxied.calls("CancelOperation") != [])


def test_a_server_that_dies_during_an_action(ready: Cukit, cluster: Cluster) -> None:
    cluster.before_each_action("kill -9 $PPID; exit 1")
    assert_one_note(ready, "onnect")
    # Another build gets a note of its own.
    write_kernel(ready, 3)
    assert ready.ok("exec", "--", *COMPILE).stderr.count("cukit: note: ") == 1


def test_a_dead_server_of_both_services_costs_one_note(ready: Cukit) -> None:
    write_kernel(ready)
    address = f"grpc://127.0.0.1:{free_port()}"
    ready.environment |= {"CUKIT_REMOTE_STRATEGY": "always", "no_proxy": "127.0.0.1"}
    assert_one_note(ready, "onnect", {"CUKIT_REMOTE_EXEC": address, "CUKIT_REMOTE_CACHE": address})


def test_a_silent_server_is_waited_for_once(ready: Cukit) -> None:
    write_kernel(ready)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ready.environment |= {
            "CUKIT_REMOTE_STRATEGY": "always",
            "no_proxy": "127.0.0.1",
            "CUKIT_TIMEOUT": "3",
        }
        ready.environment["CUKIT_REMOTE_EXEC"] = f"grpc://127.0.0.1:{silent.getsockname()[1]}"
        assert_one_note(ready, "it did not answer")


@pytest.mark.parametrize("faults", [["full-queue", "retry-later"], ["no-workers"]])
def test_a_server_that_would_refuse_again_is_left_alone(
    ready: Cukit, proxied: Cluster, faults: list[str]
) -> None:
    proxied.add_faults(*faults)
    assert_one_note(ready, "it answered ", {"CUKIT_TIMEOUT": "600"})
    assert len(proxied.calls("Execute")) == 1
    assert len(proxied.calls("GetCapabilities")) == 1


@pytest.mark.parametrize(
    ("fault", "executes", "waits"),
    [("evict-input-once", 2, 0), ("cut-stream", 1, 1), ("forget-operation", 2, 1)],
)
def test_a_passing_fault_is_mended(
    ready: Cukit, proxied: Cluster, fault: str, executes: int, waits: int
) -> None:
    proxied.add_faults(fault)
    assert notes_of_compile(ready) == [] and sent_tools(ready) == ["cicc"]
    assert (len(proxied.calls("Execute")), len(proxied.calls("WaitExecution"))) == (executes, waits)


def test_a_damaged_result_in_the_servers_cache_is_replaced(ready: Cukit, proxied: Cluster) -> None:
    ready.ok(*COMPILE)
    ready.ok("cache", "clear")
    proxied.add_faults("bad-digest-once")
    assert notes_of_compile(ready) == [] and sent_tools(ready) == ["cicc"] and proxied.actions_started() == 2


def test_the_storage_may_have_another_address(ready: Cukit, proxied: Cluster) -> None:
    proxied.add_faults("no-storage")
    assert notes_of_compile(ready, {"CUKIT_REMOTE_CAS": proxied.address}) == [] and sent_tools(ready) == [
        "cicc"
    ]
    assert len(proxied.calls("Execute")) == 1 and proxied.calls("FindMissingBlobs") == []


def test_only_declared_outputs_are_taken(ready: Cukit, proxied: Cluster, tmp_path: Path) -> None:
    proxied.add_faults("extra-outputs")
    assert notes_of_compile(ready) == [] and sent_tools(ready) == ["cicc"]
    assert list(tmp_path.rglob("extra*")) == []


def test_ctrl_c_cancels_the_action(ready: Cukit, proxied: Cluster) -> None:
    proxied.add_faults("stuck-queue")
    ready.environment["CUKIT_TIMEOUT"] = "600"
    with start_compile(ready) as process:
        wait_until(lambda: proxied.calls("queued") != [])
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == "" and process.returncode == -signal.SIGINT
    wait_until(lambda: len(proxied.calls("CancelOperation")) == 1)
    assert not (ready.folder / "k.ptx").exists() and list(ready.temporary.iterdir()) == []


def test_a_suspended_compile_holds_up_no_other(ready: Cukit, tmp_path: Path) -> None:
    """One is stopped in its upload of cicc, and one while it has the only processor."""
    write_kernel(ready)
    ready.ok("nvcc", "--version")
    stop_cukit = 'read -r pid < pid; touch stopped; kill -STOP "$pid"; exit 1'
    script(ready.folder / "tools/cc1plus", f"while [ ! -s pid ]; do sleep 0.05; done; {stop_cukit}")
    ready.environment["CUKIT_JOBS"] = "1"
    with running_cluster(ready, tmp_path / "cluster") as cluster, ExitStack() as stack:
        ready.environment["CUKIT_REMOTE_EXEC"] = "grpc://" + cluster.start_proxy()
        cluster.add_faults("stuck-write")
        uploading = stack.enter_context(start_compile(ready))
        stack.callback(uploading.kill)
        wait_until(lambda: cluster.calls("writing") != [])
        uploading.send_signal(signal.SIGSTOP)
        cluster.add_faults()
        preprocessing = stack.enter_context(start_compile(ready, {"COMPILER_PATH": ready.folder / "tools"}))
        stack.callback(preprocessing.kill)
        ready.write("pid", str(preprocessing.pid))
        wait_until((ready.folder / "stopped").exists)
        assert notes_of_compile(ready) == [] and sent_tools(ready) == ["cicc"]


@pytest.mark.parametrize("features", [["zstd"], ["small-batches"], ["zstd", "small-batches"]])
def test_batch_limits_and_compression(ready: Cukit, proxied: Cluster, features: list[str]) -> None:
    write_kernel(ready, len("".join(features)), words=20_000)
    proxied.add_faults(*features)
    assert notes_of_compile(ready) == [] and sent_tools(ready) == ["cicc"]
    streams = proxied.calls("Write") + proxied.calls("Read")
    assert all(("compressed-blobs/zstd/" in call["resource"]) == ("zstd" in features) for call in streams)
    assert len(proxied.calls("Read")) == ("small-batches" in features) <= len(proxied.calls("Write"))
    if len(features) == 1:
        assert (proxied.calls("zstd") != []) == ("zstd" in features)


def test_tls_a_token_an_instance_and_properties(ready: Cukit, cluster: Cluster, pem: Path) -> None:
    (cluster.folder / "tls.pem").write_bytes(pem.read_bytes())
    del ready.environment["CUKIT_REMOTE_EXEC"]
    (ready.home / "settings.toml").write_text(
        f'remote_exec = "grpcs://{cluster.start_proxy()}"\nremote_instance = "team/cuda"\n'
        f'remote_headers = {{Authorization = "Bearer a,b="}}\n'
        'remote_properties = {OSFamily = "linux", ISA = "x86-64"}\n',
    )
    cluster.add_faults("token", "small-batches")
    assert_one_note(ready, "certificate")
    ready.environment["CUKIT_REMOTE_CA_CERT"] = str(pem)
    write_kernel(ready, 3)
    assert notes_of_compile(ready) == [] and cluster.calls("GetCapabilities") == []
    write_kernel(ready, 5, words=20_000)
    assert notes_of_compile(ready, {"CUKIT_REMOTE_CLIENT_CERT": pem}) == [] and sent_tools(ready) == ["cicc"]
    assert cluster.calls("Execute")[0]["instance"] == "team/cuda"
    assert cluster.calls("Write")[0]["resource"].startswith("team/cuda/uploads/")
    assert cluster.calls("action")[0]["properties"] == [["ISA", "x86-64"], ["OSFamily", "linux"]]


def test_a_cache_that_takes_no_results_says_so(ready: Cukit, proxied: Cluster) -> None:
    proxied.add_faults("read-only")
    ready.environment["CUKIT_REMOTE_CACHE"] = ready.environment.pop("CUKIT_REMOTE_EXEC")
    ready.ok(*COMPILE)
    assert "does not let this client write" in ready.run("cache", "push").stderr
    assert proxied.calls("UpdateActionResult") == []


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("CUKIT_REMOTE_EXEC", "http://127.0.0.1:1"),
        ("CUKIT_REMOTE_EXEC", "grpc://127.0.0.1:port"),
        ("CUKIT_REMOTE_STRATEGY", "sometimes"),
        ("CUKIT_REMOTE_HEADERS", "Bearer secret"),
        ("CUKIT_REMOTE_HEADERS", "token=secret\rhost: other"),
        ("CUKIT_REMOTE_PROPERTIES", "linux"),
        ("CUKIT_REMOTE_INSTANCE", "a/blobs"),
        ("CUKIT_REMOTE_CLIENT_CERT", "absent.pem"),
    ],
)
def test_a_wrong_setting_is_named(ready: Cukit, variable: str, value: str) -> None:
    write_kernel(ready)
    result = ready.run(
        *COMPILE, env={"CUKIT_REMOTE_EXEC": f"grpc://127.0.0.1:{free_port()}", variable: value}
    )
    assert result.returncode == 2 and variable in result.stderr and "secret" not in result.stderr


def test_a_mistake_in_the_settings_file_is_laid_at_that_file(ready: Cukit) -> None:
    write_kernel(ready)
    ready.ok("nvcc", "--version")
    settings = ready.home / "settings.toml"
    settings.write_text('remote_exec = "127.0.0.1:1"')
    assert f"`remote_exec` in {settings} is 127.0.0.1:1" in ready.run(*COMPILE).stderr
    settings.write_text('remote_exce = "grpc://127.0.0.1:1"')
    said = ready.run(*COMPILE).stderr
    assert "unknown key `remote_exce`" in said and "profile" not in said


def test_a_project_cannot_name_a_server(ready: Cukit) -> None:
    write_kernel(ready)
    ready.write("cukit.toml", f'remote_exec = "grpc://127.0.0.1:{free_port()}"\n')
    assert "a project cannot choose a remote server" in ready.run(*COMPILE).stderr
