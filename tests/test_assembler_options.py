"""Includes, -I, --defsym and --feature, which must work alike on every back end."""

import json
from pathlib import Path

import pytest
from harness import BACK_ENDS, CAPSCTL, CLANG_23, COMGR, CONDA_COMGR, LIBLLVM, LIBLLVM_23
from harness import capsctl, each, result, run, script

OLDER = [LIBLLVM[15], "clang-15", "clang-19", CONDA_COMGR["6.3.3"]]
TRUE16 = "v_add_f16 v0.l, v1.h, v2.l"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def judged(*arguments, target="gfx90a", status=0):
    return result("asm", target, *arguments, status=status)["targets"][target]


def places(items):
    return [(item.get("file"), item["line"], item["text"]) for item in items]


@each("toolchain", [*BACK_ENDS, LIBLLVM[15], CLANG_23])
def test_includes_are_found_and_their_lines_are_named(toolchain):
    write(
        {
            "src/k.s": '.include "near.inc"\n.if 0\n.include "absent.inc"\n.endif\n'
            'pick far\npick other\n.incbin "data.bin", 1\n.INCLUDE "twice.inc" ; again\n',
            "src/near.inc": '\ufeff.macro pick name\r\n.include "\\name\\().inc"\r\n.endm\r\n'
            '.include "twice.inc"\r\n.include "sub/outer.inc"',
            "src/twice.inc": "s_nop 1\n",
            "src/sub/outer.inc": '.include "inner.inc"\n',
            "src/sub/inner.inc": "\n.if BAD\nv_bogus\n.endif\nv_mov_b32 v0, vcc_low\n",
            "src/data.bin": "12345",
            "a folder/far.inc": "s_nop 2\n.if BAD\ns_mov_b32 s0\n.endif\n",
            "more/other.inc": "s_nop 3\n",
        }
    )
    options = ["--file", "src/k.s", "-I", "a folder", "-Imore", "--toolchain", toolchain]
    (entry,) = judged(*options, "--defsym", "BAD=0", "--encoding")
    assert places(entry["diagnostics"])[0] == ("src/sub/inner.inc", 5, "v_mov_b32 v0, vcc_low")
    assert {item["file"]: item["bytes"][:5] for item in entry["encodings"] if "file" in item} == {
        "src/twice.inc": "01 00",
        "src/sub/inner.inc": "ff 02",
        "a folder/far.inc": "02 00",
        "more/other.inc": "03 00",
    }
    (entry,) = judged(*options, "--defsym", "BAD=1", status=1)
    assert places(entry["diagnostics"]) == [
        ("src/sub/inner.inc", 3, "v_bogus"),
        ("a folder/far.inc", 3, "s_mov_b32 s0"),
    ]


def test_the_assemblers_own_search_order_comes_before_the_sources_folder():
    folders = [".", "first", "second", "src"]
    write({f"{name}/x.inc": f"s_nop {at}" for at, name in enumerate(folders)})
    write({"src/k.s": '.include "x.inc"'})
    for at, name in enumerate(folders):
        (entry,) = judged("--file", "src/k.s", "-I", "first", "-I", "second", "--encoding")
        assert entry["encodings"][0]["bytes"] == f"0{at} 00 80 bf"
        Path(name, "x.inc").unlink()


@each("toolchain", BACK_ENDS)
def test_a_missing_include_is_bad_input(toolchain):
    write({"k.s": '.include "a.inc"\nits_macro\n', "a.inc": '\n.include "gone.inc"\n'})
    for command in ("asm", "spell"):
        done = capsctl(command, "gfx90a", "--file", "k.s", "--toolchain", toolchain, status=2)
        assert "line 2 of 'a.inc' includes 'gone.inc'" in done.stderr
        assert "rejected" not in done.stdout
    lines = ['.incbin "gone"', '.irp x,gone\n.include "\\x"\n.endr', "s_nop 0"]
    entries = judged(*lines, "--toolchain", toolchain, status=2)
    assert [entry["accepted"] for entry in entries] == [None, None, True]
    assert all("includes 'gone'" in entry["error"] for entry in entries[:2])


