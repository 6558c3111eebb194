"""Addresses to names. binutils say where the functions are; the recordings are made by hand."""
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support.named_stacks import folded, leaves, read_folded
from support.perf_data import REGS_USER, STACK_USER, Binary, Recording, output_of, words
from support.programs import BUILD, DATA, run

RECORDED = DATA / "stacks" / "perf"
BASE = 0x7F0000000000
ON_BOARD = "/opt/game/lib/libpaint.so"
SOURCE = r"""
void other_library(void);
static int hidden(int n) { return n * %d; }
int paint(int n) { other_library(); return hidden(n); }
int __paint_again(int) __attribute__((alias("paint")));
int a_weak_paint(int) __attribute__((weak, alias("paint")));
int method(int n) __asm__("_ZN4Mesh4drawIfEEvT_.isra.0");
int method(int n) { return n; }
int rust(int n) __asm__("_ZN4game6render17h0123456789abcdefE");
int rust(int n) { return n; }
__asm__(".text; .globl stub; .type stub, %%function; stub: nop; nop; ret");
"""


def build(path, *flags, factor=3, compiler="gcc"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    command = [compiler, "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", *flags, "-o", path]
    subprocess.run([*command, "-xc", "-"], input=(SOURCE % factor).encode(), check=True)
    return Binary(path)


def place(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def in_tree(root, binary):
    digits = binary.build_id.hex()
    return f"{root}/.build-id/{digits[:2]}/{digits[2:]}.debug"


def split(*flags):
    """Leaves the files whole, stripped and paint.debug."""
    binary = build("whole", *flags)
    output_of("objcopy", "--only-keep-debug", "whole", "paint.debug")
    output_of("objcopy", "-S", "--add-gnu-debuglink=paint.debug", "whole", "stripped")
    return binary


def recording_of(binary, path=ON_BOARD, **options):
    """One sample in hidden(), whose caller ends with the call."""
    made = Recording()
    made.name(1, "game")
    binary.map(made, 1, path, BASE, **options)
    made.sample(1, BASE + binary.starts["hidden"], BASE + binary.ends["paint"])
    return made.save()


NAMED, STRIPPED = {"game;paint;hidden": 1}, {"game;paint;[libpaint.so]": 1}
UNNAMED = {"game;[libpaint.so];[libpaint.so]": 1}


@pytest.mark.parametrize(
    "prefix, flags", [("", []), ("", ["-Wl,-z,ibtplt"]), ("aarch64-linux-gnu-", [])]
)
def test_aliases_mangled_names_and_stubs(prefix, flags):
    binary = build("root" + ON_BOARD, *flags, compiler=f"{prefix}gcc")
    listing = output_of(f"{prefix}objdump", "-d", "root" + ON_BOARD)
    plt = int(re.search(r"^(\w+) <other_library@plt>", listing, re.M)[1], 16)
    addresses = {
        "paint": binary.ends["paint"] - 1,
        "hidden": binary.starts["hidden"],
        "Mesh::draw<float>": binary.starts["_ZN4Mesh4drawIfEEvT_.isra.0"],
        "game::render": binary.starts["_ZN4game6render17h0123456789abcdefE"],
        "stub": binary.starts["stub"] + 1,
        "other_library@plt": plt + 5,
    }
    made = Recording()
    binary.map(made, 1, ON_BOARD, BASE)
    for period, address in enumerate(addresses.values(), 1):
        made.sample(1, BASE + address, period=period)
    stacks, said = folded(made.save(), "-symbols", "root")
    assert leaves(stacks) == {name: period for period, name in enumerate(addresses, 1)}
    assert "Warning" not in said


def test_where_debug_files_are_found():
    binary = split()
    recording = recording_of(binary)
    place("stripped", "root" + ON_BOARD)
    assert folded(recording, "-symbols", "root")[0] == STRIPPED
    place("paint.debug", in_tree("tree", binary))
    place("paint.debug", "loose/any/name")
    for other in "tree", "loose":
        assert folded(recording, "-symbols", "root", "-symbols", other)[0] == NAMED
    stacks, said = folded(recording, "-symbols", "loose")
    assert stacks == UNNAMED and "was not found, only its debug file" in said


def test_no_name_comes_from_another_build():
    binary = build("whole")
    build("root" + ON_BOARD, factor=5)
    place("root" + ON_BOARD, in_tree("root", binary))
    stacks, said = folded(recording_of(binary), "-symbols", "root")
    assert stacks == UNNAMED
    assert f"libpaint.so, which is in 100% of the stacks: root{ON_BOARD} is of another" in said
    assert binary.build_id.hex() in said


def test_a_recording_without_build_ids():
    binary, path = split("-Wl,--build-id=none"), Path("libpaint.so").absolute()
    place("stripped", path)
    stacks, said = folded(recording_of(binary, str(path), inode=path.stat().st_ino))
    assert stacks == NAMED and "no build-id for libpaint.so, so names are wrong if" in said
    # The link's checksum stands in for the build-id.
    with open("paint.debug", "ab") as debug:
        debug.write(b"changed")
    assert folded("perf.data")[0] == STRIPPED
    stacks, said = folded(recording_of(binary, str(path), inode=path.stat().st_ino + 1))
    assert stacks == UNNAMED and "the file that ran" in said


def from_board(recording):
    result = run(BUILD / "tests" / "name_from_board", "board", recording, "out.folded")
    return read_folded("out.folded"), result.stdout.splitlines(), result.stderr


def test_a_board_gives_each_build_once(private_home):
    binary = split()
    debug = "/opt/game/lib/.debug/paint.debug"
    build("board" + ON_BOARD, factor=5)
    stacks, _, said = from_board(recording_of(binary))
    assert stacks == UNNAMED and "the file on the board is of another build" in said
    assert not list(private_home.glob(".cache/boardprof/binaries/.build-id/*/*"))

    place("stripped", "board" + ON_BOARD)
    place("paint.debug", "board" + debug)
    # An old kernel gives no build-id.
    stacks, asked, said = from_board(recording_of(binary, build_id=b""))
    assert (stacks, said) == (NAMED, "")
    assert asked[:2] == [f"head {ON_BOARD}", f"whole {ON_BOARD}"] and asked[-1] == f"whole {debug}"
    assert from_board("perf.data")[:2] == (NAMED, [f"head {ON_BOARD}"])
    assert from_board(recording_of(binary))[:2] == (NAMED, [])
    assert folded("perf.data")[0] == NAMED


def test_the_kernel_and_generated_code():
    text, module = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000
    symbols = [(text, "T _text"), (text + 0x100, "T do_syscall"), (text + 0x200, "t copy.part.0")]
    symbols += [(text + 0x300, "T _etext"), (module, "t gpu_submit\t[gpu]")]
    Path("board/proc").mkdir(parents=True)
    Path("board/proc/kallsyms").write_text("".join(f"{at:x} {rest}\n" for at, rest in symbols))
    Path("board/tmp").mkdir()
    Path("board/tmp/perf-7.map").write_text(
        "5000 80 stale\n0x5000 40 fs variant 0 (whole)\nrubbish\n"
    )

    def recording(shift):
        made = Recording()
        made.name(7, "game")
        made.map(2**32 - 1, text + shift, 0x1000, "[kernel.kallsyms]_text", text + shift, mode=1)
        made.map(7, 0x5000, 0x1000, "//anon")
        made.map(7, 0x7000, 0x1000, "/run/user/0/orcexec.zWbWg1 (deleted)")
        made.sample(7, 0x5010, kernel=[text + shift + 0x200, text + shift + 0x200], period=1)
        for address in 0x5900, 0x7010:
            made.sample(7, address, kernel=[text + shift + 0x310], period=1)
        made.sample(7, kernel=[module + 8], period=4)
        return made.save()

    named = {"game;fs variant 0 (whole)_[j];do_syscall_[k];copy_[k]": 1}
    named["game;[generated]_[j];[kernel]_[k]"] = 2
    assert from_board(recording(0))[0] == {**named, "game;gpu_submit_[k]": 4}
    after_reboot = folded(recording(0x200000), "-symbols", "board")[0]
    assert after_reboot == {**named, "game;[kernel]_[k]": 4}
    Path("board/proc/kallsyms").write_text("".join(f"{0:016} {rest}\n" for _, rest in symbols))
    assert "the board hides the addresses" in from_board(recording(0))[2]


# The compiler, the emulator, and the kernel's numbers of the pc, sp, frame pointer and link.
MACHINES = {
    "x86-64": (["gcc"], "x86_64", (8, 7, 6, 0)),
    "x86": (["gcc", "-m32"], "i386", (8, 7, 6, 0)),
    "arm64": (["aarch64-linux-gnu-gcc"], "aarch64", (32, 31, 29, 30)),
    "arm64-signed": (
        ["aarch64-linux-gnu-gcc", "-mbranch-protection=pac-ret"],
        "aarch64",
        (32, 31, 29, 30),
    ),
    "thumb": (None, "arm", (15, 13, 7, 14)),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_a_copy_of_a_stack_is_unwound(machine):
    compiler, emulator, numbers = MACHINES[machine]
    if compiler:
        flags = "-O1 -fomit-frame-pointer -fno-pie -nostdlib -static -Wl,--build-id".split()
        output_of(*compiler, *flags, RECORDED / "walker.c", "-o", "walker")
    else:
        output_of("zstd", "-qd", RECORDED / "walker.arm.zst", "-o", "walker")
        Path("walker").chmod(0o755)
    state = subprocess.run(
        [f"qemu-{emulator}", "walker"], stdout=subprocess.PIPE, check=True
    ).stdout
    values = struct.unpack_from("<4Q", state)
    registers = [value for _, value in sorted(zip(numbers, values))]
    abi = 1 if emulator in ("i386", "arm") else 2
    made = Recording(REGS_USER | STACK_USER, sum(1 << number for number in numbers))
    made.name(1, "walker")
    Binary("walker").map(made, 1, "/walker")
    for filled, period in (600, 1), (1, 2):
        copy = words(abi, *registers, 600) + state[32:632] + words(filled)
        made.sample(1, values[0], period=period, rest=copy)
    stacks, _ = folded(made.save(), "-symbols", ".")
    assert stacks.pop("walker;_start;main;grow;recurse;recurse;recurse;leaf") == 1
    # With nothing on the stack, only a link register knows a caller.
    assert list(stacks) in (["walker;leaf"], ["walker;recurse;leaf"])


def test_the_link_register_of_arm64_gives_the_caller_of_a_leaf():
    binary = build("libpaint.so", compiler="aarch64-linux-gnu-gcc")
    hidden, paint = BASE + binary.starts["hidden"] + 8, BASE + binary.ends["paint"] - 8
    outer = BASE + binary.ends["stub"] + 4
    made = Recording(REGS_USER, 1 << 30)
    made.name(1, "game")
    binary.map(made, 1, ON_BOARD, BASE)
    made.sample(1, hidden, outer, rest=words(2, paint))
    # Once paint() has saved it, the register only holds what its last call left.
    made.sample(1, paint, outer, rest=words(2, paint), period=2)
    stacks, _ = folded(made.save(), "-symbols", ".")
    assert stacks == {"game;stub;paint;hidden": 1, "game;stub;paint": 2}
