"""What a client cannot make the daemon do, and how little a bad one costs the others."""

import contextlib

import pytest
from harness import Connection, script, wait_until

pytestmark = pytest.mark.daemon

DIRECTIVES = [
    '.include "{}"',
    '.INCLUDE "{}"',
    'a: .include "{}"',
    '/**/.include "{}"',
    '".include" "{}"',
    's_nop 0\0.include "{}"',
    's_nop 0 ; \r.include "{}"',
    '.irp x,clude\n.in\\x "{}"\n.endr',
    '.incbin "{}"',
    ".rept 1000000000\ns_nop 0\n.endr",
    "s_mov_b32 s0, (1<<63)/-1",
    "s_mov_b32 s0, " + "(" * 100_000,
]


def is_served(daemon):
    return daemon.connect().call("Get", target="gfx942", key="HasMFMA")["value"] == 1


def test_it_assembles_only_plain_lines(daemon, tmp_path):
    (tmp_path / "private").write_text("the_secret\n")
    client = daemon.connect()
    status = client.call("Status")
    identity = {"catalogue": status["catalogue"]}
    identity["fingerprint"] = status["toolchains"][0]["fingerprint"]
    for directive in DIRECTIVES:
        text = directive.format(tmp_path / "private")
        assert client.error("Assemble", targets="gfx942", lines=[text])[0] == "BadInput"
        for kind in "lSx":
            assert (
                client.error("Ask", questions=[f"{kind}-gfx942 {text}"], **identity)[0]
                == "BadInput"
            )
        client.send("Spell", target="gfx942", lines=[text])
        assert "the_secret" not in str(client.reply())
    assert daemon.counters()["failures"] == 0


def test_it_takes_no_path(daemon, tmp_path):
    program = script(tmp_path / "clang", f"touch {tmp_path}/ran")
    client = daemon.connect()
    assert client.error("Show", targets="gfx942", toolchain=program)[0] == "NoToolchain"
    for parameter in ("sysroot", "record", "runtime"):
        assert client.error("Devices", **{parameter: "x"}) == ("InvalidParameter", parameter)
    assert client.error("Assemble", targets="gfx942", source="x") == ("InvalidParameter", "source")
    for method in ("Diff", "Check", "Cache"):
        assert client.error(method)[0] == "MethodNotFound"
    assert not (tmp_path / "ran").exists()


def test_another_catalogue_or_other_files_get_no_answer(daemon):
    client = daemon.connect()
    status = client.call("Status")
    right = {
        "catalogue": status["catalogue"],
        "fingerprint": status["toolchains"][0]["fingerprint"],
    }
    assert client.call("Ask", questions=["p-gfx942 "], **right)["answers"][0]
    for part in right:
        assert (
            client.call("Ask", questions=["p-gfx942 "], **{**right, part: "0"})["answers"] is None
        )


def test_no_mix_of_questions_gets_an_unknown_target_assembled(daemon):
    client = daemon.connect()
    status = client.call("Status")
    identity = {"catalogue": status["catalogue"]}
    identity["fingerprint"] = status["toolchains"][0]["fingerprint"]
    for questions in (["d- ", "p-gfx940 "], ["n- ", "l-gfx940 s_nop 0"]):
        assert client.call("Ask", questions=questions, **identity)["answers"][1] is None


@pytest.mark.parametrize(
    "message, words",
    [
        (b"\xff\xfe garbage\0", "not JSON"),
        (b"\0", "not JSON"),
        (b"[1]\0", "names no method"),
        (b"[" * 1_000_000 + b"\0", "deeper than 32"),
        (b" " * ((4 << 20) + 1), "limit of 4194304 bytes"),
    ],
    ids=["garbage", "empty", "array", "nesting", "size"],
)
def test_a_bad_message_is_refused_and_ends_its_connection(message, words, daemon):
    client = daemon.connect()
    client.socket.sendall(message)
    assert words in client.reply()["parameters"]["message"]
    assert client.reply() is None and is_served(daemon)


def test_limits_on_lines(daemon):
    client = daemon.connect()
    assert "10000 lines" in client.error("Assemble", targets="gfx942", lines=["s_nop 0"] * 10001)[1]
    assert "10000 lines" in client.error("Spell", target="gfx942", lines=["s_nop 0\n" * 10001])[1]
    assert "at most" in client.error("Assemble", targets="all", lines=["s_nop 0"] * 10000)[1]
    assert "at most" in client.error("Has", targets="all", mnemonics=["s_nop " * 10000])[1]
    assert "at most" in client.error("Targets", **{"with": ["HasMFMA"] * 10000})[1]
    assert "at most" in client.error("Isa", targets="all", patterns=["*a"] * 65)[1]


def test_limit_on_connections(start_daemon):
    daemon = start_daemon(connectionsPerUser=5)
    held = [daemon.connect() for _ in range(4)]
    wait_until(lambda: held[0].call("Status")["connections"] == 4)
    held.append(daemon.connect())
    assert "limit of 5 connections" in daemon.connect().reply()["parameters"]["message"]
    held.pop().socket.close()
    wait_until(lambda: held[0].call("Status")["connections"] == 4)
    assert is_served(daemon)


def test_clients_that_send_half_a_message_or_never_read_hold_up_nobody(daemon):
    halves = [daemon.connect() for _ in range(50)]
    for client in halves:
        client.socket.sendall(b'{"method": "io.libcaps.Caps.Ge')
    deaf = [daemon.connect() for _ in range(10)]
    for client in deaf:
        client.socket.sendall(Connection.request("Show", targets=["all"]) * 1000)
    assert is_served(daemon)
    halves[0].socket.sendall(b't", "parameters": {"target": "gfx900", "key": "HasMFMA"}}\0')
    assert halves[0].reply()["parameters"]["value"] == 0
    assert len(deaf[0].reply()["parameters"]["targets"]) == 38


def test_one_user_cannot_fill_the_daemons_memory(daemon):
    clients = [daemon.connect() for _ in range(20)]
    for client in clients:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            client.socket.sendall(b" " * (4 << 20))
    watcher = daemon.connect()
    wait_until(lambda: watcher.call("Status")["connections"] <= 1 + 64 // 4)
    assert is_served(daemon)


@pytest.mark.unsanitized
def test_its_size_stays_flat(daemon):
    client = daemon.connect()

    def ask_distinct(first):
        for start in range(first, first + 20_000, 200):
            calls = (
                Connection.request("Occupancy", target="gfx942", vgprs=1, lds=number)
                for number in range(start, start + 200)
            )
            client.socket.sendall(b"".join(calls))
            assert all("parameters" in client.reply() for _ in range(200))
        return daemon.resident_megabytes()

    settled = ask_distinct(0)
    assert ask_distinct(20_000) < min(settled + 3, 30)
