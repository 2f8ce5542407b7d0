"""has, isa and spell."""

import json
import sys

import pytest
from harness import BACK_ENDS, COMGR, LIBLLVM, ROOT, capsctl, each, result, run, script


@each("toolchain", BACK_ENDS)
def test_has_tells_three_cases_apart(toolchain):
    names = ["V_FMAC_F16", "s_endpgm", "v_add_f32_e64", "v_mfma_f32_4x4x1f32", "v_bogus"]
    found = result("has", "gfx1030", *names, "--toolchain", toolchain, status=1)
    statuses = [entry["status"] for entry in found["targets"]["gfx1030"]]
    assert statuses == ["exists"] * 3 + ["notOnThisGpu", "noSuchInstruction"]


@pytest.mark.parametrize("toolchain", [LIBLLVM[22], "clang-22"])
def test_an_instruction_of_wave32_is_not_there_in_wave64(toolchain):
    wave64 = ["--wave", "64", "--toolchain", toolchain]
    capsctl("has", "gfx1100", "v_dual_mov_b32", "--toolchain", toolchain)
    found = result("has", "gfx1100", "v_dual_mov_b32", "s_nop", *wave64, status=1)["targets"]
    assert [entry["status"] for entry in found["gfx1100"]] == ["notOnThisGpu", "exists"]
    capsctl("targets", "gfx1100", "--with", "v_dual_fmac_f32", *wave64, status=1)
    assert "no wave size 7" in capsctl("has", "gfx942", "s_nop", "--wave", "7", status=2).stderr


def test_has_is_true_whatever_the_key_of_that_name_says():
    assert capsctl("get", "gfx1100", "asmCaps.v_fmac_f16").stdout == "0\n"
    assert capsctl("has", "gfx1100", "v_fmac_f16").stdout.split() == [
        "gfx1100",
        "v_fmac_f16",
        "yes",
    ]
    for text in ("v_mov_b32 v0, v1", ".end"):
        assert "not a mnemonic" in capsctl("has", "gfx1100", text, status=2).stderr


@pytest.mark.parametrize("target, fewest", [("gfx942", 1181), ("gfx1100", 1445), ("gfx1250", 1676)])
def test_isa_lists_what_the_assembler_confirms(target, fewest):
    listed = capsctl("isa", target).stdout.split()
    assert len(listed) >= fewest and listed == sorted(set(listed))
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}"]
    complaints = run("llvm-mc-22", *flags, input="\n".join(listed) + "\n").stderr
    assert "not supported" not in complaints and "invalid instruction" not in complaints


def test_isa_is_the_same_through_each_back_end_and_filters():
    lists = [result("isa", "gfx90a", "--toolchain", t) for t in (LIBLLVM[15], "clang-15", COMGR)]
    assert lists[0]["targets"] == lists[1]["targets"] == lists[2]["targets"]
    assert (
        capsctl("isa", "gfx1250", "V_WMMA_SCALE_*_F4").stdout == "v_wmma_scale_f32_32x16x128_f4\n"
    )
    assert capsctl("isa", "gfx900", "mfma", status=1).stdout == ""


def test_isa_says_when_its_candidates_came_from_elsewhere(tmp_path):
    wrapper = script(tmp_path / "llvm-mc", 'exec llvm-mc-19 "$@"')
    found = result("isa", "gfx942", "--toolchain", wrapper)
    direct = result("isa", "gfx942", "--toolchain", LIBLLVM[19])
    assert direct["complete"] and not found["complete"]
    assert set(found["targets"]["gfx942"]) >= set(direct["targets"]["gfx942"])


LDS_LOAD = "v36, s[24:27], s28 offen offset:0 lds"


@pytest.mark.parametrize(
    "arguments, line, expected",
    [
        ("gfx900 --from gfx803", "v_add_u32 v0, vcc, v1, v2", "v_add_co_u32 v0, vcc, v1, v2"),
        ("gfx1030 --from gfx900", "v_add_u32_e64 v0, v1, v2", "v_add_nc_u32_e64 v0, v1, v2"),
        ("gfx803", "v_sub_co_u32 v0, vcc, v1, v2", "v_sub_u32 v0, vcc, v1, v2"),
        ("gfx900", "V_ADD_NC_U32 v0, v1, v2", "V_ADD_U32 v0, v1, v2"),
        ("gfx900", "v_add_u32 v0, v1, v2", "v_add_u32 v0, v1, v2"),
        ("gfx1030 --wave 64", "v_add_co_u32_e32 v0, vcc, v1, v2", "v_add_co_u32 v0, vcc, v1, v2"),
        ("gfx90a", "buffer_load_b32 v1, off, s[4:7], 0", "buffer_load_dword v1, off, s[4:7], 0"),
        ("gfx942", "ds_load_2addr_b32 v[0:1], v2", "ds_read2_b32 v[0:1], v2"),
        (
            "gfx90a",
            "v_mfma_f32_4x4x4_16b_bf16 a[0:3], v[0:1], v[2:3], a[0:3]",
            "v_mfma_f32_4x4x4bf16_1k a[0:3], v[0:1], v[2:3], a[0:3]",
        ),
        ("gfx90a", f"buffer_load_b32 v40, {LDS_LOAD}", f"buffer_load_dword {LDS_LOAD}"),
    ],
)
def test_spell(arguments, line, expected):
    assert capsctl("spell", *arguments.split(), line).stdout == expected + "\n"
    assert capsctl("spell", *arguments.split(), expected).stdout == expected + "\n"


