"""Occupancy, matrix instructions and the audit."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import COMGR, CONDA_COMGR, LIBLLVM, LIBLLVM_23, capsctl, each, needs_llvm_23
from harness import result, run


def llc_occupancy(target, wave, clobbers):
    """For each kernel: its counts of VGPRs, AGPRs and SGPRs, and llc's waves per SIMD."""
    module = 'attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }\n'
    for number, registers in enumerate(clobbers):
        constraints = ",".join(f"~{{{register}}}" for register in registers)
        module += f"define amdgpu_kernel void @k{number}() #0 {{\n"
        module += f'call void asm sideeffect "", "{constraints}"()\nret void\n}}\n'
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr=+wavefrontsize{wave}", "-O1"]
    text = run("llc-22", *flags, input=module, check=True).stdout
    kernels = text.split("; Kernel info:")[1:]
    assert len(kernels) == len(clobbers)
    names = ("NumVgprs", "NumAgprs", "TotalNumSgprs", "Occupancy")
    return [
        [int([*re.findall(rf"; {n}: (\d+)", kernel), 0][0]) for n in names] for kernel in kernels
    ]


@pytest.mark.unsanitized
def test_occupancy_equals_llc_for_every_register_count(libcaps):
    def compare(case):
        target, wave, hardware = case
        clobbers = [[f"v{last}"] for last in range(hardware["addressableVgprs"])]
        clobbers += [
            ["v0", f"s{last}"] for last in range(60, 90 if hardware["fixedSgprs"] else 102)
        ]
        clobbers += [
            [f"v{n * 7 % 250}", f"a{n}"] for n in range(0, hardware["addressableAgprs"], 3)
        ]
        for vgprs, agprs, sgprs, waves in llc_occupancy(target, wave, clobbers):
            ours = libcaps.occupancy(target, vgprs, agprs, sgprs, wave=wave).wavesPerSimd
            assert ours == waves, (target, wave, vgprs, agprs, sgprs)

    cases = [
        (target, wave, sections["hardware"])
        for target, sections in result("show", "all")["targets"].items()
        for wave in (32, 64)
        if sections["hardware"][f"hasWave{wave}"]
    ]
    with ThreadPoolExecutor(2) as pool:
        assert len(list(pool.map(compare, cases))) == 59


@pytest.mark.parametrize(
    "arguments, waves, workgroups, limit",
    [
        ("gfx1100 --vgprs 8 --lds 13000 --workgroup 128", 9, 9, "lds"),
        ("gfx1100 --vgprs 8 --lds 13000", 16, 8, "hardware"),
        ("gfx950 --vgprs 8 --lds 32768", 4, 4, "lds"),
        ("gfx942 --vgprs 8 --lds 65536 --workgroup 64", 1, 1, "lds"),
        ("gfx942 --vgprs 130 --agprs 128", 1, 1, "vgprs"),
        ("gfx908 --vgprs 8 --agprs 128", 2, 2, "agprs"),
        ("gfx900 --vgprs 8 --sgprs 102", 7, 7, "sgprs"),
        ("gfx900 --vgprs 8 --workgroup 1024", 8, 2, "workgroup"),
        ("gfx1030 --vgprs 96 --wave 64", 5, 5, "vgprs"),
        ("gfx1100 --vgprs 8 --lds 40000 --workgroup 256", 6, 3, "lds"),
        ("gfx1100 --vgprs 8 --lds 40000 --workgroup 256 --cu-mode", 4, 1, "lds"),
        ("gfx1010 --vgprs 8 --workgroup 64 --cu-mode", 16, 16, "workgroup"),
        ("gfx942 --vgprs 8 --lds 32768 --cu-mode", 2, 2, "lds"),
    ],
)
def test_what_limits_occupancy(arguments, waves, workgroups, limit):
    found = result("occupancy", *arguments.split(), "--toolchain", "/needs/none")
    assert (found["wavesPerSimd"], found["workgroups"], found["limitedBy"]) == (
        waves,
        workgroups,
        limit,
    )


