"""The fleet's connection to Redis: URLs, TLS, Cluster and time limits, against real servers."""

import contextlib
import json
import signal
import socket
import time
from urllib.parse import quote

import pytest
from farm import Certificates, RedisServer, join_cluster
from harness import CAPSCTL, capsctl, result, run, stand_in

PASSWORD = "open sesame@/:%?#+"
ENCODED = quote(PASSWORD, safe="")


def record(name):
    fields = {"host": name, "published": 1, "devices": [], "toolchains": [], "problems": []}
    return f"libcaps:1:host:{name}", json.dumps(fields)


def hosts(url, *options, **more):
    return [host["host"] for host in result("fleet", "--redis", url, *options, **more)["hosts"]]


def refusal(*words, status=3, **options):
    done = capsctl(*words, status=status, **options)
    assert "sesame" not in done.stdout + done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, certificates):
    with RedisServer(tmp_path_factory.mktemp("redis"), PASSWORD, certificates) as started:
        started("SET", *record("zero"))
        started("-n", 3, "SET", *record("three"))
        started("ACL", "SETUSER", "a@b", "on", ">sesame", "~libcaps:*", "+scan", "+mget", "+time")
        yield started


@pytest.fixture
def tls(certificates):
    files = {"ca": certificates.ca, "cert": certificates.client, "key": certificates.client_key}
    return [word for name, path in files.items() for word in (f"--{name}-file", path)]


def test_a_url_gives_the_user_the_password_and_the_database(server, tmp_path):
    assert hosts(f"redis://:{ENCODED}@{server.address}") == ["zero"]
    assert hosts(f"REDIS://{ENCODED}@localhost:{server.port}/") == ["zero"]
    assert hosts(f"redis://default:{ENCODED}@{server.address}/3") == ["three"]
    assert hosts(f"redis://a%40b:sesame@{server.address}") == ["zero"]
    (tmp_path / "password").write_text("sesame\n")
    assert hosts(f"redis://a%40b@{server.address}", "--password-file", "password") == ["zero"]
    assert hosts(server.socket, "--user", "a@b", "--password-file", "password") == ["zero"]
    env = {"CAPS_REDIS": f"redis://:{ENCODED}@{server.address}/3", "all_proxy": "/no/proxy"}
    assert "three" in capsctl("fleet", env=env).stdout
    assert "out of range" in refusal("fleet", f"--redis=redis://:{ENCODED}@{server.address}/99")


def test_an_ipv6_address(server):
    if server("-h", "::1", "PING") != "PONG":
        pytest.skip("this machine has no IPv6 on loopback")
    assert hosts(f"redis://:{ENCODED}@[::1]:{server.port}/3") == ["three"]


def test_no_error_shows_a_password(server):
    at = server.address
    for url in (
        f"redis://:sesame@{at}/x",
        f"redis://:sesame@{at}?db=1",
        f"redis://:a@sesame@{at}",
        f"redis://:a/sesame@{at}",
        f"redis://sesame:1#a@{at}",
        f"redis://:open sesame@{at}",
        f"redis://:sesame%00@{at}",
        "redis://:sesame@127.0.0.1:99999",
        "redis://:sesame@[::1",
        "redis://:sesame@",
        "redis://user:sesame",
        f"reddis://:sesame@{at}",
        f"redis:/:sesame@{at}",
        f"//:sesame@{at}",
        f":sesame@{at}",
    ):
        assert "Redis" in refusal("fleet", "--json", "--redis", url, status=2), url
        refusal("fleet", env={"CAPS_REDIS": url}, status=2)
    url = f"redis://:sesame@{at}"
    assert "refused the password" in refusal("fleet", "--redis", url)
    for words in (
        [url],
        ["--redis", url, "fleet"],
        ["fleet", url],
        ["fleet", f"CAPS_REDIS={url}"],
        ["fleet", f"-u{url}"],
        ["fleet", "--", f"--redis={url}"],
        ["fleet", "--expire", url],
        ["fleet", "publish", "--host", "--redis", url],
        ["fleet", "--redis", url, "--redis", url],
        ["fleet", "--redis", at, f"--password-file={url}"],
        ["fleet", "--redis", "redis://:open", f"sesame@{at}"],
        ["status", url],
    ):
        refusal(*words, status=2)


def test_tls_by_option_variable_and_credential(server, certificates, tls, tmp_path):
    url = f"rediss://:{ENCODED}@localhost:{server.tls_port}/3"
    assert hosts(url, *tls) == ["three"]
    files = dict(zip(("ca", "cert", "key"), tls[1::2]))
    env = {f"CAPS_REDIS_{name.upper()}_FILE": path for name, path in files.items()}
    assert hosts(url, env=env) == ["three"]
    for name, path in files.items():
        (tmp_path / f"redis-{name}").write_text(path.read_text())
    assert hosts(url, env={"CREDENTIALS_DIRECTORY": tmp_path}) == ["three"]
    (tmp_path / "redis-ca").write_text("\n")  # as the unit gives it when there is no file
    env = {"CREDENTIALS_DIRECTORY": tmp_path, "SSL_CERT_FILE": certificates.ca}
    assert hosts(url, env=env) == ["three"]


