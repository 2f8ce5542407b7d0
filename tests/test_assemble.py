"""Verdicts on lines and files, above all on those that an assembler handles badly."""

import random
import re

import pytest
from harness import BACK_ENDS, COMGR, CONDA_COMGR, LIBLLVM, capsctl, each, result, run, workers
from harness import CLANG_23, LIBLLVM_23, wait_until

EVERY_BACK_END = BACK_ENDS + [*CONDA_COMGR.values(), LIBLLVM_23]

SEEDS = [
    "v_add_f32 v0, v1, v2",
    "v_fma_f32 v1, -|v2|, s3, 0.5 clamp",
    "s_waitcnt vmcnt(0) lgkmcnt(1)",
    "s_branch 4",
    "s_load_dwordx4 s[4:7], s[0:1], 0x10",
    "buffer_load_dword v1, v2, s[4:7], s8 offen offset:16 glc",
    "ds_read2_b32 v[0:1], v2 offset0:1 offset1:2",
    "v_mov_b32_dpp v0, v1 quad_perm:[0,1,2,3] row_mask:0xf",
    "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3] cbsz:1",
    "v_ceil_f64 v[0:1], 0.1",
]
PIECES = [*",[]():-|&!~<>@*+^ ", "0x", "offset:0x", "nowhere", "v256", "glc", "vcc_low", "1e", "::"]


def mutated(generator):
    tokens = re.findall(r"\w+|.", generator.choice(SEEDS))
    for _ in range(generator.randint(0, 2)):
        at = generator.randrange(len(tokens))
        change = generator.choice([[], [tokens[at]] * 2, [generator.choice(PIECES)]])
        tokens[at:] = change + generator.choice([tokens[at:][1:]] * 3 + [[" "]])
    return "".join(tokens).strip() or "s_nop 0"


def verdicts(toolchain, *lines, status=1, options=(), **more):
    arguments = ["gfx90a", "--toolchain", toolchain, *options, "--", *lines]
    return result("asm", *arguments, status=status, **more)["targets"]["gfx90a"]


@pytest.mark.unsanitized
@each("toolchain", [*EVERY_BACK_END, LIBLLVM[15]])
def test_a_batched_verdict_equals_that_of_the_line_alone(toolchain, libcaps):
    generator = random.Random(f"batches {toolchain.rpartition('/')[2]}")
    is_program = "/" not in toolchain
    lines = [mutated(generator) for _ in range(70 if is_program else 600)]
    together = libcaps.Toolchain(toolchain, cache=False).assemble("gfx90a", lines, encoding=True)
    together = together["targets"]["gfx90a"]
    assert 0.2 < sum(entry["accepted"] for entry in together) / len(lines) < 0.8
    alone = libcaps.Toolchain(toolchain, cache=False)
    for line, entry in zip(lines, together):
        assert alone.assemble("gfx90a", [line], encoding=True)["targets"]["gfx90a"] == [entry]


@pytest.mark.unsanitized
def test_batched_verdicts_are_those_of_llvm_mc_itself():
    generator = random.Random("oracle")
    lines = [mutated(generator) for _ in range(100)]
    for line, entry in zip(lines, verdicts(LIBLLVM[22], *lines)):
        flags = "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj -o /dev/null".split()
        direct = run("llvm-mc-22", *flags, input=line + "\n\n\n")
        assert entry["accepted"] == (direct.returncode == 0), line


@each("toolchain", EVERY_BACK_END)
def test_no_line_sways_its_neighbour(toolchain):
    cases = {
        "s_branch nowhere": False,
        "v_add_f32 v0, v1, v2 offset:0x": False,
        "v_bogus v0": False,
        "v_mov_b32 v0, 1/0": False,
        "s_mov_b32 s0, .Lx": False,
        ".end": True,
        ".if 0": False,
        "r = 1": True,
        "v_mov_b32 v[r], 0": False,
        "a: s_nop 0": True,
        "a:  s_nop 0": True,
        '# 5 "file"': True,
        "<stdin>:2:1: error: y": False,
        "": True,
        "V_MOV_B32 v0, v1": True,
        "s_nop 0 ; v_bogus": True,
        '.print "hi"': True,
        "s_nop 0": True,
    }
    assert {e["source"]: e["accepted"] for e in verdicts(toolchain, *cases)} == cases


