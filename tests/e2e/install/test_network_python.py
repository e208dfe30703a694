"""Where pip or uv can fetch, cukit can. Each case runs cukit and that client with the same settings."""

import shutil
from pathlib import Path

import pytest

from company import SECRET, Network, install_discreetly, with_login
from harness import Cukit
from installing import refusal
from machines import script
from mirrors import add_wheel, add_wheel_release
from toolchains import uv_program

REQUEST = ("cuda@13", "--source", "pypi")


@pytest.fixture(autouse=True)
def index(network: Network) -> Path:
    """Has CUDA 13.0.2, and a wheel that is complete enough for pip."""
    folder = network.folder / "simple"
    add_wheel_release(folder, "13.0.2", "13.0.88")
    files = {
        "control-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: control\nVersion: 1\n",
        "control-1.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "control-1.dist-info/RECORD": b"",
    }
    add_wheel(folder, "control", "1", files)
    return folder


def cukit_fetches(cukit: Cukit) -> None:
    assert (install_discreetly(cukit, *REQUEST) / "nvvm/bin/cicc").read_text() == "13.0.88"


def configure_pip(cukit: Cukit, settings: str) -> None:
    cukit.environment["PIP_CONFIG_FILE"] = str(cukit.write("pip.conf", f"[global]\n{settings}\n"))


def both_fetch(cukit: Cukit, settings: str) -> None:
    configure_pip(cukit, settings)
    cukit_fetches(cukit)
    cukit.program_ok(["pip3", "download", "--disable-pip-version-check", "--retries=0", "control"])


def test_a_login_also_serves_absolute_links_to_the_same_server(
    cukit: Cukit, network: Network, index: Path
) -> None:
    server = network.guarded(f"me@corp:{SECRET}@1")
    for page in index.glob("*/index.html"):
        page.write_text(page.read_text().replace("..", f"{server.address}/simple"))
    both_fetch(cukit, f"index-url = {with_login(server.address, f'me@corp:{SECRET}@1')}/simple")


def test_a_login_does_not_follow_links_to_another_server(cukit: Cukit, network: Network, index: Path) -> None:
    files = network.server()
    for page in index.glob("*/index.html"):
        page.write_text(page.read_text().replace("..", f"{files.address}/simple"))
    both_fetch(cukit, f"index-url = {with_login(network.guarded().address)}/simple")
    assert set(files.logins) == {None}


def test_extra_indexes_fill_the_gaps_of_the_main_one(cukit: Cukit, network: Network, index: Path) -> None:
    shutil.copytree(index, index.with_name("main"), ignore=shutil.ignore_patterns("nvidia?nvvm*", "control*"))
    extras = f"\n  {network.dead_address()}\n  {with_login(network.guarded().address)}/simple"
    both_fetch(
        cukit,
        f"index-url = {network.server().address}/main\n[install]\nextra-index-url ={extras}\n[download]\nextra-index-url ={extras}",
    )


def test_variables_beat_the_file(cukit: Cukit, network: Network, pem: Path) -> None:
    cukit.environment |= {
        "PIP_EXTRA_INDEX_URL": f"{network.server(pem).address}/simple",
        "PIP_CERT": str(pem),
    }
    both_fetch(
        cukit,
        f"index-url = {network.dead_address()}\nextra-index-url = {network.dead_address()}\ncert = /absent",
    )


@pytest.mark.parametrize("line", ["cert = {pem}", "cert = ~/server.pem", "trusted-host = 127.0.0.1"])
def test_a_private_authority(cukit: Cukit, network: Network, pem: Path, line: str) -> None:
    both_fetch(cukit, f"index-url = {network.server(pem).address}/simple\n{line.format(pem=pem)}")


def test_the_authority_in_requests_ca_bundle(cukit: Cukit, network: Network, pem: Path) -> None:
    cukit.environment["REQUESTS_CA_BUNDLE"] = str(pem)
    both_fetch(cukit, f"index-url = {network.server(pem).address}/simple")


@pytest.mark.parametrize(
    ("line", "message"), [("trusted-host = 127.0.0.1:1", "certificate"), ("cert = /absent", "/absent")]
)
def test_a_server_that_nothing_vouches_for_is_refused(
    cukit: Cukit, network: Network, pem: Path, line: str, message: str
) -> None:
    configure_pip(cukit, f"index-url = {network.server(pem).address}/simple\n{line}")
    assert message in refusal(cukit, *REQUEST)


