"""Wheels, NVIDIA's archives, the choice among sources, and where their addresses come from."""

import os
import socket
from pathlib import Path

import pytest

from harness import PROGRAM, Cukit, Word
from installing import assert_whole, install, refusal
from machines import require_bwrap, script
from mirrors import NVCC, Channel, Files, Server, Symlink, add_redist_release, add_wheel_release
from toolchains import conda_channel, pip_index

pytestmark = pytest.mark.usefixtures("server")

REDIST: dict[str, Files] = {
    "cuda_nvcc": {"bin/nvcc": NVCC},
    "cuda_cudart": {"lib/libcudart.so.11": b"rt", "lib/libcudart.so": Symlink("libcudart.so.11")},
    "cuda_cccl": {"include/nv/target": b""},
    "libcublas": {"include/cublas_v2.h": b""},
    "cuda_nvrtc": {"lib64/libnvrtc.so": b"rtc"},
    "nvidia_driver": {"bin/nvidia-smi": b""},
}


def fake_client(cukit: Cukit, name: str, output: str) -> None:
    """Makes it the only program on PATH."""
    script(cukit.folder / "clients" / name, f"echo '{output}'")
    cukit.environment = cukit.environment_with(
        {
            "PATH": cukit.folder / "clients",
            "MAMBA_EXE": None,
            "CONDA_EXE": None,
            "PIP_INDEX_URL": None,
            "PIP_FIND_LINKS": None,
        }
    )


def built_in_address(cukit: Cukit, address: str) -> None:
    """Takes the place of conda-forge's, and unsets the mirror that would come before it."""
    cukit.write("../home/config/sources.toml", f"[conda-forge]\naddress = '{address}'\n")
    del cukit.environment["CUKIT_MIRROR_CONDA_FORGE"]


