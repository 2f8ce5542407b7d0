"""`devices --format`: Kubernetes labels and Slurm's gres.conf."""

import json
import re
import tarfile

import pytest
from harness import SHARED, capsctl, needs_shared, result
from sysroots import CPU, IGPU, MI300X, RX7900, make_sysroot, node, write

PREFIX = "feature.node.kubernetes.io/amd-gpu."
LABEL_PART = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"  # Kubernetes' rule for both
RECORDINGS = ["mi210-x8", "mi300x-cpx", "mixed-six-gpu", "rx7900xtx", "vega10-old-kernel"]


def text(form, root, **options):
    return capsctl("devices", "--format", form, "--sysroot", root, **options).stdout


def labels(root, **options):
    lines = text("nfd", root, **options).splitlines()
    for line in lines:
        assert re.fullmatch(rf"feature\.node\.kubernetes\.io/{LABEL_PART}={LABEL_PART}", line)
    found = dict(line.removeprefix(PREFIX).split("=") for line in lines)
    assert len(found) == len(lines)
    return found


@pytest.fixture
def root(tmp_path):
    """One whole MI300X, and one in two partitions."""
    half = MI300X | {"simd_count": 608, "num_xcc": 4}
    halves = [half | {"location_id": 4 << 8 | n, "drm_render_minor": 131 + n} for n in range(2)]
    return make_sysroot(tmp_path / "root", CPU, RX7900, MI300X, *halves)


def test_a_partition_has_a_type_of_its_own(root):
    assert text("gres", root).splitlines() == [
        "Name=gpu Type=gfx1100 File=/dev/dri/renderD128 Flags=amd_gpu_env",
        "Name=gpu Type=gfx942 File=/dev/dri/renderD130 Flags=amd_gpu_env",
        "Name=gpu Type=gfx942_152cu File=/dev/dri/renderD131 Flags=amd_gpu_env",
        "Name=gpu Type=gfx942_152cu File=/dev/dri/renderD132 Flags=amd_gpu_env",
    ]


def test_a_label_holds_for_every_device_of_its_target(root):
    write(node(root, 1) / "mem_banks/0/properties", {"heap_type": 1, "size_in_bytes": 24 << 30})
    write(node(root, 2) / "mem_banks/0/properties", {"heap_type": 1, "size_in_bytes": 192 << 30})
    found = labels(root)
    assert (found["count"], found["cards"], found["gfx1100.vram-mib"]) == ("4", "3", "24576")
    assert "target" not in found and found["gfx1100.partitioned"] == "false"
    assert {name: value for name, value in found.items() if name.startswith("gfx942")} == {
        "gfx942": "true",
        "gfx942.count": "3",
        "gfx942.cards": "2",
        "gfx942.partitioned": "true",
        "gfx942.compute-units": "152",
        "gfx942.xccs": "4",
        "gfx942.device-id": "0x74a1",
        "gfx942.sramecc": "true",
    }


@pytest.mark.parametrize(
    "name, value",
    [
        ("AMD Radeon(TM) RX 7900 XTX", "AMD_Radeon_TM_RX_7900_XTX"),
        ("-(é) a=b\nc/d #", "a_b_c_d"),
        ("x" * 62 + " y", "x" * 62),
        ("***", None),
    ],
)
def test_a_value_keeps_to_the_rules_of_kubernetes(name, value, root):
    write(node(root, 1) / "name", name)
    write(root / "sys/module/amdgpu/version", "6.10.5+dkms~1\n")
    found = labels(root)
    assert found.get("gfx1100.product") == value and found["driver-version"] == "6.10.5_dkms_1"


@pytest.mark.parametrize("form", ["nfd", "gres"])
def test_it_describes_the_host_whoever_asks(form, root):
    whole = text(form, root)
    (root / "dev").mkdir()
    env = {"ROCR_VISIBLE_DEVICES": "1", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    assert text(form, root, env=env) == whole
    capsctl("devices", "--format", form, "--runtime", status=2)


@pytest.mark.parametrize("form", ["nfd", "gres"])
@pytest.mark.parametrize("properties", ["torn", RX7900 | {"gfx_target_version": 0, "device_id": 1}])
def test_a_gpu_that_cannot_be_described_leaves_no_partial_file(form, properties, root):
    write(node(root, 1) / "properties", properties)
    assert text(form, root, status=3) == ""


def test_a_host_with_no_gpu(tmp_path):
    root = make_sysroot(tmp_path / "root", CPU)
    assert labels(root) == {"count": "0", "cards": "0"} and text("gres", root) == ""


def test_files_out_of_the_runtimes_order_get_a_warning(tmp_path):
    root = make_sysroot(tmp_path / "root", CPU, IGPU, RX7900)
    (warning,) = result("devices", "--format", "gres", "--sysroot", root)["warnings"]
    assert "increasing order" in warning


@pytest.mark.unsanitized
def test_python_and_the_daemon_give_the_same_text(root, libcaps, start_daemon):
    client = start_daemon(env={"CAPS_SYSROOT": str(root)}).connect()
    for form in ("nfd", "gres"):
        assert libcaps.devices(root, format=form)["text"] == text(form, root)
        assert client.call("Devices", format=form)["text"] == text(form, root)


@needs_shared
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", RECORDINGS)
def test_on_recorded_topologies(name, tmp_path):
    with tarfile.open(SHARED / f"kfd/{name}.tar.gz") as archive:
        archive.extractall(tmp_path / "root")
    expected = json.loads((SHARED / "kfd/expected.json").read_text())[name]
    found = labels("root")
    assert int(found["count"]) == expected["gpu_node_count"]
    assert int(found["cards"]) == expected["physical_cards"]
    for gpu in expected["gpus"]:
        assert int(found[f"{gpu['target']}.compute-units"]) == gpu["cus"]
    if name == "mixed-six-gpu":  # it has no render nodes
        assert text("gres", "root", status=3) == ""
    else:
        assert len(set(text("gres", "root").splitlines())) == expected["gpu_node_count"]
