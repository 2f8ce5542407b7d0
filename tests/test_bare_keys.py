"""A bare key gives the fact that its name states, and is hard to fool."""

import json
from fnmatch import fnmatchcase

import pytest
from harness import LIBLLVM, LIBLLVM_23, capsctl, get, needs_llvm_23, python, script

pytestmark = pytest.mark.unsanitized

DIFFERING = """
v_fmac_f16 v_pk_fmac_f16 v_dot4_i32_i8 HasAdd_PC_i64 HasCvtFP8toF16 HasGLTr* HasLDSTr*
HasClusterBarrier HasFP8_OCP HasXCDSplitL2 HasPartialOOB LdsGranularity LDSBankCount MaxWavesPerSimd
PhysicalMaxSgpr PhysicalMaxVgpr PhysicalMaxVgprCU NumXCD CacheLineBytes v_fma_f16
""".split()

# rocisa's tables match exact versions, and so overlook each of these twins of a chip.
TWINS = {"gfx940": "gfx942", "gfx941": "gfx942", "gfx1172": "gfx1170", "gfx1251": "gfx1250"}
CHIP_FACTS = """
HasEccHalf Waitcnt0Disabled HasAccCD ArchAccUnifiedRegs CrosslaneWait TransOpWait SDWAWait
DSLow16NotPreserve VOP3ByteSel WmmaArbStallBitOffset MaxSgprPreload HasInvWbDevFences
RequiresXCntForVolatileVMEM DefaultScopeIsCULocal
""".split()

# rocisa tries these in wave64, and gfx13 has them only in wave32.
DIFFERING_ON_GFX13 = ["HasCvtScalePk8??8F32", "HasScaleSRPk8Cvt"]

DIFFERENCES = """
import json
toolchain = libcaps.Toolchain({path!r})
differences = []
for target, sections in {shown!r}.items():
    for section, keys in sections.items():
        for key, value in keys.items():
            try:
                bare = toolchain.get(target, key)
            except (libcaps.NoAnswer, libcaps.Absent):
                bare = None
            if bare != value:
                differences.append((target, key))
json.dump(differences, open("differences.json", "w"))
"""


@pytest.mark.parametrize("path", [*LIBLLVM.values(), pytest.param(LIBLLVM_23, marks=needs_llvm_23)])
def test_only_keys_with_a_caveat_differ_from_their_sections(path, tmp_path):
    shown = json.loads(capsctl("show", "all", "--json", "--toolchain", path).stdout)
    names = ("asmCaps", "archCaps", "regCaps", "asmBugs", "toolchainCaps", "hardware")
    sections = {t: {name: entry[name] for name in names} for t, entry in shown["targets"].items()}
    (tmp_path / "compare.py").write_text(DIFFERENCES.format(path=path, shown=sections))
    python("exec(open('compare.py').read())", check=True, cwd=tmp_path)
    differences = json.loads((tmp_path / "differences.json").read_text())
    assert ["gfx1100", "v_fmac_f16"] in differences
    for target, key in differences:
        allowed = DIFFERING + (DIFFERING_ON_GFX13 if target.startswith("gfx13") else [])
        allowed += CHIP_FACTS if target in TWINS else []
        assert any(fnmatchcase(key, pattern) for pattern in allowed), (target, key)
        assert key in shown["caveats"], (target, key)


@pytest.mark.parametrize(
    "target, key, section, bare, compatible",
    [
        ("gfx1100", "v_fmac_f16", "asmCaps", 1, 0),
        ("gfx942", "v_fmac_f16", "asmCaps", 0, 0),
        ("gfx803", "v_fma_f16", "asmCaps", 1, 0),
        ("gfx1251", "MaxSgprPreload", "archCaps", 32, 16),
        ("gfx942", "v_pk_fmac_f16", "asmCaps", 1, 0),
        ("gfx908", "v_dot4_i32_i8", "asmCaps", 1, 0),
        ("gfx1250", "HasAdd_PC_i64", "asmCaps", 1, 0),
        ("gfx1250", "HasGLTr8B64", "asmCaps", 1, 0),
        ("gfx950", "HasLDSTrB96B6", "asmCaps", 1, 0),
        ("gfx1201", "HasClusterBarrier", "asmCaps", 0, 1),
        ("gfx1250", "HasClusterBarrier", "asmCaps", 1, 1),
        ("gfx1251", "HasPartialOOB", "asmCaps", 0, 1),
        ("gfx950", "HasFP8_OCP", "archCaps", 1, 0),
        ("gfx942", "HasFP8_OCP", "archCaps", 0, 0),
        ("gfx942", "HasXCDSplitL2", "archCaps", 1, 0),
        ("gfx950", "LdsGranularity", "archCaps", 1280, 256),
        ("gfx1030", "MaxWavesPerSimd", "archCaps", 16, 10),
        ("gfx1100", "PhysicalMaxVgpr", "regCaps", 1536, 512),
        ("gfx900", "PhysicalMaxVgpr", "regCaps", 256, 512),
    ],
)
def test_the_two_values(target, key, section, bare, compatible):
    assert (get(target, key), get(target, f"{section}.{key}")) == (bare, compatible)


