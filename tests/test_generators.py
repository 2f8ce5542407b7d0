"""libcaps.tensile and libcaps.rocisa, on stand-ins for the generators and real assemblers."""

import ast
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import LIBLLVM, PYTHON_PATH, ROOT, SHARED, each, link, needs_shared, run, script

pytestmark = pytest.mark.unsanitized

STAND_INS = ROOT / "tests/stand_ins/generators"
DEFINITIONS = json.loads((ROOT / "probes/tensile.json").read_text())
INSTALL = {
    "classic": "import libcaps.tensile as ours; ours.install()",
    "lite": "import libcaps.rocisa as ours; ours.install()",
    "native": "import libcaps.rocisa as ours; ours.install()",
}
NO_LAUNCHES = "import subprocess; subprocess.run = None"


def row(supported, mfma):
    keys = ("SupportedISA", "HasMFMA", "HasWave64Compare", "IsSilent")
    return dict(zip(keys, (supported, mfma, supported, False)))


# What the stand-ins find with clang 22, which lacks gfx940.
ROWS = {
    (9, 0, 10): row(True, True),
    (9, 4, 0): row(False, False),
    (11, 0, 0): row(True, False),
    (0, 0, 0): row(False, False),
}


@pytest.fixture
def tensile(libcaps):
    return libcaps.tensile


def python(generator, *arguments, env=None, **options):
    path = f"{PYTHON_PATH}:{STAND_INS / generator}"
    env = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": 1, **(env or {})}
    return run(sys.executable, *arguments, env=env, **options)


def printed(generator, *lines, **options):
    return ast.literal_eval(python(generator, "-c", "\n".join(lines), check=True, **options).stdout)


def edited(generator, file, old, new):
    folder = Path(shutil.copytree(STAND_INS / generator, "edited")).absolute()
    assert old in (folder / file).read_text()
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    return folder


@needs_shared
@each("toolchain", ["clang-22", LIBLLVM[22]])
def test_the_tables_are_tensiles_own_in_order_and_type(toolchain, tensile):
    reference = json.loads((SHARED / "reference/tensile-llvm22.json").read_text())["targets"]
    expected = {
        tuple(map(int, name.split("."))): (maps["asmCaps"], maps["archCaps"])
        for name, maps in reference.items()
    }
    isas = [isa for isa in expected if any(isa)]
    assert repr(tensile.capabilities(isas, toolchain)) == repr(expected)
    assert ["gfx%d%d%x" % isa for isa in isas] == DEFINITIONS["targets"]


def test_tensiles_definitions_hold_where_they_are_not_rocisas(tensile):
    tables = tensile.capabilities([[7, 0, 0], (11, 0, 0), (12, 0, 0), (12, 5, 0)], LIBLLVM[22])
    keys = ("MaxLgkmcnt", "MaxVmcnt", "HasWMMA", "HasAtomicAdd", "KernargPreloading")
    assert {isa: [asm[key] for key in keys] for isa, (asm, _) in tables.items()} == {
        (7, 0, 0): [15, 15, False, False, False],
        (11, 0, 0): [15, 63, True, True, False],
        (12, 0, 0): [15, 63, False, False, False],
        (12, 5, 0): [15, 0, False, False, False],
        (0, 0, 0): [15, 0, False, False, False],
    }
    assert [arch["InstRename"] for _, arch in tables.values()] == [False, True, True, True, False]


def test_a_target_that_the_assembler_lacks_has_the_false_row(tensile):
    tables = tensile.capabilities([(9, 4, 2), (9, 9, 9), (7, 9, 9)], LIBLLVM[15])
    assert len(tables) == 4 and tables[9, 4, 2][1]["HasAccCD"] is True
    for asm_caps, _ in tables.values():
        assert {key: value for key, value in asm_caps.items() if value} == {
            "MaxLgkmcnt": 15,
            "SupportedSource": True,
        }


@each("toolchain", LIBLLVM.values())
def test_each_source_has_the_verdict_of_the_probe_that_stands_for_it(toolchain, libcaps):
    opened = libcaps.Toolchain(toolchain)
    targets = [name for name in opened.targets() if not name.startswith(("gfx125", "gfx13"))]
    for pair in DEFINITIONS["probedAs"].items():
        for name, (own, probe) in opened.assemble(targets, pair, wave=64)["targets"].items():
            assert own["accepted"] is probe["accepted"] is not None, (name, pair)


@pytest.mark.parametrize("isa", ["gfx942", (9, 4), (9, 4, 16), (-1, 0, 0), (9.0, 4, 2), 942])
def test_what_is_no_version_is_bad_input(isa, tensile, libcaps):
    with pytest.raises(libcaps.BadInput, match="major, minor, stepping"):
        tensile.capabilities([isa])


