"""A mirror of Microsoft's three servers: Visual Studio's channels, its packages, and the SDK from NuGet.
The paths, IDs and fields are those of the real ones, and Info-ZIP makes the archives."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mirrors import BULK, publish

Contents = Mapping[str, bytes]

SERVER = "https://download.visualstudio.microsoft.com"
RELEASE = "download/pr/67cf767c-5e71-47c2-a54a-cd5631e28942"
SDK_VERSION = "10.0.26100.0"
SDK_PACKAGE_VERSION = "10.0.26100.6584"
COMPILER = "Tools.HostX64.TargetX64.base"
LICENCE = "https://go.microsoft.com/fwlink/?LinkId=2179911"
# What each toolset's packages are called, and the folder that they unpack into.
TOOLSETS = {
    "14.29": ("14.29.16.11", "14.29.30133"),
    "14.39": ("14.39.17.9", "14.39.33519"),
    "14.44": ("14.44.17.14", "14.44.35207"),
    "14.51": ("14.51", "14.51.36231"),
    "14.52": ("14.52", "14.52.36615"),
}


def open_package(files: Contents) -> bytes:
    """A .vsix or .nupkg. It is written to a pipe, so each entry's size follows its data."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "inside")
        entries = {quote(name): content for name, content in files.items()} | {
            "[Content_Types].xml": b"<Types/>"
        }
        for name, content in entries.items():
            publish(folder / name, content)
        return subprocess.check_output(["zip", "-q", "-1", "-nw", "-", *entries], cwd=folder)


def inside(folder: str, files: Contents) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


class MicrosoftMirror:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.packages: dict[tuple[str, str], dict[str, Any]] = {}
        self.sdk_facts = ""

    def add_package(self, id: str, archive: bytes, language: str = "") -> Path:
        digest = hashlib.sha256(archive).hexdigest()
        name = f"{id}{'.' + language if language else ''}.vsix"
        path = f"{RELEASE}/{digest}/{name}"
        publish(self.folder / path, archive)
        # Real manifests misstate sizes, and give some hashes in capitals.
        size = len(archive) + (100 if language else -100)
        payload = {"fileName": name, "sha256": digest.upper(), "size": size, "url": f"{SERVER}/{path}"}
        package = {"id": id, "version": ".".join(id.split(".")[2:4]) + ".35228", "type": "Vsix"}
        package |= {"language": language} if language else {}
        self.packages[id, language] = {**package, "payloads": [{**payload, "signer": {"$ref": "2"}}]}
        self.write_manifests()
        return self.folder / path

    def add_toolset(
        self, toolset: str, programs: Contents | None = None, headers: Contents | None = None
    ) -> Path:
        """Returns the archive that holds the programs."""
        label, version = TOOLSETS[toolset]
        root = f"Contents/VC/Tools/MSVC/{version}"
        bin = f"{root}/bin/Hostx64/x64"
        redist = "Contents/VC/Redist/MSVC/14.44.35112"
        for language, code in (("de-DE", 1031), ("en-US", 1033), ("fr-FR", 1036)):
            messages = open_package({f"{bin}/{code}/clui.dll": b""})
            self.add_package(f"Microsoft.VC.{label}.Tools.HostX64.TargetX64.Res.base", messages, language)
        parts = {
            f"Premium.{COMPILER}": {f"{bin}/pgomgr.exe": b""},
            "CRT.Headers.base": inside(f"{root}/include", {"vcruntime.h": b"", **(headers or {})}),
            "CRT.x64.Desktop.base": {f"{root}/lib/x64/libcmt.lib": b""},
            "CRT.x64.Store.base": inside(f"{root}/lib/x64", {"oldnames.lib": b"", "store/msvcrt.lib": b""}),
            "CRT.Redist.X64.base": {
                f"{redist}/debug_nonredist/x64/Microsoft.VC143.DebugCRT/msvcp140d.dll": b"",
                f"{redist}/x64/Microsoft.VC143.OpenMP/vcomp140.dll": b"",
            },
            COMPILER: inside(
                bin, {"cl.exe": b"", "c1xx.dll": BULK, "vctip.exe": b"", "a b.txt": b"", **(programs or {})}
            ),
        }
        for part, files in parts.items():
            archive = self.add_package(
                f"Microsoft.VC.{label}.{part}", open_package({"manifest.json": b"{}", **files})
            )
        return archive

    def add_sdk(
        self,
        headers: Contents | None = None,
        libraries: Contents | None = None,
        programs: Contents | None = None,
    ) -> None:
        """cukit pins the real SDK's hashes, so a test lays `sdk_facts` over its config/sources.toml."""
        packages = {
            "microsoft.windows.sdk.cpp": {
                **inside(f"c/Include/{SDK_VERSION}", {"um/Windows.h": b"", **(headers or {})}),
                **inside(f"c/bin/{SDK_VERSION}/x64", {"rc.exe": b"", **(programs or {})}),
                f"c/bin/{SDK_VERSION}/arm64/rc.exe": b"",
            },
            "microsoft.windows.sdk.cpp.x64": inside("c", {"ucrt/x64/ucrt.lib": b"", **(libraries or {})}),
        }
        self.sdk_facts = ""
        for name, files in packages.items():
            archive = open_package({f"{name}.nuspec": b"<package/>", **files})
            path = f"v3-flatcontainer/{name}/{SDK_PACKAGE_VERSION}/{name}.{SDK_PACKAGE_VERSION}.nupkg"
            digest = publish(self.folder / path, archive)
            self.sdk_facts += (
                f'[microsoft.sdk.packages."{name}"]\nsha256 = "{digest}"\nsize = {len(archive)}\n'
            )

    def write_manifests(self) -> None:
        for channel, year in (("17/release", 2022), ("18/stable", 2026)):
            packages = [one for one in self.packages.values() if (one["version"] > "14.5") == (year == 2026)]
            component = {"id": "Microsoft.VisualStudio.Component.VC.14.39.17.9.x86.x64", "type": "Component"}
            preview = {"id": "Microsoft.VC.Preview.Tools.HostX64.TargetX64", "version": "14.52.36615"}
            manifest = {
                "manifestVersion": "1.1",
                "signers": [{"$id": "2"}],
                "packages": [component, *([preview] if year == 2026 else []), *packages],
            }
            # As on the real server, this is not the file's hash.
            digest = hashlib.sha256(channel.encode()).hexdigest()
            path = f"{RELEASE}/{digest}/VisualStudio.vsman"
            publish(self.folder / path, json.dumps(manifest).encode())
            payload = {
                "fileName": "VisualStudio.vsman",
                "sha256": digest,
                "size": 30502291,
                "url": f"{SERVER}/{path}",
            }
            words = [
                {"language": "en-us", "title": f"Visual Studio Build Tools {year}", "license": LICENCE},
                {"language": "de-de", "title": f"Visual Studio-Buildtools {year}", "license": LICENCE},
            ]
            items = [
                {
                    "id": "Microsoft.VisualStudio.Manifests.VisualStudio",
                    "type": "Manifest",
                    "payloads": [payload],
                },
                {
                    "id": "Microsoft.VisualStudio.Product.BuildTools",
                    "type": "ChannelProduct",
                    "localizedResources": words,
                },
            ]
            publish(self.folder / f"vs/{channel}/channel", json.dumps({"channelItems": items}).encode())
