"""CUKIT_ONLY_ARCH: only the device code that the named GPUs would load is built."""

import struct

import pytest

from artifacts import comparable, differing_parts
from compiling import HOST, configure, system_nvcc
from harness import Cukit, Word
from machines import stand_in_driver
from toolchains import installed

SOURCE = """
constexpr int list[] = {__CUDA_ARCH_LIST__};
__constant__ int scale;
template <int N> __global__ void k(int* p) { *p = N * scale + sizeof list; }
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__global__ void only_on_new_gpus() {}
void launch() { only_on_new_gpus<<<1, 1>>>(); }
#endif
int main(int count, char**) {
  if (count > 1) k<3><<<1, 1>>>(nullptr);
  return sizeof list / sizeof(int);
}
"""
FATBIN_MAGIC = bytes.fromhex("50ed55ba")


def gencodes(names: str) -> list[str]:
    return [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in names.split()]


def build(cukit: Cukit, gpus: str, *arguments: Word) -> set[str]:
    """The stages that ran. The command must be quiet, and must not go to nvcc."""
    assert cukit.ok("nvcc", *arguments, env={"CUKIT_ONLY_ARCH": gpus}).stderr == ""
    last = cukit.json("log")["compiles"][-1]
    assert last["outcome"] != "handed to nvcc", last["reason"]
    return {stage["name"] for stage in last["stages"] if stage["outcome"].startswith("ran")}


def images(cukit: Cukit, file: str) -> str:
    return " ".join(image["arch"] for image in cukit.json("inspect", file)["images"])


def entries(data: bytes) -> set[bytes]:
    """Each image of the first fat binary in a file, with its header."""
    start = data.index(FATBIN_MAGIC)
    header_size, size = struct.unpack_from("<HQ", data, start + 6)
    found, at = set(), start + header_size
    while at < start + header_size + size:
        length = sum(struct.unpack_from("<IQ", data, at + 4))
        found.add(data[at : at + length])
        at += length
    return found


GPUS = ["t4", "a100", "orin", "rtx4090", "h100", "sm_120"]
# By NVIDIA's rules: the closest cubin of the GPU's generation, or else the closest PTX. A dash is neither.
LOADED = {
    "sm_80 sm_86 sm_87 sm_90 sm_90a compute_90": "- sm_80 sm_87 sm_86 sm_90a compute_90",
    "sm_75 sm_80 sm_87 sm_90 sm_100 sm_120": "sm_75 sm_80 sm_87 sm_80 sm_90 sm_120",
    "compute_75 compute_80 sm_89 compute_90 sm_120a": "compute_75 compute_80 compute_80 sm_89 compute_90 sm_120a",
    "sm_75 compute_75 compute_86 sm_100f": "sm_75 compute_75 compute_86 compute_86 compute_86 compute_86",
    "sm_80 sm_90a compute_90a": "- sm_80 sm_80 sm_80 sm_90a -",
}


@pytest.mark.parametrize("names", LOADED)
def test_each_gpu_gets_the_image_that_it_would_load_from_nvccs_output(ready: Cukit, names: str) -> None:
    ready.write("k.cu", SOURCE)
    words = ["-fatbin", "k.cu", *gencodes(names)]
    ready.program_ok([system_nvcc(), "-ccbin", HOST, *words, "-o", "whole.fatbin"])
    whole = entries((ready.folder / "whole.fatbin").read_bytes())
    loaded = dict(zip(GPUS, LOADED[names].split(), strict=True))
    for gpus in [*([gpu] for gpu in GPUS), ["a100", "h100"]]:
        build(ready, ",".join(gpus), *words)
        expected = {loaded[gpu] for gpu in gpus} - {"-"}
        kept = entries((ready.folder / "k.fatbin").read_bytes())
        assert len(kept) == len(expected) and kept < whole, gpus
        if expected:
            assert set(images(ready, "k.fatbin").split()) == expected, gpus


