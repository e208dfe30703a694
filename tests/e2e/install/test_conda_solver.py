"""cukit chooses the conda packages that micromamba chooses, in made-up channels and in conda-forge."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from harness import REPOSITORY, Cukit
from mirrors import publish
from toolchains import conda_channel

FACTS = tomllib.loads((REPOSITORY / "config/sources.toml").read_text())["conda-forge"]
GLIBC = FACTS["portable_glibc"]
Record = dict[str, Any]

VERSIONS = [
    "0.9",
    "1.0",
    "1.0.1",
    "1.2a1",
    "1.2",
    "1.2.3",
    "1.10",
    "1.10.3",
    "2.0rc1",
    "2.0",
    "2.1.post1",
    "3",
]
# Each of these follows a package's name in a dependency.
CONDITIONS = [
    *(
        "",
        " *",
        " 1.2",
        " 1.2.*",
        " 1.2*",
        "=1.2",
        "==1.2",
        " =1",
        ">=1,<2",
        " >=1,<2.0a0",
        " <=1.2",
        " <1.2",
    ),
    *(" !=3", " !=3,!=2.*", " ~=1.0.0", " ~=1.2", " 1.0|1.2", " 1.0|>1.2,<2", " 1.*.3", " >= 1, < 1.10"),
    *(" (3|1.0),<2", " <2,(1.0|3)", " (>=1,<1.2)|(>2,<3)", " <3,(0.9|(>1,(1.2|3)))"),
    *(" 1.2 a_0", " * a_*", " * *_1", "=1.2=a_0", " ==1.2=b_*", " <2 b*", "=1.2 a_0"),
    *("[version='>=1,<2']", '[version="(3|1.0),<2"]', "[version=1.2.*, build=a_0]", "[build=b_*]"),
    *(" <2[build=a_*]", "[build_number=1]", "[version='<2', build_number='<2']"),
]


def record(name: str, version: str, depends: Sequence[str] = (), **fields: Any) -> Record:
    plain = {"name": name, "version": version, "build": "a_0", "build_number": 0, "subdir": "linux-64"}
    return plain | {"depends": list(depends), "size": 1, "sha256": "0" * 64} | fields


def made_up_channel(folder: Path, wanted: Sequence[str], records: Sequence[Record]) -> str:
    """Publishes an index whose CUDA 12.4.1 depends on `wanted`, and returns its address."""
    tools = [
        record("cuda-nvcc-impl", "12.4.131", wanted),
        record("cuda-version", "12.4"),
        record("cuda-driver-dev_linux-64", "12.4.127"),
        record("gxx_impl_linux-64", "13.1.0"),
        record("sysroot_linux-64", "2.17"),
    ]
    files = {"{name}-{version}-{build}.conda".format(**one): one for one in [*tools, *records]}
    publish(folder / "linux-64/repodata.json", json.dumps({"packages.conda": files}).encode())
    publish(folder / "noarch/repodata.json", b"{}")
    return folder.as_uri()


def micromambas_choice(
    cukit: Cukit, channel: str, tool: str, version: str, more: Sequence[str] = ()
) -> set[str]:
    """Asks for the packages that config/sources.toml names, on the machine that a lock file assumes."""
    series = ".".join(version.split(".")[:2])
    own_version = FACTS["releases"].get(version, version) if tool == "cuda" else version
    specs = [f"{FACTS['tools'][tool]['package']} =={own_version}", *FACTS["tools"][tool]["with"], *more]
    answer = cukit.program_ok(
        [
            *("micromamba", "create", "--dry-run", "--json", "--prefix", cukit.folder / "unused"),
            *("--platform", "linux-64", "--override-channels", "--channel", channel),
            *(spec.format(subdir="linux-64", series=series, glibc=GLIBC) for spec in specs),
        ],
        {"CONDA_OVERRIDE_GLIBC": GLIBC, "CONDA_OVERRIDE_CUDA": ""},
    )
    return {"{name}-{version}-{build}".format(**one) for one in json.loads(answer.stdout)["actions"]["LINK"]}


def cukits_choice(cukit: Cukit, channel: str, cuda: str, host: str) -> dict[tuple[str, str], set[str]]:
    """Locks a toolkit and a compiler, and returns the packages of each under its tool and version."""
    cukit.write("cukit.toml", f'cuda = "{cuda}"\nhost = "{host}"\n')
    source = ("--source", "conda-forge", "--mirror", channel)
    cukit.ok("lock", "--platform", "linux-x86_64", *source, env={"CUKIT_OFFLINE": None})
    return {
        (install["tool"], install["version"]): {
            Path(package["path"]).name.removesuffix(".conda").removesuffix(".tar.bz2")
            for package in install["package"]
        }
        for install in tomllib.loads((cukit.folder / "cukit.lock").read_text())["install"]
    }


def assert_same_choice(cukit: Cukit, channel: str, cuda: str = "12.4", host: str = "gcc@13") -> None:
    installs = cukits_choice(cukit, channel, cuda, host)
    assert len(installs) == 2
    for (tool, version), packages in installs.items():
        assert packages == micromambas_choice(cukit, channel, tool, version)


def test_each_way_to_write_a_dependency_selects_the_same_package(cukit: Cukit, tmp_path: Path) -> None:
    wanted = [f"p{index}{condition}" for index, condition in enumerate(CONDITIONS)]
    records = [
        record(f"p{index}", version, build=build, build_number=number)
        for index in range(len(CONDITIONS))
        for version in VERSIONS
        for number, build in enumerate(["a_0", "b_1", "c_2"])
    ]
    chosen = cukits_choice(cukit, made_up_channel(tmp_path / "ours", wanted, records), "12.4", "gcc@13")
    # micromamba understands brackets only on its command line, and parentheses only in an index.
    bracketed = [spec for spec in wanted if "[" in spec]
    theirs = made_up_channel(tmp_path / "theirs", [spec for spec in wanted if "[" not in spec], records)
    assert chosen["cuda", "12.4.1"] == micromambas_choice(cukit, theirs, "cuda", "12.4.1", bracketed)


# In each of these, the toolkit depends on `a`.
PREFERENCES = {
    "a newer version beats a higher build number": [record("a", "1", build_number=9), record("a", "2")],
    "a higher build number beats a later build": [
        record("a", "1", build="old_1", build_number=1, timestamp=1_600_000_000_000),
        record("a", "1", build="new_0", timestamp=1_700_000_000_000),
    ],
    "a later build breaks a tie": [
        record("a", "1", build="z_0", timestamp=1_600_000_000_000),
        record("a", "1", build="b_0", timestamp=1_700_000_000_000),
    ],
    "a tracked feature loses to an older version": [record("a", "2", track_features="x"), record("a", "1")],
    "a conflict further down leads to an older version": [
        *(record("a", version, ["b", f"c {version}"]) for version in "12"),
        record("b", "1", ["c 1"]),
        *(record("c", version) for version in "12"),
    ],
    "a constraint limits a package but installs none": [
        record("a", "1", ["b"], constrains=["b <2", "c <2"]),
        *(record(name, version) for name in "bc" for version in "12"),
    ],
    "a build for a newer glibc or for a GPU is passed over": [
        record("a", "3", ["__cuda"]),
        record("a", "2", ["__glibc >=2.34"]),
        record("a", "1", ["__glibc >=2.17,<3.0.a0"]),
    ],
}


@pytest.mark.parametrize("case", PREFERENCES)
def test_the_same_candidate_is_preferred(cukit: Cukit, tmp_path: Path, case: str) -> None:
    assert_same_choice(cukit, made_up_channel(tmp_path / "channel", ["a"], PREFERENCES[case]))


@pytest.mark.parametrize(
    "cuda, host",
    [("12.0", "gcc@12"), ("12.4", "gcc@13"), ("12.9", "clang@19"), ("13.0", "gcc@15"), ("13", "icx")],
)
def test_conda_forge_gives_the_same_packages(cukit: Cukit, cuda: str, host: str) -> None:
    assert_same_choice(cukit, conda_channel(), cuda, host)
