"""Occupancy in CU mode, where a workgroup has half of a workgroup processor."""

import re

import pytest
from harness import result, run


@pytest.mark.parametrize("target", ["gfx1010", "gfx1100", "gfx942"])
@pytest.mark.parametrize("workgroup", [64, 128, 1024])
@pytest.mark.unsanitized
def test_it_equals_llc(target, workgroup):
    module = f"""define amdgpu_kernel void @k() #0 {{ ret void }}
attributes #0 = {{ "amdgpu-flat-work-group-size"="{workgroup},{workgroup}" }}"""
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-mattr=+cumode"]
    text = run("llc-22", *flags, input=module, check=True).stdout
    found = result("occupancy", target, "--vgprs", 1, "--workgroup", workgroup, "--cu-mode")
    assert found["wavesPerSimd"] == int(re.search(r"; Occupancy: (\d+)", text)[1])
