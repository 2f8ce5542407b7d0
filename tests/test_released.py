"""What release 0.1.0 stored, from tests/released, opens whole and shows no drift."""

import json
import lzma
import sqlite3

import pytest
from farm import RedisServer
from harness import LIBLLVM, LIBLLVM_23, ROOT, capsctl, get, needs_llvm_23, result


def released(name):
    return lzma.decompress((ROOT / "tests/released" / f"{name}.xz").read_bytes())


@pytest.fixture
def old(tmp_path):
    """Of every target of LLVM 22, with instructions."""
    path = tmp_path / "old.json"
    path.write_bytes(released("llvm22-isa.json"))
    return path


@pytest.mark.unsanitized
def test_a_baseline_shows_no_drift_on_the_same_toolchain(old, tmp_path):
    assert "v_wmma_f32_16x16x16_f16" in json.loads(old.read_text())["targets"]["gfx1250"]["isa"]
    assert result("check", old)["same"]
    (tmp_path / "new.json").write_text(capsctl("snapshot", "all", "gfx11-generic", "--isa").stdout)
    assert result("diff", old, "new.json", "--isa")["same"]
    assert result("diff", "new.json", old, "--isa")["same"]
    capsctl("check", old, "gfx942", "--update")  # which leaves entries of both releases
    assert result("check", old)["same"]


def test_a_baseline_still_shows_real_drift(old):
    found = result("check", old, "gfx1100", "gfx950", "--toolchain", LIBLLVM[19], status=1)
    assert found["targetsGone"] == ["gfx950"] and found["instructions"][0]["gone"]
    assert [change["key"] for change in found["changes"]] == ["asmCaps.VOP3v_dot4_i32_i8"]
    old.write_text(old.read_text().replace('"HasMFMA": 1,', ""))
    assert "asmCaps.HasMFMA: added as 1" in capsctl("check", old, "gfx942", status=1).stdout


@needs_llvm_23
def test_targets_that_we_added_are_no_drift(old, tmp_path):
    (tmp_path / "23.json").write_bytes(released("llvm23.json"))
    for arguments in (["check", "23.json"], ["check", "23.json", "all"]):
        assert result(*arguments, "--toolchain", LIBLLVM_23)["same"]
    assert result("diff", "23.json", LIBLLVM_23)["same"]
    assert "gfx1310" in result("diff", old, LIBLLVM_23, status=1)["targetsAdded"]


def test_a_snapshot_gives_true_values_or_says_that_it_cannot(old):
    frozen = ["--snapshot", old]
    assert get("gfx950", "HasFP8_OCP", *frozen) == get("gfx942", "HasMFMA", *frozen) == 1
    assert get("gfx950", "archCaps.HasFP8_OCP", *frozen) == get("gfx942", "HasWMMA", *frozen) == 0
    assert get("gfx1100", "LDSBankCount", *frozen) == 32
    assert "snapshot" in capsctl("get", "gfx1100", "v_fmac_f16", *frozen, status=3).stderr
    capsctl("has", "gfx1250", "v_wmma_f32_16x16x16_f16", *frozen, status=1)
    assert "CAPS_gfx942_HasMFMA 1" in capsctl("export", "--format", "header", "all", *frozen).stdout


@pytest.mark.unsanitized
def test_a_fleet_record_agrees_with_a_new_one(tmp_path, monkeypatch):
    with RedisServer(tmp_path) as redis:
        monkeypatch.setenv("CAPS_REDIS", redis.address)
        for key, value in json.loads(released("fleet.json")).items():
            redis("-x", "SET", key, input=value)
        capsctl("fleet", "publish", "--host", "today")
        (group,) = result("fleet", "--drift")["groups"]
        assert group["hosts"] == ["released", "today"]
        wanted = result("fleet", "--target", "gfx950", "--with", "HasFP8_OCP")["hosts"]
        assert len(wanted) == 2
        unsure = result("fleet", "--target", "gfx1100", "--with", "v_fmac_f16", status=3)
        assert [host["host"] for host in unsure["hosts"]] == ["today"]


def test_a_cache_opens_and_keeps_its_rows(tmp_path):
    (tmp_path / "cache").mkdir(mode=0o700)
    path = tmp_path / "cache/caps.db"
    path.write_bytes(released("caps.db"))
    before = set(sqlite3.connect(path).execute("SELECT * FROM answers"))
    assert get("gfx942", "HasMFMA") == 1 and result("status")["problems"] == []
    assert before and before < set(sqlite3.connect(path).execute("SELECT * FROM answers"))
