"""What the worker finds out about a toolchain: constants, its triple, and if it is a wrapper."""

import re

import pytest
from harness import (
    BUILD,
    CLANG_23,
    COMGR,
    CONDA_COMGR,
    LIBLLVM,
    LIBLLVM_23,
    each,
    get,
    needs_llvm_23,
    result,
    run,
    script,
    stand_in,
)

FILE_SIZES = {f"{key}Wave{wave}" for key in ("vgprsPerSimd", "vgprGranule") for wave in (32, 64)}
EVERY_CONSTANT = FILE_SIZES | set(
    """addressableAgprs addressableSgprs addressableVgprs agprsShareVgprFile fixedSgprs hasWave32
    hasWave64 ldsBytesPerWorkgroup maxWorkgroupSize sgprsPerSimd sramecc vgprTupleAlignment
    wavesPerSimd xnack""".split()
)


def derive(toolchain, processors):
    """The unit test compares each derived constant with the catalogue, and prints their names."""
    env = {"TOOLCHAIN": toolchain, "PROCESSORS": processors}
    return run(BUILD / "tests/test-internals", "--no-skip", "--test-case=derived*", env=env)


def left_out(toolchain, processors):
    done = derive(toolchain, processors)
    assert done.returncode == 0, done.stdout
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("gfx")]
    return {row[0]: EVERY_CONSTANT - set(row[1:]) for row in rows}


@pytest.mark.unsanitized
@each(
    "toolchain",
    [LIBLLVM[19], "/usr/bin/clang-22", "/usr/bin/llvm-mc-22"]
    + [f"{CONDA_COMGR['6.3.3']}/lib/libamd_comgr.so.2"],
)
def test_every_back_end_derives_every_constant(toolchain):
    assert left_out(toolchain, "gfx90a gfx1100") == {"gfx90a": set(), "gfx1100": set()}


@each("toolchain", [LIBLLVM[22], LIBLLVM_23])
def test_a_constant_in_doubt_is_left_out(toolchain):
    assert left_out(toolchain, "gfx802 gfx1250 gfx9-4-generic") == {
        "gfx802": {"wavesPerSimd", "sgprsPerSimd"},
        "gfx1250": {"xnack", "sramecc"},
        "gfx9-4-generic": {"vgprsPerSimdWave64", "vgprGranuleWave64", "ldsBytesPerWorkgroup"}
        | ({"sgprsPerSimd"} if toolchain == LIBLLVM_23 else set()),
    }


@pytest.mark.unsanitized
def test_old_toolchains_leave_out_the_register_file_that_they_understate():
    assert left_out(LIBLLVM[15], "gfx1100") == {"gfx1100": FILE_SIZES}
    assert left_out(COMGR, "gfx908") == {"gfx908": set()}


def clang_with_code_generator(path, body):
    return script(path, f'case "$*" in *"-x ir"*) {body}; exit;; esac\nexec clang-22 "$@"')


@pytest.mark.unsanitized
@pytest.mark.parametrize("body", ["exit 0", "kill -SEGV $$", 'clang-22 "$@" | head -c 99999'])
def test_a_broken_code_generator_gives_no_constants(body, tmp_path):
    done = derive(clang_with_code_generator(tmp_path / "clang", body), "gfx90a")
    assert "THREW exception: the toolchain" in done.stdout and "values:" not in done.stdout


@pytest.mark.unsanitized
def test_occupancies_that_no_register_file_explains_give_no_sizes(tmp_path):
    body = 'clang-22 "$@" | sed "s/Occupancy: 3/Occupancy: 7/"'
    missing = left_out(clang_with_code_generator(tmp_path / "clang", body), "gfx90a")["gfx90a"]
    assert {"vgprsPerSimdWave64", "vgprGranuleWave64", "wavesPerSimd"} <= missing


@needs_llvm_23
@pytest.mark.parametrize(
    "complaint",
    ["echo 'error: no subarch' >&2; exit 1", "echo '<unknown>:0: warning: deprecated' >&2"],
    ids=["refuses", "warns"],
)
def test_a_clang_that_no_longer_wants_amdgcn(complaint, tmp_path):
    body = f'case "$*" in *=amdgcn-*) {complaint};; esac\nexec {CLANG_23} "$@"'
    clang = script(tmp_path / "clang", body)
    targets = "gfx90a:xnack+,gfx1100,gfx9-4-generic"
    judged = result("asm", targets, "s_nop 0", "--toolchain", clang)["targets"]
    assert [lines[0]["diagnostics"] for lines in judged.values()] == [[], [], []]
    (probe,) = result("explain", "gfx942", "HasSMulHi", "--toolchain", clang)["probes"]
    assert "--target=amdgpu9.42-amd-amdhsa" in probe["command"]
    assert run("sh", "-c", probe["command"]).returncode == 0


