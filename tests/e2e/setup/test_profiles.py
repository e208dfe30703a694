"""Profiles: making them, writing them by hand, and what happens when their tools change."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from compiling import needed
from harness import PROGRAM, Cukit
from machines import script
from profiles import GXX, NVCC, hand_written, hiding, profile_file


def test_sixteen_first_commands_at_once_make_one_profile(cukit: Cukit) -> None:
    children = [
        subprocess.Popen(
            [PROGRAM, "profile", "show", "--json"],
            cwd=cukit.folder,
            env=cukit.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for _ in range(16)
    ]
    outputs = [child.communicate() for child in children]
    assert [child.returncode for child in children] == [0] * 16
    assert len({out for out, _ in outputs}) == 1
    assert sum("now uses" in err for _, err in outputs) == 1
    assert json.loads(outputs[0][0])["architectures"] == []


def test_hand_written_profile_needs_only_paths_and_is_left_alone(probed: Cukit) -> None:
    file = hand_written(probed)
    before = file.read_bytes()
    assert probed.json("profile", "show")["toolkit"]["nvcc"] == str(NVCC)
    assert "stays as it is" in probed.ok("setup").stderr
    assert file.read_bytes() == before


def test_config_keeps_a_copy_of_a_hand_written_profile(probed: Cukit) -> None:
    before = hand_written(probed).read_text()
    assert "default.toml.1.bak" in probed.ok("config", "--arch", "8.6,compute_90").stderr
    assert (probed.home / "profiles/default.toml.1.bak").read_text() == before
    assert probed.json("profile", "show")["architectures"] == ["sm_86", "compute_90"]


def test_config_changes_only_what_it_names(probed: Cukit) -> None:
    probed.ok("config", "--host", GXX, "--arch", "86")
    probed.ok("config", "--engine", "clang", "--clang", needed("clang++-22"))
    shown = probed.json("profile", "show")
    assert (shown["engine"], shown["architectures"], shown["host"]["family"]) == ("clang", ["sm_86"], "gcc")
    assert "clang" in Path(shown["clang"]).name
    probed.ok("config", "--arch", "none")
    assert probed.json("profile", "show")["architectures"] == []


def test_architecture_that_the_toolkit_lacks_is_refused_and_nothing_is_written(probed: Cukit) -> None:
    result = probed.run("config", "--cuda", NVCC, "--arch", "sm_20")
    assert result.returncode == 3
    assert "cannot compile for sm_20" in result.stderr
    assert not profile_file(probed).exists()


def test_flag_beats_environment_which_beats_the_profile_in_use(probed: Cukit) -> None:
    for name in ("one", "two", "three"):
        hand_written(probed, name=name)
    probed.ok("profile", "use", "one")
    assert probed.json("profile", "show")["name"] == "one"
    assert probed.json("profile", "show", env={"CUKIT_PROFILE": "two"})["name"] == "two"
    rendered = probed.ok("env", "--format", "json", "--profile", "three", env={"CUKIT_PROFILE": "two"})
    assert json.loads(rendered.stdout)["profile"]["name"] == "three"


def test_mistyped_profile_name_does_not_become_a_profile(probed: Cukit) -> None:
    hand_written(probed, name="ampere")
    result = probed.run("exec", "--", "true", env={"CUKIT_PROFILE": "amper"})
    assert (result.returncode, result.stderr) == (
        3,
        "error: there is no profile `amper`\n\n"
        "hint: make it with `cukit config --name amper`, or use one of: ampere\n",
    )


def test_broken_profile_is_reported_with_its_line_and_hides_no_other(probed: Cukit) -> None:
    file = hand_written(probed, more="engine = clang\n")
    hand_written(probed, name="good")
    result = probed.run("env")
    assert (result.returncode, result.stdout) == (3, "")
    assert result.stderr.startswith(f"error: {file}:3: ")
    problems = {entry["name"]: entry["problem"] for entry in probed.json("profile", "list")["profiles"]}
    assert problems["good"] is None and ":3: " in problems["default"]


def test_named_compiler_that_has_gone_is_explained(probed: Cukit) -> None:
    gone = probed.folder / "old/g++"
    file = hand_written(probed, host=gone)
    result = probed.run("env")
    assert result.returncode == 3
    assert str(gone) in result.stderr and f"correct {file}, or run `cukit config`" in result.stderr


def test_compiler_that_cukit_chose_is_replaced_when_it_has_gone(probed: Cukit) -> None:
    compiler = script(probed.folder / "bin/g++", f'exec {GXX} "$@"')
    probed.ok("setup", env={"CXX": compiler, "PATH": f"{compiler.parent}:{probed.environment['PATH']}"})
    assert str(compiler) in profile_file(probed).read_text()
    compiler.unlink()
    assert "choosing again" in probed.ok("env").stderr
    assert probed.ok("env").stderr == ""


def test_a_variable_that_breaks_the_compiler_leaves_the_profile_alone(cukit: Cukit) -> None:
    cukit.ok("env")
    before = profile_file(cukit).read_text()
    result = cukit.run("env", env={"GCC_EXEC_PREFIX": "/absent/"})
    assert result.returncode == 3 and "GCC_EXEC_PREFIX" in result.stderr
    assert profile_file(cukit).read_text() == before


def test_compiler_that_changed_in_place_is_reported_once(probed: Cukit) -> None:
    compiler = probed.folder / "c++"
    compiler.symlink_to(GXX)
    hand_written(probed, host=compiler)
    probed.ok("env")
    compiler.unlink()
    compiler.symlink_to(needed("clang++-14"))
    assert "have changed from" in probed.ok("env").stderr
    assert probed.ok("env").stderr == ""


def test_unsupported_pair_needs_consent_and_is_marked(probed: Cukit) -> None:
    refused = probed.run("setup", "--yes", "--cuda", NVCC, "--host", needed("clang++-22"))
    assert refused.returncode == 3 and "--allow-unsupported" in refused.stderr
    hand_written(probed, host="clang++-22")
    assert "allow_unsupported = true" in probed.run("env").stderr
    assert (
        "unsupported by NVIDIA" in probed.ok("config", "--host", "clang++-22", "--allow-unsupported").stdout
    )
    assert "-allow-unsupported-compiler" in probed.json("profile", "show")["flags"]


def test_project_settings_lie_over_the_users_profile(probed: Cukit) -> None:
    hand_written(probed)
    probed.write("cukit.toml", 'host = "gcc"\narch = ["8.0"]\n')
    shown = probed.json("profile", "show")
    assert (shown["name"], shown["architectures"]) == ("default", ["sm_80"])
    assert probed.json("profile", "show", env={"CUKIT_PROFILE": "default"})["architectures"] == []


def test_project_that_asks_for_another_compiler_gets_its_own_profile(probed: Cukit) -> None:
    needed("clang++-14")
    before = hand_written(probed).read_text()
    probed.write("cukit.toml", 'host = "clang@14"\n')
    assert probed.json("profile", "show")["host"]["family"] == "clang"
    assert profile_file(probed).read_text() == before
    assert [entry.name for entry in probed.folder.iterdir()] == ["cukit.toml"]


def test_project_that_asks_for_a_missing_toolkit_names_the_next_step(cukit: Cukit) -> None:
    file = cukit.write("cukit.toml", 'cuda = "11.4"\n')
    result = cukit.run("env")
    assert (result.returncode, result.stderr) == (
        3,
        f"error: {file}: CUDA 11.4 is not installed\n\nhint: run `cukit setup` here to install what it asks for\n",
    )


def test_setup_without_a_terminal_never_waits_or_installs(cukit: Cukit) -> None:
    result = cukit.run("setup", "--cuda", "11.4")
    assert result.returncode == 3
    assert "--yes to install cuda@11.4" in result.stderr
    assert "`cukit install cuda@11.4`" in cukit.run("setup", "--cuda", "11.4", "--yes", "--no-install").stderr


@pytest.mark.parametrize(("hidden", "problem"), [("toolkit", "no CUDA toolkit"), ("compiler", "compiler")])
def test_machine_without_a_tool_gets_one_message_with_the_next_step(
    cukit: Cukit, hidden: str, problem: str
) -> None:
    result = cukit.run_program([*hiding(hidden), "env", f"CUDA_PATH={NVCC.parents[1]}", PROGRAM, "env"])
    assert (result.returncode, result.stdout) == (3, ""), result.stderr
    assert result.stderr.count("error:") == 1 and problem in result.stderr
    assert re.search("hint: run `cukit (setup|install gcc)", result.stderr)


def python_with_torch(cukit: Cukit, cuda: str | None) -> dict[str, Path]:
    """A stand-in for PyTorch: the one file of it that cukit reads."""
    cukit.write("site/torch/__init__.py", "raise ImportError('too slow to import')")
    cukit.write("site/torch/version.py", f"__version__ = '2.11.0'\ncuda = {cuda!r}\n")
    return {"PYTHONPATH": cukit.folder / "site"}


def test_for_python_asks_for_the_cuda_that_torch_was_built_with(cukit: Cukit) -> None:
    result = cukit.run("setup", "--for-python", "--no-install", env=python_with_torch(cukit, "11.8"))
    assert result.returncode == 3
    assert "cukit install cuda@11.8 --with cublas,cusparse,cusolver" in result.stderr


def test_for_python_explains_a_torch_without_cuda(cukit: Cukit) -> None:
    result = cukit.run("setup", "--for-python", env=python_with_torch(cukit, None))
    assert result.returncode == 1
    assert "was built without CUDA" in result.stderr


@pytest.mark.parametrize(
    ("shell", "activation"),
    [("sh", 'eval "$("$0" env --format sh)"'), ("fish", "$argv[1] env --format fish | source")],
)
def test_shell_takes_any_folder_name_as_text(probed: Cukit, shell: str, activation: str) -> None:
    hand_written(probed)
    home = probed.home.rename(probed.folder / "it's $(touch ran) \\ é")
    show = "; printenv CUDA_HOME LD_LIBRARY_PATH; command -v nvcc"
    environment = {"CUKIT_HOME": home, "LD_LIBRARY_PATH": None, "HOME": probed.temporary}
    result = probed.run_program([needed(shell), "-c", activation + show, PROGRAM], environment)
    cuda_home, libraries, nvcc = result.stdout.splitlines()
    assert Path(cuda_home).parent == home / "shims" and nvcc == f"{cuda_home}/bin/nvcc"
    assert "" not in libraries.split(":")
    assert not (probed.folder / "ran").exists()


def test_github_format_is_lines_for_github_env(probed: Cukit) -> None:
    variables = dict(
        line.split("=", 1) for line in probed.ok("env", "--format", "github").stdout.splitlines()
    )
    assert variables["PATH"] == f"{variables['CUDA_HOME']}/bin:{probed.environment['PATH']}"
    assert variables["CXX"] == variables["CUDAHOSTCXX"]


def test_exec_returns_its_childs_exit_code_and_nesting_adds_nothing(probed: Cukit) -> None:
    assert probed.run("exec", "--", "sh", "-c", "exit 7").returncode == 7
    once = probed.ok("exec", "--", "printenv", "PATH").stdout
    assert probed.ok("exec", "--", PROGRAM, "exec", "--", "printenv", "PATH").stdout == once


def test_detection_sees_through_the_shim(probed: Cukit) -> None:
    inside = json.loads(probed.ok("exec", "--", PROGRAM, "detect", "--json").stdout)
    assert inside["toolkits"] == probed.json("detect")["toolkits"]


def test_a_profile_without_end_is_refused(cukit: Cukit) -> None:
    result = cukit.run_program(["prlimit", "--as=2000000000", PROGRAM, "env"], {"CUKIT_PROFILE": "/dev/zero"})
    assert result.returncode == 3 and "/dev/zero is larger than" in result.stderr
