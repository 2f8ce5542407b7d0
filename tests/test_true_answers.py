"""Bare keys, newer toolchains and near misses, as each interface gives them."""

import json
import os
import pty

import pytest
from harness import (
    C_CLIENT,
    CAPSCTL,
    LIBLLVM,
    LIBLLVM_23,
    capsctl,
    get,
    needs_llvm_23,
    result,
    run,
    script,
)

NEW = ["--toolchain", LIBLLVM_23]
TWO_VALUES = [
    ("gfx950", "archCaps.HasFP8_OCP", 0, 1),
    ("gfx1100", "asmCaps.v_fmac_f16", 0, 1),
    ("gfx1100", "archCaps.LDSBankCount", 64, 32),
    ("gfx1200", "asmCaps.HasClusterBarrier", 1, 0),
]


@pytest.mark.parametrize("target, qualified, rocisas, true", TWO_VALUES)
def test_a_bare_key_is_true_everywhere(target, qualified, rocisas, true, daemon, tmp_path):
    section, key = qualified.split(".")
    assert (get(target, key), get(target, qualified)) == (true, rocisas)
    assert run(C_CLIENT, LIBLLVM[22], target, key).stdout.startswith(f"{true},")
    reply = daemon.connect().call("Get", target=target, key=key)
    assert (reply["key"], reply["value"]) == (key, true)
    assert (target in result("targets", "--with", key)["targets"]) == bool(true)
    shown = result("show", target)
    assert (shown["bare"][target][key], shown["targets"][target][section][key]) == (true, rocisas)
    rows = [line.split() for line in capsctl("show", target).stdout.splitlines()]
    assert rows.index(["bare", key, str(true)]) + 1 == rows.index(
        [section, f"{key}*", str(rocisas)]
    )
    explained = result("explain", target, key)
    assert (explained["value"], explained["other"]["value"]) == (true, rocisas)
    assert result("explain", target, qualified)["other"]["value"] == true
    (tmp_path / "s.json").write_text(capsctl("snapshot", target).stdout)
    assert get(target, key, "--snapshot", "s.json") == true
    assert get(target, qualified, "--snapshot", "s.json") == rocisas


def test_a_fact_of_a_device_is_an_error_that_says_what_to_ask():
    for command in ("get gfx942 NumXCD", "explain gfx942 NumXCD", "targets gfx942 --with NumXCD"):
        done = capsctl(*command.split(), status=3)
        assert "capsctl devices" in done.stderr and done.stdout == ""
    assert get("gfx942", "archCaps.NumXCD") == 8 and result("show", "gfx942")["notKnown"] == {}


def test_known_errors_of_the_assembler_are_left_out():
    false = "v_wmma_f32_16x16x16_f16"
    capsctl("has", "gfx1250", false, status=1)
    assert false not in capsctl("isa", "gfx1250").stdout.split()
    having = result("targets", "--with", false)["targets"]
    assert "gfx1201" in having and "gfx1250" not in having
    capsctl("asm", "gfx1250", f"{false} v[0:7], v[8:11], v[12:15], v[0:7]")


@pytest.mark.parametrize("name", ["HasMFMA", "hasmfma", "MaxVmcnt", "HasMFAM", "HasWMMA_V9"])
def test_a_key_is_never_an_instruction_that_is_missing(name):
    assert "key" in capsctl("has", "gfx942", name, status=2).stderr


@pytest.mark.parametrize("name", ["sdot4", "amdgcn_sdot4"])
def test_a_builtins_short_name_is_never_an_instruction_that_is_missing(name):
    assert "__builtin_amdgcn_sdot4?" in capsctl("has", "gfx942", name, status=2).stderr


def test_an_empty_list_of_targets_says_why():
    done = capsctl("targets", "gfx950", "--supported", "--toolchain", "clang-19", status=1)
    assert "gfx950 is left out: the toolchain does not know it" in done.stderr


def test_a_misspelt_mnemonic_is_bad_input_and_a_newer_one_is_a_no(tmp_path):
    (tmp_path / "s.json").write_text(capsctl("snapshot", "gfx942", "--isa").stdout)
    for source in ([], ["--snapshot", "s.json"]):
        done = capsctl("has", "gfx942", "s_nop", "v_fmac_f23", *source, status=2)
        assert "did you mean v_fmac_f32?" in done.stderr and done.stdout == ""
        done = capsctl("targets", "gfx942", "--with", "v_fmac_f23", *source, status=2)
        assert "did you mean v_fmac_f32?" in done.stderr
    old = ["--toolchain", LIBLLVM[15]]
    capsctl("has", "gfx90a", "v_mfma_f32_16x16x128_f8f6f4", *old, status=1)
    capsctl("targets", "--with", "s_set_vgpr_msb", *old, status=1)
    capsctl("asm", "gfx942", "v_fmac_f23 v0, v1, v2", status=1)


