"""capsd under another user's backlog, and answers from files that could stall."""

import os
import time
from pathlib import Path

from harness import CAPSCTL, LIBLLVM, LIBRARIES, Daemon
from measure import comparison, processes, within
from mounts import StallingMount


def new_line(daemon, number):
    client = daemon.connect()
    start = time.perf_counter()
    client.call("Assemble", targets="gfx942", lines=[f"s_mov_b32 s0, {number}"])
    return time.perf_counter() - start


def service():
    comparison("A busy daemon, and a mounted toolchain")
    daemon = Daemon(Path.cwd())
    own_user, backlog = os.geteuid(), []
    Path.cwd().chmod(0o711)
    os.seteuid(own_user or 65534)  # only root can be two users
    for number in range(60):
        backlog.append(daemon.connect())
    os.seteuid(own_user)
    for number, client in enumerate(backlog):
        lines = [f"s_mov_b32 s{number}, {value}" for value in range(10_000)]
        client.send("Assemble", targets="gfx900,gfx906,gfx908,gfx90a,gfx942", lines=lines)
    waits = [time.sleep(0.1) or new_line(daemon, number) for number in range(30)]
    within("the slowest of 30 new lines, beside 60 large calls", max(waits), "the limit", 1, 1)
    for client in backlog:
        client.socket.close()
    daemon.stop()

    mount = StallingMount(LIBRARIES, Path("mount").absolute(), keeps_attributes=True)
    get = [CAPSCTL, "get", "gfx942", "HasMFMA", "--toolchain"]
    mounted = mount.path / Path(LIBLLVM[22]).name
    ours, theirs = processes([*get, mounted], [*get, LIBLLVM[22]], runs=100, rounds=5)
    mount.unmount()
    within("warm `capsctl get`, toolchain on bindfs", ours, "on a local disk", theirs)
