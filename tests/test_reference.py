"""Against the answers and facts in ../shared."""

import json
import sys
import tarfile

import pytest
from harness import (
    CLANG_23,
    COMGR,
    CONDA_COMGR,
    LIBLLVM,
    LIBLLVM_23,
    PYTHON_PATH,
    SHARED,
    each,
    needs_llvm_23,
    needs_shared,
    result,
    run,
)

pytestmark = needs_shared

LLVM_OF = {COMGR: 15}
for version, library in LIBLLVM.items():
    LLVM_OF |= dict.fromkeys([library, f"clang-{version}", f"llvm-mc-{version}"], version)
# comgr 6.0.2 is LLVM 17, which has no file of its own and agrees with 19.
LLVM_OF |= dict.fromkeys(CONDA_COMGR.values(), 19)

TENSILE_ONLY = {"HasDirectToLdsDest", "HasDirectToLdsNoDest", "KernargPreloading"} | {
    f"HasMFMA_{name}" for name in ("bf16_original", "constSrc", "vgpr", "i8_908", "i8_940")
}


def reference(name):
    return json.loads((SHARED / "reference" / name).read_text())


@each("toolchain", LLVM_OF)
def test_every_cell_is_rocisas(toolchain):
    expected = reference(f"rocisa-llvm{LLVM_OF[toolchain]}.json")["targets"]
    if "gfx1251" in expected:
        expected["gfx1251"]["archCaps"]["DeviceLDS"] = expected["gfx1250"]["archCaps"]["DeviceLDS"]
    shown = result("show", "all", "--toolchain", toolchain)
    if shown["toolchain"]["kind"] == "comgr":
        assert len(shown["targets"]) >= 24
    else:
        assert shown["targets"].keys() == expected.keys()
    for target, sections in shown["targets"].items():
        for section, keys in expected[target].items():
            ours = {k: v for k, v in sections[section].items() if k not in TENSILE_ONLY}
            assert json.dumps(ours, sort_keys=True) == json.dumps(keys, sort_keys=True), target


@each("toolchain", [LIBLLVM_23, CLANG_23])
def test_llvm_23_differs_from_the_reference_of_22_only_where_it_is_known_to(toolchain):
    expected = reference("rocisa-llvm22.json")["targets"]
    shown = result("show", *expected, "--toolchain", toolchain)["targets"]
    differences = {
        (target, key, shown[target][section][key])
        for target, sections in expected.items()
        for section, keys in sections.items()
        for key, value in keys.items()
        if shown[target][section][key] != value and (target, key) != ("gfx1251", "DeviceLDS")
    }
    # LLVM 23 refuses rocisa's spelling of the conversion, and adds gfx1251's f64 WMMA.
    assert differences == {
        ("gfx1250", "HasCvtFP8toF16", 0),
        ("gfx1251", "HasCvtFP8toF16", 0),
        ("gfx1251", "HasWMMA_V3_f64", 1),
    }


@needs_llvm_23
@pytest.mark.unsanitized
def test_the_library_and_the_clang_of_llvm_23_agree_on_every_target():
    library, clang = (result("show", "all", "--toolchain", name) for name in (LIBLLVM_23, CLANG_23))
    assert library["targets"] == clang["targets"] and "gfx1310" in clang["targets"]


def test_tensiles_extra_keys():
    published = reference("tensile-published.json")
    shown = result("show", *published, "--toolchain", LIBLLVM[22])["targets"]
    assert len(shown) == 17
    for target, keys in published.items():
        for key in TENSILE_ONLY:
            assert shown[target]["asmCaps"][key] == keys[key], (target, key)


@pytest.mark.unsanitized
def test_stinkytofus_own_suite_passes(tmp_path):
    (tmp_path / "stinkytofu.py").write_text("from libcaps import *")
    suite = SHARED / "reference/stinkytofu_test_comgr.py"
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", suite]
    done = run(*command, env={"PYTHONPATH": f"{tmp_path}:{PYTHON_PATH}"}, check=True)
    assert " 32 passed" in done.stdout


def test_matrix_instructions_agree_with_amds_calculator():
    def our_type(name):
        if name.startswith("amd_"):
            return name.removeprefix("amd_") + "_fnuz"
        return name if name == "fp8" else name.replace("fp", "f").replace("int", "i")

    for architecture in reference("matrix-instructions.json")["architectures"].values():
        for listed in result("matrix", *architecture["targets"])["targets"].values():
            ours = {item["mnemonic"]: item for item in listed}
            assert ours.keys() == {item["mnemonic"] for item in architecture["instructions"]}
            for theirs in architecture["instructions"]:
                item = ours[theirs["mnemonic"]]
                for fact in ("m", "n", "k", "blocks", "cycles", "sparse"):
                    assert item[fact] == theirs[fact], (item["mnemonic"], fact)
                for mine, other in (
                    ("aType", "a_type"),
                    ("bType", "b_type"),
                    ("dType", "out_type"),
                ):
                    assert item[mine] == our_type(theirs[other])
                assert item["registerAlignment"] * 4 == theirs["register_alignment_bytes"]
                for registers in item["registers"].values():
                    registers.pop("index", None)
                assert item["registers"] == theirs["registers"], item["mnemonic"]


@each("tree", ["vega10-old-kernel", "mi210-x8", "mi300x-cpx", "mixed-six-gpu", "rx7900xtx"])
def test_recorded_topologies(tree, tmp_path):
    expected = json.loads((SHARED / "kfd/expected.json").read_text())[tree]
    with tarfile.open(SHARED / "kfd" / f"{tree}.tar.gz") as archive:
        archive.extractall(tmp_path / tree)
    found = result("devices", "--sysroot", tree)
    assert found["cards"] == expected["physical_cards"]
    assert len(found["devices"]) == expected["gpu_node_count"]
    names = {"deviceId": "device_id", "computeUnits": "cus", "waveSize": "wave_size"}
    names |= {"maxWavesPerSimd": "max_waves_per_simd", "ldsBytes": "lds_bytes"}
    names |= {"vramBytes": "vram_bytes"} | {n: n for n in ("node", "target", "xccs", "pci", "card")}
    for device, gpu in zip(found["devices"], expected["gpus"]):
        assert {theirs: device[ours] for ours, theirs in names.items()} == {
            theirs: gpu[theirs] for theirs in names.values()
        }
        if "sramecc" in device["targetId"]:
            assert device["targetId"].endswith("+") == gpu["sramecc_bit"]
    native = result("targets", "native", env={"CAPS_SYSROOT": tree})["targets"]
    assert sorted(native) == sorted(expected["targets"])
