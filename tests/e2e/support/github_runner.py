"""Runs a composite action's steps outside GitHub. actions/cache is stood in for by tar, which it uses too."""

import re
import shutil
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import]

from harness import REPOSITORY, Cukit

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


class Job:
    """One run on a fresh runner, which shares nothing with other runs but the folder of saved caches."""

    def __init__(self, cukit: Cukit, saved: Path, run: int, inputs: dict[str, str]) -> None:
        self.cukit = cukit
        self.saved = saved
        self.temporary = saved.parent / "runner"
        shutil.rmtree(self.temporary, ignore_errors=True)
        self.temporary.mkdir()
        self.to_save: dict[str, str] = {}
        self.log = ""
        self.path: list[str] = []
        self.variables = {
            "RUNNER_TEMP": str(self.temporary),
            "RUNNER_OS": "Linux",
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "PATH": cukit.environment["PATH"],
        }
        self.context = {
            f"inputs.{name}": inputs.get(name, row["default"]) for name, row in ACTION["inputs"].items()
        }
        self.context |= {"runner.os": "Linux", "runner.temp": str(self.temporary), "github.run_id": str(run)}

    def expanded(self, text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context.get(found[1], ""), text)

    def holds(self, condition: str) -> bool:
        parts = re.findall(r"(\S+) ([=!])= '(.*?)'", condition)
        return all((self.context.get(name, "") == value) == (sign == "=") for name, sign, value in parts)

    def run(self, step: dict[str, Any]) -> str:
        files = {name: self.temporary / name for name in ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH")}
        for file in files.values():
            file.write_text("")
        own = {name: self.expanded(value) for name, value in step.get("env", {}).items()}
        # In a container job, the runner puts these folders before the image's PATH, whatever a step exported.
        path = {"PATH": ":".join([*self.path, self.cukit.environment["PATH"]])} if self.path else {}
        command = ["bash", "-e", "-o", "pipefail", "-c", step["run"]]
        result = self.cukit.program_ok(command, {**self.variables, **path, **own, **files})
        self.log += result.stderr
        lines = {name: file.read_text().splitlines() for name, file in files.items()}
        self.variables.update(line.partition("=")[::2] for line in lines["GITHUB_ENV"])
        self.path = [*reversed(lines["GITHUB_PATH"]), *self.path]
        self.context.update(
            f"steps.{step['id']}.outputs.{line}".partition("=")[::2] for line in lines["GITHUB_OUTPUT"]
        )
        return result.stdout

    def restore(self, options: dict[str, str]) -> None:
        key = self.expanded(options["key"])
        if not (self.saved / key).exists():
            self.to_save[key] = self.expanded(options["path"])
        for archive in sorted(self.saved.glob(self.expanded(options.get("restore-keys", key)) + "*"))[-1:]:
            self.cukit.program_ok(["tar", "-xPf", archive])

    def run_action(self) -> None:
        for step in ACTION["runs"]["steps"]:
            if not self.holds(step.get("if", "")):
                continue
            if "uses" in step:
                self.restore(step["with"])
            else:
                self.run(step)

    def finish(self) -> None:
        self.saved.mkdir(exist_ok=True)
        for key, path in self.to_save.items():
            self.cukit.program_ok(["tar", "--posix", "-cPf", self.saved / key, path])
