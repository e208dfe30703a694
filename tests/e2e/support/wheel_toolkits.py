"""A user with a real toolkit of wheels, beside the system's toolkit of another release."""

import functools
import json
import shutil
import tempfile
from pathlib import Path

from compiling import HOST
from harness import Changes, Cukit
from machines import isolate
from toolchains import pip_index, source_arguments

RELEASE = "13.2"


def online() -> Changes:
    """Lets cukit reach pip's index. The other sources are folders that do not exist."""
    return {
        "CUKIT_OFFLINE": None,
        "CUKIT_MIRROR_PYPI": pip_index(),
        "CUKIT_MIRROR_CONDA_FORGE": "/nonexistent",
        "CUKIT_MIRROR_NVIDIA": "/nonexistent",
    }


@functools.cache
def shared_user() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    Cukit(Path(folder.name)).ok("install", "-y", f"cuda@{RELEASE}", *source_arguments("pypi"), env=online())
    return folder


def with_wheel_toolkit(cukit: Cukit) -> Cukit:
    """Tests take turns in one home, so that they share its toolkit and its probes. Each gets new profiles."""
    isolate(cukit)
    cukit.home = Path(shared_user().name) / "home"
    cukit.environment.update(CUKIT_HOME=str(cukit.home), CUKIT_CACHE="off")
    shutil.rmtree(cukit.home / "profiles", ignore_errors=True)
    cukit.ok("config", "--cuda", RELEASE, "--host", HOST, "--arch", "sm_80")
    return cukit


def with_own_wheel_toolkit(cukit: Cukit) -> Path:
    """Copies the toolkit into the user's own store, for a test that changes it."""
    isolate(cukit)
    (shared,) = Path(shared_user().name).glob("home/store/cuda-*")
    return Path(shutil.copytree(shared, cukit.home / "store" / shared.name, symlinks=True))


def toolkit_root(cukit: Cukit, env: Changes | None = None) -> Path:
    return Path(cukit.ok("which", "cuda", env=env).stdout.strip())


def exported(cukit: Cukit, env: Changes | None = None) -> dict[str, str]:
    variables: dict[str, str] = json.loads(cukit.ok("env", "--format", "json", env=env).stdout)["variables"]
    return variables