def test_spell_adds_the_destination_that_an_old_assembler_wants():
    line = f"buffer_load_dword {LDS_LOAD}"
    spelt = capsctl("spell", "gfx90a", line, "--toolchain", "llvm-mc-14").stdout
    assert spelt == f"buffer_load_dword v0, {LDS_LOAD}\n"


@pytest.mark.parametrize(
    "arguments, line, words",
    [
        ("gfx1030", "v_add_u32 v0, v1, v2", "say with --from"),
        ("gfx803", "v_add_nc_u32 v0, v1, v2", "no equivalent on gfx803"),
        ("gfx803 --from gfx900", "v_add_u32 v0, v1, v2", "no equivalent on gfx803"),
        (
            "gfx908 --from gfx942",
            "v_mfma_f32_32x32x4_2b_bf16 a[0:31], v[0:1], v[2:3], 0",
            "no equiv",
        ),
        ("gfx942", "ds_load_b32 v0, s1", "no equivalent"),
    ],
)
def test_spell_changes_no_meaning(arguments, line, words):
    done = capsctl("spell", *arguments.split(), "s_nop 0", line, status=1)
    assert done.stdout == f"s_nop 0\n{line}\n"
    assert "line 2: " in done.stderr and words in done.stderr


SOURCE = (
    b"\xef\xbb\xbf; caf\xe9: ds_load_b32\r\n"
    b".set data, 4\r\n"
    b".macro fetch to\r\n\t%s v[\\to], v1\r\n.endm\r\n"
    b".macro ds_store_b32 unused:vararg\r\n.endm\r\n"
    b"loop:   %s   v[data],v2   // stays\r\n"
    b"\r\n"
    b".if 0\r\n  ds_load_b64 v[0:1], v2\r\n.endif\r\n"
    b"  fetch 3\r\n  ds_store_b32 v0, v1\r\n"
    b"  /* a\r\n  ds_load_b32 */ %s v0, v1 /* b */\r\n"
    b"  s_cbranch_scc1 loop"
)


@each("toolchain", BACK_ENDS)
def test_spell_keeps_every_other_byte_of_a_file(toolchain):
    before, after = (SOURCE % ((name,) * 3) for name in (b"ds_load_b32", b"ds_read_b32"))
    for source in (before, after):
        arguments = ["gfx90a", "--file", "-", "--toolchain", toolchain]
        assert capsctl("spell", *arguments, input=source, text=False).stdout == after


def test_spell_a_compilers_kernel(kernel, tmp_path):
    assert capsctl("spell", "gfx942", "--file", kernel).stdout == kernel.read_text()
    spelt = result("spell", "gfx90a", "--file", kernel, status=1)
    assert "v_mfma_f32_16x16x4f32" in [change["to"].split()[0] for change in spelt["changes"]]
    (tmp_path / "spelt.s").write_text(spelt["text"])
    judged = result("asm", "gfx90a", "--file", "spelt.s", "--instructions", status=1)
    rejected = {item["line"] for item in judged["targets"]["gfx90a"][0]["diagnostics"]}
    assert rejected == {problem["line"] for problem in spelt["problems"]}


def test_every_name_in_the_spelling_rules_is_real():
    code = "import json, pathlib, spellings as s\n"
    code += "print(json.dumps(s.expand_spellings(pathlib.Path('spellings.json'))))"
    rules = json.loads(
        run(sys.executable, "-B", "-c", code, cwd=ROOT / "probes", check=True).stdout
    )
    names = sorted({name for meaning in rules["meanings"] for name in meaning["names"]})
    answers = result("has", "gfx803,gfx90a,gfx942,gfx950,gfx1100,gfx1200", *names, status=1)[
        "targets"
    ]
    real = {
        entry["mnemonic"] for entries in answers.values() for entry in entries if entry["exists"]
    }
    assert len(names) > 400 and real == set(names)
