"""What `exec` shows of a build's work, and --only-arch."""

import re
from pathlib import Path

import pytest

from caching import after_preprocessing
from harness import Cukit
from machines import stand_in_driver
from terminal import at_terminal

# From the first move of the cursor to its return.
STATUS = re.compile("\x1bD\x1bM\x1b7.*?\x1b8|\x1b7.*?\x1b8")


def test_a_live_line_appears_below_the_cursor_and_leaves_the_output_as_it_was(ready: Cukit) -> None:
    ready.write("quick.cpp", "")
    ready.write("slow.cpp", "")
    # The second compile ends once the line has appeared, and a key has been pressed.
    env = after_preprocessing(ready, 'case "$*" in *slow.cpp*) read answer < /dev/tty; esac')
    ready.environment = ready.environment_with({**env, "TERM": "xterm"})
    build = "printf 'building... '; c++ -c quick.cpp; c++ -c slow.cpp; echo done"
    code, shown = at_terminal(ready, ["sh", "-c", build], b"slowest", b"\n")
    assert code == 0 and re.search(r"cukit: \d+ s, 1 done, 1 running; slowest: slow.cpp, \d+ s", shown)
    assert "\x1b[2K" in STATUS.findall(shown)[-1]
    assert STATUS.sub("", shown).split()[:2] == ["building...", "done"]


def reporting(cukit: Cukit, seconds: int) -> list[str]:
    """A command that leaves in the journal what a long compile for three architectures would."""
    stages = [
        f"{tool}_{arch}\t{seconds}000" for arch in (80, 86, 90) for tool in ("cicc compute", "ptxas sm")
    ]
    lines = ["1\tstart\t0\tk.cu\tp", "\t".join(["1", "ran", "1", *stages])]
    cukit.write("lines", "".join(f"ID 5 0 {line}\n" for line in lines))
    field = "$(echo $_CUKIT_BUILD | base64 -d | sed -n {}p)".format
    return ["sh", "-c", f'sed "s/^ID/{field(1)}/" lines >> {field(2)}']


def test_a_build_that_spent_over_a_minute_on_other_gpus_says_so(ready: Cukit, tmp_path: Path) -> None:
    ready.environment |= stand_in_driver(tmp_path / "driver", arch=89)
    advice = "cukit: 1 min 20 s of compiling went to GPUs that this machine lacks; `cukit exec --only-arch native` skips those.\n"
    assert ready.ok("exec", "--", *reporting(ready, 20)).stderr == advice
    assert ready.ok("exec", "--", *reporting(ready, 14)).stderr == ""
    assert ready.ok("exec", "--only-arch", "off", "--", *reporting(ready, 20)).stderr == ""


@pytest.mark.extended
def test_a_long_build_at_a_terminal_ends_with_a_summary(ready: Cukit) -> None:
    ready.write("a.cpp", "")
    _, shown = at_terminal(ready, ["sh", "-c", "c++ -c a.cpp; c++ -c a.cpp; sleep 30"])
    assert re.fullmatch(r"cukit: 2 files in \d+ s, 1 from the cache; slowest: a.cpp, \d+ s.\s*", shown)


def test_only_arch_reaches_the_builds_compiles_and_beats_the_variable(ready: Cukit) -> None:
    ready.write("k.cu", "__global__ void k() {}\n")
    nvcc = ["nvcc", "-fatbin", "k.cu", *(f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90))]
    ready.ok("exec", "--only-arch", "h100", "--", *nvcc, env={"CUKIT_ONLY_ARCH": "sm_80"})
    assert [image["arch"] for image in ready.json("inspect", "k.fatbin")["images"]] == ["sm_90"]
    result = ready.run("exec", "--only-arch", "fastest", "--", "true")
    assert result.returncode == 2 and "`fastest`" in result.stderr


def test_ccache_in_front_keeps_results_for_fewer_gpus_apart(ready: Cukit) -> None:
    ready.write("k.cu", "__global__ void k() {}\n")
    for gpus, images in (("sm_90", ["sm_90"]), ("off", ["sm_90", "compute_90"])):
        ready.ok("exec", "--only-arch", gpus, "--", "ccache", "nvcc", "-arch=sm_90", "-c", "k.cu")
        assert [image["arch"] for image in ready.json("inspect", "k.o")["images"]] == images
