"""The Clang engine, with a real Clang and toolkit. Programs that launch no kernel run without a GPU."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from compiling import configure, system_nvcc
from harness import EXAMPLES, Cukit, Result, Word
from toolchains import installed

pytestmark = pytest.mark.skipif(
    not (shutil.which("clang++-22") and shutil.which("clangd-22")), reason="needs clang-22 and clangd-22"
)

KERNEL = "__global__ void k(int* out) { *out = VALUE; }\n"
FATBIN_MAGIC = bytes.fromhex("50ed55ba")


@pytest.fixture(scope="module")
def clang_home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    first = Cukit(tmp_path_factory.mktemp("clang"))
    first.ok("config", "--cuda", system_nvcc(), "--host", "g++", "--engine", "clang")
    return first.home


@pytest.fixture
def user(cukit: Cukit, clang_home: Path) -> Cukit:
    """Has a profile for the Clang engine, and an empty cache."""
    cukit.home = clang_home
    cukit.environment["CUKIT_HOME"] = str(clang_home)
    cukit.ok("cache", "clear")
    return cukit


def explained(user: Cukit, *arguments: Word, source: str = "k.cu") -> str:
    return user.ok("build", source, "--emit", "ptx", "-o", "k.ptx", "--explain", "--", *arguments).stderr


def ptx(user: Cukit, *arguments: Word, source: str = "k.cu") -> str:
    explained(user, *arguments, source=source)
    return (user.folder / "k.ptx").read_text()


def run_built(user: Cukit, name: str = "a.out") -> Result:
    return user.run_program([user.folder / name])


def test_every_kind_of_output_is_clangs(user: Cukit) -> None:
    user.write("k.cu", KERNEL + '#include <cstdio>\nint main() { std::printf("%d", __clang_major__); }\n')
    for kind in ("ptx", "cubin", "fatbin", "obj", "exe"):
        user.ok("build", "k.cu", "--emit", kind, "--", "-DVALUE=7001", "-arch=sm_90")
    made = {file.name: file.read_bytes() for file in user.folder.iterdir()}
    assert b"LLVM NVPTX" in made["k.ptx"] and b"7001" in made["k.ptx"]
    assert made["k.cubin"].startswith(b"\x7fELF")
    assert made["k.fatbin"].startswith(FATBIN_MAGIC)
    assert made["k.fatbin"] in made["k.o"] and made["k.fatbin"] in made["k"]
    assert int(run_built(user, "k").stdout) >= 17
    assert not list(user.temporary.iterdir())


def test_each_architecture_gets_its_code_and_sees_the_whole_list(user: Cukit) -> None:
    user.write(
        "k.cu", KERNEL + "constexpr int list[] = {__CUDA_ARCH_LIST__};\nstatic_assert(sizeof list == 8);\n"
    )
    codes = ("-gencode=arch=compute_80,code=[sm_80,sm_86]", "-gencode=arch=compute_90,code=compute_90")
    user.ok("nvcc", "-c", "k.cu", "-DVALUE=1", *codes)
    report = user.run("inspect", "k.o").stdout
    assert all(name in report for name in ("sm_80", "sm_86", "compute_90")), report


def test_relocatable_files_of_one_name_link_with_each_other_and_with_cpp(user: Cukit) -> None:
    user.write("f.cu", "__device__ int twice(int x) { return 2 * x; }\n")
    user.ok("nvcc", "-dc", "f.cu", "-o", "first.o")
    user.write("f.cu", "__device__ int twice(int);\n__global__ void k(int* x) { *x = twice(*x); }\n")
    user.write("main.cpp", "int main() { return 42; }\n")
    user.ok("nvcc", "-rdc=true", "f.cu", "first.o", "main.cpp")
    assert run_built(user).returncode == 42
    assert "twice" in user.run("nvcc", "-rdc=true", "f.cu", "main.cpp").stderr


def test_a_library_is_linked(user: Cukit) -> None:
    user.write("answer.cpp", "int answer() { return 42; }\n")
    user.ok("nvcc", "-lib", "answer.cpp", "-o", "libanswer.a")
    user.write("k.cu", "int answer();\nint main() { return answer(); }\n")
    user.ok("nvcc", "k.cu", "-L.", "-lanswer")
    assert run_built(user).returncode == 42


def test_arithmetic_is_as_precise_as_nvccs_unless_fast_math_is_asked_for(user: Cukit) -> None:
    user.write("k.cu", "__global__ void k(float* x) { x[0] = sqrtf(x[1]); x[2] /= x[3]; }\n")
    precise = ptx(user)
    assert "sqrt.rn.f32" in precise and "div.rn.f32" in precise
    fast = ptx(user, "--use_fast_math", "-lineinfo")
    assert "sqrt.approx.ftz" in fast and "div.rn" not in fast and ".loc" in fast


def test_host_code_has_what_nvcc_declares_unasked(user: Cukit) -> None:
    user.write(
        "k.cu",
        """#include <cstdio>
        int main() {
          if (!isfinite(1.0) || clock() / CLOCKS_PER_SEC > 60) return 1;
          printf("%d %g %g %g %u", max(1, 2), min(1.5f, 2.0), max(NAN, 3.f), min(4.f, NAN), max(-1, 2u));
        }""",
    )
    printed = [user.ok("run", "k.cu", "--engine", engine).stdout for engine in ("clang", "nvcc")]
    assert printed == ["2 1.5 3 4 4294967295"] * 2


def test_the_users_own_min_and_max_are_preferred(user: Cukit) -> None:
    user.write(
        "k.cu",
        "#include <algorithm>\nusing namespace std;\nint min(short, short) { return 40; }\n"
        "int main() { return min(short(1), short(2)) + max(1, 2); }\n",
    )
    assert user.run("run", "k.cu").returncode == 42


@pytest.mark.parametrize("hint", ["cg", "cs", "wb", "wt"])
def test_a_store_with_a_cache_hint_has_the_width_of_its_value(user: Cukit, hint: str) -> None:
    kinds = ("char", "short", "float", "double", "float4")
    user.write(
        "k.cu", "".join(f"__global__ void k({kind}* p) {{ __st{hint}(p, p[1]); }}\n" for kind in kinds)
    )
    stores = re.findall(rf"st\.global\.{hint}(?:\.v(\d))?\.[a-z](\d+)", ptx(user))
    assert [int(count or 1) * int(bits) for count, bits in stores] == [8, 16, 32, 64, 128]
    user.ok("nvcc", "-cubin", "k.cu")


def test_debug_builds_and_ptxas_options(user: Cukit) -> None:
    user.write("k.cu", KERNEL)
    result = user.ok(
        "nvcc", "-c", "k.cu", "-DVALUE=1", "-G", "-g", "-Xptxas=-v", "-maxrregcount=32", "-std=c++20"
    )
    assert "registers" in result.stdout + result.stderr
    assert b".debug_info" in (user.folder / "k.o").read_bytes()


@pytest.mark.parametrize("option", ["-dlto", "--keep", "-E", "-Xcompiler=-fopenmp", "--no-such-option"])
def test_an_option_that_cannot_be_honoured_is_refused_by_name(user: Cukit, option: str) -> None:
    user.write("k.cu", KERNEL)
    result = user.run("nvcc", "-c", "k.cu", "-DVALUE=1", option)
    assert result.returncode == 2
    assert option.split("=")[-1] in result.stderr and "--engine nvcc" in result.stderr
    assert not (user.folder / "k.o").exists()


def test_a_command_without_cuda_source_is_nvccs(user: Cukit) -> None:
    assert "Cuda compilation tools" in user.ok("nvcc", "--version").stdout


def test_a_clang_that_does_not_work_is_named_with_the_way_out(user: Cukit) -> None:
    user.ok("config", "--name", "old", "--host", "g++", "--engine", "clang", "--clang", "clang++-14")
    user.write("k.cu", KERNEL)
    result = user.run("build", "k.cu", "--profile", "old")
    assert result.returncode == 3
    assert "too old" in result.stderr and "cukit install clang@22" in result.stderr


def test_thrust_compiles_with_the_headers_of_cuda_13_2(cukit: Cukit) -> None:
    cukit.ok("config", "--cuda", installed("cuda@13.2"), "--host", "g++", "--engine", "clang")
    cukit.ok("nvcc", "-ptx", EXAMPLES / "thrust_sort.cu")
    assert ".entry" in (cukit.folder / "thrust_sort.ptx").read_text()


def test_diagnostics_keep_the_users_file_and_line(user: Cukit) -> None:
    user.write("old.h", "#warning from the header\n")
    user.write("k.cu", '// One.\n\n#include "old.h"\n\nint x = missing;\n')
    for _ in ("precompiling", "precompiled"):
        result = user.run("nvcc", "-ptx", "k.cu")
        assert result.returncode == 1
        assert "included from k.cu:3:" in result.stderr and "k.cu:5:9: error" in result.stderr
        assert "--engine nvcc" in result.stderr and str(user.home) not in result.stderr


def test_only_the_users_own_assembly_draws_a_warning(user: Cukit) -> None:
    user.write("k.cu", 'void f() { asm(".warning \\"look\\""); }\n')
    messages = user.ok("nvcc", "-c", "-g", "k.cu", env={"CUKIT_CACHE": "off"}).stderr
    assert messages.count("warning: ") == 1 and "warning: look" in messages


def test_a_warning_is_shown_once_for_all_passes(user: Cukit) -> None:
    user.write("k.cu", "int x;\n#warning look\n")
    assert user.ok("nvcc", "-c", "k.cu").stderr.count("warning: look") == 1


def test_an_edit_reuses_the_includes_and_so_does_a_file_that_starts_alike(user: Cukit) -> None:
    user.write("k.cu", "#include <vector>\n#define VALUE 7001\n" + KERNEL)
    assert "new includes" in explained(user)
    assert "nothing changed" in explained(user)
    user.write("k.cu", "#include <vector>\n#define VALUE 7002\n" + KERNEL)
    assert "same includes" in explained(user)
    user.write(
        "sub/b.cu", "\ufeff// Other.\r\n#  include <vector>\r\n#define VALUE __LINE__ + 7000\r\n" + KERNEL
    )
    assert "same includes" in explained(user, source="sub/b.cu")
    assert "7004" in (user.folder / "k.ptx").read_text()


def test_the_standard_library_is_precompiled_under_wall(user: Cukit) -> None:
    user.write("k.cu", "#include <iostream>\n#include <thread>\n" + KERNEL)
    explained(user, "-DVALUE=1", "-Xcompiler", "-Wall")
    user.write("k.cu", "#include <iostream>\n#define UNUSED\n#include <thread>\n" + KERNEL)
    assert "new includes" in explained(user, "-DVALUE=1", "-Xcompiler", "-Wall")
    user.write("k.cu", "#include <iostream>\n#include <thread>\n\n" + KERNEL)
    assert "same includes" in explained(user, "-DVALUE=1", "-Xcompiler", "-Wall")


def test_running_an_unchanged_program_again_starts_no_clang(user: Cukit) -> None:
    user.write("k.cu", "int main() {}\n")
    user.ok("run", "k.cu")
    passes = [line for line in user.ok("run", "k.cu", "--explain").stderr.splitlines() if " clang " in line]
    assert len(passes) == 2 and all("cached" in line for line in passes), passes


def test_an_edit_to_a_header_that_keeps_its_size_and_time_is_noticed(user: Cukit) -> None:
    header = user.write("v.h", "constexpr int VALUE = 7001;\n")
    user.write("k.cu", '#include "v.h"\n' + KERNEL)
    assert "7001" in ptx(user)
    before = header.stat()
    header.write_text("constexpr int VALUE = 7002;\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "7002" in ptx(user)


def test_an_edit_to_a_header_after_the_preamble_is_noticed(user: Cukit) -> None:
    user.write("k.cu", 'int x;\n#include "v.h"\n' + KERNEL)
    for value in ("7001", "7002"):
        user.write("v.h", f"#define VALUE {value}\n")
        assert value in ptx(user)


def test_a_changed_macro_or_flag_reaches_the_precompiled_header(user: Cukit) -> None:
    user.write("v.h", "constexpr int VALUE = A + B;\n")
    user.write("k.cu", '#define A 7000\n#include "v.h"\n' + KERNEL)
    assert "7001" in ptx(user, "-DB=1")
    assert "7002" in ptx(user, "-DB=2")
    user.write("k.cu", '#define A 8000\n#include "v.h"\n' + KERNEL)
    assert "8002" in ptx(user, "-DB=2")


@pytest.mark.parametrize("shadow", ["early/v.h", "src/v.h"])
def test_a_new_header_that_shadows_a_precompiled_one_is_noticed(user: Cukit, shadow: str) -> None:
    user.write("late/v.h", "#define VALUE 7001\n")
    user.write("src/k.cu", '#include "v.h"\n' + KERNEL)
    assert "7001" in ptx(user, "-Iearly", "-Ilate", source="src/k.cu")
    user.write(shadow, "#define VALUE 7002\n")
    assert "7002" in ptx(user, "-Iearly", "-Ilate", source="src/k.cu")


def test_a_damaged_or_missing_precompiled_header_is_built_again(user: Cukit) -> None:
    user.write("v.h", '#define VALUE "intact"[0]\n')
    source = user.write("k.cu", '#include "v.h"\n' + KERNEL)
    explained(user)
    for is_removed in (False, True):
        (precompiled,) = user.home.rglob("*.pch")
        precompiled.write_bytes(precompiled.read_bytes()[:-1] + b"!")
        if is_removed:
            precompiled.unlink()
        source.write_text(source.read_text() + "// More.\n")
        assert "gone or damaged" in explained(user)


def test_includes_that_do_not_stand_alone_are_compiled_in_place(user: Cukit) -> None:
    user.write("open.h", "namespace inner {\n")
    user.write("k.cu", '#include "open.h"\n' + KERNEL + "}\n")
    assert "5inner1k" in ptx(user, "-DVALUE=1")


@pytest.mark.parametrize(("space", "load"), [("__constant__", "ld.const"), ("__device__", "ld.global")])
def test_a_static_variable_that_only_a_header_fills_is_not_folded_away(
    user: Cukit, space: str, load: str
) -> None:
    fill = "void upload(const void* symbol);\ninline void fill() { upload(&VALUE); }\n"
    user.write("v.h", f"static {space} int VALUE;\n{fill}")
    user.write("k.cu", '#include <vector>\n#include "v.h"\n' + KERNEL)
    assert load in ptx(user)
    user.write("k.cu", '#include <vector>\n#include "v.h"\n\n' + KERNEL)
    assert "same includes" in explained(user)


def test_with_the_cache_off_nothing_is_kept(user: Cukit) -> None:
    user.write("k.cu", "#include <vector>\n" + KERNEL)
    user.ok("nvcc", "-ptx", "k.cu", "-DVALUE=7001", env={"CUKIT_CACHE": "off"})
    assert "7001" in (user.folder / "k.ptx").read_text()
    assert not list(user.home.rglob("*.pch"))


def test_verifying_the_cache_finds_the_same_object(user: Cukit) -> None:
    user.write("k.cu", "#include <vector>\n" + KERNEL)
    user.ok("nvcc", "-c", "k.cu", "-DVALUE=1")
    first = (user.folder / "k.o").read_bytes()
    user.ok("nvcc", "-c", "k.cu", "-DVALUE=1", env={"CUKIT_CACHE": "verify"})
    assert (user.folder / "k.o").read_bytes() == first


def test_the_dependency_file_lists_precompiled_headers(user: Cukit) -> None:
    user.write("my dir/v.h", "#define VALUE 1\n")
    user.write("k.cu", '#include <vector>\n#include "v.h"\n' + KERNEL)
    for option, lists_system_headers in (("-MD", True), ("-MMD", False)):
        user.ok("nvcc", "-ptx", "k.cu", "-I", "my dir", option, "-MT", "goal", "-MF", "k.deps")
        rule = (user.folder / "k.deps").read_text()
        assert (
            rule.startswith("goal : k.cu") and "my\\ dir/v.h" in rule and str(user.home / "cache") not in rule
        )
        assert ("/vector" in rule) == lists_system_headers


def test_clangd_reads_a_source_without_false_errors(user: Cukit) -> None:
    user.write("compile_commands.json", json.dumps([{"directory": "/", "file": "/other.c", "command": "cc"}]))
    user.write("include/v.h", "#define VALUE SIZE\n")
    user.write("k.cu", '#include "v.h"\n' + KERNEL + "int main() { k<<<1, 1>>>(nullptr); }\n")
    for _ in range(2):
        user.ok(
            "build",
            "k.cu",
            "--engine=nvcc",
            "--emit=ptx",
            "--compile-commands",
            "--",
            "-Iinclude",
            "-DSIZE=2",
        )
    entries = json.loads((user.folder / "compile_commands.json").read_text())
    assert [Path(entry["file"]).name for entry in entries] == ["other.c", "k.cu"]
    check = ["clangd-22", "--check=k.cu", "--check-locations=false"]
    result = user.run_program(check)
    assert result.returncode == 0 and ", 0 errors" in result.stderr, result.stderr
    user.write("k.cu", "int x = missing;\n")
    assert user.run_program(check).returncode != 0


@pytest.mark.extended
@pytest.mark.parametrize("example", sorted(file.name for file in EXAMPLES.glob("*.cu")))
def test_every_example_builds(user: Cukit, example: str) -> None:
    assert user.ok("build", EXAMPLES / example, "-o", "program", "--", "-arch=sm_90").stderr == ""
    has_kernels = "__global__" in (EXAMPLES / example).read_text()
    assert ("sm_90" in user.run("inspect", "program").stdout) == has_kernels


def test_kernels_are_registered_before_a_global_object_launches_one(cukit: Cukit) -> None:
    configure(cukit, engine="clang")
    stand_ins = """#include <cstdio>
extern "C" void __wrap___cudaRegisterFunction() { puts("registered"); }
__global__ void k() {}
struct Early { Early() { puts("constructed"); } } early;
int main() {}
"""
    cukit.write("a.cu", stand_ins)
    cukit.ok("nvcc", "a.cu", "-Xlinker", "--wrap=__cudaRegisterFunction")
    assert cukit.program_ok(["./a.out"]).stdout.split() == ["registered", "constructed"]
