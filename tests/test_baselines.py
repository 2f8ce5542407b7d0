"""snapshot, diff and check."""

import json

import pytest
from harness import LIBLLVM, capsctl, get, result, script, validate

OLD = ["--toolchain", LIBLLVM[19]]


@pytest.fixture
def baseline(tmp_path):
    path = tmp_path / "baseline.json"
    path.write_text(capsctl("snapshot", "gfx1100", "gfx942", "gfx940", *OLD).stdout)
    return path


def test_the_same_answers_give_the_same_bytes(baseline):
    text = capsctl("snapshot", "9.4.0,gfx942;gfx1100", "--toolchain", "llvm-mc-19").stdout
    assert text == baseline.read_text() and "/" not in text
    assert text == json.dumps(json.loads(text), indent=2, sort_keys=True) + "\n"
    validate(json.loads(text), "snapshot")


def test_a_snapshot_is_whole_or_not_at_all():
    assert capsctl("snapshot", "gfx942", "gfx950", *OLD, status=3).stdout == ""


def test_a_snapshot_answers_with_no_toolchain(baseline, monkeypatch):
    live = result("show", "gfx942", "gfx1100", *OLD)["targets"]
    monkeypatch.setenv("CAPS_TOOLCHAIN", "/none")
    frozen = ["--snapshot", baseline]
    assert result("show", "gfx942", "gfx1100", *frozen)["targets"] == live
    assert get("gfx942:xnack-", "HasMFMA", *frozen) == 1
    assert result("targets", "--with", "HasMFMA", *frozen)["targets"] == ["gfx940", "gfx942"]
    assert "CAPS_gfx942_HasMFMA 1" in capsctl("export", "--format", "header", "all", *frozen).stdout
    assert "has no MaxKmcnt" in capsctl("get", "gfx942", "MaxKmcnt", *frozen, status=1).stderr
    assert "does not hold gfx90a" in capsctl("show", "gfx90a", *frozen, status=3).stderr
    assert "needs an assembler" in capsctl("asm", "gfx942", "s_nop 0", *frozen, status=3).stderr
    assert "without --isa" in capsctl("has", "gfx942", "s_nop", *frozen, status=3).stderr
    baseline.write_text(baseline.read_text().replace('"HasMFMA":', '"HasOther":'))
    assert "does not hold it" in capsctl("get", "gfx942", "HasMFMA", *frozen, status=3).stderr


def test_a_snapshot_with_instructions(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(result("snapshot", "gfx942", "--isa", *OLD)))
    assert (
        capsctl("isa", "gfx942", "--snapshot", "s.json").stdout
        == capsctl("isa", "gfx942", *OLD).stdout
    )
    capsctl("has", "gfx942", "v_wmma_f32_16x16x16_f16", "--snapshot", "s.json", status=1)
    capsctl("has", "gfx942", "v_mfma_f32_16x16x16bf16", "--snapshot", "s.json")  # an alias
    capsctl("has", "gfx942", "v_add_f32_e64", "--snapshot", "s.json", status=3)
    capsctl("check", "s.json", *OLD)
    assert result("check", "s.json", status=1)["instructions"][0]["target"] == "gfx942"


def test_what_changed_from_llvm_19_to_22():
    found = result("diff", LIBLLVM[19], "clang-22", status=1)
    assert found["targetsAdded"] == ["gfx950", "gfx1153", "gfx1250", "gfx1251"]
    assert found["targetsGone"] == ["gfx940", "gfx941"]
    assert {(c["key"], c["from"], c["to"]) for c in found["changes"]} == {
        ("asmCaps.VOP3v_dot4_i32_i8", 0, 1),
        ("v_dot4_i32_i8", 0, 1),
    }
    assert {change["target"][:5] for change in found["changes"]} == {"gfx11", "gfx12"}
    assert capsctl("diff", "/usr/lib/llvm-19", "llvm-mc-19", "--targets", "gfx942").stdout == ""


def test_diff_of_targets_and_of_snapshots(baseline):
    found = result("diff", "gfx942", "9.5.0", "--isa", status=1)
    assert "v_mfma_f32_16x16x8_xf32" in found["instructions"][0]["gone"]
    assert "v_mfma_f32_16x16x128_f8f6f4" in found["instructions"][0]["added"]
    text = capsctl("diff", "gfx942", "gfx1200", status=1).stdout
    assert "asmCaps.MaxVmcnt: gone, was 63" in text and "asmCaps.MaxKmcnt: added as 31" in text
    assert result("diff", baseline, baseline)["same"]
    assert (
        len(result("diff", baseline, LIBLLVM[22], "--targets", "gfx1100", status=1)["changes"]) == 2
    )
    for other, words in (("gfx942", "only with a target"), ("typo", "is no snapshot, target or")):
        assert words in capsctl("diff", baseline, other, status=2).stderr