def test_a_client_certificate(cukit: Cukit, network: Network, pem: Path) -> None:
    server = network.server(pem)
    server.require_certificate(pem)
    both_fetch(cukit, f"index-url = {server.address}/simple\ncert = {pem}\nclient-cert = {pem}")


@pytest.mark.parametrize("place", ["file", "HTTP_PROXY"])
def test_a_proxy(cukit: Cukit, network: Network, place: str) -> None:
    proxy = with_login(network.proxy().address)
    if place != "file":
        cukit.environment[place] = proxy
    both_fetch(
        cukit,
        f"index-url = {network.dead_address()}/simple\n" + (f"proxy = {proxy}" if place == "file" else ""),
    )


def test_a_folder_of_wheels_and_no_index(cukit: Cukit, network: Network, index: Path) -> None:
    unused = network.server()
    both_fetch(cukit, f"no-index = true\nindex-url = {unused.address}\nfind-links = {index}/files")
    assert unused.requests == []


def uv_only(cukit: Cukit) -> Path:
    """Leaves uv alone on PATH, and returns that folder."""
    folder = cukit.folder / "bin"
    folder.mkdir()
    (folder / "uv").symlink_to(uv_program())
    cukit.environment["PATH"] = str(folder)
    return folder


def uv_fetches_too(cukit: Cukit) -> None:
    cukit_fetches(cukit)
    cukit.program_ok(["uv", "pip", "install", "--python", "/usr/bin/python3", "--target", "site", "control"])


@pytest.mark.parametrize("place", ["file", "variable"])
def test_a_named_index_of_uv_takes_its_login_from_variables(
    cukit: Cukit, network: Network, place: str
) -> None:
    uv_only(cukit)
    address = f"{network.guarded().address}/simple"
    cukit.environment |= {"UV_INDEX_MY_CORP_USERNAME": "me", "UV_INDEX_MY_CORP_PASSWORD": SECRET}
    if place == "file":
        cukit.write(".config/uv/uv.toml", f"[[index]]\nname = 'my-corp'\nurl = '{address}'\ndefault = true\n")
    else:
        cukit.environment["UV_DEFAULT_INDEX"] = f"my-corp={address}"
    uv_fetches_too(cukit)


def test_uvs_extra_index_and_insecure_host(cukit: Cukit, network: Network, pem: Path) -> None:
    uv_only(cukit)
    secure = network.server(pem).address
    settings = f"allow-insecure-host = ['{secure}']\n[pip]\nindex-url = '{secure}/empty'\nextra-index-url = ['{secure}/simple']\n"
    cukit.write(".config/uv/uv.toml", settings)
    uv_fetches_too(cukit)


def test_the_keyring_program_has_the_password(cukit: Cukit, network: Network) -> None:
    script(uv_only(cukit) / "keyring", f'[ "$1 $3" = "get me" ] && echo {SECRET}')
    address = with_login(network.guarded().address, "me")
    cukit.environment |= {"UV_DEFAULT_INDEX": f"{address}/simple", "UV_KEYRING_PROVIDER": "subprocess"}
    uv_fetches_too(cukit)


def test_without_pip_uv_names_the_default_index(cukit: Cukit, network: Network) -> None:
    uv_only(cukit)
    cukit.environment["CUKIT_OFFLINE"] = "1"
    printed = refusal(cukit, *REQUEST)
    address = printed.split("CUKIT_OFFLINE is set, so ")[1].split("/cuda-toolkit/")[0]
    assert f"<{address}>" in cukit.program_ok(["uv", "pip", "install", "--help"]).stdout


def test_a_quiet_pip_with_colours_still_names_its_indexes(cukit: Cukit, index: Path) -> None:
    cukit.environment |= {"FORCE_COLOR": "1", "CLICOLOR_FORCE": "1"}
    configure_pip(
        cukit,
        f"quiet = 1\nno-index = false\nindex-url = {index.parent.as_uri()}/none\nextra-index-url = {index.as_uri()}",
    )
    cukit_fetches(cukit)
