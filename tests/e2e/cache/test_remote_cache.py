"""The remote cache, with a real nginx, a real MinIO and a folder, and with servers that fail."""

import fcntl
import os
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

import pytest

from cache_servers import free_port, minio, nginx
from caching import LAUNCHER, assert_object_is_nvccs, last_compile, ptx
from harness import Cukit


@pytest.fixture(autouse=True)
def without_proxy(cukit: Cukit) -> None:
    cukit.environment["no_proxy"] = "127.0.0.1"


@pytest.fixture(params=["folder", "nginx", "minio"])
def member(request: pytest.FixtureRequest, ready: Cukit, tmp_path: Path) -> Iterator[Cukit]:
    """A member of a team that shares a cache."""
    kind: str = getattr(request, "param")
    if kind == "minio":
        with minio(tmp_path / "minio") as variables:
            ready.environment |= variables
            yield ready
    else:
        with nginx(tmp_path / "server") as address:
            ready.environment["CUKIT_REMOTE_CACHE"] = address if kind == "nginx" else str(tmp_path / "shared")
            yield ready


@pytest.fixture
def shared(bare: Cukit, tmp_path: Path) -> Path:
    bare.environment["CUKIT_REMOTE_CACHE"] = str(tmp_path / "shared")
    return tmp_path / "shared"


def become_another_machine(cukit: Cukit) -> None:
    cukit.ok("cache", "push")
    cukit.ok("cache", "clear")


def test_whole_commands_and_single_stages_are_shared(member: Cukit) -> None:
    member.write("a.cu", LAUNCHER.format(device=1, host=1))
    assert member.ok("nvcc", "-c", "a.cu").stderr == ""
    become_another_machine(member)
    for outcome in ("remote hit", "hit"):
        member.ok("nvcc", "-c", "a.cu")
        assert last_compile(member)[0] == outcome
    stats = member.json("cache", "stats")
    assert (stats["hits"], stats["remote_hits"]) == (2, 1)
    assert_object_is_nvccs(member)
    member.write("a.cu", LAUNCHER.format(device=2, host=1))
    member.ok("nvcc", "-c", "a.cu")
    stages = member.json("log")["compiles"][-1]["stages"]
    assert [stage["name"] for stage in stages if stage["where"] == "remote"] == ["host compile"]
    assert_object_is_nvccs(member)


def test_several_results_of_one_command_are_kept(bare: Cukit, shared: Path) -> None:
    for expected in ("miss", "remote hit"):
        for value in ("1111", "2222"):
            bare.write("late/value.h", f"#define VALUE {value}\n")
            assert value in ptx(bare, "-Ilate")
            assert last_compile(bare)[0] == expected
            become_another_machine(bare)
    assert {folder.name for folder in shared.iterdir()} == {"ac", "cas"}


def test_read_only_use_writes_nothing(bare: Cukit, shared: Path) -> None:
    ptx(bare, "-Ilate")
    become_another_machine(bare)
    before = set(shared.rglob("*"))
    bare.environment["CUKIT_REMOTE_CACHE_READONLY"] = "1"
    ptx(bare, "-Ilate", "-use_fast_math")
    become_another_machine(bare)
    ptx(bare, "-Ilate")
    assert last_compile(bare)[0] == "remote hit" and set(shared.rglob("*")) == before


@pytest.mark.parametrize("part", ["ac", "cas"])
@pytest.mark.parametrize("damage", ["one bit", "swapped", "oversized"])
def test_a_damaged_entry_is_a_miss(bare: Cukit, shared: Path, part: str, damage: str) -> None:
    good = ptx(bare, "-Ilate")
    become_another_machine(bare)
    files = list((shared / part).iterdir())
    contents = [file.read_bytes() for file in files]
    for file, content, other in zip(files, contents, contents[1:] + contents[:1]):
        file.write_bytes(other if damage == "swapped" else content[:-1] + bytes([content[-1] ^ 1]))
        if damage == "oversized":
            with file.open("r+b") as stream:
                stream.truncate(50_000_000_000)
    assert ptx(bare, "-Ilate") == good
    assert last_compile(bare)[0] == "miss"
    bare.ok("cache", "push")


def notes_of_a_build(cukit: Cukit) -> list[str]:
    return [
        line
        for n in range(3)
        for line in cukit.ok("nvcc", "-ptx", "a.cu", "-Ilate", f"-DN={n}").stderr.splitlines()
    ]


