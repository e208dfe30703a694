"""Tab completion in the real shells, and the manual."""

import re
from pathlib import Path

import pytest

from compiling import needed
from harness import PROGRAM, REPOSITORY, Cukit
from toolchains import conda_program

# Each prints what the shell offers at the end of the line in $LINE.
COMPLETERS = {
    "bash": """source ./script; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _cukit; printf '%s\\n' "${COMPREPLY[@]}" """,
    "fish": "source script; complete --do-complete $LINE | string replace -r '\\t.*' ''",
    # zsh completes only in its line editor, so its two helpers are stand-ins.
    "zsh": """compdef() { : }; _files() { : }; _describe() { print -l -- ${(M)${offers%%:*}:#$PREFIX*} }
        source ./script; words=("${(@s: :)LINE}"); CURRENT=$#words; PREFIX=$words[-1]; _cukit""",
    "powershell": """Get-Content -Raw script | Invoke-Expression
        (TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches.CompletionText""",
}


@pytest.mark.parametrize("shell", COMPLETERS)
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("cukit compl", {"completions"}),
        ("cukit manual --f", {"--format"}),
        ("cukit manual --format ", {"man", "markdown"}),
        ("cukit profile u", {"use"}),
        ("cukit profile show --j", {"--json"}),
    ],
)
def test_shell_offers_commands_options_and_values(
    cukit: Cukit, shell: str, line: str, offered: set[str]
) -> None:
    program = conda_program("powershell", "pwsh") if shell == "powershell" else needed(shell)
    cukit.write("script", cukit.ok("completions", shell).stdout)
    environment = {
        "LINE": line,
        "HOME": str(cukit.home),
        "PATH": f"{PROGRAM.parent}:{cukit.environment['PATH']}",
    }
    result = cukit.run_program([program, "-c", COMPLETERS[shell]], environment)
    assert (set(result.stdout.split()), result.stderr) == (offered, "")


def test_unknown_shell_is_a_usage_error(cukit: Cukit) -> None:
    result = cukit.run("completions", "tcsh")
    assert result.returncode == 2
    assert "bash, zsh, fish, powershell" in result.stderr


def test_man_page_renders_without_warnings(cukit: Cukit) -> None:
    result = cukit.run_program(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou"], stdin=cukit.ok("manual").stdout
    )
    assert result.stderr == ""
    assert "cukit profile show [OPTIONS] [NAME]" in result.stdout


def test_every_command_has_an_example_of_itself(cukit: Cukit) -> None:
    sections = cukit.ok("manual", "--format", "markdown").stdout.split("\n## cukit ")[1:]
    assert len(sections) > 10
    for section in sections:
        title = section.splitlines()[0]
        assert re.search(rf"^Example: .*cukit[ -]{title}\b", section, re.MULTILINE), title


def test_install_gives_both_programs_the_man_page_and_completions(cukit: Cukit, tmp_path: Path) -> None:
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program under test is not in its build folder")
    prefix = tmp_path / "a prefix"
    result = cukit.run_program(["cmake", "--install", PROGRAM.parent, "--prefix", prefix])
    assert result.returncode == 0, result.stderr
    assert (prefix / "bin/cukit-nvcc").resolve() == prefix / "bin/cukit"
    assert (prefix / "share/man/man1/cukit.1").read_text() == cukit.ok("manual").stdout
    assert (prefix / "share/zsh/site-functions/_cukit").read_text().startswith("#compdef cukit")
    assert (prefix / "share/doc/cukit/LICENSE").read_text() == (REPOSITORY / "LICENSE").read_text()
