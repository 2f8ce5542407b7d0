"""Devices, on made-up topologies and stand-in libraries: these tests need no GPU."""

import errno
import grp
import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, CAPSCTL, capsctl, get, result, run, stand_in, validate
from harness import wait_until, workers
from sysroots import CPU, IGPU, MI300X, RX7900, make_sysroot, node, topology, write


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPS_SYSROOT", str(tmp_path / "root"))
    return make_sysroot(tmp_path / "root", CPU, IGPU, RX7900, MI300X)


@pytest.fixture
def one_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPS_SYSROOT", str(make_sysroot(tmp_path / "root", CPU, RX7900)))


def listed(fact, **env):
    return [device[fact] for device in result("devices", env=env)["devices"]]


def library(source, tmp_path, *flags):
    return stand_in(
        source, tmp_path / "lib.so", "-shared", "-fPIC", "-I/usr/include/libdrm", *flags
    )


def test_what_a_tree_says_and_null_for_what_it_does_not(root):
    write(node(root, 2) / "mem_banks/0/properties", {"heap_type": 0, "size_in_bytes": 999})
    bank = {"heap_type": 1, "size_in_bytes": 24 << 30, "mem_clk_max": 1249}
    write(node(root, 2) / "mem_banks/1/properties", bank)
    for number, cache in enumerate([(1, 32, 9), (1, 32, 9), (2, 6144, 9), (1, 32, 10)]):
        write(
            node(root, 2) / f"caches/{number}/properties",
            dict(zip(["level", "size", "type"], cache)),
        )
    write(root / "sys/module/amdgpu/version", "6.10.5\n")
    found = result("devices")
    igpu, radeon, instinct = found["devices"]
    assert found["driver"]["version"] == "6.10.5"
    assert (radeon["vramBytes"], radeon["memoryClockMhz"], radeon["clockMhz"]) == (
        24 << 30,
        1249,
        2304,
    )
    assert [(c["level"], c["kind"], c["bytes"], c["count"]) for c in radeon["caches"]] == [
        (1, "data", 32768, 2),
        (2, "data", 6 << 20, 1),
        (1, "instruction", 32768, 1),
    ]
    assert (igpu["vramBytes"], igpu["caches"], igpu["name"]) == (None, None, None)
    assert (instinct["computeUnits"], instinct["xccs"], instinct["pci"]) == (304, 8, "0000:03:00")
    assert "24 GiB" in capsctl("devices").stdout


def test_an_integrated_gpu_is_listed_and_position_decides_nothing(root):
    assert listed("integrated") == [True, False, False]
    assert result("targets", "native")["targets"] == ["gfx942", "gfx1036", "gfx1100"]
    assert "name one" in capsctl("get", "native", "HasWMMA", status=2).stderr
    write(node(root, 3) / "properties", MI300X | {"device_id": 0x74A0})
    assert listed("integrated")[2] is True


def test_partitions_count_as_one_card(tmp_path):
    parts = [MI300X | {"location_id": 3 << 8 | part | part << 28} for part in range(4)]
    found = result("devices", "--sysroot", make_sysroot(tmp_path / "parts", RX7900, *parts))
    assert found["cards"] == 2
    assert [(d["card"], d["partitions"]) for d in found["devices"]] == [(0, 1)] + [(1, 4)] * 4


def test_an_old_kernel_gives_only_a_pci_id(root):
    write(node(root, 1) / "properties", IGPU | {"gfx_target_version": 0, "device_id": 0x66AF})
    write(node(root, 2) / "properties", RX7900 | {"gfx_target_version": 0, "device_id": 0x1234})
    assert listed("target") == ["gfx906", None, "gfx942"]
    assert "1234 is not known" in capsctl("targets", "native", status=3).stderr


def test_features(root):
    assert listed("targetId")[2] == "gfx942:sramecc+"
    assert listed("targetId", HSA_XNACK=1, HSA_ENABLE_SRAMECC=0)[1:] == [
        "gfx1100",
        "gfx942:sramecc-:xnack+",
    ]


