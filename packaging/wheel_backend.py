"""Makes cukit's wheels, which hold the stand-alone program and no Python.

pip and uv call the hooks below to build one from a clone. scripts/package runs this file, to pack one that is built:

    wheel_backend.py PREFIX FOLDER PLATFORM-TAG
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import re
import shutil
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"project\(cukit VERSION ([\d.]+)", (SOURCE / "CMakeLists.txt").read_text())[0]
NAME = f"cukit-{VERSION}"

# A wheel cannot hold the link that gives the program its second name. uv links to this script from elsewhere.
DROP_IN = b"""#!/bin/sh
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in */*) ;; *) self=./$self ;; esac
exec "${self%/*}/cukit" nvcc "$@"
"""


def metadata() -> bytes:
    fields = [
        "Metadata-Version: 2.2",
        "Name: cukit",
        f"Version: {VERSION}",
        "Summary: CUDA toolchain manager and faster drop-in for nvcc",
        "License: MIT",
        "Description-Content-Type: text/markdown",
    ]
    # A link to a file of the repository would lead nowhere on PyPI's page, so only its text stays.
    readme = re.sub(
        r"!?\[([^]]*)\]\((?!https?:)[^)]*\)", r"\1", (SOURCE / "README.md").read_text(encoding="utf-8")
    )
    return "\n".join([*fields, "", readme]).encode()


def wheel_files(prefix: Path, platform_tag: str) -> Iterator[tuple[str, bytes]]:
    """Installers put `scripts` beside python, and `data` at the top of the environment."""
    for file in sorted(prefix.rglob("*")):
        if file.is_file():
            place = file.relative_to(prefix)
            inner = f"scripts/{file.name}" if place.parts[0] == "bin" else f"data/{place.as_posix()}"
            yield f"{NAME}.data/{inner}", DROP_IN if file.name == "cukit-nvcc" else file.read_bytes()
    yield f"{NAME}.dist-info/METADATA", metadata()
    yield f"{NAME}.dist-info/LICENSE", (SOURCE / "LICENSE").read_bytes()
    fields = f"Wheel-Version: 1.0\nGenerator: cukit\nRoot-Is-Purelib: false\nTag: py3-none-{platform_tag}\n"
    yield f"{NAME}.dist-info/WHEEL", fields.encode()


def pack(prefix: Path, folder: Path, platform_tag: str) -> Path:
    """Makes a wheel of what `cmake --install` put in the prefix."""
    files = dict(wheel_files(prefix, platform_tag))
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([f"{NAME}.dist-info/RECORD", "", ""])
    files[f"{NAME}.dist-info/RECORD"] = record.getvalue().encode()

    wheel = folder / f"{NAME}-py3-none-{platform_tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            mode = 0o755 if name.startswith(f"{NAME}.data/scripts/") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def library_options(work: Path) -> tuple[list[str], dict[str, str]]:
    """Returns CMake's options and variables. Where there is apt, the libraries come from it without root."""
    if not shutil.which("apt-get") or "CUKIT_SYSTEM_LIBRARIES=ON" in os.environ.get("CMAKE_ARGS", ""):
        return ["-DCUKIT_SYSTEM_LIBRARIES=ON"], {}
    missing = [name for name in (os.environ.get("CXX", "c++"), "dpkg-source") if not shutil.which(name)]
    if missing:
        sys.exit(
            f"error: building cukit needs {' and '.join(missing)}\n"
            "hint: run `sudo apt install build-essential`, or install a wheel, which needs no compiler"
        )
    subprocess.run([SOURCE / "scripts/unpack-libraries", work / "debian"], check=True)
    libraries = os.environ.get("CUKIT_LIBRARIES", str(work / "libraries"))
    return [], {"CMAKE_PREFIX_PATH": str(work / "debian"), "CUKIT_LIBRARIES": libraries}


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return [name for name in ("cmake", "ninja") if not shutil.which(name)]


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(metadata())
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        options, variables = library_options(work)
        options += os.environ.get("CMAKE_ARGS", "").split()
        build, prefix = str(work / "build"), work / "prefix"
        for arguments in (
            ["--preset", "release", "-B", build, *options],
            ["--build", build],
            ["--install", build, "--prefix", str(prefix)],
        ):
            subprocess.run(["cmake", *arguments], cwd=SOURCE, env={**os.environ, **variables}, check=True)
        return pack(prefix, Path(wheel_directory), re.sub(r"[-.]", "_", sysconfig.get_platform())).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=SOURCE, text=True).split("\0")[:-1]
    sdist = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(sdist, "w:gz") as archive:
        for name in tracked:
            archive.add(SOURCE / name, f"{NAME}/{name}")
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return sdist.name


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]))
