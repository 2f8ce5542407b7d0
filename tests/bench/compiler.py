"""Builtins against one compile for each check, and a CMake configure against its own checks."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import BUILD, CAPSCTL, capsctl, result, run
from measure import comparison, faster, fresh_cache, processes, row, table, within

CLANG = "/usr/lib/llvm-22/bin/clang"
PREFIX = "__builtin_amdgcn_"
TARGETS = "gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1201 gfx1250".split()
NAMES = "sdot4 sudot4 mfma_f32_16x16x16f16 mfma_f32_16x16x8_xf32 wmma_f32_16x16x16_f16_w32"
NAMES += " cvt_pk_fp8_f32 global_load_lds permlane16"
BUILTINS = [PREFIX + name for name in NAMES.split()]

# The other side gets the settings that make a crash cheapest, which a build seldom has.
HIP = "-x hip --cuda-device-only -nogpulib -nogpuinc -fno-crash-diagnostics -O2 -S".split()
HIP += ["-Xclang", "-emit-obj"]
QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1"}

OWN_CHECKS = """include(CheckSourceCompiles)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
foreach(target ${targets})
  foreach(name ${builtins})
    file(READ ${name}.hip source)
    set(CMAKE_REQUIRED_FLAGS "--offload-arch=${target} ${hip}")
    check_source_compiles(CXX "${source}" ${target}${name})
  endforeach()
endforeach()
"""
OUR_CHECKS = """find_package(libcaps REQUIRED)
libcaps_capabilities(TARGETS ${targets} WITH ${builtins})
"""


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def source_of(name):
    return result("explain", "gfx942", name, "--toolchain", CLANG)["probes"][0]["source"]


def one_compile_each(targets, sources):
    def compile_all():
        for target in targets:
            for source in sources:
                command = [CLANG, f"--offload-arch={target}", *HIP, "-o", "/dev/null", "-"]
                text = source.encode()
                subprocess.run(command, input=text, capture_output=True, env=QUICK_CRASHES)

    return seconds(compile_all)


def cold(*words, runs=5):
    """With an empty cache, so it includes hashing the compiler and writing the answers."""
    times = []
    for _ in range(runs):
        fresh_cache()
        command = [CAPSCTL, *words, "--toolchain", CLANG]
        times.append(seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL)))
    return statistics.median(times)


def configure(checks, runs, before=lambda: None):
    """The seconds that the checks add to a first configure."""
    lists = {"targets": ";".join(TARGETS), "builtins": ";".join(BUILTINS), "hip": " ".join(HIP)}
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(checks CXX)\n"
        + "".join(f'set({name} "{value}")\n' for name, value in lists.items())
        + 'string(TIMESTAMP start "%s%f")\n'
        + checks
        + 'string(TIMESTAMP end "%s%f")\nfile(WRITE took.json "[${start}, ${end}]")\n'
    )
    times = []
    for _ in range(runs):
        before()
        run("rm", "-rf", "configured")
        options = [f"-DCMAKE_CXX_COMPILER={CLANG}++", f"-DCMAKE_PREFIX_PATH={Path.cwd()}/installed"]
        env = {**QUICK_CRASHES, "CAPS_TOOLCHAIN": CLANG}
        run("cmake", "-GNinja", "-Bconfigured", *options, env=env, check=True, timeout=600)
        start, end = json.loads(Path("took.json").read_text())
        times.append((end - start) / 1e6)
    return statistics.median(times)


def peak_megabytes_with_compilers(*words):
    """The proportional sizes of a worker and all that it runs, which count a shared page once."""

    def size_of(pid):
        try:
            own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
            children = [c.read_text() for c in Path(f"/proc/{pid}/task").glob("*/children")]
        except (OSError, IndexError):
            return 0
        return int(own) / 1024 + sum(map(size_of, " ".join(children).split()))

    command = [CAPSCTL, *words, "--no-cache", "--toolchain", CLANG]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, size_of(process.pid))
            time.sleep(0.005)
    return peak


def compiler():
    comparison("Builtins, with clang 22")
    names = result("builtins", "gfx942", "--toolchain", CLANG)["signatures"]
    capsctl("has", "gfx942", *names, "--toolchain", CLANG, status=1)
    sources = {name: source_of(name) for name in names}
    for target in ("gfx942", "gfx1100", "gfx1250"):
        theirs = one_compile_each([target], sources.values())
        work = f"every builtin of {target}, cold"
        faster(work, cold("builtins", target, runs=3), f"{len(names)} compiles", theirs, 20)

    theirs = one_compile_each(TARGETS, [sources[name] for name in BUILTINS])
    question = ("has", ",".join(TARGETS), *BUILTINS)
    faster("8 builtins on 10 targets, cold", cold(*question), "80 compiles", theirs, 6)
    [warm] = processes([CAPSCTL, *question, "--toolchain", CLANG], runs=20, worst_status=1)
    faster("the same, warm", warm, "80 compiles", theirs, 400)

    theirs = one_compile_each(["gfx942"], [sources[BUILTINS[0]]] * 20) / 20
    ours = cold("has", "gfx942", BUILTINS[0], runs=9)
    within("one builtin, cold", ours, "one compile", theirs, 4)

    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", f"{os.getcwd()}/root"]
    run(*install, check=True)
    Path("installed").symlink_to(next(Path("root").rglob("bin/capsctl")).parents[1])
    for name in BUILTINS:
        Path(f"{name}.hip").write_text(sources[name])
    other = ("check_source_compiles", configure(OWN_CHECKS, 1))
    ours = configure(OUR_CHECKS, 3, fresh_cache)
    faster("80 checks in a CMake configure, cold", ours, *other, 10)
    faster("the same, warm", configure(OUR_CHECKS, 3), *other, 50)

    table("Peak memory with the compilers", "work", "MB", "goal")
    peak = peak_megabytes_with_compilers("builtins", "gfx942,gfx1250")
    row("every builtin of two targets", f"{peak:.0f}", 300)
