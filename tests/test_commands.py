"""show, get, explain, targets and toolchains, and the command line itself."""

import shutil

import pytest
from harness import BACK_ENDS, CAPSCTL, COMGR, LIBLLVM, capsctl, each, get, result, run


def test_show_puts_targets_side_by_side():
    rows = [line.split() for line in capsctl("show", "gfx1250", "gfx942").stdout.splitlines()]
    assert ["SECTION", "KEY", "gfx942", "gfx1250"] in rows
    assert ["asmCaps", "HasMFMA", "1", "0"] in rows
    assert ["asmCaps", "MaxVmcnt", "63", "-"] in rows
    assert ["asmCaps", "SupportedISA", "1", "1"] in rows


def test_show_can_hide_the_rows_that_agree():
    text = capsctl("show", "gfx942,gfx1250", "--differences").stdout
    assert "HasMFMA " in text and "SupportedISA" not in text and "\x1b" not in text


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("get gfx942 HasMFMa", 2, "did you mean HasMFMA?"),
        ("get gfx9010 HasMFMA", 2, "did you mean gfx90a?"),
        ("get gfx999 HasMFMA", 2, "not a target"),
        ("get gfx1030:xnack- HasMFMA", 2, "has no xnack"),
        ("get gfx110X-all HasWMMA", 2, "name one"),
        ("get gfx1250 MaxVmcnt", 1, "gfx1250 has no MaxVmcnt"),
        ("get gfx1250 HasWMMA --toolchain clang-15", 3, "libLLVM.so.22.1"),
        ("get gfx700 archCaps.DeviceLDS", 3, "does not cover gfx700"),
        ("get gfx11-generic vgprsPerSimdWave32", 3, "disagree"),
        ("get native HasMFMA --sysroot .", 3, "needs a GPU"),
        ("get gfx942", 2, "KEY is missing"),
        ("get gfx942 HasMFMA more", 2, "too many"),
        ("get gfx942 HasMFMA --frob", 2, "no option '--frob'"),
        ("get gfx942 HasMFMA --toolchain", 2, "--toolchain"),
        ("shwo gfx942", 2, "did you mean show?"),
        ("asm gfx942", 2, "nothing to assemble"),
        ("asm gfx942 --wave 32 s_endpgm", 2, "no wave size 32"),
        ("asm gfx942 --wave=wide s_endpgm", 2, "whole number"),
        ("asm gfx942 --file missing.s", 2, "missing.s"),
        ("asm gfx942 --file /dev/zero", 2, "limit of 64 MiB"),
        ("targets --with HasMFMa", 2, "did you mean HasMFMA?"),
        ("targets --with HasMFMA_f65", 2, "did you mean HasMFMA_f64?"),
        ("", 2, "no command"),
    ],
)
def test_errors_name_their_cause_and_print_no_answer(arguments, status, words):
    done = capsctl(*arguments.split(), status=status)
    assert words in done.stderr and done.stdout == ""


def test_get_prints_zero_as_a_value():
    assert capsctl("get", "[9, 0, 10]", "asmCaps.HasWMMA").stdout == "0\n"
    assert result("get", "gfx1250", "VgprMsbMode")["value"] == 2


def test_options_may_come_before_the_command():
    assert (
        capsctl("--toolchain", "clang-19", "--no-cache", "get", "9.4.0", "HasMFMA").stdout == "1\n"
    )


def test_one_unknown_target_does_not_cost_the_others():
    shown = result("show", "gfx90a", "gfx1250", "--toolchain", COMGR, status=3)
    assert list(shown["targets"]) == ["gfx90a"]
    assert shown["errors"][0]["status"] == "UnsupportedTarget"


@each("toolchain", [LIBLLVM[22], LIBLLVM[19], "clang-19", "llvm-mc-22"])
def test_a_generic_target_is_probed_as_itself(toolchain):
    shown = result("show", "gfx9-generic", "gfx906", "--toolchain", toolchain)["targets"]
    assert shown["gfx906"]["asmCaps"]["v_fma_mix_f32"] == 1
    assert shown["gfx9-generic"]["asmCaps"]["v_fma_mix_f32"] == 0


