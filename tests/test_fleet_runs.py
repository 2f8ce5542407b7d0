"""`fleet --runs`, on records of made-up topologies and on real binaries."""

import json

import pytest
from harness import capsctl, result
from samples import hip, library, put
from sysroots import CPU, IGPU, MI300X, RX7900, make_sysroot, node

MI300X_WITHOUT_ECC = MI300X | {"capability": 0}


def publish(folder, host, *gpus, damage=None):
    sysroot = make_sysroot(folder / host, CPU, *gpus)
    if damage:
        (node(sysroot, len(gpus)) / "properties").write_text(damage)
    return result("fleet", "publish", "--no-isa", "--host", host, "--sysroot", sysroot)["hosts"][0]


def released(redis, host, *targets, **members):
    """A record as 0.1.0 wrote it."""
    devices = [{"target": target, "name": None, "count": 1} for target in targets]
    record = {"host": host, "published": 1, "devices": devices, "toolchains": [], "problems": []}
    redis("SET", f"libcaps:1:host:{host}", json.dumps(record | members))


def verdicts(targets, *options, status=0):
    found = result("fleet", "--runs", put("k.o", hip(targets)), *options, status=status)
    by_host = {host: group["runs"] for group in found["runs"]["groups"] for host in group["hosts"]}
    assert [host["host"] for host in found["hosts"]] == sorted(h for h in by_host if by_host[h])
    return by_host


def test_it_names_the_hosts_that_can_and_says_why_the_others_cannot(redis, tmp_path):
    publish(tmp_path, "instinct", MI300X, MI300X | {"location_id": 4 << 8})
    publish(tmp_path, "desktop", IGPU, RX7900)
    publish(tmp_path, "builder")
    assert verdicts("gfx942 gfx1100") == {"instinct": True, "desktop": False, "builder": False}
    text = capsctl("fleet", "--runs", "k.o").stdout
    assert "1 host with gfx942:sramecc+ can run it: instinct" in text
    assert "does not run on gfx1036, only on gfx1100" in text and "no AMD GPU" in text
    assert "k.o: 1 of 1 bundles lacks gfx1036" in text
    assert verdicts("gfx942 gfx1100", "--device", "gfx1100") == {"desktop": True}
    assert not any(verdicts("gfx90a", status=1).values())
    alone = result("runs", "k.o", "--on", "gfx1036", status=1)["targets"]["gfx1036"]
    assert result("fleet", "--runs", "k.o", status=1)["runs"]["targets"]["gfx1036"] == alone


@pytest.mark.unsanitized
def test_sramecc_counts_and_is_never_guessed(redis, tmp_path):
    publish(tmp_path, "on", MI300X)
    publish(tmp_path, "off", MI300X_WITHOUT_ECC)
    released(redis, "old", "gfx942")
    assert verdicts("gfx942") == {"on": True, "off": True, "old": True}
    assert verdicts("gfx90a", status=1) == {"on": False, "off": False, "old": False}
    assert verdicts("gfx942:sramecc+", status=3) == {"on": True, "off": False, "old": None}
    assert "'old': it depends on whether sramecc" in capsctl("fleet", "--runs=k.o", status=3).stderr


def test_a_record_that_cannot_tell_is_no_yes_and_no_no(redis, tmp_path):
    publish(tmp_path, "torn", RX7900, MI300X, damage="simd")
    stall = "reading /sys/class/kfd/kfd/topology/nodes/2/properties stalled, and was given up"
    released(redis, "stalled", "gfx1100", problems=[stall])
    released(redis, "hidden", driver={"name": "amdgpu"})
    released(redis, "unnamed", "gfx1100", None)
    released(redis, "nonsense", "gfx11-generic", "a\x1b[2J")
    doubtful = dict.fromkeys(["torn", "stalled", "hidden", "unnamed", "nonsense"])
    released(redis, "no clang", "gfx1100", problems=["the toolchain printed nothing"])
    released(redis, "other", "gfx1030", None)
    released(redis, "newer", "gfx1159")
    sure = {"no clang": True, "other": False}
    assert verdicts("gfx1100", status=3) == doubtful | sure | {"newer": False}
    assert verdicts("gfx11-generic", status=3) == doubtful | sure | {"newer": None}
    assert "'torn': not all" in capsctl("fleet", "--device", "gfx942", status=3).stderr
    redis("SET", "libcaps:1:host:damaged", "{")
    assert "'damaged'" in capsctl("fleet", "--runs", "k.o", status=3).stderr


def test_a_file_with_no_code_is_an_error_though_no_host_has_a_gpu(redis):
    capsctl("fleet", "publish", "--no-isa")
    assert "libe.so" in capsctl("fleet", "--runs", library("libe.so"), status=3).stderr


def test_what_cannot_be_read_is_no_yes(redis):
    released(redis, "radeon", "gfx1100")
    needed = library("gone/libneeded.so")
    program = library("libk.so", hip("gfx1100"), needs=[needed])
    needed.unlink()
    assert "libneeded.so" in capsctl("fleet", "--runs", program, status=3).stderr
    assert result("fleet", "--runs", program, "--no-follow")["hosts"]
    assert "no device code" in capsctl("fleet", "--runs", library("libe.so"), status=3).stderr
    assert "absent.so" in capsctl("fleet", "--runs", "absent.so", status=2).stderr


@pytest.mark.parametrize("words", [["publish", "--runs", "k.o"], ["--no-follow"]])
def test_options_that_would_do_nothing_are_refused(words):
    assert "--runs" in capsctl("fleet", *words, status=2).stderr