def test_an_override_is_shown_beside_the_real_target(root):
    env = {"HSA_OVERRIDE_GFX_VERSION": "9.0.10", "HSA_OVERRIDE_GFX_VERSION_1": "10.3.0"}
    assert listed("target", **env) == ["gfx1036", "gfx1100", "gfx942"]
    assert listed("effectiveTarget", **env) == ["gfx1030", "gfx90a", "gfx90a"]
    assert listed("overriddenBy", **env)[:2] == sorted(env, reverse=True)
    assert "gfx1030 by HSA_OVERRIDE_GFX_VERSION_1" in capsctl("devices", env=env).stdout
    assert listed("overriddenBy", HSA_OVERRIDE_GFX_VERSION="") == [None] * 3
    assert get("native", "HasMFMA", env={"HSA_OVERRIDE_GFX_VERSION": "9.0.10"}) == 1


@pytest.mark.parametrize(
    "chip, version, words",
    [
        (90500, "9.4.2", ["gfx950 run code for gfx942", "is unsafe:", "FNUZ"]),
        (90402, "9.0.10", ["is unsafe:", "scratch"]),
        (100102, "10.3.0", ["is unsafe:", "gfx10.3"]),
        (110000, "11.0.1", ["is unsafe:", "user-sgpr-init16-bug"]),
        (110003, "11.0.0", ["is unsafe for some kernels:", "1024 VGPRs"]),
        (110501, "12.0.1", ["is unsafe:", "generations"]),
        (100300, "10.3.1", ["may be unsafe:", "not known"]),
        (0, "10.3.0", ["an unknown chip", "may be unsafe:"]),
        (100301, "10.3.0", []),
        (90012, "9.0.0", []),
        (120001, "12.0.0", []),
        (110001, "11.0.0", []),
        (110501, "11.0.0", []),
        (110000, "11.0.0", []),
    ],
)
def test_an_unsafe_override_is_warned_of_once(chip, version, words, tmp_path):
    gpu = RX7900 | {"gfx_target_version": chip}
    env = {"CAPS_SYSROOT": make_sysroot(tmp_path, gpu, gpu), "HSA_OVERRIDE_GFX_VERSION": version}
    warnings = result("devices", env=env).get("warnings", [])
    assert len(warnings) == (1 if words else 0)
    assert all(word in warnings[0] for word in words)


@pytest.mark.unsanitized
def test_every_interface_warns_of_an_override_on_a_visible_gpu(
    root, start_daemon, libcaps, monkeypatch
):
    env = {"HSA_OVERRIDE_GFX_VERSION_3": "9.0.10"}
    (warning,) = start_daemon().connect().call("Devices", environment=env)["warnings"]
    assert warning.startswith("HSA_OVERRIDE_GFX_VERSION_3 makes gfx942 run code for gfx90a")
    monkeypatch.setenv(*env.popitem())
    assert libcaps.devices()["warnings"] == [warning]
    assert warning in capsctl("devices").stderr
    assert "warnings" not in result("devices", env={"HIP_VISIBLE_DEVICES": "0,1"})


@pytest.mark.parametrize("value", ["10.3", "9.0.a", "gfx1030", "10..3.0", "10.3.0.1"])
def test_a_malformed_override_is_an_error(value, root):
    env = {"HSA_OVERRIDE_GFX_VERSION": value}
    assert len(result("devices", env=env, status=2)["devices"]) == 3
    assert "HSA_OVERRIDE_GFX_VERSION" in capsctl("show", "native", env=env, status=2).stderr


