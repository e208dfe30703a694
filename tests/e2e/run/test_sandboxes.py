"""Where the system withholds something, cukit still gives nvcc's result."""

import errno
import subprocess

import pytest

from caching import USES_VALUE, after_preprocessing, hits, last_compile, prime, ptx, without_runtime
from compiling import needed, system_nvcc
from harness import PROGRAM, Cukit, Word, wait_until
from machines import require_bwrap, script
from mirrors import Channel, Server
from sandboxes import as_user, common_folder, refusing, require_root

COMPILE: list[Word] = [PROGRAM, "nvcc", "-ptx", "a.cu", "-Ilate"]


def assert_an_edit_is_noticed(bare: Cukit, sandbox: list[Word]) -> None:
    for value in ("1111", "1111", "2222"):
        bare.write("late/value.h", f"#define VALUE {value}\n")
        bare.program_ok([*sandbox, *COMPILE])
        assert value in (bare.folder / "a.ptx").read_text()


def test_an_edited_header_is_noticed_under_gvisor(bare: Cukit) -> None:
    require_root()
    steps = 'for value in 1111 1111 2222; do echo "#define VALUE $value" >late/value.h; "$@"; grep -c $value a.ptx; done'
    runsc: list[Word] = [needed("runsc"), "--rootless", "--network=none", "do"]
    assert bare.program_ok([*runsc, "sh", "-ec", steps, "sh", *COMPILE]).stdout.split() == ["1", "1", "1"]


@pytest.mark.parametrize("call", ["seccomp", "process_vm_readv"])
@pytest.mark.parametrize("answer", ["kill", errno.EPERM, 0])
def test_without_a_watcher_nothing_is_stored_and_doctor_says_so(
    bare: Cukit, call: str, answer: int | str
) -> None:
    sandbox = refusing(bare, call, answer)
    assert_an_edit_is_noticed(bare, sandbox)
    assert hits(bare) == 0
    assert "nothing can be cached" in bare.run_program([*sandbox, PROGRAM, "doctor"]).stdout


def test_a_compile_needs_no_proc(bare: Cukit) -> None:
    require_bwrap()
    assert_an_edit_is_noticed(bare, ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/proc"])


def test_a_disk_without_locks_serves_compiles_and_exec(bare: Cukit) -> None:
    sandbox = refusing(bare, "flock", errno.ENOSYS)
    assert_an_edit_is_noticed(bare, [*sandbox, PROGRAM, "exec", "--"])
    assert hits(bare) == 1


def test_a_disk_without_locks_serves_two_installs_at_once(
    cukit: Cukit, channel: Channel, server: Server
) -> None:
    channel.add_cuda("12.4.131")
    command = [*refusing(cukit, "flock", errno.ENOSYS), PROGRAM, "install", "--yes", "cuda@12.4"]
    runs = [subprocess.Popen(command, env=cukit.environment, stdout=subprocess.PIPE) for _ in range(2)]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0, 0]
    assert not list(cukit.home.rglob("*.held"))


def test_a_compile_leaves_the_scratch_folder_of_another_node(bare: Cukit) -> None:
    waiting = after_preprocessing(bare, "touch started; while [ ! -e go ]; do sleep 0.05; done")
    with subprocess.Popen(
        [*COMPILE, "-o", "slow.ptx"], cwd=bare.folder, env=bare.environment_with(waiting)
    ) as slow:
        try:
            wait_until((bare.folder / "started").exists)
            bare.program_ok([*refusing(bare, "flock", 0), *COMPILE])
            assert len(list(bare.temporary.glob("cukit-*"))) == 1
        finally:
            bare.write("go", "")
    assert slow.returncode == 0


def test_a_scratch_folder_that_is_cleaned_away_ends_in_a_plain_run(bare: Cukit) -> None:
    cleaner = after_preprocessing(bare, f"rm -rf {bare.temporary}/cukit-*")
    assert "1111" in ptx(bare, "-Ilate", env=cleaner)
    assert last_compile(bare)[0] == "handed to nvcc"


