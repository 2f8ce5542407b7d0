"""Answers are kept, never stale, and right whatever has happened to the cache."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import time

import pytest
from harness import CAPSCTL, LIBLLVM, capsctl, get, result, run, wait_until


@pytest.fixture
def store(tmp_path):
    assert get("gfx942", "HasMFMA") == 1
    return tmp_path / "cache/caps.db"


def counters():
    return result("cache", "stats")["counters"]


def problems(**options):
    return " ".join(result("status", status=1, **options)["problems"])


def test_each_kind_of_answer_is_asked_for_once():
    commands = ["show gfx942", "explain gfx90a HasMFMA", "asm gfx942 s_endpgm", "isa gfx942"]
    commands += ["has gfx942 s_nop", "matrix gfx942", "spell gfx942 s_endpgm", "snapshot gfx1100"]
    cold = [capsctl(*command.split()).stdout for command in commands]
    before = counters()
    assert [capsctl(*command.split()).stdout for command in commands] == cold
    assert counters()["misses"] == before["misses"] and counters()["hits"] > before["hits"]


def test_features_and_wave_size_are_part_of_the_key():
    line = "v_add_co_u32 v0, vcc, v1, v2"
    capsctl("asm", "gfx1100", line, "--wave", "64")
    capsctl("asm", "gfx1100", line, status=1)
    assert get("gfx942", "HasMFMA") == get("gfx942:xnack+", "HasMFMA")
    assert counters()["probes"] == 2


def test_no_cache_neither_reads_nor_writes(tmp_path, daemon):
    assert get("gfx942", "HasMFMA", "--no-cache") == 1
    assert not (tmp_path / "cache").exists() and daemon.counters()["misses"] == 0


@pytest.mark.daemon
@pytest.mark.parametrize("with_daemon", [False, True])
@pytest.mark.parametrize("part", ["library", "executable"])
def test_a_replaced_library_changes_the_next_answer(part, with_daemon, patchable, start_daemon):
    toolchain = str(getattr(patchable, part))
    daemon = start_daemon([toolchain]) if with_daemon else None
    for value, in_place in ((1, True), (0, True), (1, False)):
        patchable.set_has_smulhi(value, in_place)
        for _ in range(2):
            assert get("gfx942", "HasSMulHi", "--toolchain", toolchain) == value
            if daemon:
                reply = daemon.connect().call("Get", target="gfx942", key="HasSMulHi")
                assert reply["value"] == value
    assert (daemon.counters() if daemon else counters())["probes"] == 3


def test_a_replaced_assembler_changes_the_next_answer(tmp_path):
    clang = tmp_path / "clang"
    for version, value in ((19, 0), (22, 1)):
        shutil.copy(shutil.which(f"clang-{version}"), clang)
        os.truncate(clang, 1 << 20)
        os.utime(clang, (1, 1))
        assert get("gfx1100", "VOP3v_dot4_i32_i8", "--toolchain", clang) == value


@pytest.mark.daemon
@pytest.mark.parametrize("with_daemon", [False, True])
def test_200_processes_share_one_probe(with_daemon, start_daemon):
    daemon = start_daemon() if with_daemon else None
    gate, opener = os.pipe()
    command = ["sh", "-c", f"read -r _; exec {CAPSCTL} get gfx942 HasMFMA"]
    clients = [subprocess.Popen(command, stdin=gate, stdout=subprocess.PIPE) for _ in range(200)]
    os.close(opener)
    os.close(gate)
    assert [client.communicate()[0] for client in clients] == [b"1\n"] * 200
    assert (daemon.counters() if daemon else counters())["probes"] == 1


@pytest.mark.daemon
@pytest.mark.parametrize("with_daemon", [False, True])
def test_an_upgrade_in_the_middle_of_a_parallel_build(with_daemon, start_daemon, tmp_path):
    link = tmp_path / "libLLVM.so"
    link.symlink_to(LIBLLVM[19])
    if with_daemon:
        start_daemon([link])
    outputs = " ".join(f"{number}.json" for number in range(120))
    recipe = f"{CAPSCTL} asm gfx1100 'v_dot4_i32_i8 v$*, v1, v2, v3' --json > $@ || [ $$? = 1 ]"
    (tmp_path / "Makefile").write_text(f"all: {outputs}\n%.json:\n\t@{recipe}\n")
    make = subprocess.Popen(["make", "-j8", f"CAPS_TOOLCHAIN={link}"])
    for count, version in ((20, 22), (50, 19), (80, 22)):
        wait_until(lambda: len(list(tmp_path.glob("*.json"))) > count, 60)
        (tmp_path / "next").symlink_to(LIBLLVM[version])
        (tmp_path / "next").rename(link)
    assert make.wait(120) == 0
    answers = [json.loads((tmp_path / name).read_text()) for name in outputs.split()]
    seen = {
        (a["toolchain"]["version"][:2], a["targets"]["gfx1100"][0]["accepted"]) for a in answers
    }
    assert seen == {("19", False), ("22", True)}


@pytest.mark.parametrize("damage", ["garbage", "truncated", "page", "dropped"])
def test_a_corrupt_store_is_rebuilt_and_reported(damage, store):
    content = store.read_bytes()
    if damage == "dropped":
        with sqlite3.connect(store) as database:
            database.execute("DROP TABLE answers")
        database.close()
    else:
        cut = {"garbage": b"x" * 5000, "truncated": content[:5000]}
        store.write_bytes(cut.get(damage, content[:8192] + b"\xff" * (len(content) - 8192)))
    assert get("gfx942", "HasMFMA") == 1
    assert "corrupt" in problems()
    before = counters()["probes"]
    assert get("gfx942", "HasMFMA") == 1 and counters()["probes"] == before


def test_a_store_of_a_newer_version_is_left_untouched(store):
    database = sqlite3.connect(store)
    database.execute("PRAGMA user_version = 2")
    database.close()
    content = store.read_bytes()
    assert get("gfx90a", "HasMFMA") == 1
    assert "newer libcaps" in problems()
    assert "newer libcaps" in capsctl("cache", "clear", status=3).stderr
    assert store.read_bytes() == content


def test_a_read_only_store(store):
    for path in store.parent.iterdir():
        path.chmod(0o400)
    store.parent.chmod(0o500)
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for target in ("gfx942", "gfx90a"):
        assert run(*drop, CAPSCTL, "get", target, "HasMFMA", check=True).stdout == "1\n"
    assert "read-only" in run(*drop, CAPSCTL, "status").stdout
    store.parent.chmod(0o700)


def test_a_limit_on_file_size_does_not_kill_the_caller(store):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert get("gfx90a", "HasMFMA", preexec_fn=limit) == 1
    assert "file size" in problems(preexec_fn=limit)


def test_a_full_disk(tmp_path):
    mount = "mkdir disk && mount -t tmpfs -o size=128k,mode=700 none disk"
    if run("unshare", "-rm", "sh", "-c", mount).returncode != 0:
        pytest.skip("this machine allows no private mounts")
    steps = f"""mount -t tmpfs -o size=128k,mode=700 none disk; export CAPS_CACHE_DIR=disk
        {CAPSCTL} get gfx942 HasMFMA; cat /dev/zero >disk/filler 2>/dev/null
        {CAPSCTL} isa gfx942 | grep -c ^s_nop; {CAPSCTL} status"""
    done = run("unshare", "-rm", "sh", "-c", steps)
    assert done.stdout.startswith("1\n1\n") and "full" in done.stdout


def test_a_store_that_another_program_has_locked(store):
    database = sqlite3.connect(store, isolation_level=None)
    database.execute("BEGIN EXCLUSIVE")
    started = time.monotonic()
    assert get("gfx942", "HasMFMA") == get("gfx90a", "HasMFMA") == 1
    assert time.monotonic() - started < 10 and "locked" in problems()


def test_with_no_home_the_cache_is_private_and_temporary(tmp_path):
    env = {"HOME": None, "XDG_CACHE_HOME": None, "CAPS_CACHE_DIR": None}
    assert get("gfx942", "HasMFMA", env=env) == 1
    (folder,) = (tmp_path / "tmp").iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert "HOME" in result("status", env=env)["notes"][-1]


def test_the_default_folder_is_the_xdg_one(tmp_path):
    get("gfx942", "HasMFMA", env={"HOME": tmp_path, "XDG_CACHE_HOME": None, "CAPS_CACHE_DIR": None})
    get("gfx942", "HasMFMA", env={"XDG_CACHE_HOME": tmp_path / "xdg", "CAPS_CACHE_DIR": None})
    assert (tmp_path / ".cache/libcaps/caps.db").exists()
    assert (tmp_path / "xdg/libcaps/caps.db").exists()


def test_a_folder_that_others_can_write_to_is_not_trusted(store):
    store.parent.chmod(0o777)
    before = store.read_bytes()
    assert get("gfx90a", "HasMFMA") == 1
    assert "not private" in problems() and store.read_bytes() == before


def test_damaged_counters_start_again(store):
    activity = store.parent / "activity"
    activity.write_bytes(random.Random(1).randbytes(activity.stat().st_size))
    assert get("gfx942", "HasMFMA") == 1
    assert (counters()["hits"], counters()["misses"]) == (1, 0)


def test_stats_prune_and_clear(store):
    assert "for prune" in capsctl("cache", "stats", "--days", "3", status=2).stderr
    capsctl("show", "all", "--toolchain", LIBLLVM[19])
    assert result("cache", "stats")["answers"] == 39
    with sqlite3.connect(store) as database:
        database.execute("UPDATE answers SET used = 0 WHERE question LIKE '%gfx8%'")
    database.close()
    assert result("cache", "prune")["removed"] == 5
    assert result("cache", "prune", "--size", "24K")["bytes"] <= 24576
    assert result("cache", "clear")["answers"] == 0
    assert "one of stats, prune, clear" in capsctl("cache", "wipe", status=2).stderr


def test_status_in_prometheus_format(store):
    capsctl("asm", "gfx942", "s_mov_b32 s0, (1<<63)/-1", status=3)
    lines = capsctl("status", "--prometheus").stdout.splitlines()
    metrics = {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}
    assert metrics["libcaps_failures_total"] == metrics["libcaps_probes_total"] == 1
    assert metrics["libcaps_misses_total"] == 3 and metrics["libcaps_hits_total"] >= 1
    assert metrics["libcaps_probe_seconds_sum"] > 0


def test_the_evidence_does_not_depend_on_what_was_probed_before():
    capsctl("show", "all")
    for key in ("HasScalarStore", "HasWMMA_V3_f64", "v_dot2c_f32_bf16"):
        assert result("explain", "gfx950", key) == result("explain", "gfx950", key, "--no-cache")


def test_a_file_that_others_can_write_to_is_not_trusted(store):
    store.chmod(0o666)
    assert get("gfx942", "HasMFMA") == 1
    stats = result("cache", "stats", status=3)
    assert "answers" not in stats and stats["counters"]["probes"] == 2
    assert "not a private" in problems()