@pytest.mark.parametrize("body", ["exit 1", "kill -SEGV $$", None])
def test_a_broken_assembler_is_an_error_and_not_a_false_row(body, tensile, libcaps, tmp_path):
    broken = script(tmp_path / "clang", body) if body else str(tmp_path / "missing")
    with pytest.raises(libcaps.NoAnswer):
        tensile.capabilities([], broken)
    code = f"{INSTALL['classic']}\nfrom Tensile import Common; Common.start({broken!r})"
    assert "NoAnswer" in python("classic", "-c", code).stderr


def test_the_tables_are_cached():
    code = "from libcaps import tensile; print(tensile.capabilities([(9, 4, 2)], 'clang-22'))"
    assert printed("classic", code) == printed("classic", code, env={"CAPS_TIMEOUT": "0.001"})


@pytest.mark.parametrize("generator", ["classic", "lite"])
def test_an_installed_generator_finds_the_same_without_launches(generator):
    start = "from Tensile import Common; print(Common.start('clang-22'))"
    assert printed(generator, start) == ROWS
    twice = [INSTALL[generator]] * 2
    other_default = {"CAPS_TOOLCHAIN": LIBLLVM[19]}  # which knows gfx940
    assert printed(generator, *twice, NO_LAUNCHES, start, env=other_default) == ROWS


def test_a_replaced_assembler_is_noticed(tmp_path):
    clang = link(tmp_path / "bin/clang", shutil.which("clang-22"))
    known = f"Common.start({clang!r})[9, 4, 0]['SupportedISA']"
    assert printed(
        "classic",
        INSTALL["classic"],
        f"import os; from Tensile import Common; before = {known}",
        f"os.remove({clang!r}); os.symlink({shutil.which('clang-19')!r}, {clang!r})",
        f"print((before, {known}))",
    ) == (False, True)


def test_a_call_with_flags_goes_to_the_assembler_itself():
    assert printed(
        "classic",
        INSTALL["classic"],
        "from Tensile import Common; Common.start('clang-22')",
        "print([Common.tryAssembler((9, 0, 10), '', False, flag) for flag in ('-g', '-mwrong')])",
    ) == [True, False]


@pytest.mark.parametrize("generator", ["classic", "lite"])
def test_the_launcher_reaches_every_kind_of_worker(generator):
    module = "libcaps.tensile" if generator == "classic" else "libcaps.rocisa"
    done = python(generator, "-m", module, STAND_INS / "workers.py", "clang-22", check=True)
    kinds = ("fork", "spawn", "forkserver", "loky", "main")
    assert ast.literal_eval(done.stdout) == dict.fromkeys(kinds, (ROWS, 0))


def test_the_launcher_runs_a_program_as_python_or_a_shell_would(tmp_path):
    def launched(*words, **options):
        done = python("classic", "-m", "libcaps.tensile", *words, **options)
        return done.returncode, done.stdout + done.stderr

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/beside.py").write_text("")
    program = tmp_path / "bin/program"
    program.write_text(
        "#!/usr/bin/env python3\nimport beside, sys\nprint(__name__, sys.argv[1:])\nsys.exit(7)"
    )
    program.chmod(0o755)
    on_path = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert launched("bin/program", "-h", "a b") == (7, "__main__ ['-h', 'a b']\n")
    assert launched("program", env=on_path) == (7, "__main__ []\n")
    assert launched("-m", "json.tool", "--compact", input="[ 1 ]") == (0, "[1]\n")
    assert launched("sh", "-c", "yes | head -1; exit 5") == (5, "y\n")
    assert launched("missing") == (
        2,
        "libcaps.tensile: cannot run 'missing': No such file or directory\n",
    )
    assert launched()[0] == 2 and "usage:" in launched("--help")[1]


