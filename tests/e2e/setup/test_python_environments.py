"""The toolkit that suits an environment's PyTorch. Stand-ins play PyTorch, except in the last test."""

import shutil
import sys
from pathlib import Path

import pytest

from caching import hits
from harness import PROGRAM, REPOSITORY, Cukit, Word
from machines import CUDA, script
from mirrors import Server, add_wheel_release
from profiles import NVCC, hiding, profile_file
from toolchains import HOME, pip_index
from wheel_toolkits import RELEASE, exported, online, shared_user, toolkit_root, with_wheel_toolkit

LIBRARY_HEADERS = ["cublas_v2.h", "cusparse.h", "cusolverDn.h"]
TORCH_HEADERS = {
    "ATen/cuda/CUDAContextLight.h": "".join(f"#include <{name}>\n" for name in LIBRARY_HEADERS),
    "c10/cuda/CUDAStream.h": "namespace c10::cuda { cudaStream_t getCurrentCUDAStream(); }",
    "c10/util/Half.h": "namespace c10 { using Half = float; }",
}


def environment_with_torch(cukit: Cukit, folder: Path, cuda: str = RELEASE) -> Path:
    """Makes a real virtual environment with the files of PyTorch and its wheels that cukit reads."""
    shutil.rmtree(folder, ignore_errors=True)
    cukit.program_ok([sys.executable, "-m", "venv", "--without-pip", folder])
    (site,) = folder.glob("lib/*/site-packages")
    files = {f"torch/include/{name}": text for name, text in TORCH_HEADERS.items()}
    files["torch/__init__.py"] = "raise ImportError('too slow to import')"
    files["torch/version.py"] = f"__version__ = '2.11.0'\ncuda = '{cuda}'\n"
    major = cuda.split(".")[0]
    for header, library in zip(LIBRARY_HEADERS, ["cublas", "cusparse", "cusolver"]):
        wheel = "cu13" if major == "13" else library
        files[f"nvidia/{wheel}/include/{header}"] = files[f"nvidia/{wheel}/lib/lib{library}.so.{major}"] = ""
        files[f"nvidia_{library}{'' if major == '13' else '_cu12'}-1.dist-info/METADATA"] = ""
    for name, text in files.items():
        cukit.write(str(site / name), text)
    return site


@pytest.fixture
def venv(cukit: Cukit) -> Path:
    """The default profile has the system's toolkit, and only the bare one in the store suits this PyTorch."""
    with_wheel_toolkit(cukit).ok("config", "--cuda", NVCC)
    # Its place is always the same, so that the tests share one probe.
    folder = Path(shared_user().name).resolve() / "project é" / ".venv"
    environment_with_torch(cukit, folder)
    return folder


def nvcc_release(cukit: Cukit, command: Word, *more: Word, **env: Word) -> str:
    return cukit.ok("exec", "--", command, *more, env=env).stdout.split("release ")[1].split(",")[0]


def test_exec_joins_the_compiler_with_the_environments_wheels(cukit: Cukit, venv: Path) -> None:
    default = profile_file(cukit).read_text()
    active = {"VIRTUAL_ENV": venv}
    root = toolkit_root(cukit, active)
    for name in ("include/cublas_v2.h", "lib64/libcublas.so"):
        assert (root / name).resolve().is_relative_to(venv)
    assert (root / "bin/nvcc").resolve().is_relative_to(cukit.home.resolve() / "store")
    assert profile_file(cukit).read_text() == default and toolkit_root(cukit) == CUDA
    assert toolkit_root(cukit, {**active, "CUKIT_PROFILE": "default"}) == CUDA
    assert f"release {RELEASE}" in cukit.ok("nvcc", "--version", env=active).stdout
    cukit.ok("config", "--arch", "h100", env=active)
    assert exported(cukit, active)["TORCH_CUDA_ARCH_LIST"] == "9.0+PTX"
    assert "`--profile default` overrules" in cukit.ok("config", "--cuda", NVCC, env=active).stderr


