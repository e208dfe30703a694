"""The commands and files that the docs show, run as they stand."""

import re
import shutil

import pytest

from compiling import needed
from harness import EXAMPLES, PROGRAM, REPOSITORY, Cukit, Result
from installing import visible
from mirrors import Channel, Server, add_wheel_release
from profiles import NVCC, profile_file

# Without a GPU an example gets as far as its first CUDA call, and a watch never ends by itself.
WITHOUT_A_GPU = """
cukit() {
  if [[ $1 != run ]]; then command cukit "$@"; return; fi
  local output watcher
  if [[ $* == *--watch* ]]; then
    exec {output}< <(exec cukit "$@" 2>&1)
    watcher=$!
    grep -m 1 'waiting for a change' <&"$output" | grep '^exited with'
    kill "$watcher"
  else
    output=$(command cukit "$@" 2>&1) || [[ $output =~ 'CUDA driver version'|'no CUDA-capable' ]]
  fi
}
"""


def blocks(page: str, language: str) -> list[str]:
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_shell(cukit: Cukit, script: str) -> Result:
    path = {"PATH": f"{PROGRAM.parent}:{cukit.environment['PATH']}", "SHELL": "/bin/bash"}
    return cukit.run_program(["bash", "-euxc", WITHOUT_A_GPU + script], path)


def succeeds(cukit: Cukit, script: str) -> str:
    result = run_shell(cukit, script)
    assert script and result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def reader(probed: Cukit) -> Cukit:
    """Has the files that the pages speak of."""
    shutil.copytree(EXAMPLES, probed.folder, dirs_exist_ok=True)
    shutil.copytree(EXAMPLES, probed.folder / "examples")
    shutil.copy(EXAMPLES / "add_one/kernel.cu", probed.folder)
    probed.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p CUDA)\nadd_executable(saxpy saxpy.cu)",
    )
    probed.write("Makefile", "saxpy: saxpy.cu ; nvcc $< -o $@\n")
    probed.write("meson.build", "project('p', 'cuda')\nexecutable('saxpy', 'saxpy.cu')\n")
    return probed


@pytest.mark.parametrize(
    ("page", "results"),
    [
        ("docs/getting-started.md", ["saxpy", "saxpy.ptx", "saxpy.o"]),
        ("docs/profiles.md", ["../home/profiles/default.toml"]),
        ("docs/compiling.md", ["cublas_gemm"]),
        ("docs/clang-engine.md", ["../home/profiles/quick.toml"]),
        ("docs/build-systems.md", ["build/saxpy", "saxpy", "out/build.ninja"]),
    ],
)
def test_commands_of_the_page_work(reader: Cukit, page: str, results: list[str]) -> None:
    if "clang" in page:
        needed("clang++-22")
    succeeds(reader, "".join(block for block in blocks(page, "sh") if block.startswith(("cukit", "eval"))))
    assert [name for name in results if not (reader.folder / name).exists()] == []


def test_commands_for_ci_give_hits_in_the_next_run(reader: Cukit) -> None:
    """Each run has a fresh checkout at another path, and only the saved or the shared cache of the last."""
    saving, sharing, asking = blocks("docs/sharing.md", "sh")
    del reader.environment["CUKIT_CACHE"]
    first = reader.folder
    for run, restore in (("one", ""), ("two", f"tar xf {first}/one/cukit-cache.tar\n")):
        reader.folder = first / run
        shutil.copytree(EXAMPLES, reader.folder / "examples")
        (reader.folder / "shared-cache").symlink_to(first)
        stats = succeeds(
            reader, restore + saving + "cukit cache clear\n" + sharing + asking + "cukit cache stats"
        )
    assert re.findall(r"^(?:hits|of them remote) +(\d)", stats, re.MULTILINE)[2:] == ["1", "0", "1", "1"]


