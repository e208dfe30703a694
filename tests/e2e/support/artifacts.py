"""What a compile leaves behind, in a form that can be compared between nvcc and cukit."""

import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Result

CUDA_MACHINE = 190
NO_BITS = 8
# Their strings are ordered by hash, so a temporary name moves them all. readelf resolves them.
DEBUG_SECTIONS = (".debug_", ".rela.debug_")


def without_temporary_names(text: str) -> str:
    text = re.sub(r"/cukit-[0-9a-v]{12}", "", text)
    return re.sub(r"tmpxft_[0-9a-f]{8}_|/cc\w{6}\.", "TEMPORARY", text)


def elf_sections(data: bytes) -> dict[str, bytes]:
    table, count, names_index = struct.unpack_from("<Q12xHH", data, 0x28)
    headers = [struct.unpack_from("<IIQ8xQQ", data, table + 64 * index) for index in range(count)]
    names = data[headers[names_index][3] :]
    sections: dict[str, bytes] = {}
    for at, kind, flags, start, size in headers:
        name = names[at : names.index(0, at)].decode()
        body = b"" if kind == NO_BITS else data[start : start + size]
        sections[name] = sections.get(name, b"") + body + f"({kind} {flags} {size})".encode()
    return sections


def archive_members(data: bytes) -> list[bytes]:
    members = []
    at = len(b"!<arch>\n")
    while at < len(data):
        size = int(data[at + 48 : at + 58])
        members.append(data[at + 60 : at + 60 + size])
        at += 60 + size + size % 2
    return [member for member in members if member.startswith(b"\x7fELF")]


def output_of_tool(command: list[str], data: bytes) -> bytes:
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        file.write(data)
        file.flush()
        return subprocess.check_output([*command, file.name], stderr=subprocess.DEVNULL)


def debug_information(data: bytes) -> str:
    dump = output_of_tool(["readelf", "--wide", "--debug-dump=info,abbrev,rawline,loc,Ranges,aranges"], data)
    return re.sub(r"offset: \w+\)", ")", without_temporary_names(dump.decode(errors="replace")))


def after_link_time_optimisation(data: bytes) -> bytes:
    with tempfile.NamedTemporaryFile(suffix=".o") as linked:
        output_of_tool(["g++", "-r", "-flto", "-flinker-output=nolto-rel", "-o", linked.name], data)
        return Path(linked.name).read_bytes()


def comparable(data: bytes) -> object:
    """The whole file, less the names of temporary files and the build id that is a hash of them.

    A host object becomes its sections: code, data, symbols, relocations and debug information.
    """
    if data.startswith(b"!<arch>"):
        return [comparable(member) for member in archive_members(data)]
    if not data.startswith(b"\x7fELF"):
        return data
    if b".gnu.lto_" in data:
        data = after_link_time_optimisation(data)
    data = re.sub(
        rb"(?<=tmpxft_)[0-9a-f]{8}|(?<=/cukit-)[0-9a-v]{12}", lambda name: b"0" * len(name[0]), data
    )
    if data[18] == CUDA_MACHINE:
        return data
    sections = elf_sections(data)
    sections.pop(".note.gnu.build-id", None)
    whole: dict[str, object] = {
        name: body for name, body in sections.items() if not name.startswith(DEBUG_SECTIONS)
    }
    if ".debug_info" in sections:
        whole["debug information"] = debug_information(data)
    return whole


@dataclass
class Artifacts:
    exit_code: int
    stdout: str
    stderr: str
    files: dict[str, object]


def artifacts(result: Result, folder: Path) -> Artifacts:
    files = {
        str(file.relative_to(folder)): comparable(file.read_bytes())
        for file in folder.rglob("*")
        if file.is_file()
    }
    # ptxas -v reports how long it took.
    stderr = re.sub(r"Compile time = \S+", "", without_temporary_names(result.stderr))
    return Artifacts(result.returncode, without_temporary_names(result.stdout), stderr, files)


def differing_files(ours: Artifacts, theirs: Artifacts) -> list[str]:
    """Names only: a failed comparison of megabytes would take pytest minutes to print."""
    return differing_parts(ours.files, theirs.files)


def differing_parts(ours: object, theirs: object) -> list[str]:
    if not isinstance(ours, dict) or not isinstance(theirs, dict):
        return [] if ours == theirs else ["content"]
    names = sorted(ours | theirs)
    return [f"{name}: {part}" for name in names for part in differing_parts(ours.get(name), theirs.get(name))]
