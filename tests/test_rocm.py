"""Against Debian sid's ROCm. `scripts/test rocm` runs these inside its root."""

import json
import os
import re

import pytest
from harness import (
    CAPSCTL,
    LIBRARIES,
    ROOT,
    SHARED,
    assert_cached,
    capsctl,
    each,
    link,
    needs_shared,
    result,
    run,
    toolchain_of,
)

pytestmark = pytest.mark.rocm

COMGR_3 = str(LIBRARIES / "libamd_comgr.so.3")
LLVM_TOOLS = [f"{tool}-{n}" for tool in ("/usr/lib/llvm", "llvm-mc", "clang") for n in (21, 23)]


def shown(toolchain):
    return result("show", "all", "--toolchain", toolchain)


def clang_of_hipcc(**env):
    """From the compiler's own account of a real compilation."""
    command = ["hipcc", "-###", "--offload-arch=gfx942", "-c", "-x", "hip", "/dev/null"]
    return re.search(r'"(\S+)" "-cc1"', run(*command, "-nogpulib", env=env).stderr)[1]


def test_show_all_through_hipcc_is_its_clangs_and_is_cached():
    through = shown("hipcc")
    direct = result("show", "all", "--toolchain", clang_of_hipcc(), "--no-cache")
    assert through["toolchain"]["id"] == direct["toolchain"]["id"]
    assert through["targets"] == direct["targets"] and len(through["targets"]) >= 35
    assert_cached("show", "all", "--toolchain", "hipcc")


@needs_shared
def test_hipcc_gives_rocisas_values():
    """There is no reference for LLVM 21, so it is held to each cell on which 19 and 22 agree."""
    old, new = (
        json.loads((SHARED / f"reference/rocisa-llvm{version}.json").read_text())["targets"]
        for version in (19, 22)
    )
    ours = shown("hipcc")["targets"]
    cells = [
        (target, section, key, value)
        for target in old.keys() & new.keys()
        for section, keys in new[target].items()
        for key, value in keys.items()
        if old[target][section].get(key) == value
    ]
    assert len(cells) > 3000
    assert [cell for cell in cells if ours[cell[0]][cell[1]][cell[2]] != cell[3]] == []


def test_hipcc_follows_its_variables(tmp_path):
    link(tmp_path / "rocm/lib/llvm-21", "/usr/lib/llvm-23")
    for env in ({"HIP_CLANG_PATH": "/usr/lib/llvm-23/bin"}, {"ROCM_PATH": tmp_path / "rocm"}):
        through = toolchain_of("hipcc", **env)
        assert through["id"] == toolchain_of(clang_of_hipcc(**env))["id"]
        assert through["version"].startswith("23.")


@pytest.mark.parametrize("compiler", ["hipcc", "clang-21", "clang++-23"])
def test_ccache_in_front(compiler, tmp_path):
    masquerade = link(tmp_path / "masquerade" / compiler, "/usr/bin/ccache")
    path = f"/usr/lib/ccache:{os.environ['PATH']}"
    for name in (masquerade, f"ccache {compiler}", compiler):
        assert toolchain_of(name, PATH=path)["id"] == toolchain_of(compiler)["id"]
        assert_cached("show", "gfx942", "--toolchain", name, PATH=path)


def test_comgr_3_equals_its_own_llvm():
    llvm = re.search(r"=> (\S+libLLVM\S+)", run("ldd", COMGR_3, check=True).stdout)[1]
    comgr, own = shown(COMGR_3), shown(llvm)["targets"]
    assert comgr["toolchain"]["version"].startswith("3.") and len(comgr["targets"]) >= 30
    assert comgr["targets"] == {target: own[target] for target in comgr["targets"]}


def test_each_toolchain_is_listed_once():
    listed = result("toolchains", env={"PATH": "/usr/lib/ccache:/usr/bin"})["toolchains"]
    assert sorted((t["kind"], t["version"].split(".")[0]) for t in listed) == [
        ("clang", "21"),
        ("clang", "23"),
        ("comgr", "3"),
        ("libLLVM", "21"),
        ("libLLVM", "23"),
        ("llvm-mc", "21"),
        ("llvm-mc", "23"),
    ]


@each("toolchain", ["hipcc", COMGR_3, *LLVM_TOOLS])
def test_audit_passes(toolchain):
    capsctl("audit", "--toolchain", toolchain)


MATRIX_CODE = {"gfx900": "", "gfx90a": "mfma", "gfx942": "mfma", "gfx1030": "", "gfx1100": "wmma"}
MATRIX_CODE |= {"gfx1200": "wmma", "gfx1201": "wmma"}


@pytest.mark.parametrize("system", ["cmake", "meson"])
def test_the_hip_example_gives_each_target_its_own_code(system, tmp_path):
    example = ROOT / "libcaps/examples/hip_tile"
    (tmp_path / "libcapsConfig.cmake").write_text(
        f'set(LIBCAPS_CAPSCTL capsctl)\ninclude("{ROOT}/packaging/cmake/libcapsFunctions.cmake")'
    )
    env = {"PATH": f"{CAPSCTL.parent}:/usr/bin", "CXX": "hipcc", "libcaps_DIR": tmp_path}
    if system == "cmake":
        said = run("cmake", "-S", example, "-B", "out", "-GNinja", env=env, check=True).stdout
        assert "asking the C++ compiler, clang 21" in said and "leaves out gfx1310" in said
    else:
        run("meson", "setup", "out", example, env=env, check=True)
    run("ninja", "-C", "out", env=env, check=True, timeout=600)
    assert "no GPU to run on" in run("out/hip-tile").stderr
    run("llvm-objdump-21", "--offloading", "out/hip-tile", check=True)
    found = {}
    for code in tmp_path.glob("out/hip-tile.*gfx*"):
        listing = run("llvm-objdump-21", "-d", code, check=True).stdout
        found[re.search(r"gfx\w+", code.name)[0]] = "".join(
            set(re.findall("v_(mfma|wmma)", listing))
        )
    assert found == MATRIX_CODE


@each("toolchain", ["hipcc", COMGR_3])
def test_the_compiler_answers_with_rocms_headers(toolchain, tmp_path):
    named = ("--toolchain", toolchain)
    xf32 = "__builtin_amdgcn_mfma_f32_16x16x8_xf32"
    assert capsctl("targets", "gfx90a,gfx942", "--with", xf32, *named).stdout == "gfx942\n"
    (path := tmp_path / "k.hip").write_text(
        "#include <hip/hip_runtime.h>\n__global__ void k(float* p) { p[threadIdx.x] = sinf(*p); }"
    )
    verdict = result("compile", "gfx942", "--file", path, *named)["targets"]["gfx942"]
    assert verdict == {"compiles": True, "headers": True, "diagnostics": []}
