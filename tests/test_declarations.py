"""All that follows from the declarations in libcaps/operations is current."""

import re
import sys

import pytest
from harness import ROOT, capsctl, result, run

pytestmark = pytest.mark.unsanitized


def test_the_generated_files_are_current(tmp_path):
    generate = ROOT / "libcaps/operations/generate.py"
    run(sys.executable, "-B", generate, "--into", "made", check=True)
    made = [path for path in (tmp_path / "made").rglob("*") if path.is_file()]
    assert len(made) > 20
    for path in made:
        kept = ROOT / path.relative_to(tmp_path / "made")
        assert kept.read_text() == path.read_text(), "run libcaps/operations/generate.py"
    assert {path.name for path in ROOT.glob("schemas/*.schema.json")} <= {p.name for p in made}


def test_each_status_of_the_library_is_declared(libcaps):
    names = [libcaps._native.library.caps_status_name(number).decode() for number in range(1, 50)]
    varlink = (ROOT / "schemas/io.libcaps.Caps.varlink").read_text()
    errors = [line.split()[1] for line in varlink.splitlines() if line.startswith("error ")]
    assert errors == [name for name in names if name != "Unknown"]
    assert all(f'"{name}"' in (ROOT / "schemas/get.schema.json").read_text() for name in errors)


@pytest.mark.parametrize(
    "operation, arguments, words",
    [
        ("Spell", {"target": "gfx942", "lines": ["s_nop 0"], "isa": True}, "'isa' is not taken"),
        ("Show", {"target": "gfx942"}, "did you mean targets?"),
        ("Show", {"targets": "gfx942", "differences": True}, "'differences' is not taken"),
        ("Show", {}, "'targets' is missing"),
        ("Show", {"targets": [942]}, "not a string"),
        ("Snapshot", {"targets": "gfx942", "isa": "yes"}, "not true or false"),
        ("Occupancy", {"target": "gfx942", "vgprs": -1}, "from 0 to 2147483647"),
        ("Occupancy", {"target": "gfx942", "vgprs": 1.5}, "from 0 to 2147483647"),
        ("Cache", {"action": "empty"}, "stats, prune, clear"),
    ],
)
def test_arguments_are_checked_as_declared(operation, arguments, words, libcaps):
    with pytest.raises(libcaps.BadInput) as refusal:
        libcaps.Toolchain().call(operation, **arguments)
    assert words in str(refusal.value)


def test_the_command_line_follows_the_declaration():
    assert result("export", "--format", "HEADER", "gfx942")["text"].startswith("/*")
    assert "--format is missing" in capsctl("export", "gfx942", status=2).stderr
    assert "given twice" in capsctl("asm", "gfx942", "--wave=64", "--wave=32", status=2).stderr
    assert "exits with 1 if a target lacks one" in capsctl("help", "has").stdout


def test_each_varlink_type_is_one_that_systemd_reads():
    """It takes one `?`, then one `[]` or `[string]`, and then only a name."""
    varlink = (ROOT / "schemas/io.libcaps.Caps.varlink").read_text()
    kinds = re.findall(r"^ +\w+: (\S+?),?$", varlink, re.M)
    assert len(kinds) > 200
    assert [kind for kind in kinds if not re.fullmatch(r"\??(\[(string)?\])?\w+", kind)] == []
    assert "  # Shape: [string][]Verdict\n  targets: object," in varlink
    assert "\ntype Verdict (" in varlink