@pytest.mark.parametrize(
    "arguments, waves, ending",
    [
        ("gfx1030 --vgprs 96 --cu-mode --workgroup 512", "10 waves", "workgroups of 512 reach 8"),
        ("gfx942 --vgprs 96 --workgroup 1024", "5 waves", "workgroups of 1024 reach 4"),
        ("gfx1100 --vgprs 168", "9 waves", "figure; whole workgroups of 256 reach 8"),
        ("gfx942 --vgprs 96", "5 waves", "; 5 workgroups fit"),
        ("gfx942 --vgprs 8 --lds 65536 --workgroup 64", "1 wave", "; 1 workgroup fits"),
    ],
)
def test_the_line_says_when_whole_workgroups_reach_fewer_waves(arguments, waves, ending):
    line = capsctl("occupancy", *arguments.split()).stdout
    assert line.startswith(f"{waves} per SIMD") and line.endswith(ending + "\n")
    reached = ending.split()[-1] if "reach" in ending else waves.split()[0]
    assert result("occupancy", *arguments.split())["reachedWavesPerSimd"] == int(reached)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("gfx942 --vgprs 257", "257 VGPRs, and the limit is 256"),
        ("gfx1100 --vgprs 8 --agprs 1", "1 AGPRs, and the limit is 0"),
        ("gfx942 --vgprs 8 --sgprs 120", "120 SGPRs"),
        ("gfx1100 --vgprs 8 --lds 65537", "bytes of LDS"),
        ("gfx942 --vgprs 8 --workgroup 2048", "work-items"),
        ("gfx900 --vgprs 128 --workgroup 1024", "16 waves in a workgroup"),
        ("gfx1250 --vgprs 8 --wave 64", "no wave size 64"),
        ("gfx942 --vgprs -1", "whole number"),
        ("gfx942", "--vgprs is missing"),
    ],
)
def test_a_kernel_that_cannot_launch_is_an_error(arguments, words):
    assert words in capsctl("occupancy", *arguments.split(), status=2).stderr


def test_llvm_mc_accepts_every_example():
    listed = result("matrix", "all")["targets"]
    counts = {target: len(items) for target, items in listed.items()}
    assert [counts[t] for t in ("gfx900", "gfx942", "gfx950", "gfx1250")] == [0, 46, 68, 43]
    for target, items in listed.items():
        for wave in items[0]["examples"] if items else []:
            examples = {item["mnemonic"]: item["examples"][wave] for item in items}
            assert examples.pop("v_wmma_f64_16x16x4_f64", None) is None  # new in LLVM 23
            lines = "\n".join(examples.values())
            flags = [f"-mcpu={target}", f"-mattr=+{wave.replace('wave', 'wavefrontsize')}"]
            run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", *flags, input=lines, check=True)


def test_the_list_is_the_chips_whatever_the_toolchain():
    def names(toolchain):
        items = result("matrix", "gfx90a", "--toolchain", toolchain)["targets"]["gfx90a"]
        return [item["mnemonic"] for item in items]

    assert names(COMGR) == names("clang-22") and len(set(names(COMGR))) == 27
    assert (
        "does not know gfx950" in capsctl("matrix", "gfx950", "--toolchain", COMGR, status=3).stderr
    )


def test_dtype():
    def names(target, dtype):
        return [
            i["mnemonic"] for i in result("matrix", target, "--dtype", dtype)["targets"][target]
        ]

    assert names("gfx942", "xf32") == ["v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32"]
    assert names("gfx950", "xf32") == []
    assert len(names("gfx942", "f8")) == 16 and len(names("gfx950", "FP6")) == 4
    assert names("gfx1100", "int8") == ["v_wmma_i32_16x16x16_iu8"]
    assert "v_wmma_f32_32x16x128_f4" in names("gfx1250", "f4")
    assert "they are f64" in capsctl("matrix", "gfx942", "--dtype", "f17", status=2).stderr
    assert "a1 b1 c4 d4" in capsctl("matrix", "gfx942", "--dtype", "f32").stdout


@each("toolchain", [*LIBLLVM.values(), COMGR, "llvm-mc-19", *CONDA_COMGR.values()])
def test_the_tables_pass_their_audit(toolchain):
    audited = result("audit", "--toolchain", toolchain)
    assert audited["targets"] >= 24 and audited["differences"] == audited["staleErrors"] == []
    assert "v_fmac_f16" in [probe["key"] for probe in audited["deadProbes"]]
    if toolchain == COMGR:  # Debian 12's, or Debian 13's
        assert len(audited["knownErrors"]) == {"2.4": 5, "2.6": 6}[audited["toolchain"]["version"]]


@needs_llvm_23
def test_the_matrix_instructions_of_llvm_23s_processors():
    listed = result("matrix", "gfx1154 gfx1170 gfx1251", "--toolchain", LIBLLVM_23)["targets"]
    assert {target: len(items) for target, items in listed.items()} == {
        "gfx1154": 6,
        "gfx1170": 22,
        "gfx1251": 44,
    }
    assert all(all(item["examples"].values()) for items in listed.values() for item in items)
    for target in ("gfx1310", "gfx13-generic"):
        done = capsctl("matrix", target, "--toolchain", LIBLLVM_23, status=3)
        assert "are not known" in done.stderr


@needs_llvm_23
def test_llvm_23_passes_the_audit():
    audited = result("audit", "--toolchain", LIBLLVM_23)
    assert audited["same"] and audited["targets"] == 43
    assert ["SWMMAC" in error["reason"] for error in audited["knownErrors"]] == [True]
    assert "gfx1310" in audited["notes"][0]
