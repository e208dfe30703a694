"""Code and secrets stay with their owner, and what cannot work is said."""

import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from cache_servers import minio
from caching import last_compile, ptx
from compiling import needed, system_nvcc
from harness import Changes, Cukit, Result
from sandboxes import as_user, common_folder

Requests = list[tuple[str, dict[str, str]]]


@contextmanager
def answering(status: int, headers: dict[str, str], body: bytes = b"") -> Iterator[tuple[str, Requests]]:
    """A server that gives one answer to every GET, and keeps each request's path and headers."""
    requests: Requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def s3_at(cukit: Cukit, address: str) -> dict[str, str | Path | None]:
    """Variables with no credentials, under which AWS's own program asks no other server either."""
    unset = dict.fromkeys(name for name in cukit.environment if name.startswith("AWS_"))
    own: Changes = {
        "HOME": cukit.folder,
        "PATH": "/usr/bin:/bin",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    return {**unset, **own, "AWS_ENDPOINT_URL": address, "CUKIT_REMOTE_CACHE": "s3://bucket"}


def compile_as(cukit: Cukit, user: int, folder: Path, *variables: str) -> Result:
    (folder / "a.cu").write_text("__global__ void private_kernel() {}\n")
    command = [*as_user(user, folder, *variables), "./cukit"]
    result = cukit.program_ok([*command, system_nvcc(), "-ptx", "a.cu", "-o", f"{user}.ptx"])
    result.stdout = cukit.program_ok([*command, "log"]).stdout
    return result


@pytest.mark.parametrize("place", ["usual", "named"])
def test_another_user_can_read_nothing_in_the_cache(cukit: Cukit, place: str) -> None:
    with common_folder() as folder:
        cache = folder / ("home61001/.cache/cukit" if place == "usual" else "cache")
        if place == "named":
            cache.mkdir(0o755)
            os.chown(cache, 61001, 60000)
        compile_as(cukit, 61001, folder, *([f"CUKIT_CACHE_DIR={cache}"] if place == "named" else []))
        assert any(file.is_file() for file in cache.rglob("*"))
        found = cukit.run_program([*as_user(61002, folder), "find", cache, "-type", "f", "-readable"])
        assert found.stdout == ""


def test_a_second_user_is_told_once_and_hits_when_the_cache_is_shared(cukit: Cukit) -> None:
    with common_folder() as folder:
        named = f"CUKIT_CACHE_DIR={folder}/cache"
        assert compile_as(cukit, 61001, folder, named).stderr == ""
        note = cukit.program_ok(
            [*as_user(61002, folder, named), "./cukit", system_nvcc(), "-ptx", "a.cu"]
        ).stderr
        assert "cannot store results" in note and "chmod" in note
        assert (
            cukit.program_ok(
                [*as_user(61002, folder, named), "./cukit", system_nvcc(), "-ptx", "a.cu"]
            ).stderr
            == ""
        )
        cukit.program_ok(["chmod", "-R", "g+rwXs", folder / "cache"])
        assert " hit " in compile_as(cukit, 61002, folder, named).stdout


def test_two_users_share_a_cache_that_everyone_may_write(cukit: Cukit) -> None:
    with common_folder() as folder:
        (folder / "cache").mkdir()
        (folder / "cache").chmod(0o777 | stat.S_ISVTX)
        logs = [
            compile_as(cukit, user, folder, f"CUKIT_CACHE_DIR={folder}/cache").stdout
            for user in (61001, 61002)
        ]
        assert [" hit " in log for log in logs] == [False, True]


def test_a_variables_value_is_neither_stored_nor_logged(bare: Cukit) -> None:
    for value in ("first-secret", "second-secret"):
        ptx(bare, "-Ilate", env={"LD_SDK_KEY": value})
    assert last_compile(bare)[1] == "variable LD_SDK_KEY changed"
    assert not [file for file in bare.home.rglob("*") if file.is_file() and b"-secret" in file.read_bytes()]


@pytest.mark.parametrize("kind", ["s3", "headers"])
def test_credentials_follow_no_redirect_to_another_server(bare: Cukit, kind: str) -> None:
    with answering(404, {}) as (other, strays), answering(307, {"Location": f"{other}/x"}) as (own, asked):
        keys = {
            "AWS_ACCESS_KEY_ID": "a-secret",
            "AWS_SECRET_ACCESS_KEY": "b",
            "AWS_SESSION_TOKEN": "a-secret",
        }
        headers = {"CUKIT_REMOTE_CACHE": f"{own}/c?sig=1", "CUKIT_REMOTE_HEADERS": "x-api-key=a-secret"}
        variables: Changes = {**s3_at(bare, own), **(keys if kind == "s3" else headers)}
        ptx(bare, "-Ilate", env={**variables, "CUKIT_REMOTE_CACHE_READONLY": "1"})
    assert "a-secret" in str(asked) and strays and "a-secret" not in str(strays)
    assert kind == "s3" or (asked[0][0].startswith("/c/ac/") and asked[0][0].endswith("?sig=1"))


@pytest.mark.parametrize("source", ["file", "program"])
def test_s3_takes_the_credentials_of_a_profile(bare: Cukit, tmp_path: Path, source: str) -> None:
    needed("aws")
    with minio(tmp_path / "minio") as server:
        key, secret = server["AWS_ACCESS_KEY_ID"], server["AWS_SECRET_ACCESS_KEY"]
        if source == "file":
            bare.write(
                ".aws/credentials",
                f"\ufeff[team]\r\naws_access_key_id = {key}\r\naws_secret_access_key={secret}\r\n",
            )
        else:
            keys = bare.write(
                "keys.json", f'{{"Version": 1, "AccessKeyId": "{key}", "SecretAccessKey": "{secret}"}}'
            )
            bare.write(".aws/config", f"[profile team]\ncredential_process = cat {keys}\n")
        variables = s3_at(bare, server["AWS_ENDPOINT_URL"])
        variables |= {"AWS_PROFILE": "team", "CUKIT_REMOTE_CACHE": server["CUKIT_REMOTE_CACHE"]}
        for outcome in ("miss", "remote hit"):
            ptx(bare, "-Ilate", env=variables)
            assert last_compile(bare)[0] == outcome
            bare.ok("cache", "push", env=variables)
            bare.ok("cache", "clear")


@pytest.mark.parametrize(
    ("status", "headers", "advice"),
    [(403, {}, "without credentials"), (301, {"x-amz-bucket-region": "eu-west-1"}, "AWS_REGION=eu-west-1")],
)
def test_doctor_says_why_s3_refuses(ready: Cukit, status: int, headers: dict[str, str], advice: str) -> None:
    with answering(status, headers, b"<Error><Code>AccessDenied</Code></Error>") as (address, _):
        assert advice in ready.run("doctor", env=s3_at(ready, address)).stdout


def test_a_misspelt_variable_gets_one_note_in_a_build(bare: Cukit) -> None:
    build = "nvcc -ptx a.cu -Ilate && nvcc -ptx a.cu -Ilate"
    messages = bare.ok("exec", "--", "sh", "-c", build, env={"CUKIT_CACHEDIR": "x"}).stderr
    assert messages.count("CUKIT_CACHEDIR") == 1 and "did you mean CUKIT_CACHE_DIR?" in messages


def test_the_residents_of_a_container_that_has_gone_are_removed(project: Cukit) -> None:
    lock = project.home / "cache/warm/gone-0/residents/key-name/keeper.lock"
    lock.parent.mkdir(parents=True)
    lock.touch()
    os.utime(lock, (0, 0))
    ptx(project, "-Ilate", env={"CUKIT_WARM": None})
    assert not lock.parent.exists()
