"""`cukit check`: real probes, the repairs that they lead to, and predictions."""

import json
import re
import shutil
import subprocess
from typing import Any

import pytest

from harness import EXAMPLES, Changes, Cukit, Word
from machines import CUDA, PLAIN_PATH, copy_of_toolkit, isolate, script
from profiles import GXX


@pytest.fixture(autouse=True)
def alone(cukit: Cukit) -> None:
    isolate(cukit)


def verdict(cukit: Cukit, cuda: Word, host: Word, *more: Word, env: Changes | None = None) -> Any:
    result = cukit.run("check", "--cuda", cuda, "--host", host, "--json", *more, env=env)
    (pair,) = json.loads(result.stdout)["pairs"]
    assert result.returncode == (0 if pair["verdict"].startswith("works") else 1)
    return pair


def builds(cukit: Cukit, pair: Any, flags: list[str]) -> bool:
    command = [pair["toolkit"]["nvcc"], "-ccbin", pair["host"]["path"], *flags, EXAMPLES / "saxpy.cu"]
    return cukit.run_program(command).returncode == 0


def test_pair_is_probed_once_and_again_when_the_compiler_changes(cukit: Cukit) -> None:
    host = script(cukit.folder / "g++", f'exec {GXX} "$@"')
    pair = verdict(cukit, CUDA, host)
    assert (pair["verdict"], pair["supported"], pair["probed"], pair["flags"]) == ("works", True, True, [])
    assert "probing" not in cukit.ok("check", "--cuda", CUDA, "--host", host).stderr
    script(
        host, f'case "$*" in *--start-group*) echo "error: broken linker" >&2; exit 1;; esac\nexec {GXX} "$@"'
    )
    assert verdict(cukit, CUDA, host)["reason"] == "the probe failed: error: broken linker"
    assert not list(cukit.temporary.iterdir())


def test_toolkits_own_header_outranks_the_table_and_forcing_needs_consent(cukit: Cukit) -> None:
    root = copy_of_toolkit(cukit.folder / "cuda")
    header = root / "include/crt/host_config.h"
    header.write_text(re.sub(r"(__GNUC__ > |later than )\d\d", r"\g<1>7", header.read_text()))
    pair = verdict(cukit, root, GXX)
    assert (pair["supported"], pair["needs_consent"]) == (False, True)
    assert pair["flags"] == ["-allow-unsupported-compiler"]
    assert "cukit install gcc@7" in pair["fix"]
    assert cukit.run("config", "--cuda", root, "--host", GXX).returncode == 3
    cukit.ok("config", "--cuda", root, "--host", GXX, "--allow-unsupported")


def test_newer_glibc_gets_corrected_declarations_that_outlive_the_cache(cukit: Cukit) -> None:
    """The compiler is given the declarations that glibc 2.42 added."""
    cukit.write(
        "glibc/bits/mathcalls.h",
        "#include_next <bits/mathcalls.h>\n"
        "extern double rsqrt(double) noexcept(true);\nextern float rsqrtf(float) noexcept(true);\n",
    )
    host = script(cukit.folder / "g++", f'exec {GXX} -isystem {cukit.folder}/glibc "$@"')
    untouched = (CUDA / "include/crt/math_functions.h").read_bytes()
    pair = verdict(cukit, CUDA, host)
    assert (pair["verdict"], pair["cause"]) == ("works-with-flags", "glibc-math-declarations")
    assert (CUDA / "include/crt/math_functions.h").read_bytes() == untouched
    shutil.rmtree(cukit.home / "repairs")
    assert verdict(cukit, CUDA, host)["flags"] == pair["flags"]
    shutil.rmtree(cukit.home / "cache")
    assert builds(cukit, pair, pair["flags"]) and not builds(cukit, pair, [])


def test_toolkit_without_lib64_gets_its_library_folder(cukit: Cukit) -> None:
    root = copy_of_toolkit(cukit.folder / "wheel")
    (root / "lib64").rename(root / "lib")
    # Some systems link the toolkit's libraries into the linker's own folders.
    host = script(cukit.folder / "g++", f'exec {GXX} -Wl,-nostdlib "$@"')
    pair = verdict(cukit, root, host)
    assert pair["cause"] == "cudart-not-linkable" and builds(cukit, pair, pair["flags"])


