import json
import multiprocessing
import warnings
from collections import namedtuple

import pytest
from harness import (
    COMGR,
    LIBLLVM,
    LIBLLVM_23,
    ROOT,
    needs_llvm_23,
    python,
    result,
    script,
    stand_in,
)
from sysroots import RX7900, make_sysroot

pytestmark = pytest.mark.unsanitized


def test_stinkytofus_names(libcaps):
    caps = libcaps.getHardwareCaps([9, 0, 10])
    assert caps["asmCaps"]["HasMFMA"] == 1 and caps["asmBugs"]["ExplicitCO"] is True
    caps["asmCaps"].clear()
    assert libcaps.getHardwareCaps((9, 0, 10))["asmCaps"]["HasMFMA"] == 1
    assert libcaps.probeToolchainCaps("gfx1250") == {"VgprMsbMode": libcaps.VgprMsbMode.MSB16}
    assert libcaps.tryAssemble("v_cmp_eq_u32 vcc, v0, v1", "gfx1100", wave=64) is True
    assert libcaps.tryAssemble("s_nop 0\0v_bogus", "gfx942") is False


def test_has_comgr_support(libcaps, tmp_path):
    assert libcaps.hasComgrSupport() is True and libcaps.hasComgrSupport(COMGR) is True
    assert libcaps.hasComgrSupport(LIBLLVM[22]) is False
    assert libcaps.hasComgrSupport(tmp_path / "libamd_comgr.so") is False


def test_each_error_has_its_class(libcaps):
    toolchain = libcaps.Toolchain()
    with pytest.raises(ValueError, match="did you mean gfx90a"):
        libcaps.getHardwareCaps("gfx9010")
    with pytest.raises(libcaps.BadInput, match="name one"):
        libcaps.getHardwareCaps("gfx110X-all")
    with pytest.raises(libcaps.BadInput):
        libcaps.occupancy("gfx942", vgprs=2**32 + 8)
    with pytest.raises(libcaps.Absent):
        toolchain.get("gfx1250", "MaxVmcnt")
    with pytest.raises(libcaps.NoAnswer) as caught:
        toolchain.show(["gfx942", "gfx940"])
    assert caught.value.status == "UnsupportedTarget" and "gfx942" in caught.value.result["targets"]


def test_the_map_that_tensilelite_wants(libcaps):
    IsaVersion = namedtuple("IsaVersion", "major minor patch")
    infos = libcaps.makeIsaInfoMap([IsaVersion(9, 4, 2), (11, 0, 0), "gfx90a:xnack-"], "clang-19")
    assert list(infos) == [(9, 4, 2), (11, 0, 0), (9, 0, 10)] and next(iter(infos)).minor == 4
    expected = result("show", "gfx1100", "--toolchain", "clang-19")["targets"]["gfx1100"]
    for section in ("asmCaps", "archCaps", "regCaps", "asmBugs"):
        assert getattr(infos[11, 0, 0], section) == expected[section]
    assert len(libcaps.makeIsaInfoMap("all")) == 38


def test_every_operation(libcaps, tmp_path):
    toolchain = libcaps.Toolchain()
    assert toolchain.has("gfx1100", "v_fmac_f16") and toolchain.isa("gfx942", "s_no?") == ["s_nop"]
    assert toolchain.targets(having=["HasMFMA_f8f6f4"]) == ["gfx950"]
    assert toolchain.explain("gfx942", "HasMFMA") == result("explain", "gfx942", "HasMFMA")
    assert toolchain.matrix([9, 4, 2], "f64")[0]["aType"] == "f64" and toolchain.audit()["same"]
    assert toolchain.spell("v_add_u32 v0, v1, v2", "gfx1030", "gfx900")["changes"]
    assert "CAPS_gfx942_HasMFMA" in toolchain.export("gfx942", "cmake")
    (path := tmp_path / "s.json").write_text(json.dumps(toolchain.snapshot("gfx942")))
    assert (
        toolchain.check(path)["same"] and libcaps.diff(path, LIBLLVM[19], targets="gfx942")["same"]
    )
    assert libcaps.Toolchain(snapshot=path).get("gfx942", "HasMFMA") == 1
    assert libcaps.occupancy("gfx942", vgprs=128) == (4, 4, "vgprs")
    assert libcaps.devices(make_sysroot(tmp_path, RX7900))["devices"][0]["target"] == "gfx1100"
    assert libcaps.toolchains()[0]["path"] == toolchain.show("gfx942")["toolchain"]["path"]