@pytest.mark.parametrize(
    "env, nodes",
    [
        ({"ROCR_VISIBLE_DEVICES": "2,0"}, [3, 1]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"ROCR_VISIBLE_DEVICES": "0x1, 02"}, [2, 3]),
        ({"ROCR_VISIBLE_DEVICES": "1,1,0"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "0,7,1"}, [1]),
        ({"ROCR_VISIBLE_DEVICES": "0,,1"}, [1]),
        ({"ROCR_VISIBLE_DEVICES": "gpu-FEDC,0"}, [2, 1]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-fe"}, []),
        ({"HIP_VISIBLE_DEVICES": "1,1,0", "CUDA_VISIBLE_DEVICES": "2"}, [2, 1]),
        ({"HIP_VISIBLE_DEVICES": "", "CUDA_VISIBLE_DEVICES": "2"}, []),
        ({"CUDA_VISIBLE_DEVICES": ""}, []),
        ({"HIP_VISIBLE_DEVICES": "2", "CUDA_VISIBLE_DEVICES": ""}, [3]),
        ({"HIP_VISIBLE_DEVICES": ' "2,0" '}, [3, 1]),
        ({"CUDA_VISIBLE_DEVICES": '"1"'}, [2]),
        ({"HIP_VISIBLE_DEVICES": '""', "CUDA_VISIBLE_DEVICES": "2"}, [3]),
        ({"HIP_VISIBLE_DEVICES": '"'}, []),
        ({"HIP_VISIBLE_DEVICES": '"0",1'}, []),
        ({"HIP_VISIBLE_DEVICES": '"0","1"'}, []),
        ({"HIP_VISIBLE_DEVICES": "'0'"}, []),
        ({"ROCR_VISIBLE_DEVICES": '"0"'}, []),
        ({"HIP_VISIBLE_DEVICES": "0, 1"}, [1]),
        ({"HIP_VISIBLE_DEVICES": "0,01"}, [1]),
        ({"HIP_VISIBLE_DEVICES": "0\n1"}, []),
        ({"HIP_VISIBLE_DEVICES": "GPU-fe,GPU-fe00,GPU-XX"}, [2, 3, 1]),
        ({"HIP_VISIBLE_DEVICES": "GPU-FEDC"}, []),
        ({"HIP_VISIBLE_DEVICES": "-1"}, []),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "1"}, [2]),
    ],
)
def test_visibility_variables(env, nodes, root):
    found = result("devices", env=env)
    assert [device["node"] for device in found["devices"]] == nodes
    assert len(found["hidden"]) == 3 - len(nodes)
    assert found["selectedBy"][0] in env
    assert nodes or "VISIBLE_DEVICES" in found["reason"]


def test_native_follows_hips_variables(root):
    assert result("targets", "native", env={"HIP_VISIBLE_DEVICES": '"1"'})["targets"] == ["gfx1100"]
    done = capsctl("targets", "native", env={"CUDA_VISIBLE_DEVICES": ""}, status=3)
    assert "CUDA_VISIBLE_DEVICES is set but empty" in done.stderr
    assert listed("node", HIP_VISIBLE_DEVICES='""') == [1, 2, 3]


def test_no_gpu_is_an_empty_list_with_the_reason(tmp_path):
    assert "no KFD topology" in result("devices", "--sysroot", tmp_path)["reason"]
    make_sysroot(tmp_path, CPU)
    found = result("devices", "--sysroot", tmp_path)
    assert found["devices"] == [] and "no GPU node" in found["reason"]
    assert "no GPU node" in capsctl("show", "native", "--sysroot", tmp_path, status=3).stderr
    assert "not a folder" in capsctl("devices", "--sysroot", "nowhere", status=2).stderr


def test_a_container_sees_only_its_render_nodes_and_counts_from_them(root):
    write(root / "dev/kfd", "")
    write(root / "dev/dri/renderD130", "")
    found = result("devices", env={"HSA_OVERRIDE_GFX_VERSION_1": "9.0.10"})
    assert [(d["node"], d["effectiveTarget"]) for d in found["devices"]] == [(3, "gfx90a")]
    assert [gpu["target"] for gpu in found["hidden"]] == ["gfx1036", "gfx1100"]


def test_without_kfd_there_is_no_gpu(root):
    write(root / "dev/dri/renderD130", "")
    found = result("devices")
    assert found["devices"] == [] and len(found["hidden"]) == 3
    assert "dev/kfd" in found["reason"] and "group" not in found["reason"]
    assert "dev/kfd" in capsctl("targets", "native", status=3).stderr


def test_dxg_alone_is_wsl(tmp_path):
    write(tmp_path / "dev/dxg", "")
    assert "WSL" in result("devices", "--sysroot", tmp_path)["reason"]
    assert "WSL" in capsctl("targets", "native", "--sysroot", tmp_path, status=3).stderr
    write(tmp_path / "dev/kfd", "")
    assert "WSL" not in result("devices", "--sysroot", tmp_path)["reason"]


USER, UNNAMED_GROUP, VIDEO = 61234, 61235, grp.getgrnam("video").gr_gid


