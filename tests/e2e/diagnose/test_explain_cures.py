"""Each test breaks a build with the real tools, does what `cukit explain` advises, and sees the build succeed."""

import json
import re
import shlex
import shutil

import pytest

from harness import PROGRAM, Changes, Cukit
from machines import CUDA, PLAIN_PATH, copy_of_toolkit, isolate, script
from toolchains import installed

KERNEL = "__global__ void k(int* p) { *p = 1; }\nint main() {}\n"
RUNTIME = "#include <cuda_runtime.h>\nint main() { cudaFree(0); }\n"


@pytest.fixture(autouse=True)
def alone(probed: Cukit) -> None:
    isolate(probed)


def advice(user: Cukit, command: str, fault: str, env: Changes | None = None) -> str:
    failure = user.run_program(["sh", "-c", command], env)
    assert failure.returncode != 0
    log = f"{command}\n{failure.stdout}{failure.stderr}"
    found = json.loads(user.ok("explain", "--json", "--here", stdin=log, env=env).stdout)["findings"]
    assert [finding["id"] for finding in found] == [fault], log
    return str(found[0]["fix"])


def words_in(fix: str, pattern: str) -> str:
    found = re.search(pattern, fix)
    assert found, fix
    return found[0]


# The fault, the source, the command with a place for the cure, and the pattern of the cure within the fix.
OPTIONS = [
    ("cccl-moved", "#include <cuda/std/cstddef>", "g++ -x c++ --sysroot=bare -I$CUDA_HOME/include {} -c k.cu", r"-I\S+"),
    ("cuda-headers-missing", RUNTIME, "g++ -x c++ --sysroot=bare {} -c k.cu", r"-I\S+"),
    ("cudart-not-linkable", "int main() {}", "g++ -x c++ k.cu -c && ld -nostdlib -shared k.o {} -lcudart", r"-L\S+"),
    ("cuda-library-not-linked", KERNEL, "nvcc -c k.cu && g++ k.o {}", r"-L\S+ -lcudart"),
    ("cuda-library-not-linked", "#include <cublas_v2.h>\nint main() { cublasCreate(0); }", "nvcc k.cu {}", "-lcublas"),
    ("cuda-library-not-linked", "#include <cuda.h>\nint main() { cuInit(0); }", "nvcc k.cu {}", "-lcuda"),
    ("rdc-missing", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }", "nvcc -c k.cu {}", "-rdc=true"),
    ("architecture-needs-suffix", '__global__ void k() { asm("wgmma.fence.sync.aligned;"); }', "set -- {}; nvcc -cubin k.cu ${{*:--arch=sm_90}}", r"-gencode [\w=,]+\w"),
    ("architecture-lacks-feature", '__global__ void k() { asm("cp.async.commit_group;"); }', "nvcc -cubin k.cu {}", r"-arch=sm_\d+"),
    ("architecture-lacks-feature", "__global__ void k(int* p) { *p = __reduce_add_sync(1, *p); }", "nvcc -ptx k.cu {}", r"-arch=sm_\d+"),
    ("nvcc-option-needed", "void f() { auto g = [] __device__() {}; }", "nvcc -ptx k.cu {}", "--extended-lambda"),
    ("nvcc-option-needed", "constexpr int f(int a) { return a; }\n__global__ void k(int* p) { *p = f(*p); }", "nvcc -ptx k.cu {}", r"--expt\S+"),
    ("standard-too-old", "#include <cuda/std/cstddef>", "nvcc -std=c++14 {} -ptx k.cu", r"-std=c\+\+\d+"),
    ("host-option-given-to-nvcc", KERNEL, "nvcc -fopenmp {} -ptx k.cu", r"-forward\S+compiler"),
    ("pic-missing", "int shared;\nint f() { return shared; }", "nvcc -c k.cu {} && nvcc -shared k.o", "-Xcompiler -fPIC"),
    ("cuda-in-plain-cxx", KERNEL, "cp k.cu k.cpp; nvcc {} -c k.cpp", "-x cu"),
]  # fmt: skip