def test_the_functions_follow_the_toolchain_and_a_handle_does_not(libcaps, patchable, monkeypatch):
    def has_smulhi():
        return libcaps.getHardwareCaps("gfx942")["asmCaps"]["HasSMulHi"]

    monkeypatch.setenv("CAPS_TOOLCHAIN", str(patchable.library))
    handle = libcaps.Toolchain()
    assert has_smulhi() == handle.get("gfx942", "HasSMulHi") == 1
    patchable.set_has_smulhi(0, in_place=False)
    assert has_smulhi() == 0 and handle.get("gfx942", "HasSMulHi") == 1 and not handle.is_current()
    with pytest.raises(libcaps.NoAnswer, match="was replaced"):
        handle.get("gfx90a", "HasSMulHi")
    monkeypatch.delenv("CAPS_TOOLCHAIN")
    assert has_smulhi() == 1


def test_a_mended_toolchain_answers_the_next_call(libcaps, tmp_path):
    wrapper = script(tmp_path / "clang", f'[ -e {tmp_path}/mended ] && exec clang-22 "$@"')
    with pytest.raises(libcaps.NoAnswer):
        libcaps.tryAssemble("s_nop 0", "gfx942", wrapper)
    (tmp_path / "mended").touch()
    assert libcaps.tryAssemble("s_nop 0", "gfx942", wrapper)


def test_a_pool_of_forked_processes(libcaps):
    assert libcaps.tryAssemble("s_nop 0", "gfx942")
    questions = [(f"s_mov_b32 s{number}, 0", "gfx942") for number in range(90, 120)]
    with multiprocessing.get_context("fork").Pool(4) as pool:
        assert pool.starmap(libcaps.tryAssemble, questions) == [True] * 12 + [False] * 18


def test_it_prints_nothing_and_works_with_closed_streams(tmp_path):
    code = """import os
for number in range(3): os.close(number)
for name in ("", "clang-22", "%s"):
    assert libcaps.tryAssemble("s_nop 0", "gfx90a", name)
    assert not libcaps.tryAssemble("s_branch nowhere", "gfx90a", name)
os._exit(7)"""
    assert python(code % COMGR).returncode == 7
    done = python(code.replace("range(3)", "()") % COMGR)
    assert (done.returncode, done.stdout, done.stderr) == (7, "", "")


def test_the_first_releases_program_works():
    python((ROOT / "tests/released/programs/generator.py.txt").read_text(), check=True)


def test_get_gives_the_true_value_and_the_maps_give_rocisas(libcaps):
    toolchain = libcaps.Toolchain()
    assert toolchain.get("gfx950", "HasFP8_OCP") == 1
    assert toolchain.get("gfx950", "archCaps.HasFP8_OCP") == 0
    assert toolchain.caps("gfx950")["archCaps"]["HasFP8_OCP"] == 0
    assert libcaps.getHardwareCaps("gfx950")["archCaps"]["HasFP8_OCP"] == 0
    assert libcaps.makeIsaInfoMap("gfx950")[9, 5, 0].archCaps["HasFP8_OCP"] == 0
    keys = {key.name: key for key in libcaps.keys()}
    assert keys["HasFP8_OCP"].section == "archCaps" and keys["ldsBanks"].bareMeaning is None
    caveats = {name: key.caveat for name, key in keys.items() if key.caveat}
    assert caveats == toolchain.show("gfx950")["caveats"]
    assert keys["HasFP8_OCP"].bareMeaning == toolchain.explain("gfx950", "HasFP8_OCP")["meaning"]
    assert {name for section in toolchain.caps("gfx950").values() for name in section} <= set(keys)


def test_a_note_is_in_a_whole_result_and_otherwise_a_warning(libcaps):
    toolchain, family = libcaps.Toolchain(), "gfx115X-all"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert "leaves out gfx1154" in toolchain.show(family)["warnings"][0]
    for ask in (
        lambda: toolchain.targets(family),
        lambda: toolchain.snapshot(family),
        lambda: toolchain.export(family, "cmake"),
        lambda: libcaps.makeIsaInfoMap(family),
    ):
        with pytest.warns(libcaps.CapsWarning, match="leaves out gfx1154") as caught:
            answer = ask()
        assert [warning.filename for warning in caught] == [__file__]
    assert list(answer) == [(11, 5, stepping) for stepping in range(4)]


@needs_llvm_23
def test_a_map_is_whole_or_an_error(libcaps):
    with pytest.raises(libcaps.NoAnswer, match="not known for gfx1310") as caught:
        libcaps.makeIsaInfoMap([(9, 4, 2), (13, 1, 0)], LIBLLVM_23)
    assert caught.value.status == "NotKnown" and list(caught.value.result) == [(9, 4, 2)]
    with pytest.raises(libcaps.NoAnswer, match="not known for gfx1310"):
        libcaps.getHardwareCaps("gfx1310", LIBLLVM_23)
    assert libcaps.Toolchain(LIBLLVM_23).get("gfx1310", "hasWave32") == 1


@needs_llvm_23
def test_workgroups_that_are_not_known_are_none(libcaps, monkeypatch):
    monkeypatch.setenv("CAPS_TOOLCHAIN", str(LIBLLVM_23))
    assert libcaps.occupancy("gfx1310", vgprs=64).workgroups is None
    generic = libcaps.makeIsaInfoMap("gfx11-generic", LIBLLVM_23)["gfx11-generic"]
    assert generic.asmCaps["HasWMMA"] == generic.archCaps["HasWave32"] == 1


