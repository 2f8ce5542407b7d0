"""The C and C++ headers, as a user's compiler sees them, and the programs of release 0.1.0."""

import json
import re

import pytest
from harness import BUILD, ROOT, result, run
from sysroots import MI300X, make_sysroot

pytestmark = pytest.mark.unsanitized

LIBRARY = BUILD / "libcaps"
INCLUDE = ROOT / "libcaps/include"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

# The headers of release 0.1.0, and the programs that its manual and its examples showed.
RELEASE = ROOT / "tests/released/programs"


def build(compiler, source, *flags, include=INCLUDE):
    linking = [f"-L{LIBRARY}", f"-Wl,-rpath,{LIBRARY}", "-lcaps"]
    run(compiler, *flags, f"-I{include}", source, "-o", "program", *linking, check=True)
    return "./program"


def without_nulls(value):
    """A struct cannot tell a member that is null from one that is left out."""
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_a_host_without_exceptions_gets_errors_as_values_and_the_json_as_structs(
    compiler, tmp_path
):
    source = ROOT / "tests/stand_ins/no_exceptions.cpp"
    program = build(compiler, source, "-std=c++17", "-fno-exceptions", "-fno-rtti", *STRICT)
    sysroot = make_sysroot(tmp_path / "root", MI300X)
    lines = [line.split(" ", 1) for line in run(program, sysroot, check=True).stdout.splitlines()]
    outcomes = [(status, without_nulls(json.loads(text))) for status, text in lines]
    asm = result("asm", "gfx942,gfx940", "s_nop 0", "v_bogus", "--verify", status=3)
    assert [verdict["accepted"] for verdict in asm["targets"]["gfx942"]] == [True, False]
    assert outcomes == [
        ("Ok", 1),
        ("Absent", None),
        ("Ok", False),
        ("UnsupportedTarget", None),
        ("Ok", "gfx942"),
        ("BadInput", None),
        ("UnsupportedTarget", without_nulls(asm)),
        ("Ok", result("has", "gfx942,gfx1100", "v_fmac_f16", "s_nop", status=1)),
        ("Ok", without_nulls(result("matrix", "gfx942", "gfx1201"))),
        ("Ok", without_nulls(result("devices", "--sysroot", sysroot))),
        ("Ok", without_nulls(result("devices", "--sysroot", sysroot, "--format", "gres"))),
    ]
    done = run(program, sysroot, env={"CAPS_TOOLCHAIN": "/no/such/clang"})
    assert done.returncode == 3 and "/no/such/clang" in done.stderr


@pytest.mark.parametrize("include", [RELEASE, INCLUDE], ids=["built then", "built now"])
def test_the_programs_of_the_first_release_work(include):
    def compiled(compiler, name, *flags):
        language = "c" if compiler == "cc" else "c++"
        return build(compiler, RELEASE / f"{name}.txt", "-x", language, *flags, include=include)

    run(compiled("cc", "caps.c", "-std=c99", *STRICT), check=True)

    lines = run(compiled("g++", "main.cpp", "-std=c++17", *STRICT), check=True).stdout.splitlines()
    matrix = result("matrix", "gfx1201", "--dtype", "f8")["targets"]["gfx1201"]
    assert lines == ["256 0 1", *(instruction["example"] for instruction in matrix)]

    emitter = compiled("clang++-22", "tile_emitter.cpp", "-std=c++17", *STRICT)
    lines = run(emitter, "gfx942", 1, 2, check=True).stdout.splitlines()
    assert lines[0] == "; gfx942, wave64: 6 VGPRs, 8 AGPRs, 8 waves per SIMD"
    assert [line.split()[0] for line in lines[1:]] == ["v_mfma_f32_16x16x16_f16"] * 2
    assert run(emitter, "gfx940", 1, 2).returncode == 3


def test_the_first_releases_declarations_and_symbol_versions_are_kept():
    def declarations(include):
        text = run("cc", "-E", "-P", "-dD", include / "caps/caps.h", check=True).stdout
        macros = re.findall(r"^#define CAPS_.*", text, re.M)
        code = re.sub(r"^#.*", "", text, flags=re.M)
        return {" ".join(each.split()) for each in macros + re.split(r";(?![^{]*\})", code)}

    assert declarations(RELEASE) <= declarations(INCLUDE)
    table = run("nm", "-D", "--defined-only", "-j", LIBRARY / "libcaps.so", check=True).stdout
    old_names = set(re.findall(r"(caps_\w+)\(", " ".join(declarations(RELEASE))))
    assert set(re.findall(r"(\w+)@@LIBCAPS_0$", table, re.M)) == old_names
    assert "caps_open_with@@LIBCAPS_0.2" in table


def test_the_library_has_no_destructor_to_run_under_a_hosts_threads_at_exit():
    objects = [*LIBRARY.glob("libcaps-*.a.p/*.o"), *LIBRARY.glob("libcaps.so*.p/*.o")]
    undefined = run("nm", "--undefined-only", "--print-file-name", *objects, check=True).stdout
    assert "memcpy" in undefined and re.findall(r".*atexit.*", undefined) == []
