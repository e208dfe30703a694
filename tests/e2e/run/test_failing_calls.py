"""Each kind of system call that cukit makes fails in turn. A compile must end in nvcc's result or a clear error."""

import itertools
import re

import pytest

from caching import without_runtime
from compiling import needed
from harness import PROGRAM, Cukit, Word
from warming import with_residents

SOURCE = '#include <cstdio>\n#include "value.h"\n__global__ void k(int* x) {{ x[0] = {}; x[1] = VALUE; }}\n'
# A program cannot go on after a failure of these, or glibc ends it, whatever it does itself.
FATAL = {"exit", "exit_group", "rt_sigreturn", "arch_prctl", "futex", "restart_syscall", "execve"}
# glibc's loader, allocator and threads end the program when these fail, before cukit can answer.
FATAL |= {"brk", "mmap", "munmap"}
USUAL = {"clone", "clone3", "ioctl", "poll", "rename", "wait4", "pipe2", "recvfrom", "mkdir"}
COMPILE: list[Word] = [PROGRAM, "nvcc", "-ptx", "a.cu"]


class Sweep:
    def __init__(self, cukit: Cukit, kind: str) -> None:
        self.cukit = cukit
        self.kind = kind
        self.numbers = itertools.count(100_000)
        self.values = [next(self.numbers), next(self.numbers)]
        self.save()

    def save(self) -> None:
        self.cukit.write("a.cu", SOURCE.format(self.values[0]))
        if (
            not (header := self.cukit.folder / "value.h").exists()
            or str(self.values[1]) not in header.read_text()
        ):
            header.write_text(f"#define VALUE {self.values[1]}\n")
        (self.cukit.folder / "a.ptx").unlink(missing_ok=True)

    def is_right(self) -> bool:
        return all(str(value) in (self.cukit.folder / "a.ptx").read_text() for value in self.values)

    def compile_plainly(self, edited: int) -> None:
        self.values[edited] = next(self.numbers)
        self.save()
        self.cukit.program_ok(COMPILE)
        assert self.is_right()

    def traced(self, *options: str) -> tuple[int, str]:
        """strace follows cukit's threads and forks, and leaves each tool as it starts."""
        for _ in range({"miss": 0, "hit": 1, "warm": 2}[self.kind]):
            self.compile_plainly(0)
        if self.kind != "hit":
            self.values[0] = next(self.numbers)
        self.save()
        strace: list[Word] = [needed("strace"), "-D", "-f", "-b", "execve", "-qq", "-o", "trace", *options]
        result = self.cukit.run_program(["timeout", "-sKILL", "60", *strace, *COMPILE])
        return result.returncode, result.stderr

    def calls(self) -> dict[str, int]:
        assert self.traced()[0] == 0
        names = re.findall(r"^\d+ +(\w+)\(", (self.cukit.folder / "trace").read_text(), re.MULTILINE)
        return {name: names.count(name) for name in sorted(set(names) - FATAL)}

    def fault(self, call: str, when: str) -> str | None:
        code, messages = self.traced("-e", f"trace={call}", "-e", f"inject={call}:error=EIO:when={when}")
        said = [line for line in messages.splitlines() if not line.startswith("strace")]
        # Without write there can be no message.
        is_clear = code in (1, 3, 127) and (any("error" in line for line in said) or call == "write")
        if not (self.is_right() if code == 0 else is_clear):
            return f"{call} {when}: exit code {code}: {messages[-200:]}"
        # What the faulty run stored must not hide an edit.
        if self.kind == "miss":
            self.compile_plainly(1)
        return None


@pytest.mark.parametrize("kind", ["miss", "hit", "warm"])
@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.extended)])
def test_a_failing_call_ends_in_nvccs_result_or_a_clear_error(ready: Cukit, kind: str, every: bool) -> None:
    # A file without headers has no head that is worth a resident.
    with with_residents(ready if kind == "warm" else without_runtime(ready)):
        ready.environment["CUKIT_WARM"] = "auto" if kind == "warm" else "off"
        sweep = Sweep(ready, kind)
        calls = {call: count for call, count in sweep.calls().items() if every or call in USUAL}
        cases = [
            (call, when)
            for call, count in calls.items()
            for when in (
                dict.fromkeys(["1+", "2", f"{count // 2 + 1}+", f"{count // 8 + 1}+3"]) if every else ["1+"]
            )
        ]
        print(f"{len(cases)} cases of {len(calls)} calls")
        faults = [fault for case in cases if (fault := sweep.fault(*case))]
        assert cases and not faults, "\n".join(faults)
