"""hipcc, amdclang and ccache stand for the compiler that they run."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    CLANG_23,
    assert_cached,
    capsctl,
    link,
    needs_llvm_23,
    result,
    run,
    script,
    stand_in,
    toolchain_of,
)

CCACHE = shutil.which("ccache")
CLANG = {version: f"/usr/lib/llvm-{version}/bin/clang" for version in (15, 19, 22)}
GET = ["get", "gfx90a", "HasMFMA", "--toolchain"]


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    # Otherwise, on a host with a /usr/bin/clang, Debian 12's hipcc ignores its other variables.
    monkeypatch.setenv("HIP_ROCCLR_HOME", "/none")


@pytest.fixture
def masquerade(tmp_path):
    for name in ("clang", "clang-19", "clang-22", "hipcc"):
        link(tmp_path / "masquerade" / name, CCACHE)
    return tmp_path / "masquerade"


def major_behind(launcher, **env):
    """The version that answers, which must be the one that the launcher really runs."""
    printed = run(*str(launcher).split(), "--version", env=env, check=True).stdout
    version = toolchain_of(launcher, **env)["version"]
    assert version == re.search(r"clang version ([\d.]+)", printed)[1]
    return int(version.split(".")[0])


def clang_folder(folder, version):
    """Debian 12's hipcc runs the clang++-15 of whatever folder it is given."""
    link(folder / "clang++-15", CLANG[version])
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_hipcc_is_the_clang_that_it_runs_and_is_cached(monkeypatch):
    monkeypatch.delenv("HIP_ROCCLR_HOME")
    assert major_behind("hipcc") == 15
    assert toolchain_of("hipcc") == toolchain_of("/usr/bin/clang++-15") | {
        "launcher": "/usr/bin/hipcc"
    }
    assert_cached("show", "gfx90a", "--toolchain", "hipcc")


def test_hipcc_follows_its_variables_and_folders(tmp_path):
    assert major_behind("hipcc", HIP_CLANG_PATH=clang_folder(tmp_path / "mine", 19)) == 19
    assert major_behind("hipcc", HIP_CLANG_PATH=clang_folder(tmp_path / "mine", 22)) == 22
    rocm = clang_folder(tmp_path / "rocm/bin", 19).parent
    assert major_behind("hipcc", ROCM_PATH=rocm) == 19
    clang_folder(rocm / "llvm/bin", 22)  # which hipcc prefers, now that it exists
    assert major_behind("hipcc", ROCM_PATH=rocm) == 22


@pytest.mark.parametrize(
    "env, cause",
    [
        ({"HIP_CLANG_PATH": "/none"}, "runs '/none/clang-15', which does not exist"),
        ({"HIP_PLATFORM": "nvidia", "CUDA_PATH": "/none"}, "runs '/none/bin/nvcc'"),
        ({"HIP_PLATFORM": "other"}, "did not name its compiler"),
    ],
)
def test_a_hipcc_with_no_clang_is_an_error(env, cause):
    assert cause in capsctl(*GET, "hipcc", env={"HIP_PLATFORM": "amd", **env}, status=3).stderr


def test_a_hipcc_that_hangs_is_an_error(tmp_path):
    script(tmp_path / "clang++-15", "sleep 600")
    env = {"HIP_CLANG_PATH": tmp_path, "CAPS_TIMEOUT": "0.5"}
    assert "timed out" in capsctl(*GET, "hipcc", env=env, status=3).stderr


def test_the_flags_that_hipcc_appends_change_no_answer():
    env = {"HIPCC_COMPILE_FLAGS_APPEND": "-mwavefrontsize64"}
    line = "v_add_co_u32 v0, vcc_lo, v1, v2"
    capsctl("asm", "gfx1030", line, "--toolchain", "hipcc", env=env)


def test_no_cache_keeps_nothing_of_hipcc(tmp_path):
    capsctl(*GET, "hipcc", "--no-cache")
    assert not (tmp_path / "cache").exists()