def test_a_dead_server_gives_one_note_without_its_password(bare: Cukit) -> None:
    bare.environment["CUKIT_REMOTE_CACHE"] = f"http://me:secret@127.0.0.1:{free_port()}/cache"
    (note,) = notes_of_a_build(bare)
    assert "the remote cache http://" in note and "secret" not in note


def test_a_silent_server_is_waited_for_once(bare: Cukit) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        bare.environment["CUKIT_REMOTE_CACHE"] = f"http://127.0.0.1:{server.getsockname()[1]}"
        (note,) = notes_of_a_build(bare)
        assert "did not answer" in note
        assert bare.run("cache", "push").returncode == 1
        server.setblocking(False)
        requests = []
        with pytest.raises(BlockingIOError):
            while True:
                with server.accept()[0] as connection:
                    requests.append(connection.recv(200).split()[1])
    # The uploaders ask, in the background, for the key of nothing. Only the first compile asked for its own.
    assert len([path for path in requests if not path.startswith(b"/ac/e3b0c442")]) == 1


def test_a_refused_upload_is_reported_by_push(bare: Cukit, tmp_path: Path) -> None:
    with nginx(tmp_path / "server") as address:
        bare.environment["CUKIT_REMOTE_CACHE"] = address.replace("/cukit", "/elsewhere")
        ptx(bare, "-Ilate")
        result = bare.run("cache", "push")
    assert result.returncode == 1 and "PUT with HTTP status 40" in result.stderr


def test_a_refused_or_damaged_upload_takes_no_other_with_it(bare: Cukit, tmp_path: Path) -> None:
    shared = tmp_path / "shared"
    bare.environment["CUKIT_REMOTE_CACHE"] = str(shared)
    ptx(bare, "-Ilate")
    bare.ok("cache", "push")
    manifests = sorted((shared / "ac").iterdir())
    (state,) = bare.home.rglob("remotes/*")
    with (state / "lock").open() as uploader:
        fcntl.flock(uploader, fcntl.LOCK_EX)
        os.utime(state / "lock")
        shutil.rmtree(shared)
        shutil.rmtree(bare.home / "cache/compile/entries")
        (manifests[0] / "in the way").mkdir(parents=True)
        (state / "queue/0").write_bytes(b"\x20cut")
        ptx(bare, "-Ilate")
    assert bare.run("cache", "push").returncode == 1
    assert [file.is_file() for file in manifests] == [False] + [True] * (len(manifests) - 1)
    assert list((state / "queue").iterdir()) == []


def test_an_address_of_an_unknown_kind_is_refused(bare: Cukit) -> None:
    result = bare.run("nvcc", "-ptx", "a.cu", "-Ilate", env={"CUKIT_REMOTE_CACHE": "ftp://127.0.0.1/cache"})
    assert result.returncode == 2 and "does not speak ftp" in result.stderr


@pytest.mark.parametrize("address", ["127.0.0.1:1", "grpc:/127.0.0.1:1", "me:secret@127.0.0.1/cache"])
def test_a_server_without_its_scheme_does_not_become_a_folder(bare: Cukit, address: str) -> None:
    settings = bare.home / "settings.toml"
    settings.write_text(f'remote_cache = "{address}"')
    for value, name in ((address, "CUKIT_REMOTE_CACHE"), ("", f"`remote_cache` in {settings}")):
        result = bare.run("nvcc", "-ptx", "a.cu", "-Ilate", env={"CUKIT_REMOTE_CACHE": value})
        assert (
            result.returncode == 2 and f"{name} is neither" in result.stderr and "secret" not in result.stderr
        )
    assert "no remote cache" in bare.ok("cache", "push", env={"CUKIT_REMOTE_CACHE": "off"}).stderr


def test_uploads_wait_out_an_outage(bare: Cukit, tmp_path: Path) -> None:
    port = free_port()
    bare.environment["CUKIT_REMOTE_CACHE"] = f"http://127.0.0.1:{port}/cukit"
    ptx(bare, "-Ilate")
    assert bare.run("cache", "push").returncode == 1
    assert remote_cache_status(bare) == "warning"
    with nginx(tmp_path / "server", port):
        assert remote_cache_status(bare) == "ok"
        become_another_machine(bare)
        ptx(bare, "-Ilate")
    assert last_compile(bare)[0] == "remote hit"


def remote_cache_status(cukit: Cukit) -> str:
    (line,) = [line for line in cukit.run("doctor").stdout.splitlines() if " remote cache " in line]
    return line.split()[0]
