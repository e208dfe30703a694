"""Real servers for the remote cache, on loopback."""

import http.client
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from harness import REPOSITORY, Word, wait_until
from toolchains import conda_program, provided


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def status_of(port: int, path: str) -> int:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path)
        return connection.getresponse().status


@contextmanager
def serving(command: Sequence[Word], port: int, env: Mapping[str, str] | None = None) -> Iterator[str]:
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def nginx_program() -> Path:
    """Debian's, unpacked rather than installed, which would start a server. conda-forge's has no PUT."""
    return provided("nginx", "usr/sbin/nginx", "apt-get download -qq nginx; dpkg -x nginx_*.deb .")


@contextmanager
def nginx(folder: Path, port: int | None = None) -> Iterator[str]:
    """Serves folder/cukit with the `location` block that the manual gives."""
    page = (REPOSITORY / "docs/sharing.md").read_text()
    location = page.split("```nginx\n")[1].split("```")[0].replace("/var/cache", str(folder))
    port = port or free_port()
    folder.mkdir(parents=True, exist_ok=True)
    temporary = "".join(
        f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {location} }} }}\n"
    )
    with serving([nginx_program(), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port) as address:
        yield f"{address}/cukit"


@contextmanager
def minio(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the variables with which cukit reaches a bucket."""
    (folder / "team").mkdir(parents=True)
    port = free_port()
    env = {"MINIO_ROOT_USER": "builder", "MINIO_ROOT_PASSWORD": "a/secret+key", "HOME": str(folder.parent)}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command: list[Word] = [
        conda_program("minio-server", "minio"),
        "server",
        "--quiet",
        "--address",
        f"127.0.0.1:{port}",
        folder,
    ]
    with serving(command, port, env) as address:
        wait_until(lambda: status_of(port, "/minio/health/cluster") == 200)
        yield {
            "CUKIT_REMOTE_CACHE": "s3://team/cukit",
            "AWS_ENDPOINT_URL": address,
            "AWS_ACCESS_KEY_ID": env["MINIO_ROOT_USER"],
            "AWS_SECRET_ACCESS_KEY": env["MINIO_ROOT_PASSWORD"],
        }
