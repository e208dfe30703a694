"""Whatever goes wrong, an install is whole or absent, the error is clear, and a rerun succeeds."""

import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import PROGRAM, Cukit, heed_ctrl_c
from installing import assert_whole, install, refusal, visible
from machines import require_bwrap
from mirrors import BULK, TARGET, Channel, Fault, Server

pytestmark = pytest.mark.usefixtures("server")

CUDA = ("cuda@12.4", "--source", "conda-forge")


def answer(code: int, headers: dict[str, str] | None = None) -> Fault:
    return lambda reply: reply.status(code, headers)


def cut(reply_bytes: int, stall: bool = False) -> Fault:
    return lambda reply: reply.file(cut_after=reply_bytes, stall=stall)


def start(cukit: Cukit, *more: str) -> "subprocess.Popen[str]":
    command: list[str | Path] = [PROGRAM, "install", "--yes", *CUDA, *more]
    return subprocess.Popen(
        command,
        env=cukit.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    )


def test_a_connection_cut_again_and_again_resumes_each_time(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    server.faults[channel.tools.name] = [cut(300_000)] * 6
    assert_whole(install(cukit, *CUDA))
    assert server.ranges_asked(channel.tools) == [""] + [f"bytes={300_000 * n}-" for n in range(1, 7)]


def test_a_cut_index_resumes(cukit: Cukit, server: Server) -> None:
    server.faults["repodata.json"] = [cut(1)]
    assert_whole(install(cukit, *CUDA))
    assert ("repodata.json", "bytes=1-") in server.requests


def test_a_stall_is_given_up_and_resumed(cukit: Cukit, channel: Channel, server: Server) -> None:
    cukit.environment["CUKIT_TIMEOUT"] = "2"
    server.faults[channel.tools.name] = [cut(500_000, stall=True)]
    assert_whole(install(cukit, *CUDA))
    assert server.ranges_asked(channel.tools) == ["", "bytes=500000-"]


def test_a_server_that_ignores_range_still_serves(cukit: Cukit, channel: Channel, server: Server) -> None:
    server.faults[channel.tools.name] = [cut(500_000), lambda reply: reply.file(honour_range=False)]
    assert_whole(install(cukit, *CUDA))
    assert len(server.ranges_asked(channel.tools)) == 2


@pytest.mark.parametrize("code", [429, 503])
def test_a_busy_server_is_asked_again_when_it_says(
    cukit: Cukit, channel: Channel, server: Server, code: int
) -> None:
    server.faults[channel.tools.name] = [answer(code, {"Retry-After": "1"})]
    began = time.monotonic()
    assert_whole(install(cukit, *CUDA))
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize("code, times", [(404, 1), (403, 1), (429, 5), (503, 5)])
def test_a_lasting_refusal_is_named_and_a_rerun_resumes(
    cukit: Cukit, channel: Channel, server: Server, code: int, times: int
) -> None:
    # The cut counts as the first failure.
    server.faults[channel.tools.name] = [cut(700_000)] + [answer(code)] * max(times - 1, 1)
    assert f"{channel.tools.name}: the server answered HTTP {code}" in refusal(cukit, *CUDA)
    assert_whole(install(cukit, *CUDA))
    assert server.ranges_asked(channel.tools)[-1] == "bytes=700000-"


def test_redirects_are_followed_with_the_range(cukit: Cukit, channel: Channel, server: Server) -> None:
    moved = answer(302, {"Location": f"/moved/conda/linux-64/{channel.tools.name}"})
    server.faults[channel.tools.name] = [moved, cut(500_000), moved]
    assert_whole(install(cukit, *CUDA))
    assert server.ranges_asked(channel.tools)[-1] == "bytes=500000-"


def test_a_loop_of_redirects_ends(cukit: Cukit, channel: Channel, server: Server) -> None:
    server.faults[channel.tools.name] = [answer(302, {"Location": channel.tools.name})] * 11
    assert "redirects" in refusal(cukit, *CUDA)
    assert_whole(install(cukit, *CUDA))


def test_a_redirect_cannot_lead_to_a_local_file(cukit: Cukit, channel: Channel, server: Server) -> None:
    server.faults[channel.tools.name] = [answer(302, {"Location": channel.tools.as_uri()})]
    assert "cannot download" in refusal(cukit, *CUDA)


@pytest.mark.parametrize("offset", [0, 1_000_000, -1], ids=["header", "content", "last-byte"])
def test_a_wrong_hash_leaves_nothing(cukit: Cukit, channel: Channel, offset: int) -> None:
    good = channel.tools.read_bytes()
    bad = bytearray(good)
    bad[offset] ^= 1
    channel.tools.write_bytes(bad)
    assert "its SHA-256 is" in refusal(cukit, *CUDA)
    assert list(cukit.home.rglob("nvcc")) == []
    channel.tools.write_bytes(good)
    assert_whole(install(cukit, *CUDA))


def test_a_file_longer_than_the_index_says_is_dropped(cukit: Cukit, channel: Channel) -> None:
    channel.tools.write_bytes(channel.tools.read_bytes() + BULK)
    assert "it is longer than" in refusal(cukit, *CUDA)


def test_damaged_kept_bytes_are_fetched_again(cukit: Cukit, channel: Channel, server: Server) -> None:
    server.faults[channel.tools.name] = [cut(700_000), answer(404)]
    refusal(cukit, *CUDA)
    for kept in cukit.home.glob("store/.work/*/downloads/*"):
        kept.write_bytes(bytes(kept.stat().st_size))
    assert_whole(install(cukit, *CUDA))


def test_a_login_page_in_place_of_the_index_is_named_and_not_kept(cukit: Cukit, channel: Channel) -> None:
    index = channel.folder / "linux-64/repodata.json.zst"
    good = index.read_bytes()
    index.write_text("<html>Please log in</html>")
    assert "is not a conda index" in refusal(cukit, *CUDA)
    index.write_bytes(good)
    assert_whole(install(cukit, *CUDA))


@pytest.mark.parametrize("room", [1_000_000, 3_500_000])
def test_a_full_disk_is_named_and_a_rerun_with_room_succeeds(cukit: Cukit, room: int) -> None:
    # On a disk of 8 MB of its own, of which a file leaves only `room` for the first attempt.
    script = f"""head -c {8_000_000 - room} /dev/zero > "$CUKIT_HOME/filler"
        "$@"; echo "$? [$(ls "$CUKIT_HOME/store")]"
        rm "$CUKIT_HOME/filler"; wc -c < "$("$@")/bin/ptxas" """
    require_bwrap()
    cukit.home.mkdir()
    disk: list[str | Path] = ["bwrap", "--dev-bind", "/", "/", "--size", "8000000", "--tmpfs", cukit.home]
    result = cukit.run_program([*disk, "sh", "-c", script, "sh", PROGRAM, "install", "--yes", *CUDA])
    assert "No space left on device" in result.stderr and "free some space" in result.stderr
    assert result.stdout == f"1 []\n{len(BULK)}\n"


def test_ctrl_c_ends_a_stalled_download_and_keeps_its_bytes(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    server.faults[channel.tools.name] = [cut(500_000, stall=True)]
    with start(cukit) as process:
        while process.poll() is None and 500_000 not in [
            kept.stat().st_size for kept in cukit.home.glob("store/.work/*/downloads/*")
        ]:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == -signal.SIGINT
    assert list(cukit.home.rglob("nvcc")) == []
    assert_whole(install(cukit, *CUDA))
    assert server.ranges_asked(channel.tools)[-1] == "bytes=500000-"


def test_kill_9_at_fifty_random_moments(cukit: Cukit, channel: Channel, server: Server) -> None:
    """Half strike a first install, and half the adding of a component."""
    channel.add_cublas()
    channel.add_tools({f"{TARGET}/include/{number}.h": b"" for number in range(100)})
    server.pause = 0.002
    toolkit = cukit.home / "store/cuda-12.4.1"
    moments = random.Random(50)
    rounds: list[list[str]] = [[], ["--with", "cublas"]]
    longest = 0.3
    kills = 0
    while kills < 50:
        for more in rounds:
            with start(cukit, *more) as process:
                time.sleep(moments.uniform(0, longest))
                process.kill()
            # Follows the machine's speed, so that the moments cover the whole run.
            struck = process.returncode == -signal.SIGKILL
            kills += struck
            longest *= 1.05 if struck else 0.8
            assert struck or process.returncode == 0
            if toolkit.exists():
                assert_whole(toolkit)
                has_cublas = "cublas" in (toolkit / "cukit-install.toml").read_text()
                assert (toolkit / "include/cublas_v2.h").exists() == has_cublas
            assert_whole(install(cukit, *CUDA, *more))
        assert (toolkit / "include/cublas_v2.h").read_bytes() == BULK
        assert visible(cukit) == [toolkit.name]
        cukit.ok("remove", toolkit.name)


def test_a_kill_between_the_two_renames_loses_nothing(cukit: Cukit, channel: Channel) -> None:
    channel.add_cublas()
    toolkit = install(cukit, *CUDA, "--with", "cublas")
    aside = cukit.home / "store/.work" / toolkit.name / "replaced"
    aside.mkdir(parents=True)
    toolkit.rename(aside / toolkit.name)
    assert (install(cukit, *CUDA) / "include/cublas_v2.h").is_file()


def test_installs_at_once_download_once_and_keep_both_components(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cublas()
    channel.add("libcufft-dev", "11.2", {f"{TARGET}/include/cufft.h": b""})
    server.pause = 0.01
    for process in [start(cukit), start(cukit, "--with", "cublas"), start(cukit, "--with", "cufft")]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    assert [row["components"] for row in cukit.json("list")["installed"]] == [["cublas", "cufft"]]
    assert server.ranges_asked(channel.tools) == [""]


def test_remove_drops_the_downloads_of_an_install_that_was_given_up(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    server.faults[channel.tools.name] = [cut(700_000), answer(404)]
    refusal(cukit, *CUDA)
    cukit.ok("remove", "cuda-12.4.1")
    assert list(cukit.home.glob("store/.work/*/downloads")) == []
