"""Under the Clang engine, precompiling changes nothing that a header means."""

import json

import pytest

from compiling import configure
from harness import Cukit

PUSHED = '#define V 1\n#pragma push_macro("V")\n#undef V\n#define V 2\n'
STORE = "__global__ void k(int* p) { *p = V; }\n"
POPPED = f'#pragma pop_macro("V")\n{STORE}'
FILLED = "void upload(const void*);\ninline void fill() { upload(&V); }\n"
NAME = "template <class T> __device__ const char* name(T) { return __builtin_FILE(); }\n"
SWAPPED = "#include <algorithm>\nstruct T { int n; };\ninline void f(T* p) { std::iter_swap(p, p + 1); }\n"

# Each has a header, the source after its #include, and options.
CASES = {
    "an open push": (PUSHED, POPPED, "-ptx"),
    "a pop in a dead branch": (f'{PUSHED}#ifdef NEVER\n#pragma pop_macro("V")\n#endif\n', POPPED, "-ptx -w"),
    "a renamed symbol": (
        "#pragma redefine_extname f other\n",
        'extern "C" int f();\nint g() { return f(); }\n',
        "-c",
    ),
    "eval_method": (
        "#pragma clang fp eval_method(double)\n",
        "__global__ void k(float* p) { *p = p[1] * p[2] + p[3] + 1; }\n",
        "-ptx",
    ),
    "a deprecated macro": ("#define V 1\n#pragma clang deprecated(V)\n", STORE, "-ptx"),
    "a final macro": ("#define V 1\n#pragma clang final(V)\n", "#undef V\n", "-ptx"),
    "an unused macro": ("", "#define UNUSED\n#include <stddef.h>\n", "-ptx -Xcompiler -Wunused-macros"),
    "an unused field": ("class P { int x; public: P(); };\n", "P::P() {}\n", "-ptx -Xcompiler -Wall"),
    "a note about the preamble": ("", "\n\n#define N 1\n#include <stddef.h>\n#define N 2\n", "-ptx"),
    "its own name": (
        "#warning here\n__device__ inline const char* name() { return __FILE__; }\n",
        "__global__ void k(const char** p) { *p = name(); }\n",
        "-ptx -MMD",
    ),
    "its name in a template": (
        f'#include "a.h"\n{NAME}',
        "__global__ void k(const char** p) { *p = name(1); }\n",
        "-ptx",
    ),
    "a later overload": (
        '#include "a.h"\nstruct S {};\n__device__ inline int f(...) { return 1; }\n'
        "template <class T> __device__ int g(T t) { return f(&t); }\n__device__ inline int h() { return g(S()); }\n",
        "__device__ int f(S*) { return 2; }\n__global__ void k(int* p) { *p = h(); }\n",
        "-ptx",
    ),
    "a later overload for a library's template": (
        SWAPPED,
        "void swap(T& a, T&) { a.n = 77; }\nvoid g(T* p) { f(p); }\n",
        "-c",
    ),
    "a later specialisation": (
        f'#include "a.h"\n{SWAPPED}',
        "template <> void std::swap(T& a, T&) noexcept { a.n = 77; }\nvoid g(T* p) { f(p); }\n",
        "-c",
    ),
    "a device variable through a macro": (
        f"#define GPU __device__\n#include <stddef.h>\nstatic GPU int V;\n{FILLED}",
        STORE,
        "-ptx",
    ),
    "a device variable with an attribute": (
        f"static __device__ __align__(8) int V;\n{FILLED}",
        STORE,
        "-ptx",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_result_is_that_of_a_compile_in_place(ready: Cukit, case: str) -> None:
    header, rest, options = CASES[case]
    configure(ready, engine="clang")
    ready.write("a.h", "")
    ready.write("v.h", header)
    ready.write("k.cu", f'#include "v.h"\n{rest}')
    results: list[tuple[str, list[bytes]]] = []
    for cache in ("on", "off"):
        messages = ready.ok("nvcc", "k.cu", *options.split(), "-o", "out", env={"CUKIT_CACHE": cache}).stderr
        results.append((messages, [file.read_bytes() for file in sorted(ready.folder.glob("out*"))]))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "function",
    [
        "inline __host__ __device__ int f(int x) { return x + on_host; }",
        "constexpr int f(int x) { return x > 0 ? x : throw x; }",
        "inline __device__ int f(int x) { return [=] { return x + on_host; }(); }",
    ],
)
def test_an_error_that_waits_for_a_call_is_reported(ready: Cukit, function: str) -> None:
    configure(ready, engine="clang")
    ready.write("v.h", f"static int on_host = 5;\n{function}\n")
    ready.write("k.cu", '#include "v.h"\n__global__ void k(int* p) { *p = f(*p); }\n')
    result = ready.run("nvcc", "-ptx", "k.cu")
    assert result.returncode != 0 and "v.h:2:" in result.stderr


@pytest.mark.parametrize("starts_linked", [True, False])
def test_a_twin_of_a_precompiled_header_is_told_from_a_link(ready: Cukit, starts_linked: bool) -> None:
    configure(ready, engine="clang")
    header = ready.write("v.h", "#pragma once\nconstexpr int V = 7001;\n")
    twin = '#define V V = 7002, W\n#include "twin.h"\n#undef V\n'
    ready.write("k.cu", f'#include "v.h"\nnamespace inner {{\n{twin}{STORE}}}\n')
    for is_linked in (starts_linked, not starts_linked):
        (ready.folder / "twin.h").unlink(missing_ok=True)
        if is_linked:
            (ready.folder / "twin.h").hardlink_to(header)
        else:
            ready.write("twin.h", header.read_text())
        ready.ok("nvcc", "-ptx", "k.cu")
        assert ("7001" if is_linked else "7002") in (ready.folder / "k.ptx").read_text()


def precompiling(cukit: Cukit, *options: str) -> str:
    """Why the preamble of k.cu was precompiled, reused or skipped."""
    cukit.ok("nvcc", "-ptx", "k.cu", *options)
    stages = json.loads(cukit.ok("log", "--json").stdout)["compiles"][-1]["stages"]
    return next(str(stage["reason"]) for stage in stages if stage["name"].startswith("precompile"))


def test_the_preamble_ends_before_a_librarys_header(ready: Cukit) -> None:
    configure(ready, engine="clang")
    includes = ("cstdio", "unistd.h", "cuda_fp16.h", "cuda/std/array", "lib/v.h")
    ready.write("k.cu", "".join(f"#include <{name}>\n" for name in includes) + STORE)
    for value, reason in (("7001", "new includes or options"), ("7002", "same includes")):
        ready.write("lib/v.h", f"#define V {value}\n")
        assert precompiling(ready, "-I.") == reason
        assert value in (ready.folder / "k.ptx").read_text()


def test_a_users_header_with_a_standard_name_is_not_precompiled(ready: Cukit) -> None:
    configure(ready, engine="clang")
    ready.write("own/vector", f"static __device__ int V;\n{FILLED}")
    for edit in ("", "// More.\n"):
        ready.write("k.cu", f"#include <vector>\n{STORE}{edit}")
        assert precompiling(ready, "-Iown") == "own/vector is not a standard or toolkit header"
        assert "ld.global" in (ready.folder / "k.ptx").read_text()


def test_directives_in_the_preamble_draw_the_messages_that_they_would_in_place(ready: Cukit) -> None:
    configure(ready, engine="clang")
    ready.write("k.cu", "\n#define N 1\n#define UNUSED\n#include <stddef.h>\n#define N 2\n")
    for option, expected in (("-O0", "k.cu:2:9: note"), ("-Xcompiler=-Wunused-macros", "k.cu:3:9: warning")):
        assert expected in ready.ok("nvcc", "-ptx", "k.cu", option).stderr


def test_the_dependency_file_lists_headers_that_were_only_tested(ready: Cukit) -> None:
    configure(ready, engine="clang")
    # The C++ library asks whether TBB is there.
    ready.write("include/tbb/tbb.h", "")
    ready.write("optional.h", "")
    ready.write("v.h", '#if __has_include("optional.h")\n#define V 1\n#endif\n')
    ready.write("k.cu", f'#include <vector>\n#include "v.h"\n{STORE}')
    for option in ("-MD", "-MMD"):
        assert "includes" in precompiling(ready, "-Iinclude", "-std=c++17", option, "-MF", "k.d")
        listed = (ready.folder / "k.d").read_text().split()
        assert "optional.h" in listed
        assert ("include/tbb/tbb.h" in listed) or option == "-MMD"


def test_the_header_that_cukit_adds_for_ccache_is_precompiled(ready: Cukit) -> None:
    configure(ready, engine="clang")
    header = ready.home / "shims/ccache-0.h"
    header.parent.mkdir(exist_ok=True)
    header.write_text("/* __TIME__ */\n")
    ready.write("k.cu", "#include <vector>\n")
    assert precompiling(ready, "-include", str(header)) == "new includes or options"
