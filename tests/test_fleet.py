import json
import socket

import pytest
from farm import RedisServer
from harness import LIBLLVM, capsctl, get, result, script
from sysroots import CPU, MI300X, make_sysroot


def publish(host, *options):
    """Without the instructions, which take seconds."""
    return result("fleet", "publish", "--no-isa", "--host", host, *options)["hosts"][0]


def edit(redis, host, change):
    record = json.loads(redis("GET", f"libcaps:1:host:{host}"))
    redis("SET", f"libcaps:1:host:{host}", json.dumps(record | change(record)))


def hosts(*options):
    return [host["host"] for host in result("fleet", *options)["hosts"]]


@pytest.fixture
def farm(redis, tmp_path):
    sysroot = make_sysroot(tmp_path / "root", CPU, MI300X, MI300X | {"location_id": 4 << 8})
    (sysroot / "dev").mkdir()  # with no render node, as in the timer's sandbox
    publish("gpu", "--sysroot", sysroot)
    publish("new")
    publish("old", "--toolchain", LIBLLVM[19])
    edit(redis, "old", lambda record: {"toolchains": record["toolchains"][:1], "published": 1})
    return redis


@pytest.mark.unsanitized
def test_a_host_publishes_under_its_name_with_an_expiry(redis):
    (record,) = result("fleet", "publish", "--no-isa", "--expire", "500")["hosts"]
    assert record["host"] == socket.gethostname() and len(record["toolchains"]) >= 10
    assert 0 < int(redis("TTL", f"libcaps:1:host:{record['host']}")) <= 500
    publish("lasting", "--expire", "9000")
    publish("brief", "--expire", "10")
    assert int(redis("TTL", f"libcaps:1:answers:{record['answers']}")) >= 9000


def test_each_distinct_set_of_answers_is_stored_once(farm):
    toolchains = [t for host in result("fleet")["hosts"] for t in host["toolchains"]]
    stored = farm("KEYS", "libcaps:1:answers:*").split()
    assert (
        len(stored) == len({toolchain["answers"] for toolchain in toolchains}) < len(toolchains) / 3
    )


def test_filters(farm):
    assert hosts() == ["gpu", "new", "old"]
    assert hosts("--target", "GFX950") == hosts("--with", "HasMFMA_f8f6f4") == ["gpu", "new"]
    assert hosts("--target", "gfx1100", "--with", "VOP3v_dot4_i32_i8") == ["gpu", "new"]
    assert hosts("--device", "gfx942") == ["gpu"] and hosts("--device", "gfx950") == []
    assert hosts("--device", "0x74A1") == ["gpu"]
    assert "did you mean HasMFMA" in capsctl("fleet", "--with", "HasMFMa", status=2).stderr
    assert "2 x gfx942" in capsctl("fleet").stdout


@pytest.mark.unsanitized
def test_with_takes_instructions_as_targets_does(redis):
    capsctl("fleet", "publish", "--host", "new")
    capsctl("fleet", "publish", "--host", "old", "--toolchain", LIBLLVM[19])
    edit(redis, "old", lambda record: {"toolchains": record["toolchains"][:1]})
    assert hosts("--with", "V_MFMA_F32_32X32X64_F8F6F4") == ["new"]
    assert hosts("--with", "v_fmamk_f32", "--with", "HasMFMA") == ["new", "old"]
    assert hosts("--with", "v_fmamk_f32", "--target", "gfx90a") == []
    assert hosts("--with", "v_wmma_f32_16x16x16_f16", "--target", "gfx1250") == []
    assert len(result("fleet", "--with", "v_fmamk_f32", "--drift", status=1)["groups"]) == 2
    assert "did you mean v_fmamk_f32" in capsctl("fleet", "--with", "v_fmamk_f23", status=2).stderr
    assert "no builtins" in capsctl("fleet", "--with", "__builtin_amdgcn_sdot4", status=3).stderr
    assert "xccs" in capsctl("fleet", "--with", "NumXCD", status=3).stderr

    publish("keys-only")
    found = result("fleet", "--with", "v_fmamk_f32", status=3)
    assert [host["host"] for host in found["hosts"]] == ["new", "old"]
    assert "'keys-only': its instructions are not published" in found["errors"][0]["message"]


def test_an_option_that_would_be_ignored_is_refused(redis):
    assert "for publish" in capsctl("fleet", "--host", "old", status=2).stderr
    assert "not for publish" in capsctl("fleet", "publish", "--drift", status=2).stderr
    assert "did you mean --target?" in capsctl("fleet", "--targets", "gfx942", status=2).stderr
    assert "no password" in capsctl("fleet", "--password-file", "/dev/null", status=2).stderr


def test_a_table_lines_up_on_the_screen(redis):
    publish("größe-核心")
    publish("ten-places")
    rows = capsctl("fleet").stdout.splitlines()[1:]
    assert [row.index(" s  ok") for row in rows] == [11, 13]