def test_compiler_with_a_newer_libstdcxx_gets_an_rpath(cukit: Cukit) -> None:
    own = cukit.folder / "own lib"
    own.mkdir()
    system = subprocess.run([GXX, "-print-file-name=libstdc++.so"], capture_output=True, text=True).stdout
    shutil.copy(system.strip(), own / "libstdc++.so.6.0.99")
    for name in ("libstdc++.so", "libstdc++.so.6"):
        (own / name).symlink_to("libstdc++.so.6.0.99")
    pair = verdict(cukit, CUDA, script(cukit.folder / "g++", f'exec {GXX} -B "{own}" "$@"'))
    assert builds(cukit, pair, pair["flags"])
    assert f"{own}/libstdc++.so.6" in cukit.run_program(["ldd", "a.out"]).stdout


def test_clang_beside_a_gcc_without_cxx_headers_is_given_a_complete_one(cukit: Cukit) -> None:
    if not shutil.which("clang++", path=PLAIN_PATH):
        pytest.skip("clang++ is not installed")
    newest = cukit.folder / "usr/lib/gcc/x86_64-linux-gnu/99"
    newest.mkdir(parents=True)
    (newest / "crtbegin.o").touch()
    host = script(cukit.folder / "clang++", f'exec clang++ --gcc-toolchain={cukit.folder}/usr "$@"')
    pair = verdict(cukit, CUDA, host)
    assert pair["verdict"] == "works-with-flags" and "--gcc-" in pair["flags"][0]
    assert builds(cukit, pair, pair["flags"]) and not builds(cukit, pair, [])


def test_users_own_source_is_judged_and_never_remembered(cukit: Cukit) -> None:
    source = cukit.write("my kernel.cu", "__global__ void k() { oops; }")
    assert 'identifier "oops" is undefined' in verdict(cukit, CUDA, GXX, "--source", source)["reason"]
    source.write_text("__global__ void k() {}")
    assert verdict(cukit, CUDA, GXX, "--source", source)["verdict"] == "works"


def test_dropped_architecture_names_the_last_release_with_it(cukit: Cukit) -> None:
    assert "cukit install cuda@11.8" in verdict(cukit, CUDA, GXX, "--arch", "3.5")["fix"]


def test_probe_without_a_temporary_folder_is_unknown(cukit: Cukit) -> None:
    assert verdict(cukit, CUDA, GXX, env={"TMPDIR": "/proc"})["verdict"] == "unknown"


def test_pair_that_is_not_installed_is_predicted(cukit: Cukit) -> None:
    result = cukit.run("check", "--cuda", "11.8", "--host", "gcc@99")
    assert result.returncode == 1
    assert result.stdout == (
        "CUDA 11.8 with GCC 99: fails (prediction)\n"
        "  a prediction, since CUDA 11.8 is not installed: "
        "CUDA 11.8 does not accept GCC 99: it takes GCC 11 at most\n"
        "  fix: run `cukit install gcc@11`\n"
    )


def test_markdown_grid(cukit: Cukit) -> None:
    result = cukit.ok("check", "--cuda=9.0", "--cuda=10.1", "--host=gcc@8", "--markdown")
    assert result.stdout.startswith(
        "|  | CUDA 9.0 | CUDA 10.1 |\n| --- | --- | --- |\n| GCC 8 | fails (prediction) | "
    )


def test_users_row_teaches_a_new_release(cukit: Cukit) -> None:
    assert verdict(cukit, "21.0", "gcc@30")["verdict"] == "unknown"
    (cukit.home / "config").mkdir()
    (cukit.home / "config/compatibility.toml").write_text('[[release]]\ncuda = "21.0"\nmax_gcc = "30"\n')
    assert verdict(cukit, "21.0", "gcc@30")["verdict"] == "works"


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        (["--cuda", "twelve"], 2, "`twelve` is neither a CUDA version nor a toolkit's path"),
        (["--cuda", "/nowhere"], 3, "/nowhere does not exist"),
        (["--host", "gcc@new"], 2, "`gcc@new` is neither a kind of compiler nor a program"),
        (["--host", "/bin/true"], 3, "does not answer as GCC, Clang or an Intel compiler does"),
        (["--std", "c++18"], 2, "`c++18` is not a C++ standard"),
        (["--arch", "turbine"], 2, "`turbine` is not a GPU architecture"),
        (["--source", "gone.cu"], 1, "there is no file gone.cu"),
    ],
)
def test_bad_request(cukit: Cukit, arguments: list[str], code: int, message: str) -> None:
    result = cukit.run("check", *arguments)
    assert result.returncode == code and message in result.stderr and "hint:" in result.stderr
