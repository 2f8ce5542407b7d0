"""Nothing waits without limit: capsctl and the library, on file systems that have stalled."""

import fcntl
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import CAPSCTL, LIBLLVM, LIBRARIES, capsctl, footprint, get, result, wait_until
from sysroots import CPU, RX7900, make_sysroot, node

LIBRARY = Path(LIBLLVM[19]).name
QUICK = {"CAPS_TIMEOUT": "0.5"}


def in_parallel(commands, **env):
    """The status, output and complaints of each. They only wait, so they run together."""
    started = [
        subprocess.Popen(
            [CAPSCTL, *map(str, words)],
            env={**os.environ, **env, **{name: str(value) for name, value in own.items()}},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for words, own in commands
    ]
    return [(*process.communicate(timeout=30), process.returncode) for process in started]


@pytest.mark.parametrize("keeps_attributes", [False, True])
def test_a_stalled_path_that_is_needed_is_an_error_that_names_it(mount, keeps_attributes):
    libraries = mount(LIBRARIES, keeps_attributes=keeps_attributes)
    files = mount(keeps_attributes=keeps_attributes)
    toolchain, baseline = libraries.path / LIBRARY, files.path / "baseline.json"
    baseline.write_text(capsctl("snapshot", "gfx90a").stdout)
    assert get("gfx90a", "HasMFMA", "--toolchain", toolchain) == 1
    Path("link").symlink_to(toolchain)
    ask = ["get", "gfx90a", "HasMFMA"]
    cases = [
        ([*ask, "--toolchain", toolchain], {}, libraries.path),
        ([*ask, "--toolchain", "./link"], {}, "link"),
        ([*ask, "--toolchain", "clang-22"], {"PATH": f"{files.path}:/usr/bin"}, files.path),
        (ask, {"ROCM_PATH": files.path}, files.path),
        (ask, {"VIRTUAL_ENV": files.path}, files.path),
        ([*ask, "--snapshot", baseline], {}, baseline),
        (["devices", "--sysroot", files.path], {}, files.path),
        (["get", "native", "HasMFMA", "--sysroot", files.path], {}, files.path),
        (["check", baseline], {}, baseline),
        (["check", baseline, "--update"], {}, files.path),
        (["diff", baseline, LIBLLVM[22]], {}, baseline),
        (["asm", "gfx90a", "--file", baseline], {}, baseline),
        (["inspect", baseline], {}, baseline),
        (["fleet", "--redis", files.path / "socket"], {}, files.path),
        (["asm", "gfx90a", f'.include "{baseline}"'], {}, baseline),
        (["asm", "gfx90a", '.include "a.inc"', "-I", files.path], {}, files.path),
        (["flags", "gfx90a", "--", "-O1"], {"TMPDIR": files.path}, files.path),
        (["toolchains"], {"CONDA_PREFIX": files.path}, files.path),
    ]
    with libraries.stalled(), files.stalled():
        outcomes = in_parallel([case[:2] for case in cases], **QUICK)
    for (words, _, path), (_, complaints, status) in zip(cases, outcomes):
        assert status == 3 and str(path) in complaints, (words, complaints)
    assert LIBRARY in outcomes[-1][0]  # the others are still listed


def test_a_descriptor_of_a_stalled_file_is_an_error_that_names_it(mount):
    files = mount()
    (files.path / "a.co").touch()
    descriptor = os.open(files.path / "a.co", os.O_PATH)  # closing any other kind would stall
    path = f"/dev/fd/{descriptor}"
    with files.stalled():
        done = capsctl("inspect", path, status=3, env=QUICK, pass_fds=[descriptor], timeout=10)
    os.close(descriptor)
    assert path in done.stderr


@pytest.mark.parametrize("keeps_attributes", [False, True])
def test_a_stalled_cache_home_or_socket_is_passed_by(mount, keeps_attributes):
    home = mount(keeps_attributes=keeps_attributes)
    places = [
        {"CAPS_CACHE_DIR": home.path / "cache"},
        {"CAPS_CACHE_DIR": "", "XDG_CACHE_HOME": home.path},
        {"CAPS_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": home.path},
    ]
    ask = ["get", "gfx90a", "HasMFMA"]
    assert [get(*ask[1:], env=place) for place in places] == [1, 1, 1]
    commands = [(ask, place) for place in [*places, {"CAPS_SOCKET": home.path / "socket"}]]
    # The search for a toolchain on a mount has a thread of its own, which then meets the cache.
    for hipcc in ("hipcc", mount(Path("/usr")).path / "bin/hipcc"):
        commands.append(([*ask, "--toolchain", hipcc], places[0]))
    with home.stalled():
        checks = [["status"], ["cache", "stats"], ["cache", "clear"]]
        *answers, status, stats, clear = in_parallel(
            [*commands, *((check, places[0]) for check in checks)]
        )
    assert answers == [("1\n", "", 0)] * len(commands)
    assert "has stalled" in status[0] and "has stalled" in clear[1] and clear[2] == 3
    assert "has stalled" in stats[0] and " 0 answers" not in stats[0] and stats[2] == 3
    cache = result("cache", "stats", env=places[0])
    assert cache["answers"] == 2 and cache["path"].startswith(str(home.path))


def test_a_stalled_working_folder_costs_no_answer_that_does_not_need_it(mount, monkeypatch):
    home = mount()
    monkeypatch.chdir(home.path)
    commands = [
        ["get", "gfx90a", "HasMFMA", "--toolchain", "clang-22"],
        ["get", "gfx90a", "HasMFMA", "--toolchain", "/usr/bin/hipcc"],
        ["has", "gfx90a", "__builtin_amdgcn_sdot4"],
        ["asm", "gfx90a", *(f"v_bogus_{number}" for number in range(200))],
    ]
    with home.stalled():
        outcomes = in_parallel([(words, {}) for words in commands])
    assert [outcome[1:] for outcome in outcomes] == [("", 0), ("", 0), ("", 0), ("", 1)]


@pytest.mark.unsanitized
def test_an_open_handle_outlasts_a_stall_of_its_cache(libcaps, mount, monkeypatch):
    home = mount()
    monkeypatch.setenv("CAPS_CACHE_DIR", str(home.path))
    with libcaps.Toolchain("clang-19") as first, libcaps.Toolchain(LIBLLVM[19]) as second:
        assert first.get("gfx90a", "HasMFMA") == 1
        threads = footprint(os.getpid())["threads"]
        with home.stalled():
            assert second.get("gfx900", "HasMFMA") == 0  # which starts a worker
            assert all(second.try_assemble(f"s_nop {n}", "gfx90a") for n in range(50))
            assert footprint(os.getpid())["threads"] == threads + 1
        wait_until(lambda: footprint(os.getpid())["threads"] == threads)
        assert second.get("gfx908", "HasMFMA") == 1
    assert result("cache", "stats")["answers"] >= 3


@pytest.mark.unsanitized
def test_stalled_reads_leave_no_more_threads_each_time(libcaps, mount, tmp_path):
    libraries = mount(LIBRARIES)
    stuck = node(make_sysroot(tmp_path / "root", CPU, RX7900), 1) / "properties"
    stuck.unlink()
    os.mkfifo(stuck)
    threads = footprint(os.getpid())["threads"]
    with libraries.stalled():
        for _ in range(20):
            with pytest.raises(libcaps.NoAnswer, match=str(libraries.path)):
                libcaps.Toolchain(libraries.path / LIBRARY, timeout=0.1)
            with pytest.raises(libcaps.NoAnswer, match=str(stuck)):
                libcaps.devices(sysroot=tmp_path / "root")
        assert footprint(os.getpid())["threads"] == threads + 2
    stuck.write_text("")
    wait_until(lambda: footprint(os.getpid())["threads"] == threads)
    assert libcaps.Toolchain(libraries.path / LIBRARY).get("gfx90a", "HasMFMA") == 1


def test_an_update_gives_up_on_a_lock_and_loses_nothing(tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(before := capsctl("snapshot", "gfx90a").stdout)
    update = ["check", baseline, "gfx90a", "--update"]
    folder = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_SH)
    complaint = capsctl(*update, env=QUICK, status=3).stderr
    assert f"lock on '{tmp_path}'" in complaint and baseline.read_text() == before
    with subprocess.Popen([CAPSCTL, *update]) as waiting:
        time.sleep(0.2)
        baseline.write_text(capsctl("snapshot", "gfx90a", "gfx900").stdout)
        os.close(folder)
    assert waiting.returncode == 0 and '"gfx900"' in baseline.read_text()
