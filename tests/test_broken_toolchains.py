"""A broken toolchain is an error with its cause, never a "no", and never cached."""

import time

import pytest
from harness import (
    C_CLIENT,
    CAPSCTL,
    COMGR,
    LIBLLVM,
    capsctl,
    get,
    python,
    result,
    run,
    script,
    stand_in,
    wait_until,
    workers,
)

# Those that list their targets properly are caught only by the control lines.
LISTS = 'case "$*" in *--print-supported-cpus*) exec clang-22 "$@";; esac\n'
BROKEN = {
    "succeeds": ("exit 0", "printed nothing"),
    "fails": ("echo out of licences >&2; exit 1", "out of licences"),
    "crashes": ("kill -SEGV $$", "SIGSEGV"),
    "hangs": ("sleep 600", "timed out"),
    "accepts-all": (LISTS + "exit 0", "accepted the bad line"),
    "rejects-all": (LISTS + "exit 1", "failed without naming a line"),
    "blames-all": (LISTS + 'echo "<stdin>:1:1: error: no" >&2; exit 1', "rejected the good line"),
    "blames-nowhere": (LISTS + 'echo "<stdin>:999999:1: error: no" >&2; exit 1', "toolchain"),
    "crashes-later": (LISTS + "kill -ABRT $$", "SIGABRT"),
    "hangs-later": (LISTS + "sleep 600", "timed out"),
}


@pytest.fixture(params=["missing", "not-executable", "garbage", "cut-library", *BROKEN])
def broken(request, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPS_TIMEOUT", "0.8" if "hangs" in request.param else "")
    path = tmp_path / ("libLLVM.so" if request.param == "cut-library" else "assembler")
    if request.param in BROKEN:
        return script(path, BROKEN[request.param][0]), BROKEN[request.param][1]
    if request.param == "cut-library":
        with open(LIBLLVM[22], "rb") as library:
            path.write_bytes(library.read(1 << 20))
        return str(path), "libLLVM.so"
    if request.param != "missing":
        path.write_text("#!/bin/sh\n" if request.param == "not-executable" else "\x7fELF")
    return str(path), "does not exist" if request.param == "missing" else "not executable"


def test_in_capsctl(broken):
    toolchain, cause = broken
    started = time.monotonic()
    done = capsctl("show", "all", "--toolchain", toolchain, status=3)
    assert cause in done.stderr and done.stdout == ""
    assert time.monotonic() - started < 20  # not one time-out for each of 38 targets
    done = capsctl("asm", "gfx942", "s_nop 0", "v_bogus", "--toolchain", toolchain, status=3)
    assert "accepted " not in done.stdout and "rejected" not in done.stdout
    wait_until(lambda: not workers())


def test_in_c(broken):
    toolchain, cause = broken
    done = run(C_CLIENT, toolchain, "gfx942", "HasMFMA")
    assert done.returncode >= 3 and cause in done.stdout and done.stderr == ""


@pytest.mark.unsanitized
def test_in_python(broken, libcaps):
    toolchain, cause = broken
    with pytest.raises(libcaps.NoAnswer, match=cause):
        libcaps.getHardwareCaps("gfx942", toolchain=toolchain)
    with pytest.raises(libcaps.NoAnswer):
        libcaps.tryAssemble("v_bogus", "gfx942", toolchain=toolchain)


def test_an_unwritable_tmpdir_is_named_and_only_comgr_needs_one():
    env = {"TMPDIR": "/proc/none"}
    done = capsctl("get", "gfx90a", "HasMFMA", "--toolchain", COMGR, env=env, status=3)
    assert "TMPDIR" in done.stderr
    assert "TMPDIR" in run(C_CLIENT, COMGR, "gfx90a", "HasMFMA", env=env).stdout
    for toolchain in (LIBLLVM[22], "clang-22", "llvm-mc-22"):
        assert get("gfx90a", "HasMFMA", "--toolchain", toolchain, env=env) == 1
    assert get("gfx90a", "HasMFMA", "--toolchain", COMGR) == 1  # the failure was not cached


@pytest.mark.unsanitized
def test_an_unwritable_tmpdir_in_python():
    code = f"libcaps.tryAssemble('s_nop 0', 'gfx90a', toolchain='{COMGR}')"
    assert "NoAnswer: cannot make a temporary" in python(code, env={"TMPDIR": "/proc/none"}).stderr


def test_a_line_that_hangs_a_batch_costs_only_its_own_answer(tmp_path):
    body = LISTS + 'text=$(cat); case $text in *"s_nop 77"*) sleep 600;; esac\n'
    toolchain = script(tmp_path / "clang", body + 'printf "%s\\n\\n" "$text" | clang-22 "$@"')
    lines = [f"s_nop {number}" for number in range(70, 80)]
    env = {"CAPS_TIMEOUT": "1"}
    judged = result("asm", "gfx942", *lines, "--toolchain", toolchain, env=env, status=3)
    expected = [None if line == "s_nop 77" else True for line in lines]
    assert [entry["accepted"] for entry in judged["targets"]["gfx942"]] == expected


@pytest.mark.parametrize("kind", ["script", "program"])
def test_a_wrapper_is_not_cached_beyond_the_process(kind, tmp_path):
    inner = tmp_path / "inner"
    if kind == "script":
        wrapper = script(tmp_path / "wrapper", f'exec {inner} "$@"')
    else:
        wrapper = stand_in("launcher.c", tmp_path / "wrapper", f'-DPROGRAM="{inner}"')
    for clang, expected in (("clang-19", 0), ("clang-22", 1)):
        script(inner, f'exec {clang} "$@"')
        assert get("gfx1100", "VOP3v_dot4_i32_i8", "--toolchain", wrapper) == expected


def test_a_host_with_llvm_15_probes_llvm_22():
    done = run(C_CLIENT, LIBLLVM[22], "gfx1250", "HasWMMA", LIBLLVM[15], check=True)
    assert done.stdout == "1, with 0 allocations\n"


def test_an_answer_from_other_files_than_the_identity_names_is_thrown_away(tmp_path):
    # libhidden pulls in a libLLVM, and its name does not show that it has to do with assembling.
    shared = ["-shared", "-fPIC", "-Wl,--no-as-needed"]
    hidden = stand_in("launcher.c", tmp_path / "libhidden.so", '-DPROGRAM=""', *shared, LIBLLVM[19])
    library = tmp_path / "libamd_comgr.so.9"
    stand_in("launcher.c", library, '-DPROGRAM=""', *shared, COMGR, hidden)
    done = capsctl("get", "gfx90a", "HasMFMA", "--toolchain", library, status=3)
    assert "libLLVM.so.19.1, which is not among the files that identify it" in done.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("limit", ["-s 4000000", "-s unlimited", "-s 256", "-v 1000000", "-n 32"])
def test_the_callers_limits_change_no_answer(limit):
    line = "s_mov_b32 s0, " + "(" * 500 + "1" + ")" * 500
    done = run("sh", "-c", f'ulimit {limit}; exec {CAPSCTL} asm all "$0"', line, check=True)
    assert done.stdout.count("accepted") == 38


def test_an_assembler_that_stops_early_gives_no_verdict_on_the_rest(tmp_path):
    toolchain = script(tmp_path / "clang", LISTS + 'sed /v_mfma/q | clang-22 "$@"')
    done = capsctl("get", "gfx900", "HasWMMA", "--toolchain", toolchain, status=3)
    assert "stopped before the end of its input" in done.stderr
