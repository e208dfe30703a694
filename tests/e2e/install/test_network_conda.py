"""Where micromamba can fetch, cukit can. `both_fetch` runs the two with the same settings."""

import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from company import SECRET, Network, install_discreetly, with_login
from compiling import needed
from harness import Cukit
from installing import assert_whole, refusal
from mirrors import Channel, publish, zstd

REQUEST = ("cuda@12.4", "--source", "conda-forge")


@pytest.fixture(autouse=True)
def conda_forge(channel: Channel) -> Path:
    needed("micromamba")
    return channel.folder.rename(channel.folder.with_name("conda-forge"))


def both_fetch(cukit: Cukit, condarc: str, channel: str = "conda-forge", index_only: bool = False) -> None:
    cukit.write(".condarc", condarc)
    assert_whole(install_discreetly(cukit, *REQUEST))
    # With a token, micromamba 2.9 gets as far as the index and is then refused the packages.
    create = ["micromamba", "create", "-y", *(["--dry-run"] if index_only else [])]
    cukit.program_ok([*create, "-p", cukit.folder / "env", "-c", channel, "cuda-version"])


def mirrored(network: Network, *addresses: str) -> str:
    return f"channel_alias: {network.dead_address()}\nmirrored_channels:\n  conda-forge: {json.dumps(addresses)}\n"


@pytest.mark.parametrize(
    "line",
    [
        "channel_alias: {}",
        "# channel_alias: {old}\r\n\r\nchannel_alias: '{}/'  # renewed\r",
        "\ufeffcustom_channels:\n  conda-forge: {}\nchannel_alias: {dead}",
        "mirrored_channels: {{conda-forge: ['{}/conda-forge']}}\nchannel_alias: {dead}",
        "channel_alias: {from_variable}",
    ],
    ids=["alias", "commented", "custom", "mirrored", "variable"],
)
def test_a_password_in_condarc_is_sent_unmasked(cukit: Cukit, network: Network, line: str) -> None:
    address = network.guarded().address
    cukit.environment["COMPANY_PASSWORD"] = SECRET
    others = {
        "old": with_login(address, "me:expired"),
        "dead": network.dead_address(),
        "from_variable": with_login(address, "me:${COMPANY_PASSWORD}"),
    }
    both_fetch(cukit, line.format(with_login(address), **others) + "\n")


def test_a_password_in_a_variable_beats_the_files(cukit: Cukit, network: Network) -> None:
    address = network.guarded(f"me:{SECRET}!").address
    cukit.environment["MAMBA_CHANNEL_ALIAS"] = with_login(address, f"me:{SECRET}%21")
    both_fetch(cukit, f"channel_alias: {with_login(address, 'me:expired')}\n")


@pytest.mark.parametrize("name", ["conda-forge-remote", "everything"])
def test_a_channel_given_by_its_address(cukit: Cukit, network: Network, conda_forge: Path, name: str) -> None:
    conda_forge.rename(conda_forge.with_name(name))
    address = f"{with_login(network.guarded().address)}/{name}"
    both_fetch(cukit, f"channel_alias: {network.dead_address()}\nchannels:\n  - {address}\n", address)


def test_a_token_in_the_address(cukit: Cukit, network: Network) -> None:
    server = network.server()
    server.prefix = f"/t/{SECRET}"
    both_fetch(cukit, f"channel_alias: {server.address}/t/{SECRET}\n", index_only=True)


@pytest.mark.parametrize("kind", ["--password", "--bearer", "--token"])
def test_what_auth_login_saved(cukit: Cukit, network: Network, kind: str) -> None:
    server = network.guarded() if kind == "--password" else network.server()
    server.prefix = f"/t/{SECRET}" if kind == "--token" else ""
    if kind == "--bearer":
        server.required["Authorization"] = f"Bearer {SECRET}"
    user = ["--username", "me"] if kind == "--password" else []
    cukit.program_ok(["micromamba", "auth", "login", server.address, *user, kind, SECRET])
    both_fetch(cukit, f"channel_alias: {server.address}\n", index_only=kind == "--token")


