"""What the stand-ins for Windows programs do. Each records its call; see stand_in.cpp for how it gets here."""

import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Call:
    program: str
    arguments: list[str]
    environment: dict[str, str]
    folder: str


REQUEST = Path(sys.argv[-1])
# From which CUDA release on, and the greatest NN of toolset 14.NN.
TOOLSET_CEILINGS = [([13, 2], 59), ([12, 4], 49), ([11, 6], 39), ([0, 0], 29)]


def drive_c() -> Path:
    return REQUEST.parents[2]


def receive() -> Call:
    folder, count, *rest = REQUEST.read_bytes().decode("utf-16-le").split("\0")[:-1]
    variables = (entry.partition("=") for entry in rest[int(count) :])
    environment = {name.upper(): value for name, _, value in variables}
    call = Call(Path(sys.argv[0]).stem, rest[1 : int(count)], environment, folder)
    with (drive_c() / "calls.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps(asdict(call)) + "\n")
    return call


def answer(out: bytes = b"", err: bytes = b"", status: int = 0) -> None:
    REQUEST.with_suffix(".out").write_bytes(out)
    REQUEST.with_suffix(".err").write_bytes(err)
    sys.exit(status)


def unix_path(written: str) -> str:
    roots = {"C:": str(drive_c()), "Z:": ""}
    path = written.replace("\\", "/")
    return roots[path[:2].upper()] + path[2:] if path[:2].upper() in roots else path


def prints(out: bytes = b"", err: bytes = b"") -> None:
    receive()
    answer(out, err)


def expand_response_files(arguments: list[str]) -> list[str]:
    expanded = []
    for argument in arguments:
        if argument.startswith("@"):
            text = Path(unix_path(argument[1:])).read_text(encoding="utf-8-sig")
            expanded += [
                re.sub(r'\\(")|"', r"\1", word) for word in re.findall(r'(?:"(?:\\"|[^"])*"|\S)+', text)
            ]
        else:
            expanded.append(argument)
    return expanded


def clang_arguments(arguments: list[str]) -> list[str]:
    """cl.exe's options that matter to preprocessing and compiling, in Clang's spelling."""
    with_value = {"I": "-I", "FI": "-include", "Fo": "-o", "Fi": "-o", "D": "-D", "U": "-U"}
    translated = []
    words = iter(arguments)
    for word in words:
        option = next((name for name in with_value if word[1:].startswith(name)), None)
        if word[0] not in "-/":
            translated.append(unix_path(word))
        elif option:
            value = word[1 + len(option) :] or next(words)
            translated += [with_value[option], value if option in "DU" else unix_path(value)]
        elif word[1:] in ("E", "P", "c"):
            translated.append("-c" if word[1:] == "c" else "-E")
        elif word[1:].startswith("std:"):
            translated.append("-std=" + word[5:])
    return translated


def cl(version: str, banner: bytes) -> None:
    """Prints a banner, or preprocesses and compiles with Clang as that version of MSVC."""
    call = receive()
    os.chdir(unix_path(call.folder))
    if not call.arguments:
        answer(b"usage: cl [ option... ] filename... [ /link linkoption... ]\r\n", banner)
    arguments = expand_response_files(call.arguments)
    for program in (word[3:] for word in arguments if word[1:].startswith("Fe")):
        # Microsoft's runtime is not here to link with, so the "program" only lists what it would be made of.
        Path(unix_path(program)).write_text("\n".join(arguments), encoding="utf-8")
        answer()
    command = ["clang-22", "--target=x86_64-pc-windows-msvc", f"-fms-compatibility-version={version}", "-w"]
    command += [
        "-nostdinc",
        "-fkeep-persistent-storage-variables",
        "-U__clang__",
        "-fuse-line-directives",
        "-xc++",
        "-I",
        str(drive_c() / "drives"),
    ]
    for folder in filter(None, call.environment.get("INCLUDE", "").split(";")):
        command += ["-isystem", unix_path(folder)]
    command += clang_arguments(arguments)
    result = subprocess.run(command, capture_output=True, check=False)
    answer(result.stdout, result.stderr, result.returncode)


def refusal(release: list[int], call: Call) -> str | None:
    """What the real host_config.h and yvals_core.h would say of this toolset."""
    toolset = call.environment.get("VCTOOLSVERSION")
    if not toolset:
        return None
    ceiling = next(limit for since, limit in TOOLSET_CEILINGS if release >= since)
    if int(toolset.split(".")[1]) > ceiling and not any(
        "allow-unsupported" in word for word in call.arguments
    ):
        return (
            "host_config.h(153): fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version!"
        )
    header = Path(unix_path(call.environment["VCTOOLSINSTALLDIR"]), "include/yvals_core.h").read_text()
    floor = re.search(r"expected CUDA (\d+)\.(\d+)", header)
    if floor and release < [int(floor[1]), int(floor[2])]:
        return f"yvals_core.h(902): error: STL1002: Unexpected compiler version, {floor[0]} or newer."
    return None


def nvcc(version: str) -> None:
    """A toolkit too old or too new to be had. It creates its output, and exits with STAND_IN_STATUS."""
    call = receive()
    os.chdir(unix_path(call.folder))
    if "--version" in call.arguments:
        release = ".".join(version.split(".")[:2])
        build = "0.2.1221" if release == "3.2" else version
        answer(f"Cuda compilation tools, release {release}, V{build}\r\n".encode())
    if error := refusal([int(part) for part in version.split(".")[:2]], call):
        answer(error.encode(), status=2)
    if "-o" in call.arguments:
        Path(unix_path(call.arguments[call.arguments.index("-o") + 1])).write_bytes(b"made by a stand-in")
    answer(status=int(call.environment.get("STAND_IN_STATUS", "0")))
