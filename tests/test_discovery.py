"""A ROCm is found wherever pip, conda, Spack or AMD's packages put it."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import (
    CAPSCTL,
    CLANG_23,
    COMGR,
    CONDA_COMGR,
    LIBLLVM,
    assert_cached,
    capsctl,
    each,
    link,
    needs_llvm_23,
    result,
    run,
    stand_in,
    toolchain_of,
)

CLANG_19 = "/usr/lib/llvm-19/bin/clang"

CONSOLE_SCRIPT = """#!/usr/bin/python3
import sys
from rocm_sdk_core._cli import {0}
if __name__ == '__main__':
    sys.exit({0}())
"""


def is_llvm(toolchain, major):
    return toolchain["version"].startswith(f"{major}.")


@pytest.fixture
def venv(tmp_path):
    """An environment with rocm-sdk-core, whose clang is LLVM 19 and whose comgr is Debian's."""
    core = tmp_path / "venv/lib/python3.12/site-packages/_rocm_sdk_core"
    link(core / "lib/libamd_comgr.so.2", COMGR)
    tools = core / "lib/llvm/bin"
    link(tools / "clang-19", CLANG_19)
    stand_in("amdllvm.c", tools / "amdllvm")
    stubs = {"amdclang++": "amdllvm", "clang++": "clang", "clang": "clang-19"}
    for name, target in stubs.items():
        stand_in("wheel_stub.c", tools / name, f'-DLINK="{target}"')
    (core / "bin").mkdir()
    for name in ("hipcc", "hipcc.pl", "hipvars.pm"):
        shutil.copy(f"/usr/bin/{name}", core / "bin")
    (tmp_path / "venv/bin").mkdir()
    for name, function in (("hipcc", "hipcc"), ("amdclang++", "amdclangpp")):
        (tmp_path / "venv/bin" / name).write_text(CONSOLE_SCRIPT.format(function))
        (tmp_path / "venv/bin" / name).chmod(0o755)
    return tmp_path / "venv"


def test_pip_as_the_default_and_by_name(venv):
    (core,) = venv.glob("lib/*/*/_rocm_sdk_core")
    link(venv / "lib/libLLVM.so.19.1", LIBLLVM[19])  # as a package other than ROCm may bring
    found = [toolchain_of(VIRTUAL_ENV=venv), toolchain_of(CONDA_PREFIX=venv)]
    found += [toolchain_of(venv), toolchain_of(core), toolchain_of(ROCM_PATH=core)]
    assert {toolchain["path"] for toolchain in found} == {f"{core}/lib/libamd_comgr.so.2"}


def test_pips_console_scripts_are_launchers(venv):
    (tools,) = venv.glob("lib/*/*/_rocm_sdk_core/lib/llvm/bin")
    assert "version 19." in run(tools / "amdclang++", "--version", check=True).stdout
    link(tools / "clang++-15", "clang++")  # the name that Debian 12's hipcc runs
    for name in ("amdclang++", "hipcc"):
        named = venv / "bin" / name
        assert toolchain_of(named, HIP_CLANG_PATH=tools)["path"] == f"{tools}/clang-19"
        assert_cached("get", "gfx90a", "HasMFMA", "--toolchain", named, HIP_CLANG_PATH=tools)


def test_pips_console_scripts_prefer_the_devel_package(venv):
    (packages,) = venv.glob("lib/*/site-packages")
    link(packages / "_rocm_sdk_devel/lib/llvm/bin/amdclang++", shutil.which("clang-22"))
    assert is_llvm(toolchain_of(venv / "bin/amdclang++"), 22)


@each("prefix", [CONDA_COMGR["6.3.3"]])
def test_conda_with_rocm_is_the_default(prefix):
    assert toolchain_of(CONDA_PREFIX=prefix)["path"].startswith(f"{prefix}/lib/libamd_comgr")
    assert is_llvm(toolchain_of(CONDA_PREFIX=prefix, ROCM_PATH="/usr/lib/llvm-19"), 19)


@needs_llvm_23
def test_conda_with_only_llvm_is_listed_and_can_be_named(tmp_path):
    prefix = Path(CLANG_23).parent.parent
    assert toolchain_of(CONDA_PREFIX=prefix) == toolchain_of()
    listed = result("toolchains", env={"CONDA_PREFIX": prefix})["toolchains"]
    assert sum(is_llvm(toolchain, 23) for toolchain in listed) == 1
    assert is_llvm(toolchain_of(prefix), 23)
    link(tmp_path / "bare/bin/clang-19", CLANG_19)
    link(tmp_path / "bare/bin/clang-23", CLANG_23)
    assert is_llvm(toolchain_of(tmp_path / "bare"), 23)


def test_spack(tmp_path):
    (tmp_path / "hip/bin").mkdir(parents=True)
    env = {"ROCM_PATH": tmp_path / "hip", "HIP_CLANG_PATH": Path(CLANG_19).parent}
    assert is_llvm(toolchain_of(**env), 19)
    assert is_llvm(toolchain_of(HIP_CLANG_PATH=env["HIP_CLANG_PATH"]), 19)
    env["HIP_CLANG_PATH"] = tmp_path / "hip/bin"
    assert "ROCM_PATH" in capsctl("get", "gfx90a", "HasMFMA", env=env, status=3).stderr


@pytest.mark.parametrize("folder", ["llvm/bin", "lib/llvm/bin"])
def test_both_places_of_rocms_clang(folder, tmp_path):
    link(tmp_path / "rocm" / folder / "clang", CLANG_19)
    assert is_llvm(toolchain_of(tmp_path / "rocm"), 19)


def test_opt_rocm_and_then_the_newest_version(tmp_path):
    def default():
        steps = f"mount --bind opt /opt && {CAPSCTL} get gfx90a HasMFMA --json"
        return json.loads(run("unshare", "-rm", "sh", "-c", steps, check=True).stdout)["toolchain"]

    for version in ("6.9.1", "6.10.0", "5.17"):
        link(tmp_path / f"opt/rocm-{version}/lib/libamd_comgr.so.2", COMGR)
    (tmp_path / "opt/rocm-7.0.0").mkdir()  # what a removed package leaves
    if CAPSCTL.is_relative_to("/opt") or run("unshare", "-rm", "true").returncode != 0:
        pytest.skip("/opt cannot be replaced in a private mount here")
    assert default()["path"].startswith("/opt/rocm-6.10.0/")
    os.symlink("rocm-5.17", tmp_path / "opt/rocm")
    assert default()["path"].startswith("/opt/rocm/")
