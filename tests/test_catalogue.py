"""The catalogue is well formed, and an edit to it alone changes the product."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, COMGR, ROOT, each, result, run, validate

pytestmark = pytest.mark.unsanitized


@each("path", sorted((ROOT / "probes").rglob("*.json")))
def test_each_file_follows_its_schema(path):
    name = "keys" if path.parent.name == "keys" else path.stem
    validate(json.loads(path.read_text()), f"catalogue/{name}")


def test_the_key_reference_is_current():
    made = run(sys.executable, "-B", ROOT / "probes/key_reference.py", check=True).stdout
    assert made == (ROOT / "docs/keys.md").read_text(), "run probes/key_reference.py > docs/keys.md"


class EditedCatalogue:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "probes", folder / "probes")

    def replace(self, file, old, new):
        path = self.folder / "probes" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def compile(self):
        compiler = self.folder / "probes/compile.py"
        return run(sys.executable, "-B", compiler, "tables.cpp", "tables.d")

    def link(self):
        """The build's own objects with new tables: no other C++ is compiled."""
        assert self.compile().stderr == ""
        includes = [f"-I{ROOT}/libcaps/src", f"-I{ROOT}/libcaps/include"]
        run("c++", "-std=c++20", "-fPIC", "-c", *includes, "tables.cpp", check=True)
        for program in ("capsctl/capsctl", "libcaps/caps-worker"):
            commands = run("ninja", "-C", BUILD, "-t", "commands", "-s", program, check=True).stdout
            swaps = {"libcaps/libcaps-tables.a": "tables.o", program: program.split("/")[1]}
            words = [self.folder / swaps[w] if w in swaps else w for w in shlex.split(commands)]
            run(*words, cwd=BUILD, check=True)
        return lambda *arguments: run(self.folder / "capsctl", *arguments)


@pytest.fixture
def catalogue(tmp_path):
    return EditedCatalogue(tmp_path)


def test_a_new_key_and_a_new_gpu_need_only_an_edit_in_probes(catalogue):
    key = '"HasSleepVar": {"meaning": "It can.", "any": ["s_sleep_var s0"]},'
    catalogue.replace("keys/asm-caps.json", '"keys": {', '"keys": {' + key)
    new = '"gfx1155": {}, "gfx1410": {},'
    catalogue.replace("processors.json", '"gfx1200": {', new + '"gfx1200": {')
    catalogue.replace("products.json", '"gfx1200": [', '"gfx1155": ["Radeon 1M"], "gfx1200": [')
    catalogue.replace("known-errors.json", '"before": "16"', '"before": "23"')
    catalogue.replace("known-errors.json", '"llvm": "23.1.4"', '"llvm": "21.1.0"')
    capsctl = catalogue.link()
    assert capsctl("get", "gfx1200", "HasSleepVar").stdout == "1\n"
    assert capsctl("get", "gfx942", "HasSleepVar").stdout == "0\n"
    assert "gfx1155" in capsctl("targets", "gfx115X-all").stdout
    assert capsctl("occupancy", "gfx1155", "--vgprs", "128").stdout.startswith("8 waves")
    assert "no installed toolchain does" in capsctl("show", "gfx1155").stderr
    assert capsctl("targets", "radeon 1m").stdout == "gfx1155\n"
    # A new generation takes no value from another, and a newer toolchain may fix a known error.
    assert capsctl("occupancy", "gfx1410", "--vgprs", "128").returncode == 3
    done = capsctl("audit")
    assert done.returncode == 0 and "does not have a known error" in done.stdout


