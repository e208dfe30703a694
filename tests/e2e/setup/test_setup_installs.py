"""`cukit setup` on machines that lack something, with real downloads."""

import json
from pathlib import Path

import pytest

from harness import EXAMPLES, PROGRAM, Cukit, Word
from profiles import hiding
from toolchains import conda_channel


class Machine:
    """This machine without some of its tools, and with conda-forge as its one source."""

    def __init__(self, cukit: Cukit, *hidden: str) -> None:
        self.cukit = cukit
        self.start = hiding(*hidden)

    def ok(self, *arguments: Word) -> str:
        online = {
            "CUKIT_OFFLINE": None,
            "CUKIT_SOURCE": "conda-forge",
            "CUKIT_MIRROR_CONDA_FORGE": conda_channel(),
        }
        result = self.cukit.run_program([*self.start, PROGRAM, *arguments], online)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def installed(self) -> list[str]:
        return sorted(folder.name.split(".")[0] for folder in (self.cukit.home / "store").glob("[!.]*"))

    def builds_an_example(self) -> bool:
        self.ok("nvcc", EXAMPLES / "saxpy.cu", "-o", "saxpy")
        return (self.cukit.folder / "saxpy").is_file()


def test_machine_with_nothing_gets_a_toolkit_and_a_compiler(cukit: Cukit) -> None:
    machine = Machine(cukit, "toolkit", "compiler")
    machine.ok("setup", "--yes")
    assert [name.split("-")[0] for name in machine.installed()] == ["cuda", "gcc"]
    assert machine.builds_an_example()


@pytest.mark.extended
def test_gcc_that_is_too_new_gets_an_older_one_beside_it(cukit: Cukit) -> None:
    machine = Machine(cukit, "toolkit", "compiler")
    machine.ok("install", "--yes", "gcc@15")
    machine.ok("setup", "--yes", "--cuda", "12.4")
    assert machine.installed() == ["cuda-12", "gcc-13", "gcc-15"]
    assert machine.builds_an_example()


@pytest.mark.extended
def test_project_gets_the_toolkit_that_it_locked(cukit: Cukit) -> None:
    machine = Machine(cukit)
    cukit.write("cukit.toml", 'cuda = "12.9"\ncomponents = ["nvrtc"]\n')
    machine.ok("lock")
    refused = cukit.run("env")
    assert refused.returncode == 3 and "cukit.lock pins cuda-12.9" in refused.stderr
    machine.ok("setup", "--yes")
    root = Path(json.loads(machine.ok("profile", "show", "--json"))["toolkit"]["root"])
    assert root.parent == cukit.home / "store" and (root / "include/nvrtc.h").is_file()
    assert not (cukit.home / "profiles/default.toml").exists()