def test_wheels_of_one_release_stay_together_in_the_standard_layout(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    add_wheel_release(server.folder / "pypi", "13.1.0", "13.1.80")
    toolkit = install(cukit, "cuda@13.0", "--source", "pypi", "--with", "cublas")
    assert (toolkit / "nvvm/bin/cicc").read_text() == "13.0.88"
    assert (toolkit / "lib64/libcudart.so").is_file() and (toolkit / "include/cublas_v2.h").is_file()
    assert os.access(toolkit / "bin/nvcc", os.X_OK)


def test_a_release_with_a_yanked_wheel_is_passed_over(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    add_wheel_release(server.folder / "pypi", "13.1.0", "13.1.80", 'data-yanked="broken"')
    assert install(cukit, "cuda@13", "--source", "pypi").name == "cuda-13.0.2"


def test_redist_archives_merge_without_the_driver(cukit: Cukit, server: Server) -> None:
    add_redist_release(server.folder / "nvidia", "11.8.0", REDIST)
    toolkit = install(cukit, "cuda@11", "--source", "nvidia", "--with", "nvrtc")
    assert (toolkit / "lib64/libcudart.so").read_bytes() == b"rt"
    assert (toolkit / "lib/libnvrtc.so").read_bytes() == b"rtc"
    assert (toolkit / "licenses/cuda_cudart/LICENSE").read_text() == "cuda_cudart"
    assert not (toolkit / "bin/nvidia-smi").exists() and not (toolkit / "include/cublas_v2.h").exists()


def test_a_release_newer_than_cukit_in_the_shape_of_13_3_installs(cukit: Cukit, server: Server) -> None:
    parts: dict[str, Files] = {name: {name: b""} for name in ("cuda_cudart", "cccl", "cuda_crt", "libnvvm")}
    add_redist_release(server.folder / "nvidia", "14.0.0", {"cuda_nvcc": REDIST["cuda_nvcc"], **parts})
    toolkit = install(cukit, "cuda@14.0", "--source", "nvidia")
    assert all((toolkit / name).is_file() for name in parts)


def test_a_previews_archives_come_from_a_pool_above_its_manifest(cukit: Cukit, server: Server) -> None:
    add_redist_release(server.folder / "pool", "13.4.0", REDIST)
    manifest = (server.folder / "pool/redistrib_13.4.0.json").read_text()
    (server.folder / "a/b/c").mkdir(parents=True)
    (server.folder / "a/b/c/redistrib_13.4.0.json").write_text(
        manifest.replace('path": "', 'path": "../../../pool/')
    )
    toolkit = install(cukit, "cuda@13.4.0", "--source", "nvidia", "--mirror", f"{server.address}/a/b/c")
    assert (toolkit / "lib64/libcudart.so").read_bytes() == b"rt"


def test_cudnn_comes_from_its_own_folder_in_the_toolkits_variant(cukit: Cukit, server: Server) -> None:
    add_redist_release(server.folder / "cuda/redist", "11.8.0", REDIST)
    add_redist_release(
        server.folder / "cudnn/redist", "9.10.2", {"cudnn": {"include/cudnn.h": b""}}, "cuda11"
    )
    toolkit = install(
        cukit,
        "cuda@11.8",
        "--with",
        "cudnn",
        "--source",
        "nvidia",
        "--mirror",
        f"{server.address}/cuda/redist/",
    )
    assert (toolkit / "include/cudnn.h").is_file()


def test_sources_that_lack_the_version_are_named_and_passed(cukit: Cukit, server: Server) -> None:
    add_redist_release(server.folder / "nvidia", "11.8.0", REDIST)
    notes = cukit.ok("install", "--yes", "cuda@11.8").stderr
    assert "conda-forge: it has no such version; trying pypi" in notes
    assert "pypi: NVIDIA's wheels hold nvcc only from CUDA 13.0; trying nvidia" in notes


def test_a_source_that_does_not_answer_is_passed_and_its_password_hidden(
    cukit: Cukit, server: Server
) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cukit.environment["CUKIT_MIRROR_CONDA_FORGE"] = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        notes = cukit.ok("install", "--yes", "cuda@13").stderr
    assert "conda-forge: cannot download http://***@127.0.0.1" in notes and "secret" not in notes
    assert "from pypi" in notes


def test_a_named_source_has_no_fallback(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    assert "conda-forge: it has no such version" in refusal(cukit, "cuda@13", "--source", "conda-forge")


def test_offline_means_no_request(cukit: Cukit, server: Server) -> None:
    cukit.environment["CUKIT_OFFLINE"] = "1"
    assert "CUKIT_OFFLINE is set" in refusal(cukit, "cuda@12.4")
    assert server.requests == []


def test_the_flag_beats_the_environment_which_beats_the_settings(cukit: Cukit, server: Server) -> None:
    cukit.write("../home/settings.toml", f"[mirrors]\nnvidia = '{server.address}/settings'\n")
    arguments = ("cuda@11.8", "--source", "nvidia")
    assert "/flag/redistrib" in refusal(cukit, *arguments, "--mirror", f"{server.address}/flag")
    assert "/nvidia/redistrib" in refusal(cukit, *arguments)
    del cukit.environment["CUKIT_MIRROR_NVIDIA"]
    assert "/settings/redistrib" in refusal(cukit, *arguments)


def test_the_users_own_micromamba_names_the_channel(cukit: Cukit, channel: Channel, server: Server) -> None:
    conda_channel()  # skips without micromamba
    built_in_address(cukit, f"{server.address}/built-in")
    channel.folder.rename(server.folder / "conda-forge")
    cukit.environment.pop("MAMBA_CHANNEL_ALIAS", None)
    cukit.environment["MAMBARC"] = str(cukit.write("mambarc", f"channel_alias: {server.address}\n"))
    assert_whole(install(cukit, "cuda@12.4", "--source", "conda-forge"))


def test_with_a_broken_conda_the_built_in_address_serves(cukit: Cukit, server: Server) -> None:
    built_in_address(cukit, f"{server.address}/conda")
    fake_client(cukit, "conda", "Traceback")
    assert_whole(install(cukit, "cuda@12.4", "--source", "conda-forge"))


def test_the_users_own_pip_names_the_index_with_its_password(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "company", "13.0.2", "13.0.88")
    pip_index()  # skips without pip
    address = server.address.replace("//", "//me:secret@")
    settings = cukit.write("pip.conf", f"[global]\nindex-url = {address}/company/\n")
    cukit.environment = cukit.environment_with(
        {"CUKIT_MIRROR_PYPI": None, "PIP_INDEX_URL": None, "PIP_CONFIG_FILE": settings}
    )
    assert "secret" not in (install(cukit, "cuda@13", "--source", "pypi") / "cukit-install.toml").read_text()


def test_without_pip_there_is_no_index(cukit: Cukit) -> None:
    fake_client(cukit, "other", "")
    del cukit.environment["CUKIT_MIRROR_PYPI"]
    assert "there is no pip here" in refusal(cukit, "cuda@13", "--source", "pypi")


def test_a_proxy_is_used(cukit: Cukit, server: Server) -> None:
    with Server(server.folder) as proxy:
        cukit.environment = cukit.environment_with(
            {"http_proxy": proxy.address, "no_proxy": None, "NO_PROXY": None}
        )
        assert_whole(install(cukit, "cuda@12.4"))
    assert server.requests == []


@pytest.mark.parametrize(
    "bundle",
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"],
    ids=["Debian", "Red Hat", "SUSE"],
)
def test_the_systems_certificates_are_found(cukit: Cukit, channel: Channel, pem: Path, bundle: str) -> None:
    require_bwrap()
    only_that: list[Word] = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind", pem, bundle]
    with Server(channel.folder, pem) as secure:
        arguments = ("cuda@12.4", "--source", "conda-forge", "--mirror", secure.address)
        unset = dict.fromkeys(["SSL_CERT_FILE", "MAMBA_SSL_VERIFY", "PIP_CERT"])
        result = cukit.run_program([*only_that, PROGRAM, "install", "--yes", *arguments], unset)
    assert result.returncode == 0, result.stderr
    assert_whole(Path(result.stdout.strip()))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_a_private_authority_is_trusted_only_when_named(
    cukit: Cukit, channel: Channel, pem: Path, variable: str
) -> None:
    with Server(channel.folder, pem) as secure:
        arguments = ("cuda@12.4", "--source", "conda-forge", "--mirror", secure.address)
        assert "name its file in SSL_CERT_FILE" in refusal(cukit, *arguments)
        cukit.environment[variable] = str(pem)
        assert_whole(install(cukit, *arguments))


@pytest.mark.parametrize(
    "spec", ["cuda@11.8", "cuda@12.4", "cuda@13.0"], ids=["nvidia", "conda-forge", "pypi"]
)
def test_download_only_makes_a_mirror_for_an_offline_machine(
    cukit: Cukit, channel: Channel, server: Server, tmp_path: Path, spec: str
) -> None:
    channel.add_cublas()
    channel.add_gcc("11.4.0")
    add_redist_release(server.folder / "nvidia", "11.8.0", REDIST)
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    stick = install(cukit, spec, "--with", "cublas", "--download-only", "usb stick #1")
    install(cukit, "gcc@11", "--download-only", stick)
    offline = Cukit(tmp_path / "offline")
    assert (install(offline, spec, "--with", "cublas", "--mirror", stick) / "include/cublas_v2.h").is_file()
    assert (install(offline, "gcc@11", "--mirror", stick.as_uri()) / "bin/g++").is_file()


def test_a_mirror_for_windows_holds_only_its_wheels(cukit: Cukit, server: Server) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    stick = install(cukit, "cuda", "--platform", "windows-x86_64", "--download-only", "stick")
    assert {wheel.stem.rsplit("-", 1)[1] for wheel in stick.rglob("*.whl")} == {"any", "win_amd64"}


def test_a_toolkit_for_windows_gets_msbuild_files_and_libraries_that_link(
    cukit: Cukit, server: Server
) -> None:
    add_wheel_release(server.folder / "pypi", "13.0.2", "13.0.88")
    archives = {name: {"a.txt": b"a"} for name in ("libcublas", "visual_studio_integration")}
    add_redist_release(server.folder / "nvidia", "13.0.2", archives, platform="windows-x86_64")
    stick = install(
        cukit, "cuda", "--with", "cublas", "--platform", "windows-x86_64", "--download-only", "stick"
    )
    assert {archive.name.split("-")[0] for archive in stick.rglob("*.tar.xz")} == set(archives)
    assert not list(stick.rglob("nvidia_cublas*"))