def test_a_processor_that_only_the_toolchain_knows_is_not_left_out(catalogue):
    """As with the next LLVM. gfx1151 has a larger register file than the rest of its family."""
    known = result("show", "gfx1151")["targets"]["gfx1151"]
    for path in (catalogue.folder / "probes").glob("*.json"):
        text = re.sub(
            r'^ +"gfx1151(-\w+)?": (\{.*?\}|\[.*?\]|".*?"),\n',
            "",
            path.read_text(),
            flags=re.M | re.S,
        )
        path.write_text(text.replace('"gfx1151"', '"gfx1154"'))
    capsctl = catalogue.link()
    done = capsctl("show", "all", "--json")
    shown = json.loads(done.stdout)
    assert done.returncode == 0 and len(shown["targets"]) == 38
    derived = shown["targets"]["gfx1151"]
    assert derived["hardware"].items() < known["hardware"].items() and derived["archCaps"] == {}
    assert "hardware.vgprsPerSimdWave32" in shown["derived"]["gfx1151"]
    assert "hardware.ldsGranule" in shown["notKnown"]["gfx1151"]
    assert capsctl("get", "gfx1151", "HasWMMA").stdout == "1\n"
    assert capsctl("occupancy", "gfx1151", "--vgprs", "128").stdout.startswith("10 waves")
    assert capsctl("occupancy", "gfx1151", "--vgprs", "8", "--lds", "8").returncode == 3
    assert capsctl("audit").returncode == 0


def test_the_engines_hash_covers_every_source_of_the_library_and_the_worker():
    hashed = {
        Path(BUILD, name).resolve()
        for name in run("ninja", "-C", BUILD, "-t", "deps", "libcaps/tables.cpp").stdout.split()
    }
    for folder in ("libcaps/src", "libcaps/worker", "libcaps/operations", "probes"):
        sources = {
            path
            for path in (ROOT / folder).rglob("*")
            if path.suffix in (".cpp", ".hpp", ".json", ".py")
        }
        assert sources and sources <= hashed


def test_the_audit_finds_what_has_drifted(catalogue):
    catalogue.replace(
        "keys/hardware.json", '{"gfx8?? gfx9??": 102,', '{"gfx908": 104, "gfx[89]??": 102,'
    )
    catalogue.replace("processors.json", '"gfx1153": {"integrated": true},', "")
    catalogue.replace("products.json", '"gfx1153"', '"gfx1150 gfx1153"')
    catalogue.replace("known-errors.json", '"theirs": 8,', '"theirs": 7,')
    catalogue.replace("matrix.json", '"v_wmma_i32_16x16x16_iu4": {', '"v_wmma_i32_16x16x32_iu4": {')
    catalogue.replace("known-errors.json", '"before": "16"', '"before": "23"')
    capsctl = catalogue.link()
    done = capsctl("audit")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert ["gfx908", "sgprs", "104", "102"] in rows
    assert "Note: The catalogue does not cover gfx1153" in done.stdout
    assert ["gfx1100", "v_wmma_i32_16x16x16_iu4", "false", "true"] in rows
    assert ["gfx1100", "v_wmma_i32_16x16x32_iu4", "true", "false"] in rows
    assert "No longer applies: It knows the LDS of one CU" in done.stdout
    rows = [line.split() for line in capsctl("audit", "--toolchain", COMGR).stdout.splitlines()]
    assert ["gfx908", "AddressableNumSGPRs", "104", "102"] in rows
    assert ["gfx1030", "VGPRAllocGranule", "16", "8"] in rows


@pytest.mark.parametrize(
    "file, old, new, words",
    [
        ("keys/asm-caps.json", '"HasAddLshl"', '"HasLshlOr"', "defines HasLshlOr twice"),
        ("keys/reg-caps.json", '"MaxSgpr"', '"HasMFMA"', "HasMFMA is defined twice"),
        ("keys/asm-bugs.json", "@HasExplicitCO", "@HasExplicitC", "no probed key"),
        ("keys/asm-bugs.json", "@HasExplicitCO", "@ExplicitCO", "depends on itself"),
        ("keys/reg-caps.json", '"*": 256', '"gfx9??": 256', "MaxVgpr has no value for gfx"),
        ("spellings.json", "s_{add,sub}_co_ci_u32", "s_add_co_ci_u32", "same number of names"),
    ],
)
def test_a_mistake_in_the_catalogue_stops_the_build(file, old, new, words, catalogue):
    catalogue.replace(file, old, new)
    done = catalogue.compile()
    assert done.returncode == 1 and words in done.stderr