@each("toolchain", EVERY_BACK_END)
def test_a_line_that_kills_the_assembler_costs_only_its_own_answer(toolchain, tmp_path):
    fatal = ["s_mov_b32 s0, (1<<63)/-1", "s_mov_b32 s0, " + "(" * 100_000]
    entries = verdicts(toolchain, "s_nop 0", *fatal, "v_bogus", status=3)
    assert [entry["accepted"] for entry in entries] == [True, None, None, False]
    assert re.search("SIGFPE|AddressSanitizer:DEADLYSIGNAL", entries[1]["error"])
    wait_until(lambda: not workers() and not list((tmp_path / "tmp").iterdir()))


@each("toolchain", BACK_ENDS)
@pytest.mark.parametrize(
    "source",
    [
        ".rept 0x7fffffffffff\n.endr",
        ".fill 0x7fffffff,8,1",
        ".macro m a\nm \\a\\a\\a\\a\n.endm\nm x",
        '.include "fifo"',
    ],
    ids=["rept", "fill", "macro", "fifo"],
)
def test_a_source_without_end_is_stopped(toolchain, source, tmp_path):
    run("mkfifo", "fifo", check=True)
    entries = verdicts(toolchain, source, "s_nop 0", status=3, env={"CAPS_TIMEOUT": "1"})
    assert [entry["accepted"] for entry in entries] == [None, True]
    wait_until(lambda: not workers() and not list((tmp_path / "tmp").iterdir()))


@each("toolchain", [*BACK_ENDS, LIBLLVM_23, CLANG_23])
def test_an_undefined_symbol_is_accepted_with_a_diagnostic(toolchain):
    lines = ["v_mov_b32 v0, vcc_low", "v_add_f32 v0, glc, v1", "flat_load_dword v0, v[0:1] glc"]
    entries = verdicts(toolchain, *lines, "s_add_u32 s0, s0, table@rel32@lo+4", status=0)
    messages = [[item["message"] for item in entry["diagnostics"]] for entry in entries]
    assert "'vcc_low'" in messages[0][0] and "undefined symbol" in messages[1][0]
    assert messages[2:] == [[], []]


@each("toolchain", [LIBLLVM[22], LIBLLVM[15], "clang-22", "llvm-mc-15", LIBLLVM_23, CLANG_23])
def test_wave_size_is_the_targets_default_unless_told(toolchain):
    lines = ["v_add_co_u32 v0, vcc_lo, v1, v2", "v_add_co_u32 v0, vcc, v1, v2"]
    for options, expected in (([], [True, False]), (["--wave", "64"], [False, True])):
        judged = result("asm", "gfx1030", *lines, *options, "--toolchain", toolchain, status=1)
        assert [entry["accepted"] for entry in judged["targets"]["gfx1030"]] == expected


def test_a_toolchain_that_is_lenient_in_wave64_is_named():
    done = capsctl("asm", "gfx1030", "--wave", "64", "s_nop 0", "--toolchain", COMGR)
    assert "also accepts wave32 operands" in done.stderr


@each("toolchain", [LIBLLVM[22], "clang-22", "llvm-mc-22", LIBLLVM_23])
def test_which_targets_have_this_kernels_instructions(toolchain, kernel):
    targets = "gfx900,gfx90a,gfx942,gfx950"
    options = ["--file", kernel, "--toolchain", toolchain]

    def accepting(judged):
        return [name for name, (entry,) in judged["targets"].items() if entry["accepted"]]

    assert accepting(result("asm", targets, *options, status=1)) == ["gfx942"]
    judged = result("asm", targets, *options, "--instructions", status=1)
    assert accepting(judged) == ["gfx942", "gfx950"]
    assert judged["targets"]["gfx942"][0]["diagnostics"] == []
    lines = kernel.read_text().splitlines()
    rejected = judged["targets"]["gfx900"][0]["diagnostics"]
    assert all(lines[item["line"] - 1].strip() == item["text"] for item in rejected)
    assert any(item["text"].startswith("v_mfma") for item in rejected)


