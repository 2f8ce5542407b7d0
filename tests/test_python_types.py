"""The Python module's signatures, held to mypy and to the declarations."""

import importlib
import inspect
import re
import sys

import pytest
from harness import ROOT, python, run

pytestmark = pytest.mark.unsanitized

RIGHT = """\
import libcaps
from libcaps.results import Verdict

def rejected(toolchain: libcaps.Toolchain) -> list[Verdict]:
    verdicts = toolchain.assemble("gfx942", ["s_nop 0"], wave=64)["targets"]["gfx942"]
    return [verdict for verdict in verdicts if not verdict["accepted"]]

with libcaps.Toolchain(timeout=5) as toolchain:
    names: list[str] = toolchain.targets("gfx942", supported=True)
    flags: str = toolchain.targets(names, format="flags") + toolchain.version + toolchain.path
    depth: int = toolchain.matrix("gfx942")[0]["k"]
    shown: libcaps.results.ShowResult = toolchain.show([9, 4, 2])
    has_mfma: int = libcaps.getHardwareCaps("gfx942")["asmCaps"]["HasMFMA"]
    cards: int = libcaps.devices("/usr")["cards"]
    same: bool = libcaps.diff("gfx90a", "gfx942", isa=False)["same"]
"""

WRONG = """\
import libcaps
libcaps.Toolchain().assemble("gfx942", [])["targets"]["gfx942"][0]["acceptedx"]
libcaps.Toolchain().assemble("gfx942", [], verfy=True)
libcaps.Toolchain().matrix("gfx942")[0]["atype"]
libcaps.Toolchain().export("gfx942", "xml")
libcaps.getHardwareCaps("gfx942")["toolchainCaps"]
libcaps.devices()["devices"][0]["computeUnits"] + 1
libcaps.diff("a", "b", target="gfx942")
libcaps.Toolchains()
"""


def test_mypy_passes_a_right_program_and_catches_each_mistake(tmp_path):
    (tmp_path / "right.py").write_text(RIGHT)
    (tmp_path / "wrong.py").write_text(WRONG)
    mypy = [sys.executable, "-m", "mypy", "--strict", "right.py", "wrong.py"]
    report = run(*mypy, env={"MYPYPATH": ROOT / "libcaps/python"}).stdout
    faults = set(re.findall(r"^(\S+:\d+): error", report, re.M))
    assert faults == {f"wrong.py:{line}" for line in range(2, WRONG.count("\n") + 1)}, report
    python(RIGHT, check=True)


def test_the_types_are_loaded_only_when_used():
    code = """import sys
assert "libcaps.results" not in sys.modules
assert "accepted" in libcaps.results.Verdict.__annotations__"""
    python(code, check=True)


# An argument that Python names otherwise, since its name is a keyword or the method takes only one.
PYTHON_NAMES = {
    "with": "having",
    "from": "written_for",
    "Has.targets": "target",
    "Has.mnemonics": "mnemonic",
    "Isa.targets": "target",
    "Builtins.targets": "target",
    "Macros.targets": "target",
    "Matrix.targets": "target",
    "Spell.lines": "source",
}
ONLY_THROUGH_CALL = {"Status", "Cache"}
THROUGH_TYPED_C_CALLS = {"Get", "Occupancy"}


@pytest.fixture
def operations(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "libcaps/operations")
    for module in importlib.import_module("generate").DECLARATIONS:
        importlib.import_module(module)
    declared = importlib.import_module("declaring").OPERATIONS
    return [each for each in declared if each.in_library and each.method not in ONLY_THROUGH_CALL]


class Sent(Exception):
    pass


def test_each_method_has_its_operations_arguments_and_sends_them(operations, libcaps, monkeypatch):
    def intercept(handle, operation, arguments):
        raise Sent(operation, arguments)

    toolchain = libcaps.Toolchain()
    monkeypatch.setattr(libcaps._toolchain, "call", intercept)
    monkeypatch.setattr(libcaps._host, "call", intercept)
    monkeypatch.setattr(importlib.import_module("libcaps._binaries"), "call", intercept)
    assert len(operations) >= 16
    for operation in operations:
        name = operation.function()
        function = getattr(toolchain, name, None) or getattr(libcaps, name)
        parameters = inspect.signature(function).parameters
        keywords = {
            member.json_name: PYTHON_NAMES.get(f"{operation.method}.{member.name}")
            or PYTHON_NAMES.get(member.name, member.name)
            for member in operation.parameters()
        }
        assert set(parameters) == set(keywords.values()), name
        if operation.method in THROUGH_TYPED_C_CALLS:
            continue
        values = {keyword: f"<{keyword}>" for keyword in parameters}
        for keyword in {"environment", "render_nodes"} & set(values):
            values[keyword] = {values[keyword]: ""}
        by_name = {k: values.pop(k) for k, p in parameters.items() if p.kind is p.KEYWORD_ONLY}
        with pytest.raises(Sent) as sent:
            function(*values.values(), **by_name)
        assert sent.value.args[0] == operation.method
        arrived = {key: re.search("<(.*)>", str(v))[1] for key, v in sent.value.args[1].items()}
        assert arrived.items() <= keywords.items() and set(arrived.values()) == set(parameters)


def test_the_manuals_program_passes_mypy(tmp_path):
    page = (ROOT / "docs/compiler-authors.md").read_text()
    (tmp_path / "generator.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    mypy = [sys.executable, "-m", "mypy", "--strict", "generator.py"]
    report = run(*mypy, env={"MYPYPATH": ROOT / "libcaps/python"}).stdout
    assert report.startswith("Success"), report
