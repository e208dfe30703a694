"""Watching a compiler must not change what it finds, and must never leave it waiting."""

import signal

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


# It sends the thread SIGTERM just as that has taken a filter on. <signal.h> would declare syscall.
SIGNAL_AFTER_FILTER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>
int getpid(void), raise(int);
static int first_process;
__attribute__((constructor)) static void start(void) { first_process = getpid(); }
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  const long result = ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
  if (number == SYS_seccomp && result >= 0 && getpid() == first_process) raise(15);
  return result;
}
"""


def test_a_signal_ends_a_compile_while_its_filter_is_put_on(cukit: Cukit) -> None:
    build = ["cc", "-x", "c", "-", "-shared", "-fPIC", "-ldl", "-o", "signal.so"]
    cukit.program_ok(build, stdin=SIGNAL_AFTER_FILTER)
    cukit.write("a.cpp", "")
    result = cukit.run(HOST, "-c", "a.cpp", env={"LD_PRELOAD": str(cukit.folder / "signal.so")})
    assert result.returncode == -signal.SIGTERM