def test_a_python_under_a_build_tool_keeps_its_own_sitecustomize(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("mark = 'theirs'")
    code = f"""import sitecustomize, sys
assert sitecustomize.mark == 'theirs' and 'libcaps' not in sys.modules
from Tensile import Common; {NO_LAUNCHES}; print(Common.start('clang-22'))"""
    # This child has no libcaps on its path.
    command = f'PYTHONPATH=${{PYTHONPATH%%:*}}:site:{STAND_INS}/classic exec "$0" -c "$1"'
    words = ["-m", "libcaps.tensile", "sh", "-c", command, sys.executable, code]
    assert ast.literal_eval(python("classic", *words, check=True).stdout) == ROWS


@pytest.mark.parametrize(
    "generator, file",
    [("classic", "Tensile/Common.py"), ("lite", "Tensile/TensileInstructions/Base.py")],
)
@pytest.mark.parametrize(
    "old, new, reason",
    [
        ("tryAssembler", "probe", "has no function"),
        ("debug=False", "wave=64", "does not take"),
        ("AsmCaps(", "Caps(", "has no function"),
        ("-mwavefrontsize64", "-mcumode", "launches"),
        (" and not done.stdout", "", "in another way"),
        ("subprocess.run", "subprocess.Popen", "dry run"),
    ],
)
def test_an_unknown_version_is_refused_and_left_alone(generator, file, old, new, reason):
    folder = edited(generator, file, old, new)
    module = file.removesuffix(".py").replace("/", ".")
    code = f"""import {module} as theirs, libcaps
before = dict(vars(theirs))
try:
    {INSTALL[generator]}
except libcaps.CapsError as error:
    print((str(error), vars(theirs) == before))"""
    message, is_unchanged = printed(folder, code)
    assert reason in message and str(folder / file) in message and is_unchanged


def test_the_launcher_stops_at_an_unknown_version():
    folder = edited("classic", "Tensile/Common.py", "-mwavefrontsize64", "-mcumode")
    Path("main.py").write_text("from Tensile import Common; print('went on')")
    done = python(folder, "-m", "libcaps.tensile", "main.py")
    assert (done.returncode, done.stdout) == (2, "") and "does not recognise" in done.stderr


@pytest.mark.parametrize(
    "generator, installer, advice",
    [
        ("lite", "classic", "use libcaps.rocisa.install()"),
        ("classic", "lite", "use libcaps.tensile.install()"),
        ("native", "classic", "Tensile cannot be imported"),
    ],
)
def test_the_wrong_installer_says_what_to_do(generator, installer, advice):
    assert advice in python(generator, "-c", INSTALL[installer]).stderr


def rocisa_maps(libcaps, target):
    """Our four maps, without the keys that only classic Tensile has."""
    extra = json.loads((ROOT / "probes/keys/asm-caps-tensile.json").read_text())["keys"]
    (info,) = libcaps.makeIsaInfoMap([target], LIBLLVM[22]).values()
    return [{key: value for key, value in keys.items() if key not in extra} for keys in info]


@pytest.mark.parametrize("has_launcher", [False, True])
def test_rocisas_singleton_is_filled_for_instructions_and_workers(has_launcher, libcaps):
    Path("rocisa.json").write_text(json.dumps(rocisa_maps(libcaps, "gfx942")))
    Path("main.py").write_text(
        f"""import pickle, rocisa
{'' if has_launcher else INSTALL['native']}
singleton = rocisa.rocIsa.getInstance()
assert not singleton.getData()
singleton.init((12, 5, 0), 'clang-22', False)
singleton.initMany([(9, 0, 10), (9, 4, 0), (12, 5, 0)], 'clang-22', False)
singleton.setData(pickle.loads(pickle.dumps(singleton.getData())))
singleton.setKernel((9, 0, 10), 64)
print((
    len(singleton.getData()),
    rocisa.base.Item().asmCaps,
    list(singleton.getIsaInfo((12, 5, 0)).__getstate__()),
    singleton.getIsaInfo((9, 4, 0)).asmCaps['SupportedISA'],
))"""
    )
    launcher = ["-m", "libcaps.rocisa"] if has_launcher else []
    found = ast.literal_eval(python("native", *launcher, "main.py", check=True).stdout)
    assert found == (3, rocisa_maps(libcaps, "gfx90a")[0], rocisa_maps(libcaps, "gfx1250"), 0)


@needs_shared
def test_the_rocisa_of_the_reference_is_recognised_and_gets_its_own_values():
    reference = json.loads((SHARED / "reference/rocisa-llvm22.json").read_text())["targets"]
    sections = ("asmCaps", "archCaps", "regCaps", "asmBugs")
    expected = {
        (int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)): [maps[each] for each in sections]
        for name, maps in reference.items()
        if name != "gfx1251"  # libcaps corrects its DeviceLDS
    }
    Path("rocisa.json").write_text(json.dumps(expected[9, 4, 2]))
    assert expected == printed(
        "native",
        INSTALL["native"],
        "import rocisa; singleton = rocisa.rocIsa.getInstance()",
        f"singleton.initMany({list(expected)}, {LIBLLVM[22]!r})",
        "print({tuple(v): list(info.__getstate__()) for v, info in singleton.getData().items()})",
    )


@pytest.mark.parametrize(
    "change, reason",
    [
        (lambda maps: maps[0].update(HasWarpDrive=0), "libcaps lacks: asmCaps.HasWarpDrive"),
        (lambda maps: maps[0].pop("HasMFMA"), "it lacks keys: asmCaps.HasMFMA"),
        (lambda maps: maps[2].update(MaxSgpr=1), "other values for: regCaps.MaxSgpr"),
        (lambda maps: maps.pop(), "dry run"),
    ],
)
def test_an_unknown_rocisa_is_refused_and_left_alone(change, reason, libcaps):
    maps = rocisa_maps(libcaps, "gfx942")
    change(maps)
    Path("rocisa.json").write_text(json.dumps(maps))
    code = f"""import rocisa, libcaps
before = dict(vars(rocisa.rocIsa))
rocisa.rocIsa.getInstance().setData({{rocisa.base.IsaVersion(): 'earlier'}})
try:
    {INSTALL['native']}
except libcaps.CapsError as error:
    print((str(error), vars(rocisa.rocIsa) == before, rocisa._infos))"""
    message, is_unchanged, infos = printed("native", code)
    assert reason in message and is_unchanged and infos == {(0, 0, 0): "earlier"}
