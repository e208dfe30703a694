"""nvcc.m in real Octave, with the machine's real nvcc."""

import shutil

import pytest

from harness import EXAMPLES, PROGRAM, REPOSITORY, Changes, Cukit, Result
from machines import script

KERNEL = (EXAMPLES / "add_one/kernel.cu").read_text()


def octave(cukit: Cukit, code: str, env: Changes | None = None) -> Result:
    program = shutil.which("octave-cli")
    assert program, "these tests need Octave"
    command = [program, "--norc", "--no-history", "--path", str(REPOSITORY / "scripts/matlab")]
    return cukit.run_program([*command, "--eval", code], {"CUKIT": PROGRAM, **(env or {})})


@pytest.fixture(scope="module")
def configured(tmp_path_factory: pytest.TempPathFactory) -> Cukit:
    """A user whose very first call has been made, and has configured cukit by itself."""
    user = Cukit(tmp_path_factory.mktemp("matlab"))
    user.write("example.cu", KERNEL)
    result = octave(user, "nvcc('example.cu')")
    assert result.returncode == 0, result.stdout + result.stderr
    return user


def test_first_call_configures_and_makes_ptx(configured: Cukit) -> None:
    assert ".entry add_one(" in (configured.folder / "example.ptx").read_text()
    assert list(configured.home.glob("profiles/default.toml"))


def test_options_pass_through_and_come_back_as_status_and_output(configured: Cukit) -> None:
    result = octave(configured, "[s, o] = nvcc('--dryrun -ptx', 'example.cu'); printf('%d|%s', s, o)")
    assert result.stdout.startswith("0|") and "cicc" in result.stdout


def test_help_works_in_command_syntax(configured: Cukit) -> None:
    assert "--gpu-architecture" in octave(configured, "nvcc --help").stdout


def test_config_writes_the_profile_again(configured: Cukit) -> None:
    profile = configured.home / "profiles/default.toml"
    profile.unlink()
    assert octave(configured, "nvcc -config").returncode == 0
    assert profile.exists()


def test_failure_raises_only_when_nothing_is_asked_back(configured: Cukit) -> None:
    configured.write("broken.cu", "__global__ void k() { missing; }")
    code = """printf('%d ', nvcc('broken.cu'));
              try, nvcc('broken.cu'); catch e, printf('%s %s', e.identifier, e.message); end"""
    printed = octave(configured, code).stdout
    assert printed.startswith("1 nvcc:failed ") and '"missing" is undefined' in printed


def test_file_name_with_spaces_and_shell_letters_stays_a_name(configured: Cukit) -> None:
    configured.write("it's a & b; 核/my kernel.cu", KERNEL)
    recorder = script(configured.folder / "record", 'printf "[%s]" "$@"')
    code = """nvcc('-ptx -I"a b" -DX=$(id)', 'it''s a & b; 核/my kernel.cu', '-o', 'out put.ptx')"""
    assert (
        octave(configured, code, {"CUKIT": recorder}).stdout
        == "[nvcc][-ptx][-Ia b][-DX=$(id)][it's a & b; 核/my kernel.cu][-o][out put.ptx]"
    )


def test_missing_cukit_is_named_with_the_fix(cukit: Cukit) -> None:
    result = octave(cukit, "nvcc('a.cu')", {"CUKIT": None, "PATH": "/nonexistent", "HOME": cukit.folder})
    assert result.returncode == 1 and "cannot find cukit; put it on PATH" in result.stderr


def test_argument_that_is_not_text_is_refused(cukit: Cukit) -> None:
    assert "argument 2 of nvcc must be one line of text" in octave(cukit, "nvcc('-ptx', 3)").stderr
