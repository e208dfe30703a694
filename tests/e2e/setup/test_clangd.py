"""`cukit env --format clangd`, as real clangd reads it."""

import json
import shutil

import pytest

from compiling import needed
from harness import EXAMPLES, Cukit


def errors_of(cukit: Cukit, file: str) -> list[str]:
    result = cukit.run_program([needed("clangd-22"), f"--check={file}", "--check-locations=false"])
    errors = [line for line in result.stderr.splitlines() if line.startswith("E[") or ".clangd:" in line]
    assert "All checks completed" in result.stderr and bool(errors) == bool(result.returncode), result.stderr
    return errors


def write_settings(cukit: Cukit) -> None:
    cukit.write(".clangd", cukit.ok("env", "--format", "clangd").stdout)


def test_the_thrust_example_needs_no_compile_commands(ready: Cukit) -> None:
    shutil.copytree(EXAMPLES, ready.folder, dirs_exist_ok=True)
    write_settings(ready)
    assert errors_of(ready, "thrust_sort.cu") == []
    ready.write("wrong.cu", "__global__ void k() { missing(); }\n")
    assert "missing" in errors_of(ready, "wrong.cu")[0]


def test_each_source_keeps_the_meaning_of_its_command(ready: Cukit) -> None:
    noise = (
        "-gencode arch=compute_80,code=sm_80 -arch sm_80 -t4 -G -DAFTER_G -lineinfo --expt-relaxed-constexpr "
        "-Xptxas -v -Xcudafe --diag_suppress=20012 -Xfatbin -compress-all -ccbin g++ -maxrregcount 32 "
        "-Werror all-warnings -Xcompiler -Wall,-fno-gnu-unique --use_fast_math -dc -Xnvlink --suppress-stack-size-warning"
    )
    commands = {
        "a (1).cu": f"{noise} --options-file a.rsp --std c++20 -Xcompiler=-DFROM_HOST",
        "b.cu": "--include-path=../two,../nowhere -D ONE=1,TWO=2 -std=c++17",
        "c.cpp": "-x cu -isystem=../two -DONE=1 -DTWO=2",
    }
    ready.write("out/a.rsp", '-I"../with space" -DFROM_FILE\n')
    ready.write("with space/value.h", "#define VALUE 1\n")
    ready.write("two/value.h", "#define VALUE 2\n")
    kernel = "#include <value.h>\n__global__ void k(int* out) { int unused; *out = min(threadIdx.x, 1); }\n"
    ready.write(
        "a (1).cu",
        kernel + "static_assert(VALUE + AFTER_G + FROM_HOST + FROM_FILE == 4 && __cplusplus > 201703);",
    )
    for name in ("b.cu", "c.cpp"):
        ready.write(name, kernel + "static_assert(VALUE == 2 && ONE + TWO == 3 && __cplusplus == 201703);")
    entries = [
        {
            "directory": str(ready.folder / "out"),
            "file": f"../{name}",
            "command": f'nvcc {words} -c "../{name}"',
        }
        for name, words in commands.items()
    ]
    ready.write("out/compile_commands.json", json.dumps(entries))
    write_settings(ready)
    assert {name: errors_of(ready, name) for name in commands} == dict.fromkeys(commands, [])


@pytest.mark.parametrize("text", ["{", "[1]"])
def test_a_broken_database_is_named(ready: Cukit, text: str) -> None:
    ready.write("build/compile_commands.json", text)
    assert "build/compile_commands.json is not a list" in ready.run("env", "--format", "clangd").stderr
