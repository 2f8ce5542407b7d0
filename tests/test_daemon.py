"""capsd's interface, its life, and what its clients do without it."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time

import pytest
from harness import (
    CAPSCTL,
    CAPSD,
    COMGR,
    LIBLLVM,
    ROOT,
    Connection,
    capsctl,
    get,
    kill,
    result,
    run,
    wait_until,
    workers,
)

pytestmark = pytest.mark.daemon

SAME_AS_CAPSCTL = [
    ("Show", {"targets": ["gfx942", "gfx1250"]}, "show gfx942 gfx1250"),
    ("Get", {"target": "gfx942", "key": "HasMFMA"}, "get gfx942 HasMFMA"),
    ("Explain", {"target": "gfx942", "key": "HasMFMA"}, "explain gfx942 HasMFMA"),
    ("Assemble", {"targets": ["gfx942"], "lines": ["s_endpgm"]}, "asm gfx942 s_endpgm"),
    ("Has", {"targets": ["gfx942"], "mnemonics": ["s_nop"]}, "has gfx942 s_nop"),
    ("Isa", {"targets": ["gfx942"], "patterns": ["xf32"]}, "isa gfx942 xf32"),
    ("Spell", {"target": "gfx942", "lines": ["s_endpgm"]}, "spell gfx942 s_endpgm"),
    ("Targets", {"with": ["HasMFMA"]}, "targets --with HasMFMA"),
    ("Occupancy", {"target": "gfx942", "vgprs": 100}, "occupancy gfx942 --vgprs 100"),
    ("Matrix", {"targets": ["gfx950"], "dtype": "f4"}, "matrix gfx950 --dtype f4"),
    ("Audit", {}, "audit"),
    ("Snapshot", {"targets": ["gfx942"]}, "snapshot gfx942"),
    ("Export", {"targets": ["gfx942"], "format": "cmake"}, "export --format cmake gfx942"),
]


@pytest.fixture(scope="module")
def varlink_go(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    env = {"GOPATH": "/usr/share/gocode", "GO111MODULE": "off", "GOCACHE": folder / "cache"}
    source = ROOT / "tests/stand_ins/varlink_client.go"
    run("go", "build", "-o", folder / "client", source, env={**env, "CGO_ENABLED": 0}, check=True)
    return folder / "client"


def stall_the_worker(daemon):
    daemon.connect().call("Get", target="gfx942", key="HasMFMA")
    (worker,) = workers()
    kill(worker, signal.SIGSTOP)
    return worker


def test_an_independent_client_gets_what_capsctl_prints(daemon, varlink_go):
    for method, parameters, command in SAME_AS_CAPSCTL:
        done = run(varlink_go, daemon.socket, f"io.libcaps.Caps.{method}", json.dumps(parameters))
        expected = result(*command.split(), "--no-cache", "--toolchain", LIBLLVM[22])
        assert json.loads(done.stdout) == expected, method
    done = run(varlink_go, daemon.socket, "io.libcaps.Caps.Show", '{"targets": ["gfx9010"]}')
    assert done.stderr.strip() == "io.libcaps.Caps.BadInput"


def test_it_describes_itself_to_an_independent_client(daemon, varlink_go):
    definition = (ROOT / "schemas/io.libcaps.Caps.varlink").read_text()
    described = run(varlink_go, daemon.socket, check=True).stdout.split()
    assert described[:2] == ["capsd", "io.libcaps.Caps"]
    assert set(re.findall(r"^method (\w+)", definition, re.M)) < set(described)
    assert {row[0] for row in SAME_AS_CAPSCTL} < set(described)


def test_errors_are_typed(daemon):
    client = daemon.connect()
    assert client.error("Get", target="gfx9010", key="HasMFMA")[0] == "BadInput"
    assert client.error("Get", target="gfx1250", key="MaxVmcnt")[0] == "Absent"
    assert client.error("Get", target="gfx700", key="archCaps.DeviceLDS")[0] == "NotKnown"
    assert client.error("Show", targets=["gfx940"])[0] == "UnsupportedTarget"
    assert client.error("Show", targets=["native"])[0] == "BadInput"
    assert client.error("Show", targets=[7]) == ("InvalidParameter", "targets")
    assert client.error("Get", target="gfx942") == ("InvalidParameter", "key")
    assert client.error("Frob") == ("MethodNotFound", "io.libcaps.Caps.Frob")
    assert client.error("org.example.Frob") == ("InterfaceNotFound", "org.example")


def test_pipelined_calls_are_answered_in_order(daemon):
    client = daemon.connect()
    targets = ["gfx942", "gfx900", "gfx942", "gfx1100"] * 100
    calls = [Connection.request("Get", target=target, key="HasMFMA") for target in targets]
    calls.insert(2, Connection.request("Show", {"oneway": True}, targets=["gfx90a"]))
    client.socket.sendall(b"".join(calls))
    client.socket.shutdown(socket.SHUT_WR)
    assert [reply["parameters"]["target"] for reply in iter(client.reply, None)] == targets


def test_a_client_chooses_a_toolchain_by_id(start_daemon):
    client = start_daemon([LIBLLVM[22], COMGR]).connect()
    default, comgr = client.call("Toolchains")["toolchains"]
    assert client.call("Show", targets=["gfx90a"])["toolchain"]["id"] == default["id"]
    assert (
        client.call("Show", targets="gfx90a", toolchain=comgr["id"])["toolchain"]["kind"] == "comgr"
    )


@pytest.mark.unsanitized
def test_a_kept_flag_needs_nothing_of_the_daemon(daemon):
    capsctl("flags", "gfx90a", "--", "-mcumode")
    before = daemon.counters()
    assert before["misses"] > 0
    capsctl("flags", "gfx90a", "--", "-mcumode")
    assert daemon.counters() == before


def test_the_library_uses_the_daemon_and_keeps_no_cache_of_its_own(daemon, tmp_path):
    assert get("gfx942", "HasMFMA") == 1
    capsctl("asm", "gfx942", "s_nop 0", "v_bogus", status=1)
    assert daemon.counters()["probes"] == 1 and not (tmp_path / "cache/caps.db").exists()
    status = result("status")
    assert status["answeredBy"] == "daemon" and status["problems"] == []
    assert f"pid {daemon.process.pid}" in capsctl("status").stdout


def test_another_toolchain_or_a_source_is_handled_by_the_caller(daemon):
    assert get("gfx1100", "VOP3v_dot4_i32_i8", "--toolchain", LIBLLVM[19]) == 0
    capsctl("asm", "gfx942", "r = 1\ns_nop r")
    assert daemon.counters()["misses"] == 1  # the description of its own toolchain
    assert "does not have this toolchain" in capsctl("status", "--toolchain", "clang-19").stdout


def test_a_client_with_other_files_at_the_same_path(start_daemon, patchable):
    daemon = start_daemon([LIBLLVM[22]])
    assert get("gfx942", "HasSMulHi") == 1
    patchable.set_has_smulhi(0)
    container = f'mount --bind {patchable.library} {LIBLLVM[22]} && exec "$@"'
    prefix = ["unshare", "-rm", "sh", "-c", container, "sh"]
    if run(*prefix, "true").returncode == 0:
        assert run(*prefix, CAPSCTL, "get", "gfx942", "HasSMulHi", check=True).stdout == "0\n"
    assert get("gfx942", "HasSMulHi", "--toolchain", patchable.library) == 0
    assert daemon.counters()["probes"] == 1


def test_a_failure_is_not_cached(start_daemon, tmp_path):
    client = start_daemon([COMGR]).connect()
    (tmp_path / "tmp").rmdir()
    assert "TMPDIR" in client.error("Get", target="gfx90a", key="HasMFMA")[1]
    (tmp_path / "tmp").mkdir()
    assert client.call("Get", target="gfx90a", key="HasMFMA")["value"] == 1


def test_a_slow_probe_never_delays_a_cached_answer(start_daemon):
    daemon = start_daemon(workers=1, env={"CAPS_TIMEOUT": "100"})
    worker = stall_the_worker(daemon)
    waiting = [daemon.connect() for _ in range(20)]
    for number, client in enumerate(waiting):
        client.send("Assemble", targets=["gfx942"], lines=[f"s_nop {number}"])
    assert daemon.connect().call("Get", target="gfx942", key="HasWMMA")["value"] == 0
    assert workers() == [worker]
    kill(worker, signal.SIGCONT)
    assert all(c.reply()["parameters"]["targets"]["gfx942"][0]["accepted"] for c in waiting)


def test_a_client_waits_for_a_daemon_that_shows_signs_of_life(daemon, tmp_path):
    worker = stall_the_worker(daemon)
    threading.Timer(1.2, kill, (worker, signal.SIGCONT)).start()
    assert get("gfx90a", "HasMFMA") == 1
    assert not (tmp_path / "cache/caps.db").exists()


def test_a_stop_finishes_the_calls_in_flight(daemon):
    worker = stall_the_worker(daemon)
    client, idle = daemon.connect(), daemon.connect()
    client.send("Get", target="gfx90a", key="HasMFMA")
    client.send("Get", target="gfx900", key="HasMFMA")
    idle.call("Status")
    daemon.process.terminate()
    assert idle.reply() is None and not daemon.socket.exists()
    kill(worker, signal.SIGCONT)
    assert [reply["parameters"]["value"] for reply in iter(client.reply, None)] == [1, 0]
    assert daemon.process.wait(30) == 0 and not workers()


def test_it_warms_its_toolchains_and_notices_a_replacement(start_daemon, patchable):
    daemon = start_daemon([patchable.library], warm=True)
    wait_until(lambda: daemon.log.read_text().count("warmed") == 1)
    patchable.set_has_smulhi(0, in_place=False)
    wait_until(lambda: daemon.log.read_text().count("warmed") == 2)
    assert daemon.connect().call("Get", target="gfx1250", key="HasSMulHi")["value"] == 0
    assert daemon.counters()["probes"] == 76


def test_with_no_list_it_serves_what_is_installed(start_daemon):
    daemon = start_daemon([])
    assert get("gfx90a", "HasMFMA") == get("gfx90a", "HasMFMA", "--toolchain", "clang-19") == 1
    assert daemon.counters()["probes"] == 2


def test_workers_and_connections_idle_out(start_daemon):
    client = start_daemon(workerIdleSeconds=1, idleSeconds=1).connect()
    client.call("Get", target="gfx942", key="HasMFMA")
    assert len(workers()) == 1
    assert client.reply() is None
    wait_until(lambda: not workers())
    assert get("gfx90a", "HasMFMA") == 1


def test_reload(daemon):
    client = daemon.connect()

    def version():
        return client.call("Get", target="gfx942", key="HasMFMA")["toolchain"]["version"]

    assert version().startswith("22")
    daemon.config.write_text("{broken")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "not reloaded" in daemon.log.read_text())
    assert version().startswith("22")
    text = f'\ufeff{{\r\n"toolchains": ["{LIBLLVM[19]}"],\r\n\r\n"warm": false}}'
    daemon.config.write_bytes(text.encode())
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: version().startswith("19"))


@pytest.mark.parametrize(
    "config, words",
    [
        ('{"worker": 2}', "did you mean workers"),
        ('{"workers": 0}', "from 1 to 64"),
        ('{"workers": "2"}', "whole number"),
        ('{"cacheSize": "big"}', "not a size"),
        ("[]", "not a JSON object"),
        ('{"toolchains": ["/no/clang"]}', "/no/clang"),
    ],
)
def test_a_bad_config_is_refused_with_the_cause(config, words, tmp_path):
    (tmp_path / "capsd.json").write_text(config)
    done = run(CAPSD, "--config", "capsd.json", "--socket", "s")
    assert done.returncode in (2, 3) and words in done.stderr and not (tmp_path / "s").exists()


def test_a_config_can_be_checked_without_starting(tmp_path):
    for text, status in (('{"workers": 2}', 0), ('{"workers": 0}', 2)):
        (tmp_path / "capsd.json").write_text(text)
        assert run(CAPSD, "--check-config", "--config", "capsd.json").returncode == status


def test_it_takes_over_no_live_socket_and_no_file(daemon, tmp_path):
    assert "another daemon" in run(CAPSD, "--socket", daemon.socket).stderr
    assert "not a socket" in run(CAPSD, "--socket", daemon.config).stderr
    assert daemon.is_listening() and daemon.config.exists()


def test_socket_activation_readiness_and_watchdog(tmp_path):
    notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    notices.bind(str(tmp_path / "notify"))
    notices.settimeout(20)
    passed = [
        "TMPDIR",
        "CAPS_CACHE_DIR",
        f"NOTIFY_SOCKET={tmp_path}/notify",
        "WATCHDOG_USEC=400000",
    ]
    command = ["systemd-socket-activate", "-l", tmp_path / "s", *(f"-E{each}" for each in passed)]
    process = subprocess.Popen([*command, CAPSD, "--toolchain", LIBLLVM[22]])
    try:
        wait_until((tmp_path / "s").exists)
        assert Connection(tmp_path / "s").call("Get", target="gfx942", key="HasMFMA")["value"] == 1
        heard = [notices.recv(100) for _ in range(4)]
        assert heard.count(b"READY=1") == 1 and heard.count(b"WATCHDOG=1") == 3
    finally:
        notices.close()
        process.terminate()
    assert process.wait(30) == 0 and (tmp_path / "s").exists()


@pytest.mark.parametrize(
    "behaviour, words",
    [("stale", "stale"), ("stalls", "stalled"), ("babbles", "not JSON"), ("hangs up", "hung up")],
)
def test_the_caller_gets_its_answer_from_a_daemon_that(behaviour, words, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPS_SOCKET", str(tmp_path / "s"))
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(tmp_path / "s"))

    def serve():
        while True:
            with listener.accept()[0] as client:
                client.recv(65536)
                client.sendall(b"hello\0" if behaviour == "babbles" else b"")

    if behaviour != "stale":
        listener.listen()
    if behaviour in ("babbles", "hangs up"):
        threading.Thread(target=serve, daemon=True).start()
    started = time.monotonic()
    assert result("show", "gfx942")["targets"]["gfx942"]["asmCaps"]["HasMFMA"] == 1
    assert time.monotonic() - started < 4
    status = result("status", status=1)
    assert status["answeredBy"] == "embedded" and words in status["problems"][0]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
@pytest.mark.unsanitized
def test_a_strangers_daemon_is_trusted_only_if_named(tmp_path):
    if run("unshare", "-m", "mount", "-t", "tmpfs", "none", "/run").returncode != 0:
        pytest.skip("this machine allows no private mounts")
    steps = f"""mount -t tmpfs none /run; mkdir -m 777 /run/capsd; cp {CAPSD} /run/daemon
        setpriv --reuid=65534 /run/daemon --cache-dir /run/capsd/cache --toolchain {LIBLLVM[22]} &
        until [ -S /run/capsd/capsd.sock ]; do sleep 0.05; done
        {CAPSCTL} status; CAPS_SOCKET=/run/capsd/capsd.sock {CAPSCTL} status; kill $!"""
    done = run("unshare", "-m", "sh", "-c", steps, env={"CAPS_SOCKET": None})
    by_default, when_named = done.stdout.split("answered by")[1:]
    assert "not root, capsd or you" in by_default and when_named.split()[0] == "daemon"