def test_what_anaconda_login_saved(cukit: Cukit, network: Network) -> None:
    server = network.server()
    server.prefix = f"/t/{SECRET}"
    cukit.write(f".config/binstar/{quote(server.address, safe='')}.token", SECRET)
    cukit.write(".condarc", f"channel_alias: {server.address}\n")
    assert_whole(install_discreetly(cukit, *REQUEST))


def test_a_netrc_file_named_by_its_variable(cukit: Cukit, network: Network) -> None:
    cukit.environment["NETRC"] = str(cukit.write("logins", f"machine 127.0.0.1 login me password {SECRET}\n"))
    both_fetch(cukit, f"channel_alias: {network.guarded().address}\n")


@pytest.mark.parametrize("key", ["http", "all", "http://127.0.0.1"])
def test_proxy_servers(cukit: Cukit, network: Network, key: str) -> None:
    proxies = {"https": network.dead_address(), key: with_login(network.proxy().address)}
    both_fetch(cukit, f"channel_alias: {network.dead_address()}\nproxy_servers: {json.dumps(proxies)}\n")


def test_tls_through_a_proxy_with_the_companys_authority(cukit: Cukit, network: Network, pem: Path) -> None:
    proxy = network.proxy()
    alias = f"channel_alias: {network.server(pem).address}\n"
    cukit.write(".condarc", alias)
    assert "certificate" in refusal(cukit, *REQUEST)
    cukit.write(
        ".condarc", f"{alias}ssl_verify: {pem}\nproxy_servers:\n  https: {with_login(proxy.address)}\n"
    )
    cukit.ok("install", "--dry-run", *REQUEST)
    assert proxy.requests[0][0] == "CONNECT"
    both_fetch(cukit, (cukit.folder / ".condarc").read_text())


@pytest.mark.parametrize("line", ["ssl_verify: {}", "cacert_path: {}", "ssl_verify: false"])
def test_ssl_verify(cukit: Cukit, network: Network, pem: Path, line: str) -> None:
    both_fetch(cukit, f"channel_alias: {network.server(pem).address}\n{line.format(pem)}\n")


def test_ssl_verify_may_name_a_folder_and_serves_a_named_mirror(
    cukit: Cukit, network: Network, pem: Path
) -> None:
    name = subprocess.check_output(["openssl", "x509", "-hash", "-noout", "-in", pem], text=True).strip()
    folder = cukit.write(f"authorities/{name}.0", pem.read_text()).parent
    cukit.write(".condarc", f"channel_alias: {network.dead_address()}\nssl_verify: {folder}\n")
    assert_whole(
        install_discreetly(cukit, *REQUEST, "--mirror", f"{network.server(pem).address}/conda-forge")
    )


def test_a_second_mirror_serves_when_the_first_fails(cukit: Cukit, network: Network) -> None:
    failing = network.server()
    for name in ("repodata.json.zst", "repodata.json"):
        failing.faults[name] = [lambda reply: reply.status(500)] * 50
    both_fetch(
        cukit, mirrored(network, *(f"{one.address}/conda-forge" for one in (failing, network.server())))
    )


def test_a_mirror_that_is_down_is_not_asked_for_every_file(cukit: Cukit, network: Network) -> None:
    failing = network.server()
    for name in ("repodata.json.zst", "repodata.json"):
        failing.faults[name] = [lambda reply: reply.status(503, {"Retry-After": "600"})] * 2
    addresses = (network.dead_address(), failing.address, network.server().address)
    cukit.write(".condarc", mirrored(network, *(f"{address}/conda-forge" for address in addresses)))
    assert_whole(install_discreetly(cukit, *REQUEST))
    assert {name for name, _ in failing.requests} == {"repodata.json.zst"}


