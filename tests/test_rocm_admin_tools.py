"""Against Debian sid's varlinkctl and slurmd. `scripts/test rocm` runs these inside its root."""

import json
import re
from collections import Counter

import pytest
from harness import ROOT, SHARED, capsctl, needs_shared, result, run
from sysroots import CPU, IGPU, MI300X, RX7900, make_sysroot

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


def assert_slurmd_takes_each_line_in_order(tmp_path):
    lines = capsctl("devices", "--format", "gres", "--sysroot", tmp_path).stdout
    devices = re.findall(r"Type=(\S+) File=(\S+)", lines)
    counts = Counter(kind for kind, _ in devices)
    (tmp_path / "gres.conf").write_text(lines)
    (tmp_path / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
    (tmp_path / "slurm.conf").write_text(
        "ClusterName=test\nSlurmctldHost=localhost\nGresTypes=gpu\nSelectType=select/cons_tres\n"
        f"AuthType=auth/none\nCredType=cred/none\nSlurmdSpoolDir={tmp_path}\n"
        "SlurmdParameters=config_overrides\n"
        f"NodeName=node Gres={','.join(f'gpu:{kind}:{n}' for kind, n in counts.items())}\n"
    )
    # It prints its devices and exits. It needs their files, which a private /dev holds.
    steps = "mount -t tmpfs none /dev; mknod /dev/null c 1 3; mkdir /dev/dri; "
    steps += "".join(f"mknod {file} c 1 3; " for _, file in devices)
    steps += "/usr/sbin/slurmd -G -N node -f slurm.conf"
    done = run("unshare", "-mn", "--propagation=unchanged", "sh", "-ec", steps, check=True)
    said = done.stdout + done.stderr
    taken = re.findall(r"Name=gpu Type=(\S+) Count=1 .*File=(\S+) .*ENV_RSMI$", said, re.M)
    assert taken == devices, said
    assert not re.search("error|fatal|warning", said), said


@needs_shared
@pytest.mark.parametrize("name", ["mi210-x8", "mi300x-cpx", "rx7900xtx", "vega10-old-kernel"])
def test_slurmd_on_a_recorded_topology(name, tmp_path):
    run("tar", "xf", SHARED / f"kfd/{name}.tar.gz", check=True)
    assert_slurmd_takes_each_line_in_order(tmp_path)


def test_slurmd_on_several_types(tmp_path):
    halves = [MI300X | {"location_id": 4 << 8 | n, "drm_render_minor": 131 + n} for n in range(2)]
    make_sysroot(tmp_path, CPU, RX7900, IGPU, MI300X, *halves)
    assert_slurmd_takes_each_line_in_order(tmp_path)
