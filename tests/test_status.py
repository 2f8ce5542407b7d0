"""`status` as a health check."""

import json
import os
import signal
import socket
import sqlite3
import threading

import pytest
from harness import LIBLLVM, capsctl, get, result, script, wait_until


@pytest.mark.parametrize("toolchain", ["/bin/false", "/bin/true", "/no/such/clang"])
def test_a_toolchain_that_cannot_answer_is_a_problem(toolchain):
    (problem,) = result("status", "--toolchain", toolchain, status=1)["problems"]
    assert os.path.basename(toolchain) in problem
    metrics = capsctl("status", "--prometheus", "--toolchain", toolchain).stdout
    assert "\nlibcaps_problems 1\n" in metrics


def test_the_controls_run_even_when_every_answer_is_cached():
    capsctl("asm", "gfx801", "s_endpgm")
    assert result("status")["problems"] == []
    assert result("status", env={"CAPS_TIMEOUT": "0.001"}, status=1)["problems"]


def test_an_assembler_that_takes_everything_fails_its_controls(tmp_path):
    body = 'case "$*" in *-mcpu=gfx*) llvm-mc-22 "$@" 2>/dev/null; exit 0;; esac; llvm-mc-22 "$@"'
    lax = script(tmp_path / "llvm-mc", body)
    assert "problem " in capsctl("status", "--toolchain", lax, status=1).stdout


def test_a_broken_compiler_beside_a_sound_assembler_is_a_problem(tmp_path):
    body = 'case "$*" in *hip*) exit 1;; esac; exec clang-22 "$@"'
    clang = script(tmp_path / "clang", body)
    assert get("gfx942", "HasMFMA", "--toolchain", clang) == 1
    assert result("status", "--toolchain", clang, status=1)["problems"]


def test_what_is_merely_uncached_is_a_note(tmp_path):
    wrapper = script(tmp_path / "clang", 'exec clang-22 "$@"')
    status = result("status", "--toolchain", wrapper)
    assert status["problems"] == [] and "not cached" in status["notes"][0]
    assert "\nnote " in capsctl("status", "--toolchain", wrapper).stdout


def test_a_locked_cache_is_a_problem_and_a_cleared_one_is_none(tmp_path):
    assert get("gfx942", "HasMFMA") == 1
    database = sqlite3.connect(tmp_path / "cache/caps.db", isolation_level=None)
    database.execute("BEGIN EXCLUSIVE")
    assert "locked" in result("status", status=1)["problems"][0]
    assert get("gfx90a", "HasMFMA") == 1
    database.close()
    assert "failed" in result("status", status=1)["problems"][0]
    capsctl("cache", "clear")
    assert result("status")["problems"] == []


def test_a_failed_reload_is_a_problem_and_a_frozen_daemon_has_no_counters(daemon):
    for config, status in (("{broken", 1), (daemon.config.read_text(), 0)):
        daemon.config.write_text(config)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: bool(daemon.connect().call("Status")["problems"]) == bool(status))
        assert ("not reloaded" in capsctl("status", status=status).stdout) == bool(status)
    daemon.process.send_signal(signal.SIGSTOP)
    metrics = capsctl("status", "--prometheus").stdout
    daemon.process.send_signal(signal.SIGCONT)
    assert "libcaps_problems 1" in metrics and "hits_total" not in metrics


def test_a_snapshot_is_a_note(tmp_path):
    (tmp_path / "known.json").write_text(capsctl("snapshot", "gfx942").stdout)
    assert "snapshot" in result("status", "--snapshot", "known.json")["notes"][0]


@pytest.mark.parametrize("toolchain", [LIBLLVM[22], "hipcc"])
def test_it_counts_and_stores_nothing(toolchain, tmp_path):
    result("status", "--toolchain", toolchain)
    assert [path for path in tmp_path.glob("cache/**/*") if path.is_file()] == []
    get("gfx90a", "HasMFMA", "--toolchain", toolchain)
    before = result("cache", "stats")
    result("status", "--toolchain", toolchain)
    assert result("cache", "stats") == before


def test_it_counts_nothing_in_the_daemon(daemon):
    before = daemon.counters()
    assert result("status")["answeredBy"] == "daemon" and daemon.counters() == before
    assert "does not have" in " ".join(result("status", "--toolchain", LIBLLVM[19])["notes"])


def test_the_daemons_findings_are_shown_and_an_older_one_need_have_none(daemon, tmp_path):
    def status_with(reply):
        path = tmp_path / "replay.sock"
        path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()

            def serve():
                with listener.accept()[0] as client:
                    client.recv(65536)
                    client.sendall(json.dumps({"parameters": reply}).encode() + b"\0")

            threading.Thread(target=serve, daemon=True).start()
            return result("status", env={"CAPS_SOCKET": path}, status=1)

    reply = daemon.connect().call("Status")
    reply["problems"], reply["cache"]["notes"] = ["a mount stalls"], ["the cache moved"]
    status = status_with(reply)
    assert status["problems"] == ["in the daemon, a mount stalls"]
    assert "in the daemon, the cache moved" in status["notes"]
    del reply["problems"], reply["cache"]["notes"]
    (problem,) = status_with(reply | {"catalogue": "of 0.1.0"})["problems"]
    assert "another libcaps version" in problem
