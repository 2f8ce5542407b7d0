"""What a name that is unfinished or mistyped is taken for."""

import pytest
from harness import capsctl

MFMA = "v_mfma_f32_16x16x32_fp8"


@pytest.mark.parametrize(
    "arguments, meant",
    [
        ("targets MI300", "MI300A or MI300X"),
        ("targets MI350", "MI350X"),
        ("targets MI200", "MI210"),
        ("targets 7900", "RX 7900M, RX 7900 GRE, RX 7900 XT, RX 7900 XTX or one of 2 more"),
        ("targets gfx11", "gfx11-generic or gfx11-7-generic"),
        ("targets gfx12", "gfx12-generic or gfx12-5-generic"),
        ("targets gfx110X", "gfx110X-all, gfx110X-dgpu or gfx110X-igpu"),
        ("targets gfx94X", "gfx94X-all or gfx94X-dcgpu"),
        ("targets gfx110", "gfx1100, gfx1101, gfx1102, gfx1103 or one of 3 more"),
        ("targets gxf942", "gfx942"),
        ("get gfx942 HasFP8", "HasFP8_OCP"),
        ("get gfx942 FP8_OCP", "HasFP8_OCP"),
        (f"has gfx942 {MFMA}", f"{MFMA}_bf8 or {MFMA}_fp8"),
        (f"targets gfx942 --with {MFMA}", f"{MFMA}_bf8 or {MFMA}_fp8"),
    ],
)
def test_the_suggestion_is_what_was_meant(arguments, meant):
    assert capsctl(*arguments.split(), status=2).stderr.endswith(f"; did you mean {meant}?\n")


@pytest.mark.parametrize("arguments", ["targets MI500", "targets H100", "get gfx942 HasTMA3", "ls"])
def test_nothing_far_off_is_suggested(arguments):
    assert "did you mean" not in capsctl(*arguments.split(), status=2).stderr


def test_the_start_of_a_mnemonic_that_is_no_near_miss_is_a_no():
    capsctl("has", "gfx942", "v_mfma_scale", status=1)
