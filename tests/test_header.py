"""The exported header, in host code and in device code."""

from pathlib import Path

import pytest
from harness import capsctl, run

DEVICE = "-x hip -nogpulib -nogpuinc -fsyntax-only".split()


@pytest.fixture(autouse=True)
def header(private_environment, tmp_path):
    targets = ["gfx942", "gfx90a:xnack+", "gfx950", "gfx1250", "gfx11-generic"]
    text = capsctl("export", "--format", "header", *targets, "--with", "v_fmac_f64").stdout
    (tmp_path / "caps.h").write_text(text)


def compiled(code, *flags, compiler="clang-22"):
    Path("use.c").write_text(f'#include "caps.h"\n{code}\n')
    return run(compiler, *flags, "use.c")


@pytest.mark.parametrize(
    "target, holds",
    [
        ("gfx942", "CAPS_HasMFMA && CAPS_VALUE(cdnaGeneration) == 3 && CAPS_fp8Format == 1"),
        ("gfx90a:xnack-", "CAPS_VALUE(v_fmac_f64) && CAPS_defaultWaveSize == 64"),
        ("gfx950", "CAPS_VALUE(HasFP8_OCP) && !CAPS_gfx950_archCaps_HasFP8_OCP"),
        ("gfx1250", "!CAPS_HasMFMA && !defined(CAPS_MaxVmcnt)"),
        ("gfx11-generic", "CAPS_VALUE(rdnaGeneration) == 3 && !CAPS_VALUE(v_fmac_f64)"),
    ],
)
def test_device_code_gets_the_values_of_its_target(target, holds):
    code = f"#if !({holds})\n#error wrong\n#endif"
    done = compiled(code, *DEVICE, "--cuda-device-only", f"--offload-arch={target}", "-Wundef")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "target, code, words",
    [
        ("gfx1030", "", "not among the targets"),
        ("gfx942", "#if CAPS_VALUE(HasMFMa)\n#endif", "CAPS_value_of_HasMFMa"),
        ("gfx1250", "#if CAPS_VALUE(MaxVmcnt)\n#endif", "CAPS_value_of_MaxVmcnt"),
        ("gfx942", "#if CAPS_NumXCD > 1\n#endif", "capsctl devices"),
        ("gfx11-generic", "#if CAPS_VALUE(vgprsPerSimdWave32)\n#endif", "disagree"),
        ("gfx942", "int lanes = CAPS_VALUE(defaultWaveSize);", "is_for_device_code_only"),
    ],
)
def test_what_has_no_value_is_a_compile_error(target, code, words):
    done = compiled(code, *DEVICE, f"--offload-arch={target}")
    assert done.returncode == 1 and words in done.stderr


def test_both_passes_take_the_form_that_the_manual_shows():
    code = "#if CAPS_VALUE(HasMFMA)\nint mfma;\n#endif"
    assert compiled(code, *DEVICE, "--offload-arch=gfx942,gfx1250").returncode == 0


@pytest.mark.parametrize("use", ["#if CAPS_gfx942_NumXCD\n#endif", "int n = CAPS_gfx942_NumXCD;"])
def test_a_fact_of_a_device_is_an_error_in_host_code_too(use):
    done = compiled(use, "-x", "c", "-fsyntax-only", compiler="gcc")
    assert done.returncode == 1 and "NumXCD" in done.stderr
    qualified = use.replace("NumXCD", "archCaps_NumXCD")
    assert compiled(qualified, "-x", "c", "-fsyntax-only", compiler="gcc").returncode == 0
