"""A company's network on loopback: servers that want a login or a certificate, and a proxy."""

import base64
import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import Cukit
from mirrors import Reply, Server

SECRET = "s3cr3t-Pa55"


def basic(login: str) -> str:
    return "Basic " + base64.b64encode(login.encode()).decode()


def with_login(address: str, login: str = f"me:{SECRET}") -> str:
    return address.replace("//", f"//{login}@", 1)


class GuardedReply(Reply):
    server: "GuardedServer"

    def refuses(self) -> bool:
        self.server.logins.append(self.headers.get("Authorization"))
        for name, code in (("Proxy-Authorization", 407), ("Authorization", 401)):
            if name in self.server.required and self.headers.get(name) != self.server.required[name]:
                self.status(code)
                return True
        if not self.path.startswith(self.server.prefix):
            self.status(403)
            return True
        self.path = self.path.removeprefix(self.server.prefix)
        return False

    def do_GET(self) -> None:
        if not self.refuses():
            super().do_GET()

    def do_HEAD(self) -> None:
        if not self.refuses():
            super().do_HEAD()

    def do_CONNECT(self) -> None:
        """Makes a tunnel, to a port of loopback whatever host is asked for."""
        if self.refuses():
            return
        self.server.requests.append(("CONNECT", self.path))
        with socket.create_connection(("127.0.0.1", int(self.path.rsplit(":", 1)[1]))) as far:
            self.status(200)
            other = {self.connection: far, far: self.connection}
            while block := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                other[end].sendall(block)
        self.close_connection = True


class GuardedServer(Server):
    """Serves only requests that have the `required` headers and a path that starts with `prefix`."""

    def __init__(self, folder: Path, certificate: Path | None = None) -> None:
        super().__init__(folder, certificate)
        self.RequestHandlerClass = GuardedReply
        self.required: dict[str, str] = {}
        self.prefix = ""
        self.logins: list[str | None] = []

    def require_certificate(self, certificate: Path) -> None:
        assert isinstance(self.socket, ssl.SSLSocket)
        self.socket.context.verify_mode = ssl.CERT_REQUIRED
        self.socket.context.load_verify_locations(certificate)


class Network:
    """Starts servers of one folder, and stops them at the end of the test."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.stack = stack

    def server(self, certificate: Path | None = None) -> GuardedServer:
        server = GuardedServer(self.folder, certificate)
        self.stack.push(server)
        return server

    def guarded(self, login: str = f"me:{SECRET}") -> GuardedServer:
        server = self.server()
        server.required["Authorization"] = basic(login)
        return server

    def proxy(self) -> GuardedServer:
        server = self.server()
        server.required["Proxy-Authorization"] = basic(f"me:{SECRET}")
        return server

    def dead_address(self) -> str:
        deaf = self.stack.enter_context(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{deaf.getsockname()[1]}"


@pytest.fixture
def network(cukit: Cukit, tmp_path: Path) -> Iterator[Network]:
    """Also gives the user a home folder and none of this machine's own settings for conda, pip or proxies."""
    inherited = ("CONDA", "MAMBA", "PIP_", "UV_", "XDG_", "NETRC", "CUKIT_OFFLINE")
    for name in list(cukit.environment):
        if name.startswith(inherited) or name.lower().endswith("_proxy"):
            del cukit.environment[name]
    cukit.environment["HOME"] = str(cukit.folder)
    with ExitStack() as stack:
        running = Network(tmp_path / "mirrors", stack)
        cukit.write("../home/config/sources.toml", f"[conda-forge]\naddress = '{running.dead_address()}'\n")
        yield running


def install_discreetly(cukit: Cukit, *arguments: str) -> Path:
    """Installs, and checks that the secret was neither printed nor stored."""
    result = cukit.ok("install", "--yes", *arguments)
    assert SECRET not in result.stdout + result.stderr
    for file in cukit.home.rglob("*"):
        assert SECRET not in file.name and not (file.is_file() and SECRET.encode() in file.read_bytes()), file
    return Path(result.stdout.strip())
