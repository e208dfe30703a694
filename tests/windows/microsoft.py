"""Microsoft's servers on loopback, with toolsets whose cl.exe and link.exe are stand-ins."""

import shutil
from pathlib import Path, PureWindowsPath

from microsoft_mirror import TOOLSETS, MicrosoftMirror
from mirrors import Server
from .trees import SDK, SDK_VERSION, add_linkers, add_sdk, add_toolset
from .wine import Windows

STORE = PureWindowsPath(r"C:\home\store")


def taken_files(folder: Path) -> dict[str, bytes]:
    files = {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    shutil.rmtree(folder)
    return files


class Microsoft:
    """Needs a Windows that has no SDK yet. From then on, that Windows asks `server` for every source."""

    def __init__(self, windows: Windows, server: Server) -> None:
        self.server = server
        self.mirror = MicrosoftMirror(server.folder)
        self.compilers: dict[str, Path] = {}
        staging = PureWindowsPath(r"C:\staging")
        for toolset in ("14.39", "14.44", "14.51"):
            folder = staging / "VC/Tools/MSVC" / TOOLSETS[toolset][1]
            add_toolset(windows, staging, folder.name)
            add_linkers(windows, folder / "bin/Hostx64/x64")
            programs = taken_files(windows.path(folder / "bin/Hostx64/x64"))
            sdk_programs = {
                name: programs.pop(name) for name in list(programs) if name.startswith(("rc.", "mt."))
            }
            headers = taken_files(windows.path(folder / "include"))
            self.compilers[toolset] = self.mirror.add_toolset(toolset, programs, headers)
        add_sdk(windows)
        headers, libraries = (
            taken_files(windows.path(SDK / part / SDK_VERSION)) for part in ("Include", "Lib")
        )
        self.mirror.add_sdk(headers, libraries, sdk_programs)
        for leftover in (staging, SDK.parent):
            shutil.rmtree(windows.path(leftover))
        windows.write(r"C:\home\config\sources.toml", self.mirror.sdk_facts)
        windows.variables.update(
            CUKIT_OFFLINE="0", CUKIT_MIRROR=server.address + "/none", CUKIT_MIRROR_MICROSOFT=server.address
        )
