import json
import multiprocessing
from collections import namedtuple

import pytest
from harness import COMGR, LIBLLVM, python, result, script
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