def test_tls_verifies_the_certificate_and_the_name(server, tls, tmp_path):
    url = f"rediss://:{ENCODED}@localhost:{server.tls_port}"
    logins = server("INFO", "commandstats").split("cmdstat_auth:calls=")[1].split(",")[0]
    stranger = Certificates(tmp_path)
    assert "certificate" in refusal("fleet", "--redis", url, *tls[2:])
    assert "certificate" in refusal("fleet", "--redis", url, "--ca-file", stranger.ca, *tls[2:])
    assert "name" in refusal("fleet", "--redis", url.replace("localhost", "127.0.0.1"), *tls)
    assert "client certificate" in refusal("fleet", "--redis", url, *tls[:2])
    assert f"cmdstat_auth:calls={int(logins) + 1}," in server("INFO", "commandstats")  # its own
    assert "rediss://" in refusal("fleet", "--redis", url.replace("rediss", "redis"))
    assert "need a rediss://" in refusal("fleet", "--redis", server.address, *tls, status=2)
    assert "no PEM" in refusal("fleet", "--redis", url, "--ca-file", "/dev/null", status=2)
    wrong_key = [*tls[:5], stranger.client_key]
    assert "cannot be used" in refusal("fleet", "--redis", url, *wrong_key, status=2)


@pytest.mark.parametrize("scheme", ["redis", "rediss"])
def test_a_silent_server_is_given_up(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://:sesame@127.0.0.1:{silent.getsockname()[1]}"
        assert "time" in refusal("fleet", "--redis", url, env={"CAPS_TIMEOUT": 0.2}, timeout=4)


@pytest.mark.unsanitized
def test_a_stalled_look_up_is_given_up(tmp_path):
    resolver = stand_in("stalled_resolver.c", tmp_path / "resolver.so", "-shared", "-fPIC")
    env = {"CAPS_TIMEOUT": 0.2, "LD_PRELOAD": resolver}
    assert "timed out" in refusal("fleet", "--redis", "redis://a.invalid", env=env, timeout=4)


@pytest.mark.unsanitized
def test_only_fleet_loads_the_libraries_of_tls():
    loaded = run(CAPSCTL, "targets", "gfx942", env={"LD_DEBUG": "files"}, check=True).stderr
    assert not any(name in loaded for name in ("libcurl", "libssl", "libcrypto"))


NAMES = sorted(f"host-{number}" for number in range(24))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, certificates):
    with contextlib.ExitStack() as stack:
        nodes = [
            stack.enter_context(
                RedisServer(tmp_path_factory.mktemp("node"), PASSWORD, certificates, cluster=True)
            )
            for _ in range(4)
        ]
        join_cluster(nodes)
        nodes[0]("-c", input="".join("SET {} '{}'\n".format(*record(name)) for name in NAMES))
        assert all(int(node("DBSIZE")) > 0 for node in nodes[:3])
        yield nodes


def url_of(node):
    return f"redis://:{ENCODED}@{node.address}"


@pytest.mark.unsanitized
class TestCluster:
    def test_every_master_is_read_through_any_node(self, cluster, tls):
        assert all(hosts(url_of(node)) == NAMES for node in cluster)
        # The nodes name each other by IP address, and their certificate is only for localhost.
        assert hosts(f"rediss://:{ENCODED}@localhost:{cluster[1].tls_port}", *tls) == NAMES
        assert "cluster mode" in refusal("fleet", "--redis", url_of(cluster[0]) + "/1")

    def test_a_user_who_cannot_find_the_masters_gets_no_part_of_the_list(self, cluster):
        cluster[0]("ACL", "SETUSER", "narrow", "on", ">sesame", "~*", "+@all", "-cluster")
        url = f"redis://narrow:sesame@{cluster[0].address}"
        assert "NOPERM" in refusal("fleet", "--redis", url)

    def test_a_stalled_master_costs_only_its_own_hosts(self, cluster):
        lost = int(cluster[1]("DBSIZE"))
        cluster[1].process.send_signal(signal.SIGSTOP)
        started = time.monotonic()
        found = result("fleet", "--redis", url_of(cluster[0]), env={"CAPS_TIMEOUT": 0.5}, status=3)
        cluster[1].process.send_signal(signal.SIGCONT)
        assert time.monotonic() - started < 3 and len(found["hosts"]) == len(NAMES) - lost
        assert cluster[1].address in found["errors"][0]["message"]

    def test_keys_are_followed_while_their_slot_moves(self, cluster, fleet_cache):
        owner, newcomer = cluster[0], cluster[-1]
        key = owner("RANDOMKEY")
        slot, name = owner("CLUSTER", "KEYSLOT", key), key.rpartition(":")[2]
        newcomer("CLUSTER", "SETSLOT", slot, "IMPORTING", owner.id)
        owner("CLUSTER", "SETSLOT", slot, "MIGRATING", newcomer.id)
        move = ["MIGRATE", "127.0.0.1", newcomer.tls_port, key, 0, 5000, "AUTH", PASSWORD]
        assert owner(*move) == "OK" and owner("GET", key).startswith("ASK")
        assert hosts(url_of(cluster[1])) == NAMES
        capsctl("fleet", "publish", "--no-isa", "--redis", url_of(cluster[1]), "--host", name)
        assert hosts(url_of(cluster[2]), "--target", "gfx942") == [name]
        assert newcomer("DBSIZE") == "1"
