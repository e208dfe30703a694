"""The `sh` and `toml` blocks of the pages about set-up, run as they stand."""

import re
import shutil

import pytest

from harness import EXAMPLES, PROGRAM, REPOSITORY, Cukit
from profiles import NVCC, profile_file, warm


def blocks(page: str, language: str) -> list[str]:
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("page", "results"),
    [
        ("getting-started.md", ["saxpy", "saxpy.ptx", "saxpy.o"]),
        ("profiles.md", ["../home/profiles/default.toml"]),
        pytest.param(
            "build-systems.md", ["build/saxpy", "saxpy", "out/build.ninja"], marks=pytest.mark.extended
        ),
    ],
)
def test_commands_of_the_page_work(warm: Cukit, page: str, results: list[str]) -> None:
    shutil.copytree(EXAMPLES, warm.folder, dirs_exist_ok=True)
    warm.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p CUDA)\nadd_executable(saxpy saxpy.cu)",
    )
    warm.write("Makefile", "saxpy: saxpy.cu ; nvcc $< -o $@\n")
    warm.write("meson.build", "project('p', 'cuda')\nexecutable('saxpy', 'saxpy.cu')\n")
    path = {"PATH": f"{PROGRAM.parent}:{warm.environment['PATH']}", "SHELL": "/bin/bash"}
    result = warm.run_program(["bash", "-euxc", "".join(blocks(page, "sh"))], path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert [name for name in results if not (warm.folder / name).exists()] == []


def test_the_shortest_profile_works(warm: Cukit) -> None:
    profile_file(warm).parent.mkdir()
    profile_file(warm).write_text(
        blocks("profiles.md", "toml")[0].replace("/usr/local/cuda", str(NVCC.parents[1]))
    )
    assert warm.json("profile", "show")["host"]["family"] == "gcc"