def test_a_damaged_note_of_hipccs_compiler_is_replaced(tmp_path):
    capsctl(*GET, "hipcc")
    (note,) = (tmp_path / "cache").glob("hipcc-*")
    note.write_text(note.read_text()[:-4])
    assert major_behind("hipcc") == 15
    assert_cached(*GET, "hipcc")


@pytest.mark.parametrize("name", ["hipcc", "amdclang", "ccache"])
def test_a_script_with_a_launchers_name_is_run_as_named(name, tmp_path):
    wrapper = script(tmp_path / name, f'exec {tmp_path}/inner "$@"')
    for version in (19, 22):
        link(tmp_path / "inner", CLANG[version])
        assert major_behind(wrapper) == version
    assert toolchain_of(wrapper)["path"] == wrapper


@pytest.mark.unsanitized
def test_two_links_to_ccache_are_two_toolchains(masquerade):
    old, new = masquerade / "clang-19", masquerade / "clang-22"
    assert (major_behind(old), major_behind(new)) == (19, 22)
    assert toolchain_of(new)["id"] == toolchain_of("clang-22")["id"]
    assert "gfx1250" in capsctl("diff", old, new, status=1).stdout
    assert_cached(*GET, old)


@pytest.mark.parametrize("name", ["clang-19", "ccache clang-19", f"{CCACHE} {CLANG[19]}"])
def test_ccache_on_path_or_before_a_compiler(name, masquerade):
    path = f"{masquerade}:{os.environ['PATH']}"
    assert major_behind(name, PATH=path) == 19
    assert_cached(*GET, name, PATH=path)


@needs_llvm_23
def test_ccache_follows_its_variables(masquerade):
    clang = masquerade / "clang"
    assert major_behind(clang, CCACHE_PATH=Path(CLANG[19]).parent) == 19
    assert major_behind(clang, CCACHE_CC="clang-22") == 22
    assert major_behind(clang, CCACHE_COMPILER=CLANG_23) == 23
    assert_cached(*GET, clang, CCACHE_COMPILER=CLANG_23)


def test_ccache_follows_its_configuration_files_in_their_order(masquerade, tmp_path):
    clang = masquerade / "clang-22"
    write(tmp_path / ".config/ccache/ccache.conf", "# old\r\ncompiler = clang-15\r\n")
    assert major_behind(clang) == 15
    assert major_behind(clang, CCACHE_COMPILER="") == 22
    assert major_behind(clang, XDG_CONFIG_HOME=tmp_path / "none") == 22
    write(tmp_path / ".ccache/ccache.conf", "compiler=clang\npath = /usr/lib/llvm-${V}/$B\n")
    assert major_behind(clang, V=19, B="bin") == 19
    assert_cached(*GET, clang, V=19, B="bin")
    write(tmp_path / "other/ccache.conf", "compiler = clang-15")
    assert major_behind(clang, CCACHE_DIR=tmp_path / "other") == 15
    assert major_behind(clang, CCACHE_DIR=tmp_path / "other", CCACHE_CONFIGPATH="/dev/null") == 22


def test_a_ccache_that_cannot_be_seen_through_is_run_as_named(masquerade, tmp_path):
    env = {"CCACHE_PREFIX": script(tmp_path / "prefix", 'exec "$@"')}
    clang = masquerade / "clang"
    for version in (19, 22):
        link(tmp_path / "real/clang", CLANG[version])
        assert major_behind(clang, CCACHE_PATH=tmp_path / "real", **env) == version
    assert toolchain_of(masquerade / "clang-19", **env)["path"] == str(masquerade / "clang-19")
    assert "name the compiler itself" in capsctl(*GET, "ccache clang-19", env=env, status=3).stderr


@pytest.mark.unsanitized
def test_two_copies_of_ccache_are_two_toolchains(tmp_path):
    shutil.copy(CCACHE, tmp_path / "clang-19")
    os.link(tmp_path / "clang-19", tmp_path / "clang-22")
    assert "gfx1250" in capsctl("diff", "./clang-19", "./clang-22", status=1).stdout