@pytest.mark.parametrize("toolkit", ["system", "cuda@12.9"])
def test_an_object_keeps_its_host_code_and_a_full_build_reuses_its_stages(cukit: Cukit, toolkit: str) -> None:
    nvcc = system_nvcc() if toolkit == "system" else installed(toolkit) / "bin/nvcc"
    configure(cukit, nvcc)
    cukit.write("k.cu", SOURCE)
    cukit.write("options", " ".join(gencodes("sm_75 sm_80 sm_90")))
    words = ["-c", "k.cu", "-MD", "--options-file", "options"]
    ran = build(cukit, "89", *words)
    assert {name for name in ran if name.startswith("ptxas")} == {"ptxas sm_80"}
    assert not {"preprocess 750", "cicc compute_75"} & ran
    assert images(cukit, "k.o") == "sm_80" and "cuda_runtime.h" in (cukit.folder / "k.d").read_text()
    assert build(cukit, "89", *words) == set()
    kept = entries((cukit.folder / "k.o").read_bytes())
    cukit.ok("nvcc", "k.o")
    assert cukit.run_program(["./a.out"]).returncode == 3

    # The host compile is reused only if its launch stubs were those of a full build.
    ran = build(cukit, "off", *words)
    assert "ptxas sm_90" in ran and not {"cicc compute_80", "ptxas sm_80", "host compile"} & ran
    cukit.program_ok([nvcc, "-ccbin", HOST, *words, "-o", "whole.o"])
    whole = entries((cukit.folder / "whole.o").read_bytes())
    assert kept < whole == entries((cukit.folder / "k.o").read_bytes())


TEMPLATES = """
__constant__ int scale;
template <class T> __global__ void k(T* p) {
#if __CUDA_ARCH__ >= 900
  *p = 1;
#endif
  *p += scale;
}
int main(int count, char**) {
  if (count > 1) k<<<1, 1>>>(static_cast<int*>(nullptr));
  return 7;
}
"""
IF_NEW = "#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900"


@pytest.mark.parametrize("toolkit", ["system", "cuda@12.4"])
def test_templates_need_no_pass_for_the_last_architecture(cukit: Cukit, toolkit: str) -> None:
    nvcc = system_nvcc() if toolkit == "system" else installed(toolkit) / "bin/nvcc"
    configure(cukit, nvcc)
    cukit.write("k.cu", TEMPLATES)
    words = ["-c", "k.cu", *gencodes("sm_80 sm_90")]
    assert "cicc compute_90" not in build(cukit, "89", *words)
    cukit.program_ok([nvcc, "-ccbin", HOST, *words, "-o", "whole.o"])
    ours, whole = (comparable((cukit.folder / name).read_bytes()) for name in ("k.o", "whole.o"))
    assert {part.split(":")[0] for part in differing_parts(ours, whole)} == {".nv_fatbin"}
    assert "host compile" not in build(cukit, "off", *words)


@pytest.mark.parametrize(
    "code",
    [
        f"{IF_NEW}\n__global__ void plain() {{}}\nvoid launch() {{ plain<<<1, 1>>>(); }}\n#endif",
        f"{IF_NEW}\nusing Real = double;\n#else\nusing Real = float;\n#endif\n"
        "__global__ void plain(Real) {}\nvoid launch() { plain<<<1, 1>>>(1); }",
        f"{IF_NEW}\nvoid launch() {{ k<<<1, 1>>>(static_cast<long*>(nullptr)); }}\n#endif",
        f"{IF_NEW}\n#else\n__device__ int only_on_old_gpus;\n#endif",
        f"{IF_NEW}\nusing Real = double;\n#else\nusing Real = float;\n#endif\n"
        "template <>\n__global__ void k(Real*) {}\nvoid launch(Real* p) { k<<<1, 1>>>(p); }",
    ],
    ids=["kernel", "parameter", "instance", "variable", "specialisation"],
)
def test_code_that_differs_by_architecture_links_as_under_nvcc(ready: Cukit, code: str) -> None:
    ready.write("k.cu", f"{TEMPLATES}{code}\n")
    assert ready.ok("nvcc", "k.cu", *gencodes("sm_80 sm_90"), env={"CUKIT_ONLY_ARCH": "89"}).stderr == ""
    assert ready.run_program(["./a.out"]).returncode == 7


