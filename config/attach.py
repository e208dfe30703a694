"""Shows a toolkit to this process and its children. `cukit attach` puts this into a .pth file."""

import os
import sys

# What an attached Python has set. Its child may belong to another environment, and takes that back first.
MARK = "_CUKIT_ATTACHED"
SEARCH_PATHS = ("PATH", "INCLUDE", "EXTERNAL_INCLUDE", "LIB", "LIBPATH")


def take_back() -> None:
    for line in os.environ.pop(MARK, "").split("\n"):
        name, _, value = line.partition("=")
        if name in SEARCH_PATHS:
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
    first: "dict[str, list[str]]",
    last: "dict[str, list[str]]",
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
        # JAX falls back to the CPU when it finds no CUPTI, but crashes in one that finds no driver.
        libraries = {
            name: [one for one in files if "libcupti" not in one] for name, files in libraries.items()
        }
    changes = [(name, value) for name, value in variables.items() if name not in os.environ]
    os.environ.update(changes)
    for name in {**first, **last}:
        present = os.environ.get(name) or (os.defpath if name == "PATH" else "")
        before = first.get(name, [])
        after = [folder for folder in last.get(name, []) if folder not in present.split(os.pathsep)]
        os.environ[name] = os.pathsep.join(filter(None, [*before, present, *after]))
        changes += [(name, folder) for folder in before + after]
    os.environ[MARK] = "\n".join(map("=".join, changes))
    if libraries:
        sys.meta_path.insert(0, Preloader(libraries))