def test_plain_compilers_find_the_wheels_headers_too(cukit: Cukit, venv: Path) -> None:
    cukit.write("a.cpp", "#include <cublas_v2.h>\n")
    rule = cukit.ok("exec", "--", "c++", "-M", "a.cpp", env={"VIRTUAL_ENV": venv}).stdout
    assert "cublas_v2.h" in rule and str(CUDA) not in rule


@pytest.mark.parametrize("front", [[], ["ccache"]], ids=["alone", "behind ccache"])
def test_another_environment_with_its_own_wheels_gets_hits(
    cukit: Cukit, venv: Path, front: list[str]
) -> None:
    cukit.environment.update(CUKIT_CACHE="on", CUKIT_CACHE_DIR=str(cukit.folder / "cache"))
    for name, folder in (("aaaa", venv), ("bbbb", venv.with_name("another"))):
        site = environment_with_torch(cukit, folder)
        cukit.write(str(site / "nvidia/cu13/include/cublas_v2.h"), "const char* header = __FILE__;\n")
        for compiler, file in (("c++", "a.cpp"), ("nvcc", "b.cu")):
            source = cukit.write(f"pip-req-build-{name}/{file}", "#include <cublas_v2.h>\n")
            script = 'torch=$1; shift; "$@" -I"$torch" -I"$CUDA_HOME/include"'
            command: list[Word] = [*front, compiler, "-g", "-c", source, "-o", source.with_suffix(".o")]
            shell: list[Word] = ["env", "-C", source.parent, "sh", "-c", script, "sh", site / "torch/include"]
            cukit.ok("exec", "--", *shell, *command, env={"VIRTUAL_ENV": folder})
    assert hits(cukit) == 2, cukit.ok("log").stdout


def test_pytorch_is_told_to_add_no_second_cache(cukit: Cukit, venv: Path) -> None:
    for cache, expected in (("on", "1\n"), ("off", "\n")):
        command = ["sh", "-c", "echo $TORCH_NO_COMPILER_WRAPPER"]
        assert cukit.ok("exec", "--", *command, env={"CUKIT_CACHE": cache}).stdout == expected


def test_every_way_to_be_in_an_environment_counts(cukit: Cukit, venv: Path) -> None:
    pip = script(venv / "bin/pip", "nvcc --version")
    uv = script(cukit.folder / "uv", "nvcc --version")
    assert nvcc_release(cukit, uv) != RELEASE
    assert nvcc_release(cukit, pip) == RELEASE
    assert nvcc_release(cukit, uv, "pip", "install", "--python", venv / "bin/python") == RELEASE
    assert nvcc_release(cukit, "pip", PATH=f"{venv}/bin:{cukit.environment['PATH']}") == RELEASE
    assert nvcc_release(cukit, "nvcc", "--version", CONDA_PREFIX=venv) == RELEASE
    cukit.folder = venv.parent
    assert nvcc_release(cukit, uv) == RELEASE
    assert nvcc_release(cukit, "nvcc", "--version") != RELEASE


def test_setup_proves_the_match_and_leaves_the_default_alone(cukit: Cukit, venv: Path) -> None:
    default = profile_file(cukit).read_text()
    with (venv / "pyvenv.cfg").open("a") as settings:
        settings.write("uv = 0.9.0\n")
    cukit.folder = venv.parent
    said = cukit.ok("setup", "--for-python").stderr
    assert "compiling a kernel with the CUDA headers" in said and "Next: cukit exec -- uv pip install" in said
    assert profile_file(cukit).read_text() == default


def test_headers_that_do_not_compile_are_not_ready(cukit: Cukit, venv: Path) -> None:
    next(venv.rglob("Half.h")).write_text("#error not with this compiler\n")
    result = cukit.run("setup", env={"VIRTUAL_ENV": venv})
    assert result.returncode == 3 and "not with this compiler" in result.stderr
    assert not (cukit.home / "profiles/environments").exists()


def test_cc_that_nvcc_cannot_use_is_not_ready(cukit: Cukit, venv: Path) -> None:
    result = cukit.run("setup", env={"VIRTUAL_ENV": venv, "CC": "/nonexistent/gcc"})
    assert result.returncode == 3 and "unset CC" in result.stderr