@pytest.mark.parametrize(
    ("gpu", "stages"),
    [("86", {"cicc compute_86", "ptxas sm_86"}), ("90", {"cicc compute_90", "ptxas compute_90"})],
)
def test_ptx_is_made_and_checked_only_if_it_is_kept(ready: Cukit, gpu: str, stages: set[str]) -> None:
    ready.write("k.cu", TEMPLATES)
    ran = build(ready, gpu, "-c", "k.cu", *gencodes("sm_86 compute_90 sm_100"))
    assert {name for name in ran if name.startswith(("cicc", "ptxas"))} == stages


def test_a_file_with_nothing_for_the_gpu_still_links(ready: Cukit) -> None:
    ready.write("k.cu", SOURCE)
    assert "ptxas sm_90a" not in build(ready, "89", "k.cu", *gencodes("sm_90a"))
    assert ready.run_program(["./a.out"]).returncode == 1
    assert "holds no device code" in ready.run("inspect", "a.out").stderr


@pytest.mark.parametrize(
    ("gpus", "lto", "kept"), [("86", False, "sm_80"), ("80", True, "sm_80"), ("120", False, "sm_80 sm_90")]
)
def test_relocatable_code_links_without_a_warning(ready: Cukit, gpus: str, lto: bool, kept: str) -> None:
    if lto:
        # Not every toolkit has the library that optimises at link time.
        configure(ready, installed("cuda@12.9") / "bin/nvcc")
    ready.write("f.cu", "__device__ int twice(int x) { return 2 * x; }\n")
    ready.write(
        "k.cu", "__device__ int twice(int);\n__global__ void k(int* x) { *x = twice(*x); }\nint main() {}\n"
    )
    build(ready, gpus, "-dc", "f.cu", "k.cu", *gencodes("lto_80 lto_90" if lto else "sm_80 sm_90"))
    if lto:
        assert images(ready, "f.o") == "lto_80"
    link = ["f.o", "k.o", *gencodes("sm_80 sm_90"), *(["-dlto"] if lto else [])]
    build(ready, gpus, "-dlink", *link, "-o", "linked.o")
    assert images(ready, "linked.o") == kept
    build(ready, gpus, *link)
    ready.program_ok(["./a.out"])


def test_native_from_the_settings_follows_the_gpu(ready: Cukit) -> None:
    ready.write("k.cu", SOURCE)
    (ready.home / "settings.toml").write_text('only_arch = "native"\n')
    ready.ok("nvcc", "-fatbin", "-arch=all", "k.cu", env=stand_in_driver(ready.folder / "driver", arch=89))
    assert images(ready, "k.fatbin") == "sm_89"
    no_gpu = stand_in_driver(ready.folder / "none", cuda_status=100, nvml_status=9)
    ready.ok("nvcc", "-fatbin", "-arch=sm_80", "k.cu", env=no_gpu)
    assert images(ready, "k.fatbin") == "sm_80 compute_80"


def test_the_clang_engine_skips_the_other_passes(cukit: Cukit) -> None:
    configure(cukit, engine="clang")
    cukit.write("k.cu", SOURCE)
    assert "clang compute_90" not in build(cukit, "89", "k.cu", *gencodes("sm_80 sm_90 compute_90"))
    assert images(cukit, "a.out") == "sm_80" and cukit.run_program(["./a.out"]).returncode == 2


def test_a_wrong_value_is_named(ready: Cukit) -> None:
    ready.write("k.cu", SOURCE)
    result = ready.run("nvcc", "-c", "k.cu", env={"CUKIT_ONLY_ARCH": "fastest"})
    assert result.returncode == 2 and "CUKIT_ONLY_ARCH is `fastest`" in result.stderr