@each("toolchain", BACK_ENDS)
@pytest.mark.parametrize("target, key", [("gfx90a", "HasMFMA"), ("gfx1030", "HasExplicitCO")])
def test_explains_commands_reproduce_its_verdicts(toolchain, target, key):
    explained = result("explain", target, key, "--toolchain", toolchain)
    assert explained["value"] == 1 and explained["meaning"] and explained["rule"]
    env = {"PATH": f"{CAPSCTL.parent}:/usr/bin:/bin"}
    assert run("sh", "-c", explained["command"], env=env).stdout == "1\n"
    assert len(explained["probes"]) == 2
    for probe in explained["probes"]:
        again = run("sh", "-c", probe["command"], env=env)
        assert (again.returncode == 0) == probe["accepted"]
        assert (probe["message"] or "") in again.stdout + again.stderr


def test_targets_are_canonical_without_blanks_or_repeats():
    listed = capsctl("targets", "GFX942;;9.4.2", "gfx120X-all, gfx90a-xnack-").stdout
    assert listed.split() == ["gfx942", "gfx1200", "gfx1201", "gfx90a:xnack-"]
    assert len(result("targets")["targets"]) == 38


def test_targets_with_a_key_or_a_mnemonic():
    assert result("targets", "--with", "HasMFMA_f8")["targets"] == ["gfx942", "gfx950"]
    both = result("targets", "--with", "HasMFMA", "--with", "v_mfma_f32_16x16x8_xf32")
    assert both["targets"] == ["gfx942"]
    assert "gfx1100" in result("targets", "--with", "v_fmac_f16")["targets"]
    assert capsctl("targets", "gfx900", "--with", "HasWMMA", status=1).stdout == ""


def test_toolchains_lists_each_kind_with_the_default_first():
    listed = result("toolchains")["toolchains"]
    assert {toolchain["kind"] for toolchain in listed} == {"comgr", "libLLVM", "clang", "llvm-mc"}
    assert len({toolchain["id"] for toolchain in listed}) == len(listed)
    assert listed[0]["id"] == result("show", "gfx942")["toolchain"]["id"]
    assert listed[0]["id"] in capsctl("toolchains").stdout


def test_the_toolchain_comes_from_the_option_then_the_variables(tmp_path):
    def kind(*arguments, **env):
        return result("get", "gfx90a", "HasMFMA", *arguments, env=env)["toolchain"]["kind"]

    (tmp_path / "rocm/lib").mkdir(parents=True)
    (tmp_path / "rocm/lib/libamd_comgr.so.2").symlink_to(COMGR)
    assert kind() == "libLLVM"
    assert kind(ROCM_PATH="rocm") == "comgr"
    assert kind(ROCM_PATH="rocm", CAPS_TOOLCHAIN="clang-19") == "clang"
    assert kind("--toolchain", shutil.which("llvm-mc-19"), CAPS_TOOLCHAIN="clang-19") == "llvm-mc"
    assert (
        kind("--toolchain", "/usr/lib/llvm-22")
        == kind("--toolchain", "/usr/lib/llvm-15")
        == "libLLVM"
    )
    stale = capsctl("get", "gfx90a", "HasMFMA", env={"ROCM_PATH": "gone"}, status=3)
    assert "ROCM_PATH 'gone'" in stale.stderr
    assert "is empty" in capsctl("show", "gfx90a", "--toolchain", "", status=2).stderr


def test_the_environment_cannot_sway_a_verdict():
    swaying = {"CCC_OVERRIDE_OPTIONS": "+-mwavefrontsize64", "LD_LIBRARY_PATH": "/usr/lib/llvm-19"}
    capsctl("asm", "gfx1100", "v_cmp_eq_u32 vcc_lo, v0, v1", "--toolchain", "clang-22", env=swaying)
    logging = {"AMD_COMGR_REDIRECT_LOGS": "stdout", "AMD_COMGR_SAVE_TEMPS": "1"}
    assert get("gfx90a", "HasMFMA", "--toolchain", COMGR, env=logging) == 1


def test_a_result_that_cannot_be_written_is_an_error():
    done = run("sh", "-c", f"{CAPSCTL} snapshot gfx942 >/dev/full")
    assert done.returncode == 3 and "cannot write the result" in done.stderr


def test_every_command_has_help_under_its_stage():
    groups = [group.splitlines() for group in capsctl("--help").stdout.split("\n\n")[2:-2]]
    stages = {lines[0].split(":")[0]: [line.split()[0] for line in lines[1:]] for lines in groups}
    assert list(stages) == ["Compile", "Assemble", "Tune", "Ship", "Place", "Maintain"]
    assert stages["Ship"] == ["inspect", "runs", "kernels"]
    commands = [command for group in stages.values() for command in group]
    assert len(commands) == 27
    for command in commands:
        assert "--json" in capsctl(command, "--help").stdout