def test_an_early_stepping_never_hides_its_processor_in_a_map(libcaps, tmp_path):
    # No released LLVM knows gfx1250-strict, so a wrapper gives that name to gfx1251.
    rename = 'for word; do shift; set -- "$@" "${word/gfx1250-strict/gfx1251}"; done'
    (wrapper := tmp_path / "llvm-mc").write_text(
        f"""#!/bin/bash
        {rename}
        set -o pipefail; exec 3>&1
        llvm-mc-22 "$@" 2>&1 >&3 | sed s/gfx1251/gfx1250-strict/ >&2"""
    )
    wrapper.chmod(0o755)
    assert list(libcaps.makeIsaInfoMap("gfx1250-strict", wrapper)) == [(12, 5, 0)]
    both = libcaps.makeIsaInfoMap(["gfx1250-strict", "gfx1250"], wrapper)
    assert list(both) == ["gfx1250-strict", (12, 5, 0)]


@pytest.mark.parametrize("kind", ["script", "program"])
def test_nothing_that_a_wrapper_said_is_kept(kind, libcaps, tmp_path):
    inner = tmp_path / "inner"
    script(inner, 'exec llvm-mc-22 "$@"')
    wrapper = inner
    if kind == "program":
        wrapper = stand_in("launcher.c", tmp_path / "llvm-mc", f'-DPROGRAM="{inner}"')
    script(inner, f'[ -e {tmp_path}/broken ] || exec llvm-mc-22 "$@"')
    toolchain = libcaps.Toolchain(wrapper)
    questions = (toolchain.caps, lambda target: libcaps.getHardwareCaps(target, wrapper))
    for ask in questions:
        assert ask("gfx942")["asmCaps"]["HasMFMA"] == 1
    (tmp_path / "broken").touch()
    for ask in questions:
        with pytest.raises(libcaps.NoAnswer):
            ask("gfx942")


def test_a_real_toolchains_sections_are_asked_for_once(libcaps, monkeypatch):
    first = libcaps.getHardwareCaps("gfx942")
    monkeypatch.setattr(libcaps._toolchain, "call", None)
    assert libcaps.getHardwareCaps("gfx942") == first


def test_keywords_change_the_answer(libcaps, tmp_path):
    toolchain = libcaps.Toolchain()
    expected = result("occupancy", "gfx1100", "--vgprs", "8", "--lds", "40000", "--cu-mode")
    fit = libcaps.occupancy("gfx1100", 8, lds=40000, cu_mode=True)
    assert fit == tuple(map(expected.get, fit._fields))
    assert fit != libcaps.occupancy("gfx1100", 8, lds=40000)
    assert toolchain.targets("gfx940 gfx942", supported=True) == ["gfx942"]
    assert toolchain.targets("gfx90a MI300X", format="cmake") == "gfx90a;gfx942\n"
    toolchain.check(tmp_path / "baseline.json", "gfx942", update=True, isa=True)
    assert libcaps.Toolchain(snapshot="baseline.json").has("gfx942", "s_nop")
    with pytest.raises(libcaps.BadInput):
        toolchain.try_assemble("s_nop 0", "gfx1100", wave=2**32 + 64)


def test_options_take_the_place_of_variables(libcaps, daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPS_SOCKET", "none")
    monkeypatch.setenv("CAPS_TIMEOUT", "0.001")
    served = libcaps.Toolchain(socket=daemon.socket.name)
    local = libcaps.Toolchain("llvm-mc-22", timeout=30, cache_dir="chosen")
    monkeypatch.chdir("tmp")
    assert served.call("Status")["answeredBy"] == "daemon" and served.get("gfx942", "HasMFMA")
    assert local.get("gfx942", "HasMFMA") == 1
    assert local.call("Status")["cache"]["path"].startswith(f"{tmp_path}/chosen/")
    monkeypatch.delenv("CAPS_TIMEOUT")
    with pytest.raises(libcaps.NoAnswer, match="no answer in 50 ms"):
        libcaps.Toolchain(script(tmp_path / "clang", "exec sleep 9"), timeout=0.05).version
    flags = ["-shared", "-fPIC", "-I/usr/include/libdrm", "-DHANGS"]
    monkeypatch.setenv("CAPS_DRM_LIBRARY", stand_in("drm.c", tmp_path / "libdrm.so", *flags))
    sysroot = make_sysroot(tmp_path / "root", RX7900)
    found = libcaps.Toolchain(timeout=0.2).call("Devices", sysroot=sysroot)
    assert "no answer in 200 ms" in found["warnings"][0]
    for timeout in (0, -1, float("nan"), 2**32):
        with pytest.raises(libcaps.BadInput, match="not a number of seconds"):
            libcaps.Toolchain(timeout=timeout)