def test_a_snapshot_through_a_wrapper_denies_nothing_real(tmp_path):
    wrapper = script(tmp_path / "llvm-mc", 'exec llvm-mc-22 "$@"')
    made = capsctl("snapshot", "gfx1250", "--isa", "--toolchain", wrapper, env={"PATH": "/usr/bin"})
    (tmp_path / "s.json").write_text(made.stdout)
    frozen = ["--snapshot", "s.json"]
    capsctl("has", "gfx1250", *capsctl("isa", "gfx1250").stdout.split(), *frozen)
    capsctl("has", "gfx1250", "v_mfma_f32_4x4x1f32", *frozen, status=1)
    assert "wrapper" in capsctl("has", "gfx1250", "v_of_llvm_24", *frozen, status=3).stderr
    assert not result("isa", "gfx1250", *frozen)["complete"]
    assert result("check", "s.json")["same"]


@needs_llvm_23
def test_a_newer_toolchain_loses_no_target():
    added = ["gfx1154", "gfx1170", "gfx1171", "gfx1172", "gfx1310"]
    assert result("diff", LIBLLVM[22], LIBLLVM_23, status=1)["targetsAdded"] == added
    shown = result("show", "all", *NEW)
    assert list(shown["notKnown"]) == list(shown["derived"]) == ["gfx1310"]
    assert "archCaps.HasWave32" in shown["notKnown"]["gfx1310"]
    assert "hardware.vgprsPerSimdWave32" in shown["derived"]["gfx1310"]
    assert shown["targets"]["gfx1310"]["archCaps"] == {}
    assert get("gfx1310", "HasWave32", *NEW) == get("gfx1250", "HasCvtFP8toF16", *NEW) == 1
    assert get("gfx1250", "asmCaps.HasCvtFP8toF16", *NEW) == 0
    capsctl("get", "gfx1310", "archCaps.HasWave32", *NEW, status=3)
    assert result("get", "gfx1310", "vgprsPerSimdWave32", *NEW)["derived"]
    assert result("explain", "gfx1310", "vgprsPerSimdWave32", *NEW)["source"] == LIBLLVM_23
    found = result("occupancy", "gfx1310", "--vgprs", "200", *NEW)
    assert (found["wavesPerSimd"], found["toolchain"]["path"]) == (7, LIBLLVM_23)
    refused = capsctl("occupancy", "gfx1310", "--vgprs", "96", "--lds", "1024", *NEW, status=3)
    assert "the limit that registers set can still be told" in refused.stderr
    assert result("occupancy", "gfx1170", "--vgprs", "200")["wavesPerSimd"] == 4
    changes = result("diff", "gfx1201", "gfx1310", *NEW, status=1)["changes"]
    assert next(c for c in changes if c["key"] == "archCaps.NoSDWA")["notKnown"]


def test_a_processor_outside_the_catalogue_is_checked_against_the_toolchain():
    shown = result("show", "gfx700")
    assert shown["targets"]["gfx700"]["asmCaps"]["v_mac_f32"] == 1
    assert (
        "archCaps.DeviceLDS" in shown["notKnown"]["gfx700"] and get("gfx700", "DeviceLDS") == 65536
    )
    assert "has no xnack" in capsctl("show", "gfx700:xnack+", status=2).stderr


def test_a_family_is_the_members_that_the_toolchain_knows():
    done = capsctl("show", "gfx115X-all", "--json")
    assert list(json.loads(done.stdout)["targets"]) == ["gfx1150", "gfx1151", "gfx1152", "gfx1153"]
    assert "leaves out gfx1154" in done.stderr
    assert "warnings" not in result("snapshot", "gfx115X-all")
    assert "gfx1154" in result("targets", "gfx115X-all", env={"ROCM_PATH": "/none"})["targets"]
    done = capsctl("show", "gfx120X-all", "--toolchain", LIBLLVM[15], status=3)
    assert "no member of gfx120X-all" in done.stderr and "libLLVM.so.22.1" in done.stderr


