"""Shows a toolkit to this process and its children. `cukit attach` puts this into a .pth file."""

import os
import sys

# What an attached Python has set. Its child may belong to another environment, and takes that back first.
MARK = "_CUKIT_ATTACHED"


def take_back() -> None:
    for line in os.environ.pop(MARK, "").split("\n"):
        name, _, value = line.partition("=")
        if name == "PATH":
            folders = os.environ.get(name, "").split(os.pathsep)
            if value in folders:
                folders.remove(value)
                os.environ[name] = os.pathsep.join(folders)
        elif name and os.environ.get(name) == value:
            del os.environ[name]


def holds(file: str, text: str) -> bool:
    try:
        with open(file, "rb") as stream:
            return text.encode() in stream.read()
    except OSError:
        return False


class Preloader:
    """LD_LIBRARY_PATH cannot change in a running process, but the loader finds a library that is loaded."""

    def __init__(self, libraries: "dict[str, list[str]]") -> None:
        self.libraries = libraries

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        for library in self.libraries.pop(name, []):
            try:
                import ctypes

                ctypes.CDLL(library)
            except (ImportError, OSError):
                pass  # the package reports what it lacks


def attach(
    needed: "list[str]",
    evidence: "dict[str, str]",
    variables: "dict[str, str]",
    without_gpu: "dict[str, str]",
    first_on_path: "list[str]",
    last_on_path: "list[str]",
    libraries: "dict[str, list[str]]",
) -> None:
    take_back()
    # NVIDIA's installer for Windows sets CUDA_PATH for everyone.
    if os.environ.get("CUDA_HOME") or (os.name != "nt" and os.environ.get("CUDA_PATH")):
        return
    if not all(map(os.path.exists, needed)) or not all(holds(*pair) for pair in evidence.items()):
        return
    if os.name != "nt" and not any(map(os.path.exists, ["/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"])):
        variables.update(without_gpu)
    changes = [(name, value) for name, value in variables.items() if name not in os.environ]
    os.environ.update(changes)
    path = os.environ.get("PATH") or os.defpath
    last_on_path = [folder for folder in last_on_path if folder not in path.split(os.pathsep)]
    os.environ["PATH"] = os.pathsep.join([*first_on_path, path, *last_on_path])
    changes += [("PATH", folder) for folder in first_on_path + last_on_path]
    os.environ[MARK] = "\n".join(map("=".join, changes))
    if libraries:
        sys.meta_path.insert(0, Preloader(libraries))