def test_more_includes_than_the_usual_limit_of_descriptors():
    write({f"{n}.inc": "s_nop 0\n" for n in range(1500)})
    write({"k.s": "".join(f'.include "{n}.inc"\n' for n in range(1500))})
    assert len(judged("--file", "k.s", "--encoding")[0]["encodings"]) == 1500


def test_instructions_and_spell_reach_into_includes():
    write(
        {
            "src/k.s": '.include "a.inc"\nds_load_b32 v0, v[R]\n',
            "src/a.inc": '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"\n.if BAD\nv_bogus\n.endif\n',
        }
    )
    options = ["--file", "src/k.s", "--defsym", "R=1", "--defsym"]
    (entry,) = judged(*options, "BAD=0", "--instructions", target="gfx1102")
    assert entry["accepted"]
    done = capsctl("spell", "gfx90a", *options, "BAD=1", status=1)
    assert done.stdout == '.include "a.inc"\nds_read_b32 v0, v[R]\n'
    assert "src/a.inc:3: invalid instruction  | v_bogus" in done.stderr


@each("toolchain", [*BACK_ENDS, LIBLLVM[15]])
def test_defsyms_reach_plain_lines_and_no_cache(toolchain):
    lines = ["v_mov_b32 v[R], N", "v_mov_b32 v[R+255], 0", "s_nop 0"]
    options = ["--toolchain", toolchain, "--encoding", "--defsym=N=-0x10", "--defsym", "R=9"]
    together = judged(*lines, *options, "--defsym", "R=010", status=1)
    assert together[0]["encodings"][0]["bytes"] == "d0 02 10 7e"
    assert together[1] == judged(lines[1], *options, "--defsym", "R=8", status=1)[0]
    assert judged(lines[1], *options, "--defsym", "R=0")[0]["accepted"]
    assert not judged(lines[1], *options[:3], status=1)[0]["accepted"]


@pytest.mark.parametrize("version", [15, 22])
def test_a_defsym_can_be_set_again_only_where_the_assembler_allows_it(version):
    write({"k.s": "s_mov_b32 s0, X\n.set X, 2\n"})
    flags = "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a --defsym X=1".split()
    status = run(f"llvm-mc-{version}", *flags, "k.s").returncode
    assert status == (version == 22)
    judged("--file", "k.s", "--defsym", "X=1", "--toolchain", LIBLLVM[version], status=status)


@pytest.mark.parametrize(
    "option",
    [
        *(f"--defsym={text}" for text in ("X", "X=", "=1", "X=1+1", "X=09", "a b=1", f"X={2**63}")),
        *(f"--feature={text}" for text in ("", "+", "+help", "+a b")),
    ],
)
def test_a_malformed_option_is_bad_input(option):
    done = capsctl("asm", "gfx90a", "s_nop 0", option, status=2)
    assert option[2:].partition("=")[0] in done.stderr and not done.stdout


@each("toolchain", [*BACK_ENDS, *OLDER, LIBLLVM_23, CLANG_23])
def test_a_feature_changes_the_verdict_and_an_unknown_one_is_bad_input(toolchain):
    lines = ["v_dot2_f32_f16 v0, v1, v2, v3", "s_nop 0", "--toolchain", toolchain]

    def accepted(*options, status):
        entries = judged(*lines, *options, target="gfx900", status=status)
        return [entry["accepted"] for entry in entries]

    # Later versions moved the instruction to a feature of its own.
    name = "dot7-insts" if toolchain in (COMGR, *OLDER[:2]) else "dot10-insts"
    assert accepted(status=1) == [False, True]
    assert accepted("--feature", f"+{name}", status=0) == [True, True]
    assert accepted("--feature", name, "--feature", f"-{name}", status=1) == [False, True]
    done = capsctl("asm", "gfx900", *lines, "--feature", f"+{name},+bogus", status=2)
    assert "has no feature 'bogus'" in done.stderr and "accepted" not in done.stdout


