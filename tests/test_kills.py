"""kill -9 and stalls at random moments. CAPS_SOAK_SECONDS sets the length of the soak."""

import json
import os
import random
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
from harness import (
    BACK_ENDS,
    BUILD,
    CAPSCTL,
    COMGR,
    LIBLLVM,
    LIBRARIES,
    Daemon,
    each,
    footprint,
    get,
    kill,
    result,
    wait_until,
    workers,
)

SOAK_SECONDS = float(os.environ.get("CAPS_SOAK_SECONDS", 4))
KILLS = 200 if BUILD.name == "build" else 60  # a sanitizer makes each round several times slower
TARGETS = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx1010", "gfx1030"]


class Client:
    """A capsctl whose question is new, and whose right answer is known."""

    def __init__(self, generator, expected, settings=({}, {"CAPS_SOCKET": "none"})):
        self.toolchain = toolchain = generator.choice(list(expected))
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
            env={**os.environ, **generator.choice(settings)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def check(self, stalling=None):
        output, complaints = self.process.communicate(timeout=60)
        if self.process.returncode == -9:
            return 0
        if self.process.returncode == 3 and self.toolchain == stalling:
            assert b"stalled" in complaints or b"timed out" in complaints, complaints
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
    kills, checked = 0, 0
    while kills < KILLS:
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
    assert checked > 2 * KILLS and get("gfx90a", "HasMFMA") == 1
    daemon.stop()
    wait_until(lambda: not workers())
    assert [path for path in (tmp_path / "tmp").iterdir() if "tsan" not in path.name] == []
    for folder in (daemon.cache, tmp_path / "cache"):
        with sqlite3.connect(folder / "caps.db") as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "corrupt" not in str(result("cache", "stats")["problems"])


def stall_at_random(mounts, is_over, lengths):
    generator = random.Random("stalls")
    while not is_over.wait(generator.uniform(0.1, 2)):
        lengths.append(generator.uniform(0.1, 9))
        with generator.choice(mounts).stalled():
            is_over.wait(lengths[-1])


@pytest.mark.unsanitized
def test_a_soak_of_stalls_and_kills(libcaps, mount, start_daemon, tmp_path, monkeypatch):
    """One daemon is killed. Another, and this process as a host of the library, must stay flat."""
    generator = random.Random("soak")
    libraries, disk = mount(LIBRARIES), mount()
    stalling = str(libraries.path / Path(LIBLLVM[19]).name)
    expected = {
        toolchain: result("show", *TARGETS, "--no-cache", "--toolchain", toolchain)["targets"]
        for toolchain in (LIBLLVM[22], COMGR, stalling)
    }
    monkeypatch.setenv("CAPS_CACHE_SIZE", "100K")
    monkeypatch.setenv("CAPS_TIMEOUT", "1")
    (tmp_path / "lasting").mkdir()
    lasting, killed = Daemon(tmp_path / "lasting", list(expected)), start_daemon(list(expected))
    settings = [{"CAPS_SOCKET": str(place)} for place in (lasting.socket, killed.socket, "none")]
    settings.append({"CAPS_SOCKET": "none", "CAPS_CACHE_DIR": str(disk.path)})
    host = {name: libcaps.Toolchain(name, socket="none", cache_dir=disk.path) for name in expected}
    client = lasting.connect()
    ids = {each["path"]: each["id"] for each in client.call("Toolchains")["toolchains"]}

    def ask_library(toolchain, line):
        try:
            return host[toolchain].try_assemble(line, "gfx90a")
        except libcaps.NoAnswer as error:
            return error.status

    def ask_daemon(toolchain, line):
        client.send("Assemble", targets="gfx90a", lines=[line], toolchain=ids[toolchain])
        reply = client.reply()
        if "error" in reply:
            return reply["error"].rpartition(".")[2]
        if errors := reply["parameters"].get("errors"):
            return errors[0]["status"]
        return reply["parameters"]["targets"]["gfx90a"][0]["accepted"]

    is_over, stalls, samples = threading.Event(), [], []
    timer = threading.Timer(SOAK_SECONDS, is_over.set)
    timer.start()
    staller = threading.Thread(target=stall_at_random, args=([libraries, disk], is_over, stalls))
    staller.start()
    kills = checked = longest = 0
    try:
        while not is_over.is_set():
            clients = [Client(generator, expected, settings) for _ in range(3)]
            time.sleep(generator.random() * 0.04)
            pids = [[killed.process.pid], [each.process.pid for each in clients], workers()]
            victim = generator.choice(generator.choice([some for some in pids if some]))
            kill(victim)
            kills += 1
            for ask in (ask_library, ask_daemon):
                toolchain, number = generator.choice(list(expected)), generator.randrange(1 << 30)
                started = time.monotonic()
                answer = ask(toolchain, f"s_mov_b32 s{number % 128}, {number}")
                longest = max(longest, time.monotonic() - started)
                is_excused = toolchain == stalling and answer == "Timeout"
                assert is_excused or answer is (number % 128 < 102), (toolchain, answer)
                checked += not is_excused
            checked += sum(each.check(stalling) for each in clients)
            if victim == killed.process.pid:
                killed.process.wait()
                killed.start()
            samples.append([footprint(pid) for pid in (lasting.process.pid, os.getpid())])
    finally:
        timer.cancel()
        is_over.set()
        staller.join()
        lasting.stop()
    print(f"{kills} kills, {len(stalls)} stalls, {checked} answers, none after {longest:.1f} s")
    assert checked > 0 and longest < 7  # the limits of one call add up to less than a long stall
    half = len(samples) // 2
    for index, name in enumerate(["capsd", "the host"] if SOAK_SECONDS >= 60 else []):
        for measure, slack in [("megabytes", 4), ("threads", 3), ("descriptors", 6)]:
            early, late = (
                max(sample[index][measure] for sample in part)
                for part in (samples[:half], samples[half:])
            )
            print(f"{name}: at most {early:.0f} {measure} in the first half, then {late:.0f}")
            assert late <= early + slack


@each("toolchain", BACK_ENDS)
def test_a_client_killed_during_a_hang_leaves_nothing(toolchain, tmp_path):
    os.mkfifo("fifo")
    command = [CAPSCTL, "asm", "gfx90a", '.include "fifo"', "--toolchain", toolchain]
    with subprocess.Popen(command) as client, open("fifo", "wb", buffering=0) as fifo:
        client.kill()
        wait_until(lambda: not workers() and not list((tmp_path / "tmp").iterdir()))
        with pytest.raises(BrokenPipeError):  # the assembler has gone too
            wait_until(lambda: not fifo.write(b" "))
