"""Against Debian sid's varlinkctl and slurmd. `scripts/test rocm` runs these inside its root."""

import json
import re

import pytest
from harness import ROOT, result, run

pytestmark = pytest.mark.rocm

INTERFACE = "io.libcaps.Caps"
LLVM = "/usr/lib/llvm-21"


def varlinkctl(*arguments):
    done = run("varlinkctl", *arguments, check=True)
    assert done.stderr == ""
    return done.stdout


def test_varlinkctl_reads_the_description_and_calls(start_daemon):
    daemon = start_daemon([LLVM])
    for path in ROOT.glob("schemas/*.varlink"):
        assert f"interface {path.stem}" in varlinkctl("validate-idl", path)
    definition = (ROOT / f"schemas/{INTERFACE}.varlink").read_text()
    declared = {f"{INTERFACE}.{name}" for name in re.findall(r"^method (\w+)", definition, re.M)}
    assert declared < set(varlinkctl("list-methods", daemon.socket).split())
    assert "Shape: [string][]Verdict" in varlinkctl("introspect", daemon.socket)
    question = json.dumps({"targets": ["gfx942"], "mnemonics": ["v_mfma_f32_4x4x4f16"]})
    reply = json.loads(varlinkctl("call", daemon.socket, f"{INTERFACE}.Has", question))
    assert reply == result("has", "gfx942", "v_mfma_f32_4x4x4f16", "--toolchain", LLVM)