@pytest.mark.parametrize(
    "content",
    [
        b"s_nop 0 ; caf\xc3\xa9\n\nv_bogus\n",
        b"\xef\xbb\xbfs_nop 0\r\n\r\nv_bogus\r\n",
        b"s_nop 0 ; caf\xe9\r\rV_BOGUS",
        b"\n\nv_bogus\n",
    ],
)
def test_a_file_as_people_save_it(content):
    done = capsctl("asm", "gfx942", "--file", "-", input=content, text=False, status=1)
    assert re.findall(rb"line (\d+)", done.stdout) == [b"3"]


def test_utf16_is_named(tmp_path):
    (tmp_path / "k.s").write_text("s_nop 0\n", encoding="utf-16")
    assert "UTF-16" in capsctl("asm", "gfx942", "--file", "k.s", status=2).stderr


def test_a_source_that_includes_a_file_is_never_cached(tmp_path):
    for content, status in (("s_nop 0\n", 0), ("v_bogus\n", 1)):
        (tmp_path / "part.s").write_text(content)
        capsctl("asm", "gfx942", '.include "part.s"', status=status)


@each("toolchain", [*BACK_ENDS, LIBLLVM_23, CLANG_23])
def test_encodings_and_the_round_trip(toolchain):
    lines = ["v_add_f32 v0, v1, v2", "a: s_nop 1\nv_mov_b32 v0, 0x12345", "s_branch a\na:"]
    entries = verdicts(toolchain, *lines, options=["--verify"], status=0)
    assert [[item["bytes"] for item in entry["encodings"]] for entry in entries] == [
        ["01 05 00 02"],
        ["01 00 80 bf", "ff 02 00 7e 45 23 01 00"],
        ["00 00 82 bf"],
    ]


def test_a_line_that_does_not_survive_the_round_trip_is_reported():
    done = capsctl("asm", "gfx90a", "v_mov_b32 v0, x", "--verify", "--toolchain", COMGR, status=1)
    assert (
        "does not survive the round trip: its disassembly assembles to 80 02 00 7e" in done.stdout
    )


def test_llvm_22_misprints_a_literal_that_looks_like_an_inline_constant():
    done = capsctl("asm", "gfx90a", "v_madak_f32 v0, v1, v2, 129", "--verify", status=1)
    assert "v_madak_f32 v0, v1, v2, 0x1" in done.stdout


def test_a_whole_kernel_survives_the_round_trip(kernel):
    (entry,) = result("asm", "gfx942", "--file", kernel, "--verify")["targets"]["gfx942"]
    assert len(entry["encodings"]) > 30 and all(item["survives"] for item in entry["encodings"])


@each("toolchain", [LIBLLVM[15], LIBLLVM[22], LIBLLVM_23, "clang-22"])
def test_asking_for_encodings_changes_no_statement(toolchain):
    source = """s_nop 1
.if 0
s_nop 2
.else
x: s_nop 3 ; v_bogus
.endif
/* s_nop 4
*/ s_nop 5
s_nop /* one
statement */ 6
.long 0
s_nop 7
.end
v_bogus"""
    joined = "s_nop 0 /*\n*/ s_nop 0"
    good, bad = verdicts(toolchain, source, joined, options=["--encoding"])
    found = [(item["line"], item["bytes"]) for item in good["encodings"]]
    expected = {1: 1, 5: 3, 8: 5, 9: 6, 12: 7}
    assert found == [(line, f"0{count} 00 80 bf") for line, count in expected.items()]
    assert not bad["accepted"]