@pytest.mark.parametrize(
    "twin, toolchain",
    [
        ("gfx940", LIBLLVM[19]),
        ("gfx941", LIBLLVM[19]),
        ("gfx1251", LIBLLVM[22]),
        pytest.param("gfx1172", LIBLLVM_23, marks=needs_llvm_23),
    ],
)
def test_a_twin_that_rocisa_overlooks_has_its_chips_facts(twin, toolchain):
    for key in CHIP_FACTS:
        values = [get(target, key, "--toolchain", toolchain) for target in (twin, TWINS[twin])]
        assert values[0] == values[1], key


@pytest.mark.parametrize("path", [*LIBLLVM.values(), pytest.param(LIBLLVM_23, marks=needs_llvm_23)])
def test_a_key_with_the_name_of_an_instruction_says_whether_it_exists(path):
    entries = json.loads(capsctl("snapshot", "all", "--isa", "--toolchain", path).stdout)["targets"]
    mnemonics = {name for entry in entries.values() for name in entry["isa"]}
    for target, entry in entries.items():
        values = entry["asmCaps"] | entry["bare"]
        assert len(mnemonics & values.keys()) > 10
        for key in mnemonics & values.keys():
            assert values[key] == (key in entry["isa"]), (target, key)


@needs_llvm_23
def test_a_spelling_that_llvm_23_dropped_leaves_the_bare_key_set():
    assert get("gfx1250", "asmCaps.HasCvtFP8toF16", "--toolchain", LIBLLVM_23) == 0
    assert get("gfx1250", "HasCvtFP8toF16", "--toolchain", LIBLLVM_23) == 1


def lapsed(folder, edit):
    """An assembler to which each line that sed's `edit` changes is wrongly spelt."""
    body = f"""case "$*" in *help*|*--version*) exec llvm-mc-22 "$@";; esac
sed -E '{edit}' | exec llvm-mc-22 "$@" """
    return script(folder / "llvm-mc", body)


def test_no_instruction_is_lost_when_its_operands_lapse(tmp_path):
    wrapper = lapsed(tmp_path, r"s/^((v|ds|global|tensor)_.*[^ ])$/\1 lapsed:1/")
    for target, keys in {
        "gfx950": ["HasMFMA", "HasMFMA_f8f6f4", "HasLDSTr", "v_pk_fma_f32", "HasExplicitCO"],
        "gfx1250": ["HasWMMA", "HasWMMA_V3", "HasSWMMAC", "HasTDM", "HasGlobalPrefetch"],
    }.items():
        for key in keys:
            assert get(target, f"asmCaps.{key}", "--toolchain", wrapper) == 0
            assert get(target, key, "--toolchain", wrapper) == 1
    assert get("gfx950", "ExplicitCO", "--toolchain", wrapper) == 1
    assert get("gfx950", "HasWMMA", "--toolchain", wrapper) == 0


@pytest.mark.parametrize(
    "edit, target, key",
    [
        ("s/ glc$/ lapsed/", "gfx90a", "HasGLCModifier"),
        ("s/TH_LOAD_NT/LAPSED/", "gfx1201", "HasTHModifier"),
        ("s/offen/lapsed/", "gfx942", "HasDirectToLds"),
        ("s/vmcnt/lapsed/", "gfx942", "MaxVmcnt"),
        ("s/^v_wmma.*/& lapsed/", "gfx1100", "HasWMMA_V1"),
        ("s/^v_mfma.*/& lapsed/", "gfx90a", "HasMFMA_vgpr"),
        ("s/^.amdhsa_next_free_sgpr.*//", "gfx1250", "KernargPreloading"),
    ],
)
def test_a_form_whose_spelling_lapsed_is_not_known(edit, target, key, tmp_path):
    wrapper = lapsed(tmp_path, edit)
    assert get(target, f"asmCaps.{key}", "--toolchain", wrapper) == 0
    assert "not known" in capsctl("get", target, key, "--toolchain", wrapper, status=3).stderr
