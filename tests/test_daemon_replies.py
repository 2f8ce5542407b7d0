"""Which replies the daemon may repeat, what it leaves to the caller, and what may not wait."""

import os
import select
import shutil

import pytest
from harness import COMGR, LIBLLVM, get, link, script, stand_in
from sysroots import CPU, RX7900, make_sysroot, node

pytestmark = pytest.mark.daemon

# The key that LLVM 19 lacks and LLVM 22 has.
NEW_IN_22 = {"target": "gfx1100", "key": "VOP3v_dot4_i32_i8"}


def identity_of(client):
    status = client.call("Status")
    return {"catalogue": status["catalogue"], "fingerprint": status["toolchains"][0]["fingerprint"]}


@pytest.mark.parametrize("kind", ["script", "program that links libLLVM"])
def test_nothing_that_a_wrapper_said_is_repeated(kind, start_daemon, tmp_path):
    inner, wrapper = tmp_path / "inner", tmp_path / "clang"
    if kind == "script":
        script(wrapper, f'exec {inner} "$@"')
    else:
        stand_in("linked_launcher.c", wrapper, f'-DPROGRAM="{inner}"', LIBLLVM[22])
    link(inner, shutil.which("clang-19"))
    client = start_daemon([wrapper]).connect()
    assert client.call("Get", **NEW_IN_22)["value"] == 0
    assert get(*NEW_IN_22.values(), "--toolchain", wrapper) == 0
    link(inner, shutil.which("clang-22"))
    assert client.call("Get", **NEW_IN_22)["value"] == 1
    assert get(*NEW_IN_22.values(), "--toolchain", wrapper) == 1
    # A wrapper may run something else for the caller than it does for the daemon.
    assert client.call("Ask", questions=["p-gfx1100 "], **identity_of(client))["answers"] is None


def test_the_list_of_toolchains_follows_a_replacement(start_daemon, tmp_path):
    second = tmp_path / "llvm/libLLVM.so"
    client = start_daemon([LIBLLVM[22], link(second, LIBLLVM[19])]).connect()
    for version in (19, 15):
        link(second, LIBLLVM[version])
        listed = client.call("Toolchains")["toolchains"]
        assert [each["version"][:2] for each in listed] == ["22", str(version)]


def test_a_reply_with_a_failure_in_it_is_not_repeated(start_daemon, tmp_path):
    daemon = start_daemon([COMGR])
    daemon.connect().call("Get", target="gfx90a", key="HasMFMA")
    daemon.stop()
    shutil.rmtree(tmp_path / "tmp")  # without which a new worker of comgr fails
    daemon.start()
    client = daemon.connect()
    identity = identity_of(client)

    def answered():
        shown = client.call("Show", targets=["gfx90a", "gfx908"])
        asked = client.call("Ask", questions=["p-gfx90a ", "p-gfx906 "], **identity)
        return sorted(shown["targets"]), [answer is not None for answer in asked["answers"]]

    assert answered() == (["gfx90a"], [True, False])
    (tmp_path / "tmp").mkdir()
    assert answered() == (["gfx908", "gfx90a"], [True, True])


def test_a_stalled_driver_never_delays_a_cached_answer(start_daemon, tmp_path):
    root = make_sysroot(tmp_path / "root", CPU, RX7900)
    daemon = start_daemon(env={"CAPS_SYSROOT": str(root)})
    client = daemon.connect()
    client.call("Get", target="gfx942", key="HasMFMA")
    stuck = node(root, 1) / "properties"
    stuck.unlink()
    os.mkfifo(stuck)
    # They differ, so that none shares another's reply, and they outnumber the quick lane's threads.
    waiting = [daemon.connect() for _ in range(4)]
    client.call("Status")  # by which time it has accepted them
    for number, other in enumerate(waiting):
        other.send("Devices", renderNodes=[128 + number])
    with open(stuck, "w"):  # which returns once the daemon is reading it
        assert client.call("Get", target="gfx942", key="HasWMMA")["value"] == 0
        assert select.select([other.socket for other in waiting], [], [], 0)[0] == []
        stuck.unlink()
    assert all(other.reply() for other in waiting)


def test_it_refuses_each_argument_that_is_for_the_caller_alone(daemon):
    client = daemon.connect()
    for name, value in {"source": "x", "name": "x", "instructions": True, "verify": True}.items():
        refusal = client.error("Assemble", targets="gfx942", lines=["s_nop 0"], **{name: value})
        assert refusal == ("InvalidParameter", name)
    assert client.error("Spell", target="gfx942", source="x") == ("InvalidParameter", "source")


def test_a_question_must_name_its_target_as_the_library_does(daemon):
    client = daemon.connect()
    identity = identity_of(client)
    for key in (
        "l-GFX942 s_nop 0",
        "l-gfx942:bogus+ s_nop 0",
        "l-gfx1030:xnack+ s_nop 0",
        "lwgfx1250 s_nop 0",
        "l- s_nop 0",
        "d-gfx942 ",
    ):
        assert client.error("Ask", questions=[key], **identity)[0] == "BadInput", key
    assert client.call("Ask", questions=["lwgfx1100 s_nop 0"], **identity)["answers"][0]