def test_check_is_the_gate(baseline, tmp_path):
    capsctl("check", baseline, *OLD)
    text = capsctl("check", baseline, status=1).stdout
    assert "targets gone: gfx940" in text and "VOP3v_dot4_i32_i8: 0 -> 1  (gfx1100)" in text
    capsctl("check", baseline, "gfx942")
    assert result("check", baseline, "gfx90a", status=1)["targetsAdded"] == ["gfx90a"]
    capsctl("check", baseline, "--toolchain", script(tmp_path / "cc", "exit 0"), status=3)


def test_update_keeps_the_other_targets_the_mode_and_a_link(baseline, tmp_path):
    before = json.loads(baseline.read_text())["targets"]
    baseline.chmod(0o640)
    (tmp_path / "link.json").symlink_to(baseline)
    capsctl("check", "link.json", "gfx1100", "gfx950", "--update")
    after = json.loads(baseline.read_text())["targets"]
    assert after["gfx940"] == before["gfx940"] and after["gfx1100"] != before["gfx1100"]
    assert baseline.stat().st_mode & 0o777 == 0o640 and (tmp_path / "link.json").is_symlink()
    capsctl("check", baseline, "--update")
    assert baseline.read_text() == capsctl("snapshot", "gfx942", "gfx950", "gfx1100").stdout
    capsctl("check", "new.json", "gfx942", "--update")
    capsctl("check", "new.json")


def test_a_baseline_as_people_save_it(baseline):
    text = baseline.read_text().replace("gfx942", "GFX942").replace("\n", "\r\n").strip()
    baseline.write_bytes(b"\xef\xbb\xbf" + text.replace("true", "1").encode())
    assert capsctl("check", baseline, *OLD).stdout == ""


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda text: "", "not JSON"),
        (lambda text: text[:5000], "not JSON"),
        (lambda text: "{}", "not a libcaps snapshot"),
        (lambda text: "[" * 100, "nests deeper"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version '2'"),
        (lambda text: text.replace('"targets": {', '"targets": {}, "x": {'), "holds no targets"),
        (lambda text: text.replace('"HasMFMA": 1', '"HasMFMA": "1"'), "not a whole number"),
        (lambda text: text.replace('"regCaps"', '"regcaps"'), "targets.gfx1100.regCaps is missing"),
        (lambda text: text.replace('"gfx940"', '"9.4.2"'), "twice"),
    ],
)
def test_an_unreadable_baseline_is_an_error_and_is_not_overwritten(damage, words, baseline):
    baseline.write_text(content := damage(baseline.read_text()))
    for options in ([], ["--update"], ["--update", "gfx942"]):
        assert words in capsctl("check", baseline, *options, status=2).stderr
    assert baseline.read_text() == content


def test_a_missing_baseline_is_an_error():
    for options in ([], ["--update"]):
        assert "gone.json" in capsctl("check", "gone.json", *options, status=2).stderr


def with_instructions(path, change, complete=True):
    """Saves a snapshot of gfx942 whose list of instructions has been changed."""
    snapshot = result("snapshot", "gfx942", "--isa")
    entry = snapshot["targets"]["gfx942"]
    entry.update(isa=change(entry["isa"]), isaComplete=complete)
    path.write_text(json.dumps(snapshot))
    return path


def test_the_order_of_a_snapshots_instructions_does_not_matter(tmp_path):
    path = with_instructions(tmp_path / "s.json", lambda names: names[::-1])
    capsctl("has", "gfx942", "s_nop", "v_add_f32", "--snapshot", path)
    assert result("check", path)["same"]


def test_an_instruction_that_a_wrapper_cannot_show_is_neither_same_nor_gone(tmp_path):
    whole = with_instructions(tmp_path / "whole.json", lambda names: [*names, "v_of_llvm_24"])
    wrapped = with_instructions(tmp_path / "wrapped.json", list, complete=False)
    for sides in ((whole, wrapped), (wrapped, whole)):
        found = result("diff", *sides, "--isa", status=3)
        assert not found["same"] and found["instructions"] == []
        assert "cannot be compared" in found["errors"][0]["message"]