@pytest.mark.usefixtures("server")
def test_commands_of_the_readme_work(reader: Cukit, channel: Channel) -> None:
    """Its first line and its second block build cukit, which is done by now."""
    channel.add_gcc("13.3.0")
    commands, _ = blocks("README.md", "sh")
    # The mirror's tools compile nothing, so the line that installs them goes last.
    lines = sorted(commands.splitlines()[1:], key=lambda line: " install " in line)
    succeeds(reader, "\n".join(lines).replace(" install ", " install --yes "))
    assert (reader.folder / "kernel.o").exists() and (reader.folder / "saxpy").exists()
    assert visible(reader) == ["cuda-12.4.1", "gcc-13.3.0"]


def test_commands_about_compatibility_give_verdicts(reader: Cukit) -> None:
    (commands,) = blocks("docs/compatibility.md", "sh")
    results = [run_shell(reader, line) for line in commands.splitlines()]
    assert [result.returncode for result in results] == [0, 1, 0, 0]
    assert "fails (prediction)" in results[1].stdout and results[3].stdout.startswith("|")


def test_commands_about_installing_work(cukit: Cukit, channel: Channel, server: Server) -> None:
    channel.add_gcc("13.3.0")
    channel.add_cublas()
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    succeeds(cukit, "".join(blocks("docs/installing.md", "sh")).replace(" install ", " install --yes "))
    assert visible(cukit) == ["cuda-13.0.2", "gcc-13.3.0"]


def test_the_project_file_is_understood(cukit: Cukit) -> None:
    cukit.write("cukit.toml", blocks("docs/installing.md", "toml")[0])
    result = cukit.run("build", cukit.write("a.cu", ""))
    assert result.returncode == 3 and "run `cukit setup` here" in result.stderr


def test_the_page_of_settings_is_whole_and_its_example_works(cukit: Cukit) -> None:
    page = (REPOSITORY / "docs/settings.md").read_text()
    sources = "".join(file.read_text() for file in REPOSITORY.glob("src/**/*.cpp"))
    variables = set(re.findall(r'(?:setting|switch_is_on|switch_is_off)\("(CUKIT_\w+)"', sources))
    cukit.write("../home/settings.toml", "nothing_like_it = 1")
    keys = cukit.run("list").stderr.split("the keys here are ")[1].strip().split(", ")
    assert {f"CUKIT_{key.upper()}" for key in keys} >= variables
    assert [key for key in keys if f"| `CUKIT_{key.upper()}` | `{key}` |" not in page] == ["mirrors"]
    cukit.write("../home/settings.toml", blocks("docs/settings.md", "toml")[0])
    assert cukit.json("list")["installed"] == []


def test_explain_prints_what_the_page_shows(cukit: Cukit) -> None:
    (shown,) = [block for block in blocks("docs/diagnosing.md", "console") if "| cukit explain" in block]
    command, printed = shown.removeprefix("$ ").split("\n", 1)
    cukit.write("Makefile", f'all: ; @echo "{re.findall("seen: (.*)", printed)[0]}"\n')
    assert succeeds(cukit, command) == printed


def test_a_diagnosis_of_ones_own_is_used(cukit: Cukit) -> None:
    (cukit.home / "config").mkdir(parents=True)
    (cukit.home / "config/diagnoses.toml").write_text(blocks("docs/diagnosing.md", "toml")[0])
    assert "run `module load gcc`" in cukit.ok("explain", stdin="module gcc not loaded").stdout


def test_the_shortest_profile_works(probed: Cukit) -> None:
    profile_file(probed).parent.mkdir()
    profile_file(probed).write_text(
        blocks("docs/profiles.md", "toml")[0].replace("/usr/local/cuda", str(NVCC.parents[1]))
    )
    assert probed.json("profile", "show")["host"]["family"] == "gcc"


def test_the_page_of_commands_is_the_manual(cukit: Cukit) -> None:
    assert (REPOSITORY / "docs/commands.md").read_text() == cukit.ok("manual", "--format", "markdown").stdout


def test_every_link_between_pages_leads_somewhere() -> None:
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        for file, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.is_file(), (page.name, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert heading in [title.replace(" ", "-") for title in titles], (page.name, heading)
