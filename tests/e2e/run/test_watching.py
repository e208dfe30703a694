"""The library that spares a watched compiler most of its stops must not change what the compiler finds."""

from compiling import HOST
from harness import Cukit
from machines import script

# It stands in for the compiler proper, and so has the library.
COMPARISON = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void) {
  const char* names[] = {"d", "link", "up", "file", "loop", "broken", "absent", ".", "..", "", "root"};
  enum { count = sizeof names / sizeof *names };
  Dl_info place;
  dladdr(dlsym(RTLD_DEFAULT, "realpath"), &place);
  char *here = getcwd(0, 0), path[PATH_MAX], buffer[PATH_MAX];
  int differences = 0;
  for (int n = 0; n < 2 * count * count * count; ++n) {
    sprintf(path, "%s/%s/%s/%s", here, names[n % count], names[n / count % count], names[n / count / count % count]);
    const char* ours = realpath(path, n % 2 ? buffer : 0);
    const int reason = errno;
    const char* theirs = canonicalize_file_name(path);
    differences += ours && theirs ? strcmp(ours, theirs) != 0 : ours != theirs || reason != errno;
  }
  printf("%s, %d differences\n", strstr(place.dli_fname, "libc") ? "glibc" : "preloaded", differences);
}
"""


def test_the_remembering_realpath_answers_as_glibcs(cukit: Cukit) -> None:
    for folder in ("", "d", "d/d"):
        here = cukit.write(f"./{folder}/file", "").parent
        for name, target in {
            "link": "d",
            "up": "..",
            "loop": "loop",
            "broken": "absent",
            "root": "/",
        }.items():
            (here / name).symlink_to(target)
    cukit.program_ok(["cc", "-x", "c", "-", "-ldl", "-o", "compare"], stdin=COMPARISON)
    real = cukit.program_ok([HOST, "-print-prog-name=cc1plus"]).stdout.strip()
    script(cukit.folder / "tools/cc1plus", f'./compare; exec {real} "$@"')
    cukit.write("a.cpp", "")
    assert cukit.ok(HOST, "-Btools", "-c", "a.cpp").stdout == "preloaded, 0 differences\n"
    env = {"LD_PRELOAD": "libm.so.6"}
    assert cukit.ok(HOST, "-Btools", "-c", "a.cpp", env=env).stdout == "glibc, 0 differences\n"
