"""kill -9 at random moments. CAPS_SOAK_SECONDS makes it a soak of that length."""

import json
import os
import random
import sqlite3
import subprocess
import time

import pytest
from harness import BACK_ENDS, CAPSCTL, COMGR, LIBLLVM, each, get, kill, result, wait_until, workers

SOAK_SECONDS = float(os.environ.get("CAPS_SOAK_SECONDS", 0))
TARGETS = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx1010", "gfx1030"]


class Client:
    """A capsctl whose question is new, and whose right answer is known."""

    def __init__(self, generator, expected):
        toolchain = generator.choice(list(expected))
        if generator.random() < 0.3:
            targets = generator.sample(TARGETS, 3)
            arguments = ["show", *targets]
            self.expected = {target: expected[toolchain][target] for target in targets}
        else:
            numbers = [generator.randrange(1 << 30) for _ in range(40)]
            arguments = ["asm", "gfx90a", *(f"s_mov_b32 s{n % 128}, {n}" for n in numbers)]
            self.expected = [number % 128 < 102 for number in numbers]
        self.process = subprocess.Popen(
            [CAPSCTL, *arguments, "--json", "--toolchain", toolchain],
            env={**os.environ, **generator.choice([{}, {"CAPS_SOCKET": "none"}])},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def check(self):
        output, complaints = self.process.communicate(timeout=60)
        if self.process.returncode == -9:
            return 0
        assert self.process.returncode in (0, 1), complaints
        answers = json.loads(output)["targets"]
        if isinstance(self.expected, list):
            answers = [entry["accepted"] for entry in answers["gfx90a"]]
        assert answers == self.expected
        return 1


@pytest.mark.daemon
def test_random_kills_cost_no_answer_and_leave_nothing(start_daemon, tmp_path, monkeypatch):
    generator = random.Random("kills")
    expected = {
        toolchain: result("show", *TARGETS, "--no-cache", "--toolchain", toolchain)["targets"]
        for toolchain in (LIBLLVM[22], COMGR)
    }
    monkeypatch.setenv(
        "CAPS_CACHE_SIZE", "100K"
    )  # so that eviction is killed too, and probes recur
    daemon = start_daemon(list(expected))
    end, kills, checked = time.monotonic() + SOAK_SECONDS, 0, 0
    while kills < 200 or time.monotonic() < end:
        clients = [Client(generator, expected) for _ in range(3)]
        time.sleep(generator.random() * 0.04)
        victim = generator.choice(["daemon", "worker", "client"])
        pids = {"daemon": [daemon.process.pid], "client": [c.process.pid for c in clients]}
        candidates = pids.get(victim) or workers()
        if candidates:
            kill(generator.choice(candidates))
            kills += 1
        checked += sum(client.check() for client in clients)
        if victim == "daemon":
            daemon.process.wait()
            daemon.start()
    print(f"{kills} kills, {checked} answers checked")
    assert checked > 400 and get("gfx90a", "HasMFMA") == 1
    daemon.stop()
    wait_until(lambda: not workers())
    assert [path for path in (tmp_path / "tmp").iterdir() if "tsan" not in path.name] == []
    for folder in (daemon.cache, tmp_path / "cache"):
        with sqlite3.connect(folder / "caps.db") as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "corrupt" not in str(result("cache", "stats")["problems"])


@each("toolchain", BACK_ENDS)
def test_a_client_killed_during_a_hang_leaves_nothing(toolchain, tmp_path):
    os.mkfifo("fifo")
    command = [CAPSCTL, "asm", "gfx90a", '.include "fifo"', "--toolchain", toolchain]
    with subprocess.Popen(command) as client, open("fifo", "wb", buffering=0) as fifo:
        client.kill()
        wait_until(lambda: not workers() and not list((tmp_path / "tmp").iterdir()))
        with pytest.raises(BrokenPipeError):  # the assembler has gone too
            wait_until(lambda: not fifo.write(b" "))
