"""What a compile leaves behind, in a form that can be compared between nvcc and cukit."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

from harness import Result

# All that decides what an object does. Symbol tables and debug information name temporary files.
CODE_SECTIONS = (".text", ".data", ".rodata", ".init_array", ".nv_fatbin", "__nv_relfatbin", "__nv_module_id")
CUDA_MACHINE = 190


def without_temporary_names(text: str) -> str:
    text = re.sub(r"/cukit-[0-9a-v]{12}", "", text)
    return re.sub(r"tmpxft_[0-9a-f]{8}_|/cc\w{6}\.", "TEMPORARY", text)


def elf_sections(data: bytes) -> dict[str, bytes]:
    table, count, names_index = struct.unpack_from("<Q12xHH", data, 0x28)
    headers = [struct.unpack_from("<I20xQQ", data, table + 64 * index) for index in range(count)]
    names = data[headers[names_index][1] :]
    return {
        names[at : names.index(0, at)].decode(): data[start : start + size] for at, start, size in headers
    }


def archive_members(data: bytes) -> list[bytes]:
    members = []
    at = len(b"!<arch>\n")
    while at < len(data):
        size = int(data[at + 48 : at + 58])
        members.append(data[at + 60 : at + 60 + size])
        at += 60 + size + size % 2
    return [member for member in members if member.startswith(b"\x7fELF")]


def essence(data: bytes) -> object:
    """Host objects are reduced to their code and data; device code and text stay byte for byte.

    The one exception is the temporary name that ptxas notes in a cubin built with -G.
    """
    if data.startswith(b"!<arch>"):
        return [essence(member) for member in archive_members(data)]
    if data.startswith(b"\x7fELF") and data[18] != CUDA_MACHINE:
        return {name: body for name, body in elf_sections(data).items() if name.startswith(CODE_SECTIONS)}
    return re.sub(rb"tmpxft_[0-9a-f]{8}_", b"TEMPORARY", data) if data.startswith(b"\x7fELF") else data


@dataclass
class Artifacts:
    exit_code: int
    stdout: str
    stderr: str
    files: dict[str, object]


def artifacts(result: Result, folder: Path) -> Artifacts:
    files = {
        str(file.relative_to(folder)): essence(file.read_bytes())
        for file in folder.rglob("*")
        if file.is_file()
    }
    # ptxas -v reports how long it took.
    stderr = re.sub(r"Compile time = \S+", "", without_temporary_names(result.stderr))
    return Artifacts(result.returncode, without_temporary_names(result.stdout), stderr, files)


def differing_files(ours: Artifacts, theirs: Artifacts) -> list[str]:
    """Names only: a failed comparison of megabytes would take pytest minutes to print."""
    return sorted(
        name for name in ours.files | theirs.files if ours.files.get(name) != theirs.files.get(name)
    )