def test_a_ccache_with_no_compiler_is_an_error(masquerade):
    clang = masquerade / "clang"
    done = capsctl(*GET, clang, env={"CCACHE_PATH": masquerade}, status=3)
    assert "ccache finds no compiler 'clang'" in done.stderr
    done = capsctl(*GET, clang, env={"CCACHE_COMPILER": clang}, status=3)
    assert "back to a launcher" in done.stderr


def test_chains_of_launchers(masquerade, tmp_path):
    assert major_behind(masquerade / "hipcc", HIP_CLANG_PATH=clang_folder(tmp_path / "a", 19)) == 19
    assert_cached(*GET, "ccache hipcc")
    link(tmp_path / "b/clang++-15", CCACHE)
    assert major_behind("hipcc", HIP_CLANG_PATH=tmp_path / "b", CCACHE_COMPILER="clang-22") == 22


def test_a_launcher_in_front_of_a_script_keeps_nothing(masquerade, tmp_path):
    wrapper = script(tmp_path / "wrapper", f'exec {tmp_path}/inner "$@"')
    for version in (19, 22):
        link(tmp_path / "inner", CLANG[version])
        assert major_behind(masquerade / "clang", CCACHE_COMPILER=wrapper) == version


@pytest.mark.parametrize("name", ["clang", "clang++"])
def test_amdclang_is_the_clang_beside_amdllvm(name, tmp_path):
    tools = tmp_path / "rocm/lib/llvm/bin"
    link(tools / f"amd{name}", "amdllvm")
    stand_in("amdllvm.c", tools / "amdllvm")
    launcher = link(tmp_path / f"rocm/bin/amd{name}", f"../lib/llvm/bin/amd{name}")
    for version in (19, 22):
        link(tools / name, CLANG[version])
        assert major_behind(launcher) == version
    assert_cached(*GET, launcher)


def test_a_masquerade_folder_adds_no_toolchain(masquerade):
    def listed(path):
        return [t["id"] for t in result("toolchains", env={"PATH": path})["toolchains"]]

    assert listed(f"{masquerade}:{os.environ['PATH']}") == listed(os.environ["PATH"])


@pytest.mark.unsanitized
def test_a_handle_lapses_when_its_launcher_would_choose_again(
    masquerade, libcaps, tmp_path, monkeypatch
):
    def lapses(name, change):
        toolchain = libcaps.Toolchain(str(name))
        assert toolchain.get("gfx90a", "HasMFMA") == 1 and toolchain.is_current()
        change()
        return not toolchain.is_current()

    clang, rocm = masquerade / "clang-19", clang_folder(tmp_path / "rocm/bin", 19).parent
    assert not lapses(clang, lambda: monkeypatch.setenv("HIP_VISIBLE_DEVICES", "1"))
    assert lapses(clang, lambda: write(tmp_path / ".config/ccache/ccache.conf", "path = /usr/bin"))
    assert lapses(clang, lambda: monkeypatch.setenv("CCACHE_COMPILER", "clang-22"))
    assert lapses("hipcc", lambda: monkeypatch.setenv("ROCM_PATH", str(rocm)))
    assert lapses("hipcc", lambda: clang_folder(rocm / "llvm/bin", 22))


def test_a_hipcc_with_an_unknown_program_before_its_clang_is_run_as_named(tmp_path):
    # Debian 12's hipcc has no HIP_CLANG_LAUNCHER, so this stands in for a newer one.
    hipcc = tmp_path / "hipcc"
    hipcc.write_text(
        "#!/usr/bin/perl\n"
        f'my @command = ($ENV{{HIP_CLANG_LAUNCHER}}, "{CLANG[19]}", @ARGV);\n'
        'print "hipcc-cmd: @command\\n" if $ENV{HIPCC_VERBOSE};\n'
        "exec @command;\n"
    )
    hipcc.chmod(0o755)
    assert toolchain_of(hipcc, HIP_CLANG_LAUNCHER=CCACHE)["launcher"] == str(hipcc)
    other = script(tmp_path / "other", f'shift; exec {CLANG[22]} "$@"')
    assert major_behind(hipcc, HIP_CLANG_LAUNCHER=other) == 22