@pytest.mark.parametrize("most", [6, 12, 16])
def test_a_low_limit_on_processes_suffices(cukit: Cukit, most: int) -> None:
    with common_folder() as folder:
        (folder / "a.cu").write_text("__global__ void k() {}\n")
        command: list[Word] = ["timeout", "-sKILL", "60", "./cukit", system_nvcc(), "-c", "a.cu"]
        cukit.program_ok([*as_user(61000 + most, folder), "prlimit", f"--nproc={most}", *command])
        assert (folder / "a.o").exists()


@pytest.mark.parametrize("spelling", ["/dev/stdin", "/proc/self/fd/0", "link.h"])
@pytest.mark.parametrize("cache", ["on", "off"])
def test_a_header_may_come_from_standard_input(ready: Cukit, spelling: str, cache: str) -> None:
    without_runtime(ready)
    (ready.folder / "link.h").symlink_to("/dev/stdin")
    ready.write("a.cu", "#define VALUE 0\n" + USES_VALUE.replace("value.h", spelling))
    for value in ("1111", "2222"):
        ready.ok(
            "nvcc", "-ptx", "a.cu", stdin=f"#undef VALUE\n#define VALUE {value}\n", env={"CUKIT_CACHE": cache}
        )
        assert value in (ready.folder / "a.ptx").read_text()


@pytest.mark.parametrize("kernel", ["new", "without lasting mount numbers"])
def test_two_images_with_the_same_stamps_are_told_apart(bare: Cukit, kernel: str) -> None:
    require_root()
    steps = []
    for value in ("1111", "2222"):
        bare.write("tree/value.h", f"#define VALUE {value}\n")
        bare.program_ok([needed("mksquashfs"), "tree", value, "-quiet"], env={"SOURCE_DATE_EPOCH": "0"})
        compile_twice = f'for _ in 1 2; do "$@" -o {value}.ptx; done'
        steps += [f"mount -o loop {value} late", compile_twice, "umount late"]
    sandbox = [] if kernel == "new" else refusing(bare, "statx", errno.ENOSYS)
    bare.program_ok(["unshare", "--mount", "sh", "-ec", "\n".join(steps), "sh", *sandbox, *COMPILE])
    assert "2222" in (bare.folder / "2222.ptx").read_text()
    assert hits(bare) == 2


def test_a_disk_that_caches_attributes_hides_no_edit(bare: Cukit) -> None:
    """bindfs stands in for NFS: the edit is made behind the mount, as another node's would be."""
    require_root()
    (bare.folder / "mounted").mkdir()
    steps = f"""{needed("bindfs")} -o attr_timeout=600,entry_timeout=600 late mounted; trap "umount mounted" EXIT
sleep 2.1; "$@"; "$@"; echo "#define VALUE 2222" >late/value.h; "$@"\n"""
    bare.program_ok(["unshare", "--mount", "sh", "-ec", steps, "sh", *COMPILE[:-1], "-Imounted"])
    assert "2222" in (bare.folder / "a.ptx").read_text()
    assert hits(bare) == 1


def test_a_side_file_that_gets_its_name_by_renaming_is_noticed(bare: Cukit) -> None:
    source = '#include <stdio.h>\n__attribute__((constructor)) void f() { fclose(fopen("draft", "w")); rename("draft", "side"); }\n'
    bare.program_ok(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", "side.so"], stdin=source)
    prime(bare, "-Ilate")
    ptx(
        bare,
        "-Ilate",
        env={
            "LD_PRELOAD": bare.folder / "side.so",
            "CUKIT_JOBS": "1",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        },
    )
    assert bare.json("log")["compiles"][-1]["not_stored"] == "a tool wrote side"


def test_the_launcher_takes_the_gcc_on_path_where_that_works(ready: Cukit) -> None:
    ready.write("a.cu", "__global__ void k(int* x) { *x = WHICH; }\n")
    for name in ("gcc", "g++"):
        script(ready.folder / "module" / name, f'exec /usr/bin/{name} -DWHICH=4242 "$@"')
        script(ready.folder / "broken" / name, "exit 1")
    path = ready.environment["PATH"]
    ready.ok(system_nvcc(), "-ptx", "a.cu", env={"PATH": f"{ready.folder}/module:{path}"})
    assert "4242" in (ready.folder / "a.ptx").read_text()
    ready.ok(system_nvcc(), "-ptx", "a.cu", "-DWHICH=1", env={"PATH": f"{ready.folder}/broken:{path}"})
