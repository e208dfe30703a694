"""An ordinary user on a machine with no toolkit and no user namespaces, who gets CUDA from conda-forge."""

import functools
import shutil
import tempfile
from pathlib import Path

from harness import PROGRAM, Changes, Cukit, Result, Word
from machines import CUDA, isolate, require_bwrap
from toolchains import conda_channel

RELEASE = "13.2"


class BareMachine:
    def __init__(self, cukit: Cukit) -> None:
        require_bwrap()
        isolate(cukit)
        self.cukit = cukit
        self.hidden: list[Word] = ["--tmpfs", CUDA.resolve(), "--tmpfs", "/usr/local"]
        cukit.environment = cukit.environment_with(
            {
                "PATH": "/usr/bin:/bin",
                "CC": None,
                "CUKIT_OFFLINE": None,
                "CUKIT_SOURCE": "conda-forge",
                "CUKIT_MIRROR_CONDA_FORGE": conda_channel(),
            }
        )

    def show_toolkit_at_usual_path(self) -> None:
        """The real toolkit, which is of another release than the profile's, lies in /usr/local/cuda."""
        self.hidden += ["--ro-bind", CUDA.resolve(), "/usr/local/cuda"]

    def run(self, *command: Word, env: Changes | None = None) -> Result:
        user = ["--unshare-user", "--uid", "1000", "--disable-userns", "--cap-drop", "ALL"]
        return self.cukit.run_program(["bwrap", "--dev-bind", "/", "/", *self.hidden, *user, *command], env)

    def ok(self, *command: Word, env: Changes | None = None) -> Result:
        result = self.run(*command, env=env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def builds(self, script: str, *options: str, env: Changes | None = None) -> Result:
        return self.ok(PROGRAM, "exec", "--yes", *options, "--", "sh", "-ec", script, env=env)

    def environment_with_torch(self) -> Path:
        """It has stand-ins for PyTorch's wheels, without which cukit would add libraries to the shared home."""
        environment = self.cukit.folder / "venv"
        self.ok("python3", "-m", "venv", "--without-pip", "--system-site-packages", environment)
        (packages,) = environment.glob("lib/*/site-packages")
        files = {"torch/__init__.py": "", "torch/version.py": f"__version__ = '2.16'\ncuda = '{RELEASE}'\n"}
        headers = {"cublas": "cublas_v2", "cusparse": "cusparse", "cusolver": "cusolverDn"}
        for library, header in headers.items():
            files |= {f"nvidia/cu13/lib/lib{library}.so.12": library, f"nvidia/cu13/include/{header}.h": ""}
        for name, text in files.items():
            self.cukit.write(str(packages / name), text)
        return environment

    def release(self, folder: str = ".") -> str:
        """The release that compiles in this folder."""
        said = self.ok("env", "-C", folder, PROGRAM, "nvcc", "--version").stdout
        return said.split("release ")[1].split(",")[0]

    def images(self, file: str) -> set[str]:
        said = self.cukit.json("inspect", file)
        return {image["arch"] for image in said["images"]}


@functools.cache
def shared_home() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def with_profile(cukit: Cukit) -> BareMachine:
    """Tests take turns in one home, so that they share its installs and probes. Each gets new profiles."""
    machine = BareMachine(cukit)
    cukit.home = Path(shared_home().name)
    cukit.environment["CUKIT_HOME"] = str(cukit.home)
    shutil.rmtree(cukit.home / "profiles", ignore_errors=True)
    machine.ok(PROGRAM, "setup", "--yes", "--cuda", RELEASE, "--host", "/usr/bin/g++", "--arch", "sm_86")
    return machine