def test_targets_with_a_named_toolchain():
    named = ["--toolchain", "clang-22"]
    assert capsctl("targets", "gfx940").stdout == "gfx940\n"
    assert "libLLVM.so.19.1" in capsctl("targets", "gfx940", *named, status=3).stderr
    assert capsctl("targets", "gfx940", "gfx942", "--format=flags", *named, status=3).stdout == ""
    listed = ["gfx940", "gfx1250:sramecc+", "gfx942:xnack-", "MI210", "--supported", *named]
    assert capsctl("targets", *listed, "--format", "cmake").stdout == "gfx942:xnack-;gfx90a\n"
    flags = capsctl("targets", *listed, "--format", "flags").stdout
    assert flags == "--offload-arch=gfx942:xnack-\n--offload-arch=gfx90a\n"
    capsctl("targets", "gfx900;gfx900:xnack-")
    capsctl("targets", "gfx900;gfx900:xnack-", "--format", "flags", status=2)
    capsctl("targets", "gfx942", "--supported", "--toolchain", "/bin/false", status=3)


def test_a_product_may_be_quoted_or_not():
    for words in (["Radeon RX 7900 XTX"], "radeon rx 7900 xtx".split(), ["", "gfx1100"]):
        assert capsctl("targets", *words).stdout == "gfx1100\n"
    assert "gfx9010" in capsctl("targets", "RX 7900 XTX", "gfx9010", status=2).stderr


ATOMICS = {
    "hasAtomicAddF32": "global_atomic_add_f32",
    "hasAtomicAddF64": "global_atomic_add_f64",
    "hasAtomicPkAddF16": "global_atomic_pk_add_f16",
    "hasAtomicPkAddBf16": "global_atomic_pk_add_bf16",
    "hasAtomicMinMaxF32": "global_atomic_fmin",
    "hasAtomicMinMaxF64": "global_atomic_fmin_x2 global_atomic_min_f64",
    "hasLdsAtomicAddF32": "ds_add_f32",
    "hasLdsAtomicAddF64": "ds_add_f64",
    "hasLdsAtomicPkAdd": "ds_pk_add_bf16",
    "fp8Format": "v_cvt_pk_fp8_f32",
}


@pytest.mark.unsanitized
def test_the_tables_of_atomics_agree_with_the_assembler():
    def having(*names):
        return {t for name in names for t in result("targets", "--with", name)["targets"]}

    for key, mnemonics in ATOMICS.items():
        assert having(key) == having(*mnemonics.split()), key
    add = "global_atomic_add_f32 v0, v[2:3], v1, off "
    lines = [add + returning for returning in ("glc", "sc0", "th:TH_ATOMIC_RETURN")]
    verdicts = result("asm", "all", *lines, status=1)["targets"]
    returning = {t for t, three in verdicts.items() if any(v["accepted"] for v in three)}
    assert having("hasAtomicAddF32Return") == returning


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb") as screen:
        run("sh", "-c", f'exec "$@" >{os.ttyname(theirs)}', "-", CAPSCTL, *arguments, check=True)
        os.write(theirs, b"\0")
        os.close(theirs)
        text = b""
        while not text.endswith(b"\0"):
            text += screen.read1()
    return text.decode()[:-1].splitlines()


def test_a_summary_has_no_table_without_rows():
    assert not any(line.startswith("TARGET") for line in on_terminal("show", "gfx942"))


def test_differences_in_rocisas_values_show_that_the_chips_agree():
    rows = capsctl("show", "gfx1250", "gfx1251", "--differences", "--keys", "HasEccHalf").stdout
    assert [row.split() for row in rows.splitlines()[3:5]] == [
        ["bare", "HasEccHalf", "1", "1"],
        ["archCaps", "HasEccHalf*", "1", "0"],
    ]


def test_a_summary_does_not_guess_a_family_that_a_snapshot_lacks(tmp_path):
    snapshot = json.loads(capsctl("snapshot", "gfx942").stdout)
    del snapshot["targets"]["gfx942"]["hardware"]["cdnaGeneration"]
    (tmp_path / "s.json").write_text(json.dumps(snapshot))
    assert "  family    ?" in on_terminal("show", "gfx942", "--snapshot", "s.json")


def test_on_a_terminal_show_is_one_screen():
    lines = on_terminal("show", "gfx942", "gfx1100")
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    for words in ("MI300X", "CDNA 3", "RDNA 3", "256 AGPRs", "64 KiB", "fp8_fnuz", "libLLVM 22"):
        assert any(words in line for line in lines), words
    assert len(on_terminal("show", "gfx110X-all")) < 10
    rows = [line.split()[:2] for line in on_terminal("show", "gfx942", "--keys", "hasmfma_F")]
    assert ["asmCaps", "HasMFMA_f8"] in rows and len(rows) < 10
    assert "no key matches" in capsctl("show", "gfx942", "--keys", "nothing", status=2).stderr
