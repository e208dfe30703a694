"""Seeded random edits, errors included, while residents are killed; cukit must agree with a fresh nvcc."""

import random
import threading
from dataclasses import dataclass, field

import pytest

from compiling import configure, system_nvcc
from harness import Cukit
from toolchains import installed
from warming import (
    assert_same_as_nvcc,
    kill,
    resident_processes,
    wait_for_host_header,
    warm_stages,
    with_residents,
)

FILES = {
    "include/base.h": """#pragma once
#include <cassert>
#include <cstdint>
static int helper() {{ return 1; }}
#include <cuComplex.h>
#include <cuda_fp16.h>
{base_warning}
#define SCALE {scale}
#pragma push_macro("SCALE")
template <typename T> struct Box {{ T value; __host__ __device__ T scaled() const {{ return value * SCALE; }} }};
constexpr int kFirst = __COUNTER__;
""",
    "kernels.cuh": """#ifndef KERNELS
#define KERNELS
#include <base.h>
#undef SCALE
#pragma pop_macro("SCALE")
{header_comment}template <typename T> __global__ void fill(T* x) {{
  x[0] = Box<T>{{x[1]}}.scaled() + __COUNTER__ + {header_value} + SCALE;{header_body}
}}
#endif
""",
    "a.cu": """{top}#include "kernels.cuh"
{late_include}
namespace {{ __device__ int hidden = {value}; }}
{comment}__global__ void {kernel}(float* x) {{
  x[0] = x[1] / hidden + FLAG;{body}
}}
int launch(float* x) {{
  {kernel}<<<1, 32>>>(x);
  fill<<<1, 1>>>(x);{host_body}
  return {host_value} + __LINE__{helper_use};
}}
""",
}
NUMBERS = [str(number) for number in range(1, 1000)]
# Each has its weight, and its values. The first value is harmless.
PARTS = {
    "value": (4, NUMBERS),
    "host_value": (4, NUMBERS),
    "header_value": (4, NUMBERS),
    "helper_use": (3, [" + helper()", ""]),
    "scale": (1, ["2", "3"]),
    "base_warning": (1, ["", "#warning in the head", "inline __device__ void idle() { int unused; }"]),
    "top": (1, ["", "// a first line\n"]),
    "late_include": (1, ["", "#include <cstdio>", '#include "kernels.cuh"', '#include "absent.h"']),
    "comment": (2, ["", "// a comment\n", "\n" * 20]),
    "header_comment": (1, ["", "/* two\n lines */\n"]),
    "kernel": (1, ["first", "second"]),
    "body": (3, ["", "\n  int unused;", " assert(x[2] > 0);", "\n  x[3] = undeclared;", "\n  launch(x);"]),
    "header_body": (2, ["", "\n  T unused;", "\n  x->no_member;", "\n#error in a header"]),
    "host_body": (
        2,
        ["", "\n  static Box<int> kept; kept.value++;", "\n  x += int(x[0]) << 40;", "\n  return"],
    ),
}
FLAGS = [
    ["-DFLAG=1", "-DFLAG=2"],
    ["-O0", "-O2"],
    ["-arch=sm_80", "-arch=sm_90"],
    ["-c", "-c", "-dc", "-cubin", "-ptx"],
    ["-MMD", "-MD"],
    ["-m64", "-g", "-lineinfo", "-use_fast_math", "-Xcompiler=-Wall", "-Werror=all-warnings"],
]
STRICT = "-Xcompiler=-Wall,-Werror"


@dataclass
class Project:
    cukit: Cukit
    chance: random.Random
    parts: dict[str, str] = field(default_factory=lambda: {name: row[1][0] for name, row in PARTS.items()})
    flags: list[str] = field(default_factory=lambda: [choices[0] for choices in FLAGS])
    last_part: str = "value"

    def save(self) -> None:
        for name, template in FILES.items():
            file, text = self.cukit.folder / name, template.format(**self.parts)
            if not file.exists() or file.read_text() != text:
                self.cukit.write(name, text)

    def edit(self, is_broken: bool) -> str:
        if is_broken:
            self.parts[self.last_part] = PARTS[self.last_part][1][0]
            self.flags[-1] = self.flags[-1].replace("-Werror=all-warnings", "-m64")
        if self.chance.random() < 0.1:
            index = self.chance.randrange(len(FLAGS))
            self.flags[index] = self.chance.choice(FLAGS[index])
        (self.last_part,) = self.chance.choices(list(PARTS), [weight for weight, _ in PARTS.values()])
        self.parts[self.last_part] = self.chance.choice(PARTS[self.last_part][1])
        self.save()
        return self.last_part


def killer_of_one(processes: list[int], chance: random.Random) -> threading.Timer:
    """Now and then kills one of them, before, during or after the compile that follows."""
    victims = [chance.choice(processes)] if processes and chance.random() < 0.2 else []
    timer = threading.Timer(chance.random() * 0.3, lambda: list(map(kill, victims)))
    timer.start()
    return timer


def extended(cuda: str, seed: int, warnings: str) -> object:
    return pytest.param(cuda, seed, 75, warnings, marks=pytest.mark.extended)


@pytest.mark.parametrize(
    "cuda, seed, steps, warnings",
    [
        ("system", 5, 12, STRICT),
        extended("system", 0, "-m64"),
        extended("system", 6, STRICT),
        extended("12.8", 7, STRICT),
        *(extended(cuda, seed, "-m64") for seed, cuda in enumerate(["12.2", "12.8", "system", "13"], 1)),
    ],
)
def test_warm_results_equal_fresh_ones(cukit: Cukit, cuda: str, seed: int, steps: int, warnings: str) -> None:
    nvcc = system_nvcc() if cuda == "system" else installed(f"cuda@{cuda}") / "bin/nvcc"
    project = Project(configure(cukit, nvcc), random.Random(seed))
    timing = random.Random(seed)
    resumed = 0
    is_broken = False
    with with_residents(cukit):
        for step in range(steps):
            where = f"step {step}, after an edit to {project.edit(is_broken)}"
            killer = killer_of_one(resident_processes(cukit), timing)
            got = assert_same_as_nvcc(cukit, nvcc, "a.cu", "-Iinclude", *project.flags, warnings, where=where)
            killer.join()
            if warnings == STRICT:
                wait_for_host_header(cukit)
            is_broken = got.exit_code != 0
            resumed += "cicc" in warm_stages(cukit) or "cudafe++" in warm_stages(cukit)
    print(f"{resumed} of {steps} compiles resumed a front end")
    assert resumed >= steps / 4
