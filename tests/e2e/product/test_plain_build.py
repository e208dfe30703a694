"""cukit's own CMake project, as a distribution would build it."""

import pytest

from harness import REPOSITORY, Cukit


@pytest.mark.extended
def test_a_plain_build_uses_the_systems_libraries_and_no_googletest(cukit: Cukit) -> None:
    quickly = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_CXX_FLAGS_RELEASE=-O0"]
    cukit.program_ok(
        ["cmake", "-S", REPOSITORY, "-B", "build", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON", *quickly]
    )
    cukit.program_ok(["cmake", "--build", "build"])
    assert cukit.program_ok(["build/cukit", "--version"]).stdout == cukit.ok("--version").stdout
    headers = cukit.program_ok(["objdump", "-p", "build/cukit"]).stdout
    for library in ("libcurl", "libarchive", "libzstd", "libstdc++"):
        assert f" {library}.so" in headers