def test_a_second_mirror_serves_the_files_that_the_first_lacks(
    cukit: Cukit, network: Network, conda_forge: Path
) -> None:
    shutil.copytree(conda_forge, conda_forge.with_name("behind"), ignore=shutil.ignore_patterns("*.conda"))
    address = network.server().address
    cukit.write(".condarc", mirrored(network, f"{address}/behind", f"{address}/conda-forge"))
    assert_whole(install_discreetly(cukit, *REQUEST))


def test_an_oci_mirror_is_passed_over(cukit: Cukit, network: Network) -> None:
    oci = network.dead_address().replace("http", "oci")
    cukit.write(".condarc", mirrored(network, oci, f"{network.server().address}/conda-forge"))
    assert_whole(install_discreetly(cukit, *REQUEST))


def test_a_403_for_the_compressed_index_leads_to_the_plain_one(
    cukit: Cukit, network: Network, channel: Channel, conda_forge: Path
) -> None:
    publish(conda_forge / "linux-64/repodata.json", json.dumps(channel.records).encode())
    (conda_forge / "linux-64/repodata.json.zst").unlink()
    server = network.server()
    server.faults["repodata.json.zst"] = [lambda reply: reply.status(403)] * 9
    both_fetch(cukit, f"channel_alias: {server.address}\n")


def move_packages(channel: Channel, conda_forge: Path, base_url: str) -> None:
    (conda_forge / "linux-64").rename(conda_forge.with_name("pool"))
    index = {"info": {"base_url": base_url}, "repodata_version": 2, **channel.records}
    publish(conda_forge / "linux-64/repodata.json.zst", zstd(json.dumps(index).encode()))


def test_base_url_on_another_server_gets_no_password(
    cukit: Cukit, network: Network, channel: Channel, conda_forge: Path
) -> None:
    pool = network.server()
    move_packages(channel, conda_forge, f"{pool.address}/pool/")
    both_fetch(cukit, f"channel_alias: {with_login(network.guarded().address)}\n")
    assert set(pool.logins) == {None}


def test_a_relative_base_url_serves_a_lock_file(
    cukit: Cukit, network: Network, channel: Channel, conda_forge: Path
) -> None:
    move_packages(channel, conda_forge, "../../pool")
    cukit.write(".condarc", f"channel_alias: {with_login(network.guarded().address)}\n")
    cukit.write("cukit.toml", 'cuda = "12.4"\nsource = "conda-forge"\n')
    cukit.ok("lock")
    assert SECRET not in (cukit.folder / "cukit.lock").read_text()
    shutil.rmtree(cukit.home / "cache")
    assert_whole(install_discreetly(cukit, "--locked"))


@pytest.mark.parametrize(
    ("condarc", "message"),
    [
        ("channel_alias: {guarded}", "HTTP 401"),
        ("channel_alias: {dead}\nproxy_servers: {{http: '{proxy}'}}", "HTTP 407"),
        (
            "channel_alias: {dead}\nproxy_servers: {{http: 'odd://me:" + SECRET + "@127.0.0.1'}}",
            "cannot download",
        ),
        ("channel_alias: {dead}\nproxy_servers: {{http: '{dead_with_login}x'}}", "cannot download"),
    ],
    ids=["server", "proxy", "proxy's scheme", "proxy's port"],
)
def test_a_refusal_shows_no_secret(cukit: Cukit, network: Network, condarc: str, message: str) -> None:
    dead = network.dead_address()
    guarded, proxy = (
        with_login(one.address, f"you:{SECRET}") for one in (network.guarded(), network.proxy())
    )
    cukit.write(
        ".condarc", condarc.format(guarded=guarded, proxy=proxy, dead=dead, dead_with_login=with_login(dead))
    )
    printed = refusal(cukit, *REQUEST)
    assert message in printed and SECRET not in printed


def test_a_password_without_a_scheme_is_refused_unseen(cukit: Cukit, network: Network) -> None:
    result = cukit.run("install", *REQUEST, "--mirror", f"me:{SECRET}@127.0.0.1/conda-forge")
    assert (
        result.returncode == 2 and "put https:// before it" in result.stderr and SECRET not in result.stderr
    )