@pytest.fixture
def public_root():
    """A sysroot and a capsctl that any user can reach, which tmp_path and the build may not be."""
    if os.geteuid() != 0:
        pytest.skip("only root can run a program as another user")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        root = make_sysroot(Path(folder), CPU, RX7900)
        for name in ("kfd", "dri/renderD128"):
            write(root / "dev" / name, "")
        shutil.copy(CAPSCTL, root)
        run("chmod", "-R", "a+rwX", root, check=True)
        yield root


def as_user(root, groups, *arguments):
    command = [root / "capsctl", *arguments, "--sysroot", root, "--no-cache"]
    return run(*command, user=USER, group=USER, extra_groups=groups, cwd=root)


@pytest.mark.parametrize("file", ["kfd", "dri/renderD128"])
@pytest.mark.parametrize("group, name", [(VIDEO, "video"), (UNNAMED_GROUP, UNNAMED_GROUP)])
def test_a_closed_file_names_the_group_that_opens_it(file, group, name, public_root):
    os.chown(public_root / "dev" / file, 0, group)
    os.chmod(public_root / "dev" / file, 0o660)
    found = json.loads(as_user(public_root, [], "devices", "--json").stdout)
    assert found["devices"] == [] and f"dev/{file}" in found["reason"]
    assert f"join the group {name}," in found["hidden"][0]["reason"]
    native = as_user(public_root, [], "targets", "native")
    assert native.returncode == 3 and f"join the group {name}," in native.stderr
    assert as_user(public_root, [group], "targets", "native").stdout.split() == ["gfx1100"]


@pytest.mark.parametrize(
    "owner, group, mode", [(0, VIDEO, 0o640), (USER, VIDEO, 0o060), (0, 0, 0o660)]
)
def test_no_group_is_named_where_joining_is_no_remedy(owner, group, mode, public_root):
    os.chown(public_root / "dev/kfd", owner, group)
    os.chmod(public_root / "dev/kfd", mode)
    text = as_user(public_root, [], "devices").stdout
    assert f"mode ({mode:04o}) must change" in text and "join" not in text


def test_gpus_that_a_cgroup_hides_are_counted(root):
    (node(root, 2) / "properties").chmod(0)
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    text = run(*drop, CAPSCTL, "devices", check=True).stdout
    assert "1 hidden" in text and "gfx942" in text and "gfx1100" not in text


def test_a_read_that_stalls_is_given_up_and_named(root):
    stuck = node(root, 2) / "properties"
    stuck.unlink()
    os.mkfifo(stuck)
    found = result("devices", status=3, timeout=20)
    assert [device["node"] for device in found["devices"]] == [1, 3]
    assert f"{stuck} stalled" in found["errors"][0]["message"]
    assert "stalled" in capsctl("targets", "native", status=3).stderr


@pytest.mark.parametrize("event", ["reboot", "reload", "repartition"])
def test_facts_are_cached_until_the_driver_changes(event, root, tmp_path):
    def set_vram(size):
        write(node(root, 3) / "mem_banks/0/properties", {"heap_type": 1, "size_in_bytes": size})

    write(root / "proc/sys/kernel/random/boot_id", "first")
    write(topology(root) / "generation_id", "4")
    set_vram(100)
    assert listed("vramBytes")[2] == 100
    set_vram(200)
    assert listed("vramBytes", ROCR_VISIBLE_DEVICES=2) == [100]
    if event == "reboot":
        write(root / "proc/sys/kernel/random/boot_id", "second")
    elif event == "repartition":
        write(topology(root) / "generation_id", "5")
    else:
        shutil.copytree(topology(root).rename(tmp_path / "old"), topology(root))
    assert listed("vramBytes")[2] == 200


@pytest.mark.daemon
def test_over_the_socket_the_view_is_the_callers(root, start_daemon):
    everything = result("devices")
    (root / "dev").mkdir()  # the daemon's sandbox has neither /dev/kfd nor a render node
    daemon = start_daemon(env={"HSA_OVERRIDE_GFX_VERSION": "9.0.0", "ROCR_VISIBLE_DEVICES": ""})
    client = daemon.connect()
    assert client.call("Devices") == everything
    found = client.call("Devices", environment={"HIP_VISIBLE_DEVICES": "1"}, renderNodes=[128, 130])
    validate(found, "devices")
    assert [device["effectiveTarget"] for device in found["devices"]] == ["gfx942"]


