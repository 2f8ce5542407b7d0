"""has, targets --with, builtins and explain for builtins; their cache, daemon and drift."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import CLANG_23, COMGR, CONDA_COMGR, LIBLLVM, LIBLLVM_23, assert_cached, capsctl
from harness import needs_conda, result, run, script, toolchain_param, wait_until

B = "__builtin_amdgcn_"
SDOT4, SUDOT4, XF32 = B + "sdot4", B + "sudot4", B + "mfma_f32_16x16x8_xf32"
CLANG = ("--toolchain", "clang-22")
unsanitized = pytest.mark.unsanitized


def entries(targets, *names, status=1, toolchain="clang-22", **options):
    found = result("has", targets, *names, "--toolchain", toolchain, status=status, **options)
    return {
        (target, entry["mnemonic"]): entry
        for target, listed in found["targets"].items()
        for entry in listed
    }


def test_a_no_names_its_stage_and_feature():
    found = entries("gfx90a,gfx942,gfx1030,gfx1100", SDOT4, SUDOT4, XF32, "v_add_f32")
    stages = {key: entry.get("stage") for key, entry in found.items() if not entry["exists"]}
    assert stages["gfx1030", SUDOT4] == stages["gfx1100", SDOT4] == "frontEnd"
    assert stages["gfx90a", XF32] == "backEnd" and len(stages) == 7
    assert "Cannot select" in found["gfx90a", XF32]["message"]
    assert found["gfx90a", XF32]["needs"] == "mai-insts"
    assert found["gfx1030", SDOT4]["signature"] == "int (int, int, int, bool)"
    text = capsctl("has", "gfx1100", SDOT4, *CLANG, status=1).stdout
    assert text == f"gfx1100  {SDOT4}  no (front end: needs target feature dot1-insts)\n"
    filtered = capsctl("targets", "gfx90a,gfx942,gfx1100", "--with", XF32, "--with", SDOT4, *CLANG)
    assert filtered.stdout == "gfx942\n"
    assert_cached("has", "gfx942", XF32, *CLANG)
    assert os.listdir(os.environ["TMPDIR"]) == [] and sorted(os.listdir()) == ["cache", "tmp"]


@unsanitized
def test_the_wave_size_applies_and_explain_reproduces():
    wide = B + "wmma_f32_16x16x16_f16_w64"
    assert capsctl("builtins", "gfx1100", "wmma_f32_*x16_f16_w??", "--wave", 64, *CLANG).stdout == (
        wide + "\n"
    )
    capsctl("has", "gfx942", wide, "--wave", 32, *CLANG, status=2)
    for wave, value in ((32, 0), (64, 1)):
        explained = result("explain", "gfx1100", wide, "--wave", wave, *CLANG)
        assert explained["value"] == value and wide + "(" in explained["probes"][0]["source"]
        assert run("sh", "-c", explained["probes"][0]["command"]).returncode == 1 - value


@unsanitized
def test_a_slip_is_bad_input_and_a_newer_builtin_is_a_no():
    for slip in (B + "sodt4", B + "SDOT4", "__builtin_amdgnc_sdot4"):
        assert f"did you mean {SDOT4}?" in capsctl("has", "gfx942", slip, *CLANG, status=2).stderr
    capsctl("has", "gfx942", B + "x();", *CLANG, status=2)
    newer, unheard_of = B + "wmma_f32_16x16x32_f16", B + "quantum_leap"
    found = entries("gfx1100", newer, unheard_of, toolchain="clang-19")
    assert [entry["status"] for entry in found.values()] == ["noSuchBuiltin"] * 2
    capsctl("targets", "gfx1100", "--with", newer, "--toolchain", "clang-19", status=1)
    capsctl("targets", "gfx1100", "--with", unheard_of, "--toolchain", "clang-19", status=2)


@unsanitized
@pytest.mark.parametrize(
    "toolchain, version",
    [
        (LIBLLVM[19], "19"),
        ("/usr/lib/llvm-22", "22"),
        ("llvm-mc-19", "19"),
        (COMGR, "15"),
        ("hipcc", "15"),
        toolchain_param(LIBLLVM_23, "23"),
    ],
)
def test_the_compiler_is_the_toolchains_own(toolchain, version):
    named = result("macros", "gfx90a", "--toolchain", toolchain)
    assert named["toolchain"]["kind"] == "clang"
    assert named["targets"]["gfx90a"]["__clang_major__"] == version


@unsanitized
def test_an_answer_from_both_tools_names_both():
    both = result("has", "gfx90a", "s_nop", SDOT4, "--toolchain", LIBLLVM[19])
    assert (both["toolchain"]["kind"], both["compiler"]["kind"]) == ("libLLVM", "clang")


@needs_conda("6.3.3")
def test_with_no_compiler_the_error_says_what_to_do():
    failed = capsctl("has", "gfx90a", SDOT4, "--toolchain", CONDA_COMGR["6.3.3"], status=3)
    assert "install" in failed.stderr and "--toolchain" in failed.stderr


def filtering(path, edit):
    """A clang-22 that gets its input through `edit`."""
    body = f'case "$*" in *"-x hip"*) {edit} | clang-22 "$@";; *) exec clang-22 "$@";; esac'
    return script(path, body)


@unsanitized
def test_a_call_that_cannot_be_formed_or_kills_the_compiler_costs_only_its_answer(tmp_path):
    spoilt = filtering(tmp_path / "spoilt", "sed '/call_sdot4/s/, 0)/)/'")
    killed = script(
        tmp_path / "killed",
        'case "$*" in *-emit-obj*) text=$(cat); case $text in *call_sdot4*) kill -9 $$;; esac\n'
        'printf "%s\\n" "$text" | clang-22 "$@";; *) exec clang-22 "$@";; esac',
    )
    for clang in (spoilt, killed):
        found = entries("gfx90a", SDOT4, B + "udot4", XF32, toolchain=clang, status=3)
        assert {name: entry["exists"] for (_, name), entry in found.items()} == {
            B + "udot4": True,
            XF32: False,
        }


@unsanitized
@pytest.mark.parametrize("added", ["-o /dev/null", "-Xclang -target-cpu -Xclang gfx942"])
def test_a_compiler_that_fails_the_controls_gives_no_answer(added, tmp_path):
    body = f'case "$*" in *-emit-obj*) exec clang-22 "$@" {added};; esac; exec clang-22 "$@"'
    clang = script(tmp_path / "clang", body)
    assert entries("gfx90a", XF32, toolchain=clang, status=3) == {}


@unsanitized
def test_a_refusal_that_is_not_foreseen_is_found_in_its_batch():
    patterns = ("interp_p?", "trig_preopf", "log_clamp", "lerp")
    found = result("builtins", "gfx9-generic", *patterns, *CLANG)
    assert found["targets"]["gfx9-generic"] == [B + "interp_p1", B + "interp_p2", B + "lerp"]
    assert B + "trig_preopf" in found["signatures"]


class CopiedClang:
    """clang 22 with a libclang-cpp of its own, in which a builtin can be renamed."""

    def __init__(self, prefix):
        self.path = prefix / "bin/clang"
        self.library = prefix / "lib/libclang-cpp.so.22.1"
        for copy in (self.path, self.library):
            copy.parent.mkdir(parents=True)
            shutil.copy2(Path("/usr/lib/llvm-22") / copy.relative_to(prefix), copy)

    def rename(self, old, new):
        """Keeps the size, the mtime and the build id."""
        before = self.library.stat()
        content = self.library.read_bytes()
        self.library.write_bytes(content.replace(f"{old}\0".encode(), f"{new}\0".encode()))
        os.utime(self.library, ns=(before.st_atime_ns, before.st_mtime_ns))


@unsanitized
def test_a_restored_cache_serves_the_same_content_and_no_other(tmp_path):
    first, second = CopiedClang(tmp_path / "first"), CopiedClang(tmp_path / "second")
    question = ("builtins", "gfx942", "load_to_ld?", "--toolchain")
    assert capsctl(*question, first.path).stdout == B + "load_to_lds\n"
    shutil.copytree(tmp_path / "cache", tmp_path / "restored")
    restored = {"CAPS_CACHE_DIR": tmp_path / "restored"}
    no_worker = {**restored, "CAPS_TIMEOUT": "0.001"}
    assert capsctl(*question, second.path, env=no_worker).stdout == B + "load_to_lds\n"

    # The new name is in no list of ours, and 0 is no size for it to load.
    second.rename(B + "load_to_lds", B + "load_to_ldz")
    assert capsctl(*question, second.path, env=restored).stdout == B + "load_to_ldz\n"

    # Nothing says that this one wants constants, so its failure is no verdict.
    second.rename(B + "interp_p1_f16", B + "interp_pz_f16")
    capsctl("has", "gfx900", B + "interp_pz_f16", "--toolchain", second.path, status=3)
    for prefix in ("first", "second"):
        shutil.rmtree(tmp_path / prefix)


def test_the_daemon_keeps_builtins_and_takes_no_flag_or_source(start_daemon):
    daemon = start_daemon()
    capsctl("has", "gfx942", XF32, "--toolchain", LIBLLVM[22])
    misses = daemon.counters()["misses"]
    assert misses > 0
    client = daemon.connect()
    served = client.call("Has", targets=["gfx942"], mnemonics=[XF32])
    assert served["targets"]["gfx942"][0]["exists"]
    capsctl("flags", "gfx942", "--toolchain", LIBLLVM[22], "--", "-mcumode")
    assert daemon.counters()["misses"] == misses
    for method in ("Flags", "Compile"):
        assert client.error(method, targets=["gfx942"])[0] == "MethodNotFound"
    status = client.call("Status")
    ask = {"fingerprint": status["toolchains"][0]["fingerprint"], "catalogue": status["catalogue"]}
    for key in ("F-gfx942 -mcumode", "C-gfx942 0:0:0:", f"b-gfx942 {B}x()"):
        assert client.error("Ask", questions=[key], **ask)[0] == "BadInput"


@unsanitized
def test_the_daemon_warms_the_builtins_of_listed_targets_only(start_daemon):
    daemon = start_daemon([LIBLLVM[19]])
    daemon.configure([LIBLLVM[19]], warmBuiltins=["gfx1030"])
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "warmed the builtins" in daemon.log.read_text(), 60)
    misses = daemon.counters()["misses"]
    capsctl("has", "gfx1030", SDOT4, "--toolchain", LIBLLVM[19])
    assert daemon.counters()["misses"] == misses
    capsctl("has", "gfx90a", SDOT4, "--toolchain", LIBLLVM[19])
    assert daemon.counters()["misses"] == misses + 1


@unsanitized
def test_drift_shows_what_an_upgrade_adds_and_breaks(tmp_path):
    old = ("--toolchain", "clang-19")
    taken = result("snapshot", "gfx1030", "--builtins", "--macros", *old)
    assert taken["version"] == 1 and taken["toolchain"]["compiler"].startswith("19.")
    (path := tmp_path / "baseline.json").write_text(json.dumps(taken))
    assert result("check", path, *old)["same"]
    drift = result("check", path, *CLANG, status=1)
    changed = {change["macro"]: change["to"] for change in drift["macros"]}
    assert changed["__AMDGCN_WAVEFRONT_SIZE"] is None and "__clang_major__" not in changed
    assert B + "wave_reduce_add_u32" in drift["builtins"][0]["added"]
    lines = capsctl("diff", path, "clang-22", "--targets", "gfx1030", "--macros", status=1).stdout
    assert "__AMDGCN_WAVEFRONT_SIZE: gone, was 32  (gfx1030)" in lines and B not in lines

    capsctl("has", "gfx1030", SDOT4, "--snapshot", path)
    capsctl("has", "gfx1030", SUDOT4, "--snapshot", path, status=1)
    capsctl("has", "gfx1030", SDOT4, "--snapshot", path, "--wave", 64, status=3)
    assert "__gfx1030__ 1" in capsctl("macros", "gfx1030", "--snapshot", path).stdout
    path.write_text(capsctl("snapshot", "gfx1030", *old).stdout)
    assert "without --builtins" in capsctl("check", path, "--builtins", *old, status=2).stderr
    capsctl("has", "gfx1030", SDOT4, "--snapshot", path, status=3)


@unsanitized
@pytest.mark.parametrize("clang", ["clang-15", toolchain_param(CLANG_23)])
def test_python_asks_any_version(clang, libcaps):
    toolchain = libcaps.Toolchain(clang)
    assert toolchain.builtins("gfx1100", "?udot4", "fence") == [B + "fence", SUDOT4]
    assert toolchain.has("gfx1100", SUDOT4) and not toolchain.has("gfx1030", SUDOT4)
    assert toolchain.macros("gfx90a:xnack+")["__amdgcn_feature_xnack__"] == "1"
    assert toolchain.flags("gfx90a", ["-O3"])["targets"]["gfx90a"][0]["status"] == "accepted"
    assert toolchain.compile("gfx90a", "__global__ void k() {}")["targets"]["gfx90a"]["compiles"]
