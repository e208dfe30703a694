"""Seeded random edits to sources, headers and flags; after each, cukit must agree with a fresh nvcc."""

import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from artifacts import Artifacts, artifacts, differing_files
from cache_servers import nginx
from compiling import HOST, system_nvcc
from harness import PROGRAM, Cukit, Word

SOURCE = """{comment}#include "host.h"
#include <device.h>
#if __has_include("optional.h")
#include "optional.h"
#else
#define OPTIONAL 0
#endif
__global__ void {kernel}(float* x) {{
  x[0] = x[1] / DEVICE + OPTIONAL + FLAG;{body}
}}
int launch(float* x) {{
  {kernel}<<<1, {threads}>>>(x);
  return HOST + __LINE__ * {counts_lines};
}}
"""
# Few values each, so that earlier states come back and the cache is really used.
SOURCE_CHOICES = {
    "comment": ["", "// a comment\n", "\n" * 20],
    "kernel": ["first", "second"],
    "body": ["", " x[2] = 1;", "\n  x[3] = 2;", "\n  int unused;"],
    "threads": ["1", "32"],
    "counts_lines": ["0", "1"],
}
FLAG_CHOICES = [
    ["-DFLAG=1", "-DFLAG=2"],
    ["-O0", "-O2"],
    ["-arch=sm_80", "-arch=sm_90"],
    ["-c", "-c", "-dc", "-cubin"],
    ["-MMD", "-MD"],
    ["-m64", "-g", "-lineinfo", "-use_fast_math"],
]
# The last of each name always exists; the others shadow it.
HEADERS = {
    "HOST": ["host.h", "near/host.h", "far/host.h"],
    "DEVICE": ["near/device.h", "far/device.h"],
    "OPTIONAL": ["optional.h", "far/optional.h", "unused.h"],
}


@dataclass
class Project:
    cukit: Cukit
    chance: random.Random
    source: dict[str, str] = field(default_factory=lambda: {k: v[0] for k, v in SOURCE_CHOICES.items()})
    flags: list[str] = field(default_factory=lambda: [choices[0] for choices in FLAG_CHOICES])

    def create(self) -> None:
        self.cukit.write("a.cu", SOURCE.format(**self.source))
        for macro, files in HEADERS.items():
            self.cukit.write(files[-1], f"#define {macro} 3\n")

    def edit(self) -> str:
        kind = self.chance.choice(["source", "source", "header", "header", "flag", "nothing"])
        if kind == "source":
            part = self.chance.choice(sorted(SOURCE_CHOICES))
            self.source[part] = self.chance.choice(SOURCE_CHOICES[part])
            self.cukit.write("a.cu", SOURCE.format(**self.source))
        elif kind == "flag":
            index = self.chance.randrange(len(FLAG_CHOICES))
            self.flags[index] = self.chance.choice(FLAG_CHOICES[index])
        elif kind == "header":
            macro = self.chance.choice(sorted(HEADERS))
            name = self.chance.choice(HEADERS[macro])
            if name != HEADERS[macro][-1] and self.chance.random() < 0.5:
                (self.cukit.folder / name).unlink(missing_ok=True)
            else:
                self.cukit.write(name, f"#define {macro} {self.chance.choice([3, 5])}\n")
        return kind

    def compile_with(self, *program: Word, root: str = "") -> Artifacts:
        output = self.cukit.folder / "out"
        output.mkdir(exist_ok=True)
        for file in output.iterdir():
            file.unlink()
        command = [*program, f"{root}a.cu", f"-I{root}near", f"-I{root}far", "-o", "out/result", *self.flags]
        return artifacts(self.cukit.run_program(command), output)


@pytest.mark.parametrize(
    "seed, steps", [(0, 12), *(pytest.param(seed, 30, marks=pytest.mark.extended) for seed in range(1, 11))]
)
def test_cached_results_equal_fresh_ones(ready: Cukit, seed: int, steps: int) -> None:
    project = Project(ready, random.Random(seed))
    project.create()
    for step in range(steps):
        where = f"step {step}, after an edit to {project.edit()}"
        got = project.compile_with(PROGRAM, "nvcc")
        expected = project.compile_with(system_nvcc(), "-ccbin", HOST)
        assert (got.exit_code, got.stderr) == (0, expected.stderr), where
        assert differing_files(got, expected) == [], where
    stats = ready.json("cache", "stats")
    assert stats["hits"] > 0 and stats["handed_to_nvcc"] == {}
    # Whether a compile counts as a partial hit depends on the time that it saved, so this asks the stages.
    compiled = [record for record in ready.json("log")["compiles"] if record["outcome"] != "hit"]
    assert any(stage["outcome"] == "cached" for record in compiled for stage in record["stages"])


@pytest.mark.parametrize(
    "seed, steps", [(0, 8), *(pytest.param(seed, 30, marks=pytest.mark.extended) for seed in range(1, 11))]
)
def test_results_from_another_checkout_equal_fresh_ones(
    ready: Cukit, tmp_path: Path, seed: int, steps: int
) -> None:
    """One checkout is edited and compiled. The other has a local cache of its own, and takes what it can."""
    project = Project(ready, random.Random(seed))
    project.create()
    one, other = ready.folder, tmp_path / "another checkout"

    def compile_in(folder: Path, **settings: str) -> Artifacts:
        ready.folder = folder
        ready.environment |= {
            "CUKIT_CACHE": "on",
            "CUKIT_CACHE_DIR": f"{folder} cache",
            "CUKIT_BASE_DIR": str(folder),
        }
        ready.environment |= settings
        return project.compile_with(PROGRAM, "nvcc", root=f"{folder}/")

    with nginx(tmp_path / "server") as address:
        ready.environment |= {"CUKIT_REMOTE_CACHE": address, "no_proxy": "127.0.0.1"}
        for step in range(steps):
            ready.folder = one
            where = f"step {step}, after an edit to {project.edit()}"
            assert compile_in(one).exit_code == 0, where
            ready.ok("cache", "push")
            shutil.rmtree(other, ignore_errors=True)
            shutil.copytree(one, other, copy_function=shutil.copy)
            got = compile_in(other)
            expected = compile_in(other, CUKIT_CACHE="off")
            assert (got.exit_code, got.stderr) == (0, expected.stderr), where
            assert differing_files(got, expected) == [], where
        assert ready.json("cache", "stats")["hits"] == steps
