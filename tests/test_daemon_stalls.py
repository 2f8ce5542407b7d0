"""One stalled toolchain, or one greedy user, costs capsd's other callers nothing."""

import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import LIBLLVM, LIBRARIES, footprint, get, link, result, run, wait_until

pytestmark = pytest.mark.daemon

LIBRARY = Path(LIBLLVM[19]).name
ASK = {"target": "gfx90a", "key": "HasMFMA"}


def is_answered(client):
    return bool(select.select([client.socket], [], [], 0)[0])


def test_a_stalled_toolchain_costs_only_its_own_answers(mount, start_daemon):
    libraries = mount(LIBRARIES)
    daemon = start_daemon([libraries.path / LIBRARY, LIBLLVM[22]])
    client = daemon.connect()
    stalling, healthy = (each["id"] for each in client.call("Toolchains")["toolchains"])
    assert client.call("Get", **ASK) == client.call("Get", **ASK)
    with libraries.stalled():
        waiting = [daemon.connect() for _ in range(4)]
        for number, other in enumerate(waiting):
            other.send("Get", **ASK, **({"toolchain": stalling} if number % 2 else {}))
        assert client.call("Get", **ASK, toolchain=healthy)["value"] == 1
        assert get("gfx908", "HasMFMA", "--toolchain", LIBLLVM[22]) == 1
        assert not any(map(is_answered, waiting))

        status = result("status", "--toolchain", LIBLLVM[22], status=1)
        assert status["answeredBy"] == "daemon" and str(libraries.path) in status["problems"][0]
        for reply in (other.reply() for other in waiting):
            assert reply["error"].endswith("Timeout") and LIBRARY in reply["parameters"]["message"]
        threads = footprint(daemon.process.pid)["threads"]
        for _ in range(50):
            assert client.error("Get", **ASK)[0] == "Timeout"
        wait_until(lambda: footprint(daemon.process.pid)["threads"] <= threads + 2)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in daemon.log.read_text())
    wait_until(lambda: not client.call("Status")["problems"])
    assert client.call("Get", **ASK)["toolchain"]["id"] == stalling

    with libraries.stalled():
        assert client.call("Status")["problems"]
        daemon.stop()
        daemon.start()
        assert daemon.connect().call("Get", **ASK, toolchain=healthy)["value"] == 1
        daemon.stop()


def test_it_answers_while_its_cache_has_stalled(mount, start_daemon, tmp_path):
    disk = mount()
    link(tmp_path / "daemon-cache", disk.path)
    daemon = start_daemon()
    client = daemon.connect()
    assert client.call("Get", **ASK)["value"] == 1
    with disk.stalled():
        assert client.call("Get", target="gfx900", key="HasMFMA")["value"] == 0
        assert "has stalled" in client.call("Status")["cache"]["problems"][0]
    wait_until(lambda: not client.call("Status")["cache"]["problems"])


def test_a_change_on_a_file_system_that_could_stall_is_seen_at_once(mount, start_daemon):
    prefix = mount()
    link(prefix.source / "libLLVM.so", LIBLLVM[22])
    client = start_daemon([prefix.path / "libLLVM.so"]).connect()
    for version in (22, 19, 22):
        link(prefix.source / "libLLVM.so", LIBLLVM[version])
        for _ in range(2):
            assert client.call("Get", **ASK)["toolchain"]["version"].startswith(str(version))


@pytest.fixture
def whole_seconds(tmp_path):
    """A file system whose times have no fractions: ext4 with inodes too small for them."""
    image, place = tmp_path / "image", tmp_path / "whole-seconds"
    place.mkdir()
    run("/sbin/mkfs.ext4", "-q", "-I", 128, "-O", "^has_journal", image, "16M", check=True)
    if run("mount", "-o", "loop", image, place).returncode != 0:
        pytest.skip("this user cannot mount an image")
    yield place
    subprocess.run(["umount", "--lazy", place], check=True)


@pytest.mark.unsanitized
def test_a_toolchain_too_new_to_trust_is_cached_once_it_is_not(whole_seconds, start_daemon):
    program = shutil.copy(shutil.which("llvm-mc-22"), whole_seconds)
    daemon = start_daemon([program], warm=True)
    assert daemon.connect().call("Get", **ASK)["value"] == 1
    wait_until(lambda: "warmed" in daemon.log.read_text())
    probes = daemon.counters()["probes"]
    assert get("gfx90a", "HasMFMA", "--toolchain", program) == 1
    assert daemon.counters()["probes"] == probes and not Path("cache/caps.db").exists()


@pytest.mark.unsanitized
def test_it_sleeps_until_a_toolchain_arrives(start_daemon, tmp_path):
    late = tmp_path / "late/lib/libLLVM.so"
    late.parent.parent.mkdir()
    daemon = start_daemon([LIBLLVM[22], late])

    def wakings():
        tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/status")
        return [task.read_text().partition("\nvoluntary_ctxt_switches")[2] for task in tasks]

    time.sleep(2.5)  # it tidies up once after its last client
    before = wakings()
    time.sleep(2.2)
    assert wakings() == before
    link(late, LIBLLVM[19])
    wait_until(lambda: f"serving {late}" in daemon.log.read_text())


@pytest.mark.unsanitized
@pytest.mark.parametrize("user", [os.geteuid(), 65534], ids=["the same user", "another user"])
def test_a_new_line_does_not_wait_behind_a_backlog(daemon, user, tmp_path):
    if user != os.geteuid() and os.geteuid() != 0:
        pytest.skip("needs a second user")
    backlog = [daemon.connect() for _ in range(60)]
    for number, client in enumerate(backlog):
        lines = [f"s_mov_b32 s{number}, {value}" for value in range(5000)]
        client.send("Assemble", targets="gfx908,gfx90a", lines=lines)
    tmp_path.chmod(0o711)
    daemon.socket = Path(daemon.socket.name)
    own_user = os.geteuid()
    os.seteuid(user)
    try:
        newcomer = daemon.connect()
    finally:
        os.seteuid(own_user)
    answer = newcomer.call("Assemble", targets="gfx942", lines=["s_nop 7"])
    assert answer["targets"]["gfx942"][0]["accepted"] and sum(map(is_answered, backlog)) < 30
    for client in backlog:
        client.socket.close()