@each("toolchain", ["clang-22", "llvm-mc-22"])
def test_an_older_toolchain_keeps_amdgcn(toolchain):
    (probe,) = result("explain", "gfx942", "HasSMulHi", "--toolchain", toolchain)["probes"]
    assert re.search(r"(target|triple)=amdgcn-amd-amdhsa ", probe["command"])


def test_a_launcher_that_links_libllvm_keeps_no_answers(tmp_path):
    inner = tmp_path / "inner"
    flags = [f'-DPROGRAM="{inner}"', LIBLLVM[22]]
    launcher = stand_in("linked_launcher.c", tmp_path / "clang", *flags)
    for clang, expected in (("clang-19", 0), ("clang-22", 1)):
        inner.unlink(missing_ok=True)
        inner.symlink_to(f"/usr/bin/{clang}")
        assert get("gfx1100", "VOP3v_dot4_i32_i8", "--toolchain", launcher) == expected


@pytest.mark.unsanitized
def test_a_worker_forgets_which_mnemonics_a_wrapper_did_not_know(tmp_path, libcaps):
    inner = tmp_path / "inner"
    toolchain = libcaps.Toolchain(script(tmp_path / "clang", f'exec {inner} "$@"'))
    script(inner, 'sed s/s_mul_hi_u32/s_mul_hi_u33/ | clang-22 "$@"')
    assert toolchain.get("gfx90a", "HasSMulHi") == 0
    script(inner, 'exec clang-22 "$@"')
    assert toolchain.get("gfx942", "HasSMulHi") == 1


@each("toolchain", ["clang-15", "clang-22", "llvm-mc-15", "llvm-mc-22", CLANG_23])
def test_a_program_that_assembles_by_itself_is_cached(toolchain):
    def probed():
        get("gfx90a", "HasMFMA", "--toolchain", toolchain)
        return result("status", "--toolchain", toolchain)["counters"]["probes"]

    assert [probed(), probed()] == [1, 1]


MANY_TARGETS = "gfx803,gfx900,gfx908,gfx90a:xnack-,gfx1010,gfx1030,gfx1031,gfx1100"


@pytest.mark.unsanitized
@each("toolchain", ["clang-15", "llvm-mc-22", CLANG_23])
def test_a_programs_library_says_what_the_program_does(toolchain, tmp_path):
    wrapper = script(tmp_path / toolchain.split("/")[-1], f'exec {toolchain} "$@"')
    lines = ["v_cmp_eq_u32 vcc_lo, v0, v1", "s_branch nowhere", "v_mov_b32 v0, vcc_low"]
    asked = ["asm", MANY_TARGETS, "--wave", "64", *lines, "--toolchain"]
    assert (
        result(*asked, toolchain, status=1)["targets"]
        == result(*asked, wrapper, status=1)["targets"]
    )


@pytest.mark.unsanitized
@pytest.mark.parametrize("mnemonic, agrees", [("s_mul_hi_u32", True), ("s_endpgm", False)])
def test_a_programs_library_is_used_only_if_the_two_agree(mnemonic, agrees, tmp_path):
    inner, log = tmp_path / "inner", tmp_path / "log"
    flags = [f'-DPROGRAM="{inner}"', "-Wl,--no-as-needed", LIBLLVM[22]]
    clang = stand_in("linked_launcher.c", tmp_path / "clang", *flags)
    edits = f"s|/proc/self/exe|{clang}|; s/s_mul_hi_u32/{mnemonic}/"  # to hide the wrapper
    script(inner, f'echo "$*" >> {log}; sed "{edits}" | clang-22 "$@"')
    shown = result("show", MANY_TARGETS, "--toolchain", clang)["targets"]
    assert sum(keys["asmCaps"]["HasSMulHi"] for keys in shown.values()) == (7 if agrees else 0)
    launched_for = set(re.findall(r"-mcpu=(\S+)", log.read_text()))
    assert len(launched_for) <= 3 if agrees else len(launched_for) == 8