@each("toolchain", [LIBLLVM[19], "clang-19", CONDA_COMGR["6.3.3"]])
def test_a_feature_reaches_the_round_trip(toolchain):
    options = [TRUE16, "--toolchain", toolchain, "--verify"]
    (entry,) = judged(*options, "--feature", "+real-true16", target="gfx1100")
    assert "v1.h" in entry["encodings"][0]["disassembly"]
    judged(*options, target="gfx1100", status=1)


def test_spell_knows_an_instruction_that_a_feature_brings():
    line = "v_dot2_f32_f16 v0, v1, v2, v3"
    capsctl("spell", "gfx900", line, status=1)
    assert capsctl("spell", "gfx900", line, "--feature", "+dot10-insts").stdout == line + "\n"


def test_a_wrapper_that_drops_features_gives_no_verdict(tmp_path):
    body = 'for a; do shift; case $a in -mattr=*) ;; *) set -- "$@" "$a";; esac; done'
    wrapper = script(tmp_path / "llvm-mc", body + '\nexec llvm-mc-22 "$@"')
    options = ["--feature", "-real-true16", "--toolchain", wrapper]
    (entry,) = judged(TRUE16, *options, target="gfx1100", status=3)
    assert entry["accepted"] is None and "cannot be given features" in entry["error"]


def test_no_option_reaches_the_daemon(daemon):
    given = {"includeDirs": ["."], "defsyms": ["R=1"], "features": ["+xnack"]}
    for name, value in given.items():
        for method, target in (("Assemble", "targets"), ("Spell", "target")):
            arguments = {target: "gfx90a", "lines": ["s_nop 0"], name: value}
            assert daemon.connect().error(method, **arguments) == ("InvalidParameter", name)
    judged("s_nop 0")
    before = daemon.counters()["misses"]
    judged("v_mov_b32 v[R], 0", "--defsym", "R=1")
    judged("s_nop 5", "--feature", "+xnack")
    assert daemon.counters()["misses"] == before


@pytest.mark.unsanitized
def test_the_options_in_python(libcaps):
    write({"src/near.inc": '.include "far.inc"', "more/far.inc": "v_mov_b32 v[R], 0"})
    options = {"name": "src/k.s", "include_dirs": [Path("more")], "defsyms": {"R": 1}}
    toolchain = libcaps.Toolchain()
    source = '.include "near.inc"\nds_read_b32 v0, v1\n'
    answer = toolchain.assemble("gfx90a", source=source, features=["+xnack"], **options)
    assert answer["targets"]["gfx90a"][0]["accepted"], json.dumps(answer)
    assert toolchain.spell(source.replace("read", "load"), "gfx90a", **options)["text"] == source
    with pytest.raises(libcaps.BadInput, match="near.inc"):
        toolchain.assemble("gfx90a", source=source)


@each("toolchain", [LIBLLVM[22], "clang-15"])
def test_a_wavefrontsize_feature_is_the_wave_size(toolchain):
    lines = ["v_cmp_eq_u32 vcc_lo, v0, v1", "v_cmp_eq_u32 vcc, v0, v1"]

    def printed(command, *options):
        done = run(CAPSCTL, command, "gfx1030", *lines, *options, "--toolchain", toolchain)
        return done.returncode, done.stdout, done.stderr

    for command in ("asm", "spell"):
        by_wave = printed(command, "--wave", "64")
        assert by_wave != printed(command)
        for features in ("+wavefrontsize64", "-wavefrontsize32,+wavefrontsize64"):
            assert printed(command, "--feature", features) == by_wave


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("gfx1030 --wave 32 --feature +wavefrontsize64", "conflicts with the wave size 32"),
        ("gfx1030 --wave 64 --feature -wavefrontsize64", "conflicts with the wave size 64"),
        ("gfx1030 --feature +wavefrontsize32,+wavefrontsize64", "conflicts with +wavefrontsize32"),
        ("gfx942 --feature +wavefrontsize32", "gfx942 has no wave size 32"),
    ],
)
def test_wave_sizes_that_cannot_hold_are_bad_input(arguments, words):
    for command in ("asm", "spell"):
        assert words in capsctl(command, *arguments.split(), "s_endpgm", status=2).stderr
