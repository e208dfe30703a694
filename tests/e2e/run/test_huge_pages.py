"""Compilers that map their own memory get huge pages for it, through the library that cukit preloads."""

import re
from pathlib import Path

import pytest
from compiling import HOST
from harness import Cukit
from machines import script

# It stands in for the compiler proper. It maps blocks as a garbage collector does, and describes each.
MAPPER = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
static int is_advised(char* block) {
  FILE* maps = fopen("/proc/self/smaps", "r");
  char line[4096];
  unsigned long start, end, is_inside = 0;
  while (fgets(line, sizeof line, maps)) {
    if (sscanf(line, "%lx-%lx ", &start, &end) == 2) is_inside = (char*)start <= block && block < (char*)end;
    if (is_inside && strncmp(line, "VmFlags:", 8) == 0) return strstr(line, " hg") != 0;
  }
  return 0;
}
int main(void) {
  const size_t sizes[] = {2 << 20, 4096, 5 << 19, 1 << 20, 2 << 20, -1UL << 20};
  for (int n = 0; n < 6; ++n) {
    char* block = mmap(0, sizes[n], PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return puts("refused") < 0;
    memset(block, 1, sizes[n]);
    printf(!is_advised(block) ? "small " : (size_t)block % (2 << 20) ? "unaligned " : "huge ");
  }
}
"""


@pytest.mark.skipif(not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="no huge pages here")
@pytest.mark.parametrize(
    ("env", "blocks"),
    [
        ({}, "huge small huge small huge refused"),
        ({"CUKIT_CACHE": "off"}, "huge small huge small huge refused"),
        ({"GLIBC_TUNABLES": "glibc.malloc.hugetlb=0"}, "small small small small small refused"),
    ],
)
def test_large_blocks_are_huge_unless_the_user_has_chosen(
    cukit: Cukit, env: dict[str, str], blocks: str
) -> None:
    cukit.program_ok(["cc", "-x", "c", "-", "-o", "mapper"], stdin=MAPPER)
    real = cukit.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    script(cukit.folder / "tools/cc1plus", f'./mapper; exec {real} "$@"')
    cukit.write("a.cpp", "")
    assert cukit.ok(HOST, "-Btools", "-c", "a.cpp", env=env).stdout == f"{blocks}\n"


def test_cicc_and_gcc_map_their_memory_through_the_library(cukit: Cukit) -> None:
    cukit.write("a.cu", "__global__ void kernel() {}\n")
    env = {"CUKIT_CACHE": "off", "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": "bindings"}
    cukit.ok("nvcc", "-c", "a.cu", env=env)
    log = "".join(file.read_text() for file in cukit.folder.glob("bindings.*"))
    assert {"cicc", "cc1plus"} <= set(re.findall(r"/(\w+) \[0\] to /proc/.* `mmap(?:64)?'", log))


def test_a_wrapper_does_not_get_the_library(cukit: Cukit) -> None:
    wrapper = script(cukit.folder / "wrapped/g++", f'echo "[$LD_PRELOAD]" >> seen; exec {HOST} "$@"')
    cukit.write("a.cu", "__global__ void kernel() {}\n")
    for cache in ("on", "off"):
        cukit.ok("nvcc", "-ccbin", wrapper, "-c", "a.cu", env={"CUKIT_CACHE": cache})
    assert set((cukit.folder / "seen").read_text().split()) == {"[]"}