def test_wheels_that_come_and_go_are_followed(cukit: Cukit, venv: Path) -> None:
    active = {"VIRTUAL_ENV": venv}
    root = toolkit_root(cukit, active)
    (site,) = venv.glob("lib/*/site-packages")
    for name in ("nvidia/nccl/include/nccl.h", "nvidia_nccl_cu13-2.dist-info/METADATA"):
        cukit.write(str(site / name), "")
    assert toolkit_root(cukit, active) == root and (root / "include/nccl.h").is_file()
    (site / "torch/version.py").write_text("__version__ = '2.6.0'\ncuda = '11.8'\n")
    result = cukit.ok("which", "cuda", env=active)
    assert result.stdout == f"{CUDA}\n" and "no toolkit here suits PyTorch 2.6.0" in result.stderr


def test_project_that_disagrees_wins_and_is_named(cukit: Cukit, venv: Path) -> None:
    release = cukit.json("profile", "show")["toolkit"]["version"].rsplit(".", 1)[0]
    project = cukit.write("cukit.toml", f'cuda = "{release}"\n')
    disagreement = f"{project} asks for CUDA {release}, and PyTorch 2.11.0 was built with CUDA {RELEASE}"
    active = {"VIRTUAL_ENV": venv}
    result = cukit.ok("which", "cuda", env=active)
    assert result.stdout == f"{CUDA}\n" and disagreement in result.stderr
    project.write_text('cuda = "12.4"\n')
    refused = cukit.run("setup", "--for-python", env=active)
    assert refused.returncode == 3 and "PyTorch will refuse to build" in refused.stderr
    project.write_text('cuda = "13"\n')
    assert nvcc_release(cukit, "nvcc", "--version", **active) == RELEASE


def test_only_the_compiler_of_the_wheels_own_release_is_fetched(cukit: Cukit, server: Server) -> None:
    for release in ("13.9.1", "13.9.2"):
        add_wheel_release(server.folder / "pypi", release, f"{release}0")
    site = environment_with_torch(cukit, cukit.folder / "env", "13.9")
    (site / "cuda_toolkit-13.9.1.dist-info").mkdir()
    plan = cukit.ok("setup", "--python", "env", "--dry-run").stdout
    assert plan.startswith("cuda-13.9.1 from pypi") and "cublas" not in plan


def test_wheels_of_cuda_12_count_only_for_cuda_12(cukit: Cukit) -> None:
    site = environment_with_torch(cukit, cukit.folder / "env", "12.1")
    assert "`cukit install cuda@12.1`" in cukit.run("setup", "--python", "env", "--no-install").stderr
    (site / "torch/version.py").write_text("__version__ = '2.6.0'\ncuda = '11.8'\n")
    assert "--with cublas" in cukit.run("setup", "--python", "env", "--no-install").stderr


@pytest.mark.extended
@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_real_pytorch_builds_an_extension_on_a_machine_without_a_toolkit(
    cukit: Cukit, installer: str
) -> None:
    venv = HOME / "torch-env"
    if not venv.exists():
        cukit.program_ok([sys.executable, "-m", "venv", venv])
    packages = ["torch==2.11.0", "ninja", "uv", "wheel"]
    cukit.program_ok([venv / "bin/pip", "install", "--no-compile", "--index-url", pip_index(), *packages])
    start: list[Word] = [*hiding("toolkit"), "--setenv", "PATH", f"{venv}/bin:/usr/bin"]
    start += ["--setenv", "HOME", cukit.temporary]
    assert "Ready" in cukit.program_ok([*start, PROGRAM, "setup", "--yes"], online()).stderr
    assert not list(cukit.home.glob("store/*/lib/libcublas*")) and not profile_file(cukit).exists()
    shutil.copytree(REPOSITORY / "tests/data/torch_extension", cukit.folder / "source")
    install = "install --no-build-isolation --no-index --no-deps --target site ./source".split()
    cukit.program_ok([*start, PROGRAM, "exec", "--", *installer.split(), *install])
    (extension,) = cukit.folder.glob("site/add_one*.so")
    load = "import sys, torch; torch.ops.load_library(sys.argv[1]); torch.ops.example.add_one"
    cukit.program_ok([*start, "python", "-c", load, extension])
