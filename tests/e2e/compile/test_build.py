"""The friendly forms, the launcher form, and what the profile adds to the drop-in."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from compiling import HOST, system_nvcc
from harness import EXAMPLES, PROGRAM, Cukit

KERNEL = EXAMPLES / "add_one/kernel.cu"


def needed_libraries(cukit: Cukit, program: str) -> dict[str, str]:
    """Each library that the program loads, and where it is found with no LD_LIBRARY_PATH."""
    lines = cukit.run_program(["ldd", program], {"LD_LIBRARY_PATH": None}).stdout.splitlines()
    return {line.split(".so")[0].strip(): line.split(" => ")[1] for line in lines if " => " in line}


def plan(cukit: Cukit, *arguments: str, **env: str) -> str:
    return cukit.ok("nvcc", "--dryrun", "-c", KERNEL, *arguments, env=env).stderr


def test_the_first_compile_makes_a_profile_and_keeps_stdout_clean(cukit: Cukit) -> None:
    result = cukit.ok(KERNEL)
    assert result.stdout == ""
    assert ".entry add_one" in (cukit.folder / "kernel.ptx").read_text()
    assert (cukit.home / "profiles/default.toml").exists()


@pytest.mark.parametrize(
    "kind, name, magic",
    [
        ("cubin", "kernel.cubin", b"\x7fELF"),
        ("fatbin", "kernel.fatbin", b"\x50\xed\x55\xba"),
        ("obj", "kernel.o", b"\x7fELF"),
    ],
)
def test_each_kind_of_output_is_named_after_the_source(
    ready: Cukit, kind: str, name: str, magic: bytes
) -> None:
    ready.ok("build", "--emit", kind, KERNEL)
    assert (ready.folder / name).read_bytes().startswith(magic)


@pytest.mark.parametrize("example, library", [("cublas_gemm", "libcublas"), ("cufft_tone", "libcufft")])
def test_a_library_that_the_source_includes_is_linked_and_found(
    ready: Cukit, example: str, library: str
) -> None:
    ready.ok("build", EXAMPLES / f"{example}.cu")
    assert needed_libraries(ready, example)[library].startswith("/")
    assert "RPATH" in ready.run_program(["readelf", "-d", example]).stdout


def test_the_driver_library_is_linked_when_its_functions_are_called(ready: Cukit) -> None:
    if not any(system_nvcc().parents[1].glob("**/stubs/libcuda.so")):
        pytest.skip("NVIDIA's wheels have no stub of the driver to link against")
    ready.ok("build", EXAMPLES / "add_one/load.cpp")
    assert "libcuda" in needed_libraries(ready, "load")


def test_nvrtc_is_linked_through_a_local_header(ready: Cukit) -> None:
    ready.write("wrap.h", "#include <cuda.h>\n#include <nvrtc.h>\n")
    ready.write(
        "a.cpp", '#include "wrap.h"\nint main() { int a, b; return nvrtcVersion(&a, &b) + (a < 12); }\n'
    )
    assert ready.run("run", "a.cpp", env={"LD_LIBRARY_PATH": None}).returncode == 0


def test_several_cuda_files_may_call_each_other(ready: Cukit) -> None:
    ready.ok("build", EXAMPLES / "multi_file/main.cu", EXAMPLES / "multi_file/square.cu")
    assert b"_Z6squarei" in (ready.folder / "main").read_bytes()


def test_run_passes_arguments_and_the_exit_code_and_leaves_nothing(ready: Cukit) -> None:
    ready.write("a.cu", "#include <cstdio>\nint main(int, char** words) { puts(words[1]); return CODE; }\n")
    result = ready.run("run", "a.cu", "--nvcc-args=-O2 -DCODE=42", "--", "--two words")
    assert (result.returncode, result.stdout) == (42, "--two words\n")
    assert [file.name for file in ready.folder.iterdir()] == ["a.cu"]
    assert list(ready.temporary.iterdir()) == []


def test_watch_runs_again_when_a_header_is_saved(ready: Cukit) -> None:
    ready.write("word.h", '#define WORD "first"\n')
    ready.write("a.cpp", '#include <cstdio>\n#include "word.h"\nint main() { puts(WORD); }\n')
    command = [str(PROGRAM), "run", "--watch", "a.cpp"]
    with subprocess.Popen(
        command, cwd=ready.folder, env=ready.environment, stdout=subprocess.PIPE
    ) as watcher:
        try:
            assert watcher.stdout and watcher.stdout.readline() == b"first\n"
            ready.write("word.h", '#define WORD "second"\n')
            assert watcher.stdout.readline() == b"second\n"
        finally:
            watcher.send_signal(signal.SIGTERM)
    assert list(ready.temporary.iterdir()) == []


def test_a_missing_file_gets_one_message_before_any_set_up(cukit: Cukit) -> None:
    cukit.write("saxpy.cu", "")
    result = cukit.run("build", "saxpi.cu")
    assert (result.returncode, result.stderr) == (
        1,
        "error: there is no file saxpi.cu\n\nhint: did you mean saxpy.cu?\n",
    )


def test_a_source_is_never_overwritten(cukit: Cukit) -> None:
    cukit.write("a.cu", "")
    source = cukit.write("b.cu", "precious")
    result = cukit.run("build", "a.cu", "-o", "b.cu")
    assert result.returncode == 2 and "would overwrite the source b.cu" in result.stderr
    assert source.read_text() == "precious"


def test_an_error_in_the_source_gets_no_diagnosis(ready: Cukit) -> None:
    ready.write("a.cu", "int f() { return nothing; }\n")
    result = ready.run("a.cu")
    assert result.returncode == 1
    assert 'identifier "nothing" is undefined' in result.stderr and "hint:" not in result.stderr


def test_a_set_up_fault_gets_a_hint(ready: Cukit) -> None:
    result = ready.run("build", KERNEL, "--", "-arch=sm_35")
    assert result.returncode == 1 and "hint:" in result.stderr


def test_the_drop_in_adds_the_host_compiler_but_no_architecture(ready: Cukit) -> None:
    ours = plan(ready)
    theirs = ready.run_program([system_nvcc(), "--dryrun", "-c", KERNEL]).stderr
    assert f'"{Path(HOST).parent}"/g++ ' in ours
    assert ours.split("-D__CUDA_ARCH_LIST__=")[1][:4] == theirs.split("-D__CUDA_ARCH_LIST__=")[1][:4]


@pytest.mark.parametrize(
    "arguments, env",
    [
        (["-arch", "sm_86", "-ccbin", "clang++"], {}),
        (["--generate-code=arch=compute_86,code=sm_86", "--compiler-bindir=clang++"], {}),
        (["-optf", "flags"], {}),
        ([], {"NVCC_PREPEND_FLAGS": "-arch=sm_86 -ccbin=clang++"}),
        ([], {"NVCC_APPEND_FLAGS": "--gpu-architecture sm_86", "NVCC_CCBIN": "clang++"}),
    ],
)
def test_the_users_choices_win_in_any_spelling(
    ready: Cukit, arguments: list[str], env: dict[str, str]
) -> None:
    ready.ok("config", "--arch", "sm_80,sm_90")
    assert "__CUDA_ARCH_LIST__=800,900 " in plan(ready)
    ready.write("flags", '-arch=sm_86\n-ccbin "clang++"\n')
    listing = plan(ready, *arguments, **env)
    assert "__CUDA_ARCH_LIST__=860 " in listing and "#$ clang++ " in listing and "warning" not in listing


def test_the_second_name_is_the_drop_in(ready: Cukit) -> None:
    (ready.folder / "cukit-nvcc").symlink_to(PROGRAM)
    assert "Cuda compilation tools" in ready.run_program(["./cukit-nvcc", "--version"]).stdout


def test_the_launcher_form_needs_no_profile(cukit: Cukit) -> None:
    cukit.ok(system_nvcc(), "-ptx", KERNEL)
    assert cukit.json("cache", "stats")["misses"] == 1
    assert not (cukit.home / "profiles").exists()


def test_plain_mode_hands_the_command_to_nvcc(ready: Cukit) -> None:
    ready.ok("nvcc", "-ptx", KERNEL, env={"CUKIT_PLAIN": "1"})
    assert (ready.folder / "kernel.ptx").exists()
    assert ready.json("cache", "stats")["misses"] == 0


def test_a_missing_library_header_names_the_command_that_adds_it(ready: Cukit) -> None:
    ready.write("a.cu", "#include <nvjpeg.h>\n")
    result = ready.run("a.cu")
    if result.returncode == 0:
        pytest.skip("this toolkit has nvJPEG")
    assert "--with nvjpeg" in result.stderr


def test_an_interrupted_program_gets_to_clean_up(ready: Cukit) -> None:
    source = """#include <csignal>
#include <unistd.h>
int main() {
  signal(SIGTERM, [](int) { usleep(200000); _exit(write(1, "clean\\n", 6)); });
  return write(1, "ready\\n", 6) + pause();
}
"""
    command = [str(PROGRAM), "run", str(ready.write("a.cpp", source))]
    with subprocess.Popen(
        command, env=ready.environment, stdout=subprocess.PIPE, start_new_session=True
    ) as running:
        assert running.stdout and running.stdout.readline() == b"ready\n"
        os.killpg(running.pid, signal.SIGTERM)
        assert running.stdout.read() == b"clean\n"