def test_a_recording_gives_the_same_devices_and_no_serial_number(root, tmp_path):
    write(node(root, 2) / "mem_banks/0/properties", {"heap_type": 1, "size_in_bytes": 7})
    found = result("devices", "--record", "report.tar.gz", env={"PATH": "/no/tar"})
    with tarfile.open("report.tar.gz", "r:gz") as archive:
        assert {(member.uid, member.uname) for member in archive} == {(0, "")}
        archive.extractall("copy")
    assert result("devices", "--sysroot", "copy") == found
    text = "".join(path.read_text() for path in (tmp_path / "copy").rglob("*") if path.is_file())
    assert str(RX7900["unique_id"]) not in text and str(RX7900["hive_id"]) not in text
    assert os.strerror(errno.ENOENT) in capsctl("devices", "--record", "no/file", status=3).stderr


def test_only_a_recording_loads_libarchive():
    for program in (CAPSCTL, BUILD / "libcaps/libcaps.so", BUILD / "libcaps/caps-worker"):
        assert "libarchive" not in run("ldd", program, check=True).stdout


@pytest.mark.skipif(os.path.exists("/dev/dri"), reason="this host has a GPU")
def test_the_real_libraries_with_no_gpu():
    found = result("devices", "--runtime")
    assert (found["libdrm"], found["otherGpus"]) == ("ok", [])
    assert found["runtime"] == {"gpus": [], "disagreements": []}


def test_absent_libraries_are_no_error(one_gpu):
    env = {"CAPS_DRM_LIBRARY": "/no/drm.so", "CAPS_HSA_LIBRARY": "/no/hsa.so"}
    found = result("devices", "--runtime", env=env)
    assert "/no/drm.so" in found["libdrm"] and "/no/hsa.so" in found["runtime"]["unavailable"]


def test_libdrms_report_is_cached_but_its_absence_is_not(one_gpu, tmp_path):
    write(tmp_path / "root/proc/sys/kernel/random/boot_id", "first")
    write(topology(tmp_path / "root") / "generation_id", "4")
    env = {"CAPS_DRM_LIBRARY": tmp_path / "lib.so"}
    assert listed("name", **env) == [None]
    library("drm.c", tmp_path)
    found = result("devices", env=env)
    (tmp_path / "lib.so").unlink()
    assert found["libdrm"] == "ok" and result("devices", env=env) == found


def test_libdrm_adds_names_and_other_gpus(one_gpu, tmp_path):
    found = result("devices", env={"CAPS_DRM_LIBRARY": library("drm.c", tmp_path)})
    assert found["devices"][0]["name"] == "AMD Radeon RX 7900 XTX"
    assert found["driver"]["drmVersion"] == "3.57"
    assert [(gpu["pci"], gpu["deviceId"]) for gpu in found["otherGpus"]] == [
        ("0000:42:00", "0x6798")
    ]


def test_a_hung_libdrm_costs_only_what_it_adds(one_gpu, tmp_path):
    env = {"CAPS_DRM_LIBRARY": library("drm.c", tmp_path, "-DHANGS"), "CAPS_TIMEOUT": "0.5"}
    assert "timed out" in capsctl("devices", env=env).stderr
    assert listed("target", **env) == ["gfx1100"]
    wait_until(lambda: not workers())


def test_the_runtime_is_compared_with_the_topology(one_gpu, tmp_path):
    env = {"CAPS_HSA_LIBRARY": library("hsa.c", tmp_path), "HSA_OVERRIDE_GFX_VERSION": ""}
    assert "agrees, with 1 GPUs" in capsctl("devices", "--runtime", env=env).stdout
    env["HSA_OVERRIDE_GFX_VERSION"] = "11.0.1"
    assert result("devices", "--runtime", env=env, status=1)["runtime"]["disagreements"] == [
        {"node": 1, "fact": "effectiveTarget", "topology": "gfx1101", "runtime": "gfx1102"}
    ]
    env = {"CAPS_HSA_LIBRARY": library("hsa.c", tmp_path, "-DCRASHES")}
    assert "SIGABRT" in capsctl("devices", "--runtime", env=env, status=3).stderr
