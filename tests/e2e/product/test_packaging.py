"""The wheel and the GitHub action."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from github_runner import Job
from harness import EXAMPLES, PROGRAM, REPOSITORY, Changes, Cukit
from toolchains import conda_program, pip_index, uv_program


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    maker = Cukit(tmp_path_factory.mktemp("wheel"))
    prefix = maker.folder / "prefix"
    (prefix / "bin").mkdir(parents=True)
    maker.program_ok(["strip", PROGRAM, "-o", prefix / "bin/cukit"])
    (prefix / "bin/cukit-nvcc").symlink_to("cukit")
    shutil.copytree(EXAMPLES, prefix / "share/cukit/examples")
    backend = REPOSITORY / "packaging/wheel_backend.py"
    return Path(
        maker.program_ok([sys.executable, backend, prefix, maker.folder, "linux_x86_64"]).stdout.strip()
    )


def builds_an_example(cukit: Cukit, package: str | Path) -> bool:
    cukit.program_ok([sys.executable, "-m", "venv", "--without-pip", "venv"])
    cukit.program_ok([sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", package])
    # The program needs nothing of the environment's Python.
    for python in cukit.folder.glob("venv/bin/python*"):
        python.unlink()
    cukit.program_ok(["venv/bin/cukit", "setup"])
    cukit.program_ok(["venv/bin/cukit", "build", "venv/share/cukit/examples/saxpy.cu"])
    return (cukit.folder / "saxpy").is_file()


def test_the_wheel_gives_a_program_that_builds(cukit: Cukit, wheel: Path) -> None:
    assert builds_an_example(cukit, wheel)
    (cukit.folder / "link").symlink_to("venv/bin/cukit-nvcc")
    for name in ("venv/bin/cukit-nvcc", "./link"):
        assert "Cuda compilation tools" in cukit.program_ok([name, "--version"]).stdout


@pytest.mark.extended
def test_pip_builds_a_clone(cukit: Cukit) -> None:
    assert builds_an_example(cukit, f"git+file://{REPOSITORY}")


def test_uvx_runs_the_wheel(cukit: Cukit, wheel: Path) -> None:
    places: Changes = {
        "UV_CACHE_DIR": cukit.temporary,
        "UV_TOOL_DIR": cukit.folder,
        "UV_PYTHON": sys.executable,
    }
    result = cukit.program_ok(
        [uv_program(), "tool", "run", "--offline", "--from", wheel, "cukit", "--version"], places
    )
    assert result.stdout == cukit.ok("--version").stdout


def test_actionlint_passes(cukit: Cukit) -> None:
    cukit.folder = REPOSITORY
    assert cukit.program_ok([conda_program("actionlint", "actionlint")]).stdout == ""


def test_the_actions_second_run_downloads_and_compiles_nothing(
    cukit: Cukit, wheel: Path, tmp_path: Path
) -> None:
    online = {"CUKIT_OFFLINE": None, "CUKIT_MIRROR_PYPI": pip_index()}
    cukit.write("cukit.toml", 'cuda = "13.0"\nsource = "pypi"\n')
    cukit.ok("lock", env=online)
    offline = cukit.environment
    jobs, stats = [], []
    for run, environment in enumerate([cukit.environment_with(online), offline]):
        cukit.environment = environment
        shutil.copytree(EXAMPLES, cukit.folder, dirs_exist_ok=True, copy_function=shutil.copy)
        job = Job(cukit, tmp_path / "saved", run, {"package": str(wheel), "arch": "sm_80"})
        job.run_action()
        stats.append(json.loads(job.run({"run": "nvcc -c saxpy.cu && cukit cache stats --json"})))
        assert job.run({"run": "cukit which cuda"}).startswith(str(job.temporary / "cukit/home/store"))
        job.finish()
        jobs.append(job)
    assert [("Installed" in job.log, "probing" in job.log) for job in jobs] == [(True, True), (False, False)]
    assert [(one["hits"], one["misses"]) for one in stats] == [(0, 1), (1, 0)]
    assert [key.split("-")[1] for key in jobs[1].to_save] == ["compiles"]


def test_the_cache_key_follows_what_is_asked_for(cukit: Cukit) -> None:
    def key(project: str, *options: str) -> str:
        cukit.write("cukit.toml", project)
        return cukit.ok("setup", "--cache-key", *options).stdout

    keys = [key(""), key('cuda = "12.4"'), key("", "--cuda", "12.9"), key("", "--with", "cublas")]
    assert len(set(keys)) == 4 and key('# A comment.\r\ncuda = "12.4"\r\n') == keys[1]
