"""Small mirrors in each source's format, and a loopback server that can misbehave."""

import hashlib
import io
import json
import random
import ssl
import subprocess
import tarfile
import threading
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

NVCC = b"#!/bin/sh\necho pretend nvcc\n"
PLACEHOLDER = "/opt/build/" + "placehold_" * 24
TARGET = "targets/x86_64-linux"
# Does not compress, so that a download has a middle to be cut in.
BULK = random.Random(1).randbytes(2_000_000)


@dataclass
class Symlink:
    target: str


@dataclass
class HardLink:
    target: str


Files = Mapping[str, bytes | Symlink | HardLink]


def tar_bytes(files: Files, mode: str = "w") -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode = 0o755 if "bin/" in name or content == NVCC else 0o644
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type = tarfile.SYMTYPE if isinstance(content, Symlink) else tarfile.LNKTYPE
                entry.linkname = content.target
                archive.addfile(entry)
    return stream.getvalue()


def zip_bytes(files: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def zstd(content: bytes) -> bytes:
    return subprocess.check_output(["zstd", "-1", "-c"], input=content)


def publish(file: Path, content: bytes) -> str:
    """Writes the file and returns its SHA-256."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return hashlib.sha256(content).hexdigest()


class Channel:
    """A conda channel. It starts with CUDA 12.4.1, whose largest package is `tools`."""

    def __init__(self, folder: Path, subdir: str = "linux-64") -> None:
        self.folder = folder
        self.subdir = subdir
        self.records: dict[str, dict[str, Any]] = {"packages": {}, "packages.conda": {}}
        publish(folder / "noarch/repodata.json", b"{}")
        self.tools = self.add_cuda("12.4.131")

    def add(
        self,
        name: str,
        version: str,
        files: Files | None = None,
        depends: Sequence[str] = (),
        relocated: Mapping[str, str] | None = None,
        suffix: str = ".conda",
    ) -> Path:
        """`relocated` gives the mode, text or binary, of each file that holds PLACEHOLDER."""
        paths = [
            {"_path": path, "file_mode": mode, "prefix_placeholder": PLACEHOLDER}
            for path, mode in (relocated or {}).items()
        ]
        info = {
            "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}).encode(),
            "info/index.json": json.dumps(
                {"name": name, "version": version, "build": "h0_0", "build_number": 0}
            ).encode(),
            "info/licenses/LICENSE": name.encode(),
        }
        stem = f"{name}-{version}-h0_0"
        if suffix == ".conda":
            members = {
                f"pkg-{stem}.tar.zst": zstd(tar_bytes(files or {})),
                f"info-{stem}.tar.zst": zstd(tar_bytes(info)),
            }
            content = zip_bytes(members, zipfile.ZIP_STORED)
        else:
            content = tar_bytes({**info, **(files or {})}, "w:bz2")
        file = self.folder / self.subdir / (stem + suffix)
        self.records["packages.conda" if suffix == ".conda" else "packages"][file.name] = {
            "name": name,
            "version": version,
            "build": "h0_0",
            "build_number": 0,
            "subdir": self.subdir,
            "depends": list(depends),
            "license": "Test-1.0",
            "size": len(content),
            "sha256": publish(file, content),
        }
        publish(self.folder / self.subdir / "repodata.json.zst", zstd(json.dumps(self.records).encode()))
        return file

    def add_cuda(self, nvcc: str) -> Path:
        series = nvcc.rsplit(".", 1)[0]
        pin = f"cuda-version {series}.*"
        self.add("cuda-version", series)
        self.add(
            "cuda-nvcc-impl", nvcc, {f"{TARGET}/include/cuda.h": b""}, [pin, f"cuda-nvcc-tools {nvcc} h0_0"]
        )
        self.add("cuda-driver-dev_linux-64", nvcc, {f"{TARGET}/lib/stubs/libcuda.so": b""}, [pin])
        return self.add_tools(nvcc=nvcc)

    def add_tools(self, files: Files | None = None, nvcc: str = "12.4.131", **options: Any) -> Path:
        """Replaces the package that holds nvcc with one that has these files too."""
        return self.add(
            "cuda-nvcc-tools", nvcc, {"bin/nvcc": NVCC, "bin/ptxas": BULK, **(files or {})}, **options
        )

    def add_cublas(self) -> Path:
        return self.add(
            "libcublas-dev", "12.4.5", {f"{TARGET}/include/cublas_v2.h": BULK}, ["cuda-version 12.4.*"]
        )

    def add_gcc(self, version: str) -> None:
        for glibc in ("2.17", "2.28", "9.0"):
            self.add("sysroot_linux-64", glibc, {"glibc": glibc.encode()})
        self.add("gxx_impl_linux-64", version, {"bin/x86_64-conda-linux-gnu-g++": NVCC}, ["sysroot_linux-64"])


def add_wheel(
    index: Path,
    project: str,
    version: str,
    files: Mapping[str, bytes],
    tag: str = "any",
    attributes: str = "",
) -> None:
    """As on a real index, the file lies elsewhere than its page."""
    name = f"{project.replace('-', '_')}-{version}-py3-none-{tag}.whl"
    digest = publish(index / "files" / name, zip_bytes(files))
    (index / project).mkdir(exist_ok=True)
    with (index / project / "index.html").open("a") as page:
        page.write(f'<a href="../files/{name}#sha256={digest}" {attributes}>{name}</a>\n')


def add_wheel_release(index: Path, release: str, version: str, nvcc_attributes: str = "") -> None:
    contents = {
        "nvidia-cuda-nvcc": {"bin/nvcc": NVCC},
        "nvidia-nvvm": {"nvvm/bin/cicc": version.encode()},
        "nvidia-cuda-crt": {"include/crt/host_config.h": b""},
        "nvidia-cuda-runtime": {"lib/libcudart.so.13": b""},
        "nvidia-cuda-cccl": {"include/cccl/cub.cuh": b""},
        "nvidia-cublas": {"include/cublas_v2.h": b""},
    }
    metadata = "".join(f"Requires-Dist: {name}=={version}.*; extra == 'all'\n" for name in contents)
    add_wheel(index, "cuda-toolkit", release, {"cuda_toolkit.dist-info/METADATA": metadata.encode()})
    for project, files in contents.items():
        for tag in ("win_amd64", "manylinux2014_x86_64.manylinux_2_17_x86_64"):
            placed = {f"nvidia/cu13/{path}": content for path, content in files.items()}
            add_wheel(
                index, project, version, placed, tag, nvcc_attributes if project.endswith("nvcc") else ""
            )


def add_redist_release(
    folder: Path,
    release: str,
    components: Mapping[str, Files],
    variant: str = "",
    platform: str = "linux-x86_64",
) -> None:
    manifest: dict[str, Any] = {"release_date": "2024-01-01"}
    for name, files in components.items():
        stem = f"{name}-{platform}-{release}-archive"
        inside = {f"{stem}/{path}": content for path, content in [*files.items(), ("LICENSE", name.encode())]}
        content = subprocess.check_output(["xz", "-0", "-T2"], input=tar_bytes(inside))
        path = f"{name}/{platform}/{stem}.tar.xz"
        archive = {
            "relative_path": path,
            "sha256": publish(folder / path, content),
            "size": str(len(content)),
        }
        manifest[name] = {
            "license": "CUDA Toolkit",
            "version": release,
            platform: {variant: archive} if variant else archive,
        }
    publish(folder / f"redistrib_{release}.json", json.dumps(manifest).encode())


class Reply(BaseHTTPRequestHandler):
    """One request. A fault is a function that answers it in the server's place."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        name = self.path.rsplit("/", 1)[-1]
        self.server.requests.append((name, self.headers.get("Range", "")))
        faults = self.server.faults.get(name)
        try:
            if faults:
                faults.pop(0)(self)
            else:
                self.file()
        except ConnectionError:
            self.close_connection = True

    def do_HEAD(self) -> None:
        self.file(cut_after=0)

    def status(self, code: int, headers: Mapping[str, str] | None = None, length: int = 0) -> None:
        self.send_response(code)
        for name, value in {**(headers or {}), "Content-Length": str(length)}.items():
            self.send_header(name, value)
        self.end_headers()

    def file(self, cut_after: int | None = None, stall: bool = False, honour_range: bool = True) -> None:
        # A request to a proxy has the whole URL.
        file = self.server.folder / urlsplit(self.path).path.lstrip("/").removeprefix("moved/")
        file = file / "index.html" if file.is_dir() else file
        if not file.is_file():
            return self.status(404)
        size = file.stat().st_size
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if honour_range else 0
        if start >= size:
            return self.status(416)
        headers = {"Content-Type": "text/html"} if file.suffix == ".html" else {}
        if start:
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.status(206 if start else 200, headers, size - start)
        end = size if cut_after is None else start + cut_after
        step = 100_000 if self.server.pause else size
        with file.open("rb") as content:
            for offset in range(start, end, step):
                self.connection.sendfile(content, offset, min(step, end - offset))
                time.sleep(self.server.pause)
        if stall:
            self.rfile.read(1)
        self.close_connection = self.close_connection or cut_after is not None


Fault = Callable[[Reply], None]


class Server(ThreadingHTTPServer):
    """Serves a folder on loopback. `faults` lists, by file name, how its next requests are answered."""

    request_queue_size = 64

    def __init__(self, folder: Path, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Reply)
        self.folder = folder
        self.faults: dict[str, list[Fault]] = {}
        self.requests: list[tuple[str, str]] = []
        self.pause = 0.0
        self.address = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients are killed on purpose."""

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()

    def ranges_asked(self, file: Path) -> list[str]:
        return [asked for name, asked in self.requests if name == file.name]