@pytest.mark.parametrize("fault, source, command, cure", OPTIONS, ids=[row[0] for row in OPTIONS])
def test_advised_option(probed: Cukit, fault: str, source: str, command: str, cure: str) -> None:
    probed.write("k.cu", source)
    # Some systems link the toolkit's headers into /usr/local/include, which this sysroot lacks.
    (probed.folder / "bare/usr").mkdir(parents=True)
    (probed.folder / "bare/usr/include").symlink_to("/usr/include")
    home: Changes = {"CUDA_HOME": CUDA}
    fix = advice(probed, command.format(""), fault, home)
    probed.program_ok(["sh", "-c", command.format(words_in(fix, cure))], home)


def test_device_link(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    link = f"g++ k.o {{}} -L{CUDA}/lib64 -lcudart"
    fix = advice(probed, f"nvcc -dc k.cu && {link.format('')}", "device-link-missing")
    probed.program_ok(["sh", "-c", f"{words_in(fix, 'nvcc -dlink')} k.o -o d.o && {link.format('d.o')}"])


def test_temporary_folder(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    fix = advice(probed, "TMPDIR=/no/such/folder nvcc -ptx k.cu", "temporary-folder")
    probed.program_ok(["nvcc", "-ptx", "k.cu"], {words_in(fix, "TMPDIR"): probed.folder})


def test_library_that_the_loader_does_not_find(probed: Cukit) -> None:
    probed.write("k.cpp", RUNTIME)
    probed.program_ok(["nvcc", "-cudart=shared", "k.cpp"])
    loader = words_in(probed.program_ok(["ldd", "a.out"]).stdout, r"/\S*ld-linux\S+")
    command = f"{loader} --inhibit-cache ./a.out"
    folder = words_in(advice(probed, command, "cuda-library-at-run-time"), r"/\S+(?= to LD_LIBRARY_PATH)")
    probed.program_ok(["sh", "-c", command], {"LD_LIBRARY_PATH": folder})


def test_cmake_asks_a_gpu_that_is_not_there(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    probed.write(
        "CMakeLists.txt", "cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\nadd_executable(k k.cu)\n"
    )
    command = "rm -rf out; cmake -B out {} && cmake --build out"
    fix = advice(
        probed,
        command.format("-DCMAKE_CUDA_ARCHITECTURES=native"),
        "no-gpu-to-ask",
        {"CUDA_VISIBLE_DEVICES": ""},
    )
    probed.program_ok(["sh", "-c", command.format(words_in(fix, r"-DCMAKE_CUDA_ARCHITECTURES=\d+"))])


def test_compiler_that_the_system_kills(probed: Cukit) -> None:
    """No test may exhaust the machine's memory, so cicc dies as it would then whenever two jobs overlap."""
    root = copy_of_toolkit(probed.folder / "cuda")
    (root / "nvvm").unlink()
    body = f'mkdir busy || kill -9 $$\nsleep 1\n{CUDA}/nvvm/bin/cicc "$@"\nrmdir busy'
    script(root / "nvvm/bin/cicc", body)
    (root / "nvvm/libdevice").symlink_to(CUDA / "nvvm/libdevice")
    probed.write("k.cu", KERNEL)
    probed.write("Makefile", f"all: a b\na b: ; {root}/bin/nvcc -ptx k.cu -o $@.ptx\n")
    assert "fewer jobs" in advice(probed, "make -j2", "out-of-memory")
    probed.program_ok(["make", "-j1"])


def follow_setup_advice(user: Cukit, command: str, fault: str, env: Changes) -> None:
    fix = advice(user, command, fault, env)
    assert "under `cukit exec -- COMMAND`" in fix
    user.ok(*shlex.split(words_in(fix, "(?<=`cukit )setup[^`]*")), env=env)
    user.program_ok([PROGRAM, "exec", "--", "sh", "-c", command], env)


def test_toolkit_that_is_not_on_path(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    tools = probed.folder / "tools"
    tools.mkdir()
    for name in ("sh", "gcc", "g++", "as", "ld"):
        (tools / name).symlink_to(f"/usr/bin/{name}")
    follow_setup_advice(probed, "nvcc -c k.cu", "toolkit-missing", {"PATH": tools, "CUDA_ROOT": CUDA})


def test_gcc_without_its_cxx_half(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    (probed.folder / "bin").mkdir()
    shutil.copy("/usr/bin/gcc", probed.folder / "bin")
    follow_setup_advice(
        probed, "nvcc -c k.cu", "cxx-compiler-missing", {"PATH": f"{probed.folder}/bin:{PLAIN_PATH}"}
    )


def test_nvcc_copied_out_of_its_toolkit(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    (probed.folder / "bin").mkdir()
    (probed.folder / "bin/nvcc").symlink_to(CUDA / "bin/nvcc")
    path: Changes = {"PATH": f"{probed.folder}/bin:{PLAIN_PATH}"}
    follow_setup_advice(probed, f"nvcc -I{CUDA}/include -c k.cu", "toolkit-incomplete", path)


@pytest.mark.parametrize(
    "fault, source, options, first, second",
    [
        ("architecture-too-new", KERNEL, "-arch=sm_120", "cuda@12.4", ""),
        ("architecture-too-old", KERNEL, "-arch=sm_61", "", "cuda@12.4"),
        ("removed-from-cuda", "int f(cudaDeviceProp p) { return p.clockRate; }", "", "", "cuda@12.4"),
        (
            "removed-from-cuda",
            "#include <cuda.h>\nvoid f(CUcontext c) { cuCtxCreate(&c, 0, 0); }",
            "",
            "",
            "cuda@12.4",
        ),
    ],
)
def test_other_toolkit(probed: Cukit, fault: str, source: str, options: str, first: str, second: str) -> None:
    probed.write("k.cu", source)
    on_path, elsewhere = (installed(spec) if spec else CUDA for spec in (first, second))
    env: Changes = {"PATH": f"{on_path}/bin:/usr/bin:/bin", "CUDA_ROOT": elsewhere}
    follow_setup_advice(probed, f"nvcc {options} -c k.cu", fault, env)


def test_one_release_for_a_list_of_old_and_new_architectures(probed: Cukit) -> None:
    """CUDA 12.4 has only the old one and CUDA 13 only the new one, so neither is the other's cure."""
    probed.write("k.cu", KERNEL)
    command = "nvcc -c k.cu " + " ".join(
        f"-gencode arch=compute_{one},code=sm_{one}" for one in (50, 86, 120)
    )
    old = installed("cuda@12.4")
    for fault, on_path, elsewhere in (
        ("architecture-too-old", CUDA, old),
        ("architecture-too-new", old, CUDA),
    ):
        env: Changes = {"PATH": f"{on_path}/bin:/usr/bin:/bin", "CUDA_ROOT": elsewhere}
        assert "cukit setup --cuda 12.9`" in advice(probed, command, fault, env)


def test_ccbin_without_a_compiler(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    env: Changes = {"NVCC_PREPEND_FLAGS": " -ccbin "}
    assert "unset NVCC_PREPEND_FLAGS" in advice(probed, "nvcc -c k.cu", "ccbin-without-value", env)
    setup = probed.run("setup", env=env)
    assert (
        setup.returncode != 0 and "unset NVCC_PREPEND_FLAGS" in setup.stderr and "Ready" not in setup.stderr
    )


def test_gcc_that_is_too_new(probed: Cukit) -> None:
    probed.write("k.cu", KERNEL)
    script(probed.folder / "bin/gcc", f'exec {installed("gcc@15")}/bin/g++ "$@"')
    path = f"{probed.folder}/bin:{installed('cuda@12.4')}/bin:/usr/bin:/bin"
    follow_setup_advice(probed, "nvcc -c k.cu", "gcc-too-new", {"PATH": path})