def test_quiet_hosts_are_marked(farm):
    assert [host["quiet"] for host in result("fleet")["hosts"]] == [False, False, True]
    assert "quiet" in capsctl("fleet").stdout.splitlines()[3]


def test_drift(farm):
    usual, odd = result("fleet", "--drift", status=1)["groups"]
    assert (usual["hosts"], odd["hosts"]) == (["gpu", "new"], ["old"])
    assert "gfx950" in odd["differences"]["targetsGone"]
    text = capsctl("fleet", "--drift", status=1).stdout
    assert "old (quiet)" in text and "asmCaps.VOP3v_dot4_i32_i8: 1 -> 0" in text
    assert len(result("fleet", "--drift", "--target", "gfx942")["groups"]) == 1


def test_a_broken_toolchain_is_published_as_such(redis, tmp_path):
    publish("fine")
    record = publish("broken", "--toolchain", script(tmp_path / "clang", "exit 0"))
    assert record["answers"] is None and "printed nothing" in record["problems"][0]
    assert result("fleet", "--drift", status=1)["groups"][1]["hosts"] == ["broken"]


def test_records_stay_text_and_damaged_ones_are_named(redis):
    publish("a\x1b[2J b\r\nFLUSHALL")
    redis("SET", "libcaps:1:host:torn", "{")
    redis("SET", "libcaps:1:host:odd", '{"published": 5, "devices": 7, "toolchains": [[]]}')
    for options, status in (([], 0), (["--drift"], 3), (["--target", "gfx942"], 3)):
        done = capsctl("fleet", *options, status=status)
        assert "\x1b" not in done.stdout and "FLUSHALL" in done.stdout and "torn" in done.stderr


def test_the_password_comes_from_a_file_or_a_credential_and_is_never_shown(tmp_path):
    (tmp_path / "redis-password").write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    (tmp_path / "wrong").write_text("shut sesame")
    with RedisServer(tmp_path, "open sesame") as server:
        command = ["fleet", "--redis", server.address]
        runs = [
            capsctl(*command, "--password-file", "redis-password"),
            capsctl(*command, env={"CREDENTIALS_DIRECTORY": tmp_path}),
            capsctl(*command, "--password-file", "wrong", status=3),
            capsctl(*command, status=3),
            capsctl("fleet", "--redis", f"redis://:sesame@{server.address}", status=3),
            capsctl(*command, "--password=sesame", status=2),
        ]
    assert "refused the password" in runs[2].stderr and "NOAUTH" in runs[3].stderr
    assert not any("sesame" in done.stdout + done.stderr for done in runs)


def test_it_is_off_until_configured_and_a_dead_redis_affects_only_fleet(tmp_path):
    assert "no Redis is configured" in capsctl("fleet", "publish", status=2).stderr
    with RedisServer(tmp_path) as server:
        env = {"CAPS_REDIS": server.address}
    assert "cannot reach Redis" in capsctl("fleet", env=env, status=3).stderr
    assert get("gfx942", "HasMFMA", env=env) == 1


def test_evicted_answers_are_no_agreement_and_no_mismatch(farm):
    farm("DEL", *farm("KEYS", "libcaps:1:answers:*").split())
    for options in (["--drift"], ["--target", "gfx942"], ["--with", "HasMFMA"]):
        found = result("fleet", *options, status=3)
        assert found.get("same") is None and "evicted" in found["errors"][0]["message"]
    publish("new")
    assert len(result("fleet", "--drift", status=1)["groups"]) == 2


def test_hosts_with_no_answers_do_not_agree(redis, tmp_path):
    capsctl("fleet", "--drift", status=3)
    publish("broken", "--toolchain", script(tmp_path / "clang", "exit 0"))
    assert result("fleet", "--drift", status=3)["same"] is None


def test_filters_take_bare_keys_and_families(farm):
    assert hosts("--target", "gfx950", "--with", "HasFP8_OCP") == ["gpu", "new"]
    assert hosts("--target", "gfx950", "--with", "archCaps.HasFP8_OCP") == []
    assert hosts("--target", "gfx115X-all") == ["gpu", "new", "old"]
    assert hosts("--device", "MI300X") == ["gpu"]


def test_a_host_must_know_every_target_that_is_named(farm):
    assert hosts("--target", "gfx942") == ["gpu", "new", "old"]
    assert hosts("--target", "gfx942,gfx950") == ["gpu", "new"]


def test_hosts_are_not_called_the_same_while_one_cannot_be_read(redis):
    publish("fine")
    assert result("fleet", "--drift")["same"]
    redis("SET", "libcaps:1:host:torn", "{")
    assert result("fleet", "--drift", status=3)["same"] is None


@pytest.mark.parametrize("target", ["gfx11-generic", "gfx700"])
def test_a_target_that_no_host_publishes_is_not_a_no(target, redis):
    publish("able")
    assert f"no answers for {target}" in capsctl("fleet", "--target", target, status=3).stderr
