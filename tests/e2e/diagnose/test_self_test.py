"""`cukit doctor --self-test`."""

import json

import pytest

from harness import Cukit


@pytest.mark.extended
def test_self_test_passes_and_its_report_names_no_personal_folder(cukit: Cukit) -> None:
    result = cukit.run("doctor", "--self-test", "--json", "--report", "report.txt")
    report = (cukit.folder / "report.txt").read_text()
    failed = {test["name"] for test in json.loads(result.stdout)["tests"] if test["status"] != "passed"}
    assert result.returncode == 0 and failed <= {"launch"}, report
    assert "== CMake" in report and str(cukit.folder.parent) not in report
    assert cukit.json("profile", "list")["profiles"] == []


def test_self_test_fails_without_a_working_pair_and_still_reports(cukit: Cukit) -> None:
    result = cukit.run("doctor", "--self-test", env={"CUKIT_PROFILE": str(cukit.folder / "absent.toml")})
    report = (cukit.folder / "cukit-self-test.txt").read_text()
    assert result.returncode == 1 and "failed   profile" in report
    assert "<folder>/absent.toml" in report and str(cukit.folder.parent) not in report


def test_self_test_takes_no_other_tools_in_place_of_a_broken_profiles(cukit: Cukit) -> None:
    profile = cukit.write("dead.toml", f'cuda = "{cukit.folder}/gone"\nhost = "g++"\n')
    result = cukit.run("doctor", "--self-test", env={"CUKIT_PROFILE": profile})
    assert result.returncode == 1 and "cannot be used" in (cukit.folder / "cukit-self-test.txt").read_text()
