"""The README's command for each stage, with the output that it shows."""

import re
from pathlib import Path

from harness import ROOT, run
from sysroots import MI300X, make_sysroot


def check_each_stage(programs):
    """Runs them in the working folder, with the capsctl in the folder `programs`."""
    Path("kernel.cl").write_text("kernel void scale() {}")
    flags = "-target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib kernel.cl -o kernels.hsaco"
    run("clang-22", *flags.split(), check=True)
    env = {"CAPS_SYSROOT": make_sysroot(Path("host"), MI300X), "PATH": f"{programs}:/usr/bin"}
    block = (ROOT / "README.md").read_text().split("```console\n")[1].split("```")[0]
    steps = re.findall(r"^\$ (capsctl .*)\n((?:[^$].*\n)*)", block, re.M)
    assert len(steps) == 5
    for command, shown in steps:
        assert run("sh", "-c", command, env=env).stdout == shown, command
