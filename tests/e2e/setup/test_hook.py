"""`cukit hook` in real shells, and a second `cukit env`."""

import json
import sys

import pytest

from compiling import configure, needed
from harness import PROGRAM, Cukit, Word
from machines import isolate, script
from toolchains import conda_program

PROJECT = 'it\'s a "project" $x'
# What each shell runs for a prompt is called by hand, since these shells have no terminal.
SESSIONS = {
    "bash": ('eval "$("$P" hook bash)"', 'cd "${}"; eval "$PROMPT_COMMAND"', 'export PATH="$PATH:/mine"'),
    "zsh": ('eval "$("$P" hook zsh)"', 'cd "${}"', 'export PATH="$PATH:/mine"'),
    "fish": ("$P hook fish | source", "cd ${}", "set -gx PATH $PATH /mine"),
    "powershell": (
        "& $env:P hook powershell | Out-String | Invoke-Expression",
        "Set-Location -LiteralPath $env:{}; $null = prompt",
        "$env:PATH += ':/mine'",
    ),
}


@pytest.fixture
def user(cukit: Cukit) -> Cukit:
    isolate(cukit)
    configure(cukit).write(f"{PROJECT}/cukit.toml", 'arch = ["sm_86"]\n')
    cukit.write("other/cukit.toml", 'arch = ["sm_90"]\n')
    cukit.write("broken/.cuda-version", "11.1\n")
    show = f"exec {sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    folders = {"TOP": "", "FIRST": PROJECT, "SECOND": "other", "BROKEN": "broken"}
    cukit.environment.update({name: str(cukit.folder / folder) for name, folder in folders.items()})
    cukit.environment.update(P=str(PROGRAM), CUDAHOSTCXX="/usr/bin/c++")
    script(cukit.folder / "show", show)
    return cukit


def snapshots(user: Cukit, shell: Word, lines: list[str]) -> tuple[list[dict[str, str]], str]:
    """The variables after each line, less those that a shell changes itself; and the messages."""
    result = user.program_ok([shell, "-c", "\n".join(f"{line}\n{user.folder}/show" for line in lines)])
    seen = [json.loads(line) for line in result.stdout.splitlines()]
    return [
        {name: one[name] for name in one.keys() - {"PWD", "OLDPWD", "_", "SHLVL"}} for one in seen
    ], result.stderr


@pytest.mark.parametrize("shell", SESSIONS)
def test_shell_follows_projects_and_gets_its_variables_back(user: Cukit, shell: str) -> None:
    hook, visit, extend_path = SESSIONS[shell]
    program = conda_program("powershell", "pwsh") if shell == "powershell" else needed(shell)
    go = visit.format
    lines = [f"{hook}\n{hook}", go("FIRST"), go("SECOND"), go("TOP"), go("FIRST"), extend_path, go("TOP")]
    (start, first, second, back, again, _, end), _ = snapshots(user, program, lines)
    assert first["CUDAARCHS"].startswith("86") and second["CUDAARCHS"].startswith("90")
    assert second["PATH"] == f"{second['CUDA_HOME']}/bin:{start['PATH']}"
    assert (back, again) == (start, first)
    assert end == start | {"PATH": start["PATH"] + ":/mine"}


def test_project_that_cannot_be_served_is_named_once_and_nothing_of_it_runs(user: Cukit) -> None:
    hook, visit, _ = SESSIONS["bash"]
    for name in ("nvcc", "g++", "python3", ".venv/bin/python"):
        script(user.folder / "broken" / name, f"touch {user.folder}/ran")
    user.write("broken/.venv/pyvenv.cfg", "")
    user.environment["PATH"] += ":."
    del user.environment["CUKIT_OFFLINE"]
    user.environment["CUKIT_MIRROR"] = "/nonexistent"
    lines = [hook, visit.format("FIRST"), visit.format("BROKEN"), visit.format("BROKEN")]
    (start, _, broken, _), said = snapshots(user, "bash", lines)
    assert said.count("run `cukit setup` here") == 1 and not (user.folder / "ran").exists()
    assert broken.keys() - start.keys() == {"_CUKIT_HOOK_KEY"} and broken["PATH"] == start["PATH"]


def test_real_prompt_keeps_the_exit_code(user: Cukit) -> None:
    typed = 'eval "$("$P" hook bash)"\ncd "$SECOND"; (exit 7)\necho "$? $CUDAARCHS"\n'
    assert user.program_ok(["bash", "--norc", "-i"], stdin=typed).stdout.startswith("7 90")


def test_second_env_leaves_nothing_of_the_first(user: Cukit) -> None:
    user.ok("config", "--name", "other", "--arch", "sm_90")
    plain, other = 'eval "$("$P" env --format sh)"', 'eval "$("$P" env --format sh --profile other)"'
    (alone,), _ = snapshots(user, "bash", [plain])
    (first, second, third), _ = snapshots(user, "bash", [other, plain, plain])
    assert first["CUKIT_PROFILE"] == "other" and first["CUDA_HOME"] != alone["CUDA_HOME"]
    assert second == third == alone


def test_leaving_a_project_returns_to_what_env_had_set(user: Cukit) -> None:
    hook, visit, _ = SESSIONS["bash"]
    lines = [f'eval "$("$P" env --format sh)"\n{hook}', visit.format("SECOND"), visit.format("TOP")]
    (start, inside, end), _ = snapshots(user, "bash", lines)
    assert inside["CUDAARCHS"].startswith("90") and end == start


def test_deactivating_an_environment_brings_no_left_project_back(user: Cukit) -> None:
    hook, visit, _ = SESSIONS["bash"]
    user.program_ok([sys.executable, "-m", "venv", "--without-pip", "venv"])
    lines = [hook, visit.format("FIRST"), '. "$TOP/venv/bin/activate"', visit.format("TOP")]
    seen, _ = snapshots(user, "bash", [*lines, 'deactivate; eval "$PROMPT_COMMAND"'])
    assert seen[-1]["PATH"] == seen[0]["PATH"]
