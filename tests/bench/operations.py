"""Each operation on each back end, and through each interface."""

import json
import sys
from pathlib import Path

from harness import CAPSCTL, PYTHON_PATH, Connection, Daemon, capsctl
from measure import calls, in_process, processes, row, shown, table
from workloads import BACK_ENDS, COLD, instructions

sys.path.insert(0, str(PYTHON_PATH))
import libcaps  # noqa: E402

LINES = instructions(100)
OPERATIONS = [
    ("show gfx90a", {"targets": "gfx90a"}),
    ("show all", {"targets": "all"}),
    ("explain gfx90a HasMFMA", {"target": "gfx90a", "key": "HasMFMA"}),
    ("asm gfx90a LINES", {"targets": "gfx90a", "lines": LINES}),
    ("spell gfx90a LINES", {"target": "gfx90a", "lines": LINES}),
    ("has gfx90a v_fmac_f16", {"targets": "gfx90a", "mnemonics": "v_fmac_f16"}),
    ("isa gfx90a", {"targets": "gfx90a"}),
    ("targets --with v_fmac_f16", {"with": "v_fmac_f16"}),
    ("matrix all", {"targets": "all"}),
    ("audit", {}),
    ("snapshot all", {"targets": "all"}),
    ("snapshot all --isa", {"targets": "all", "isa": True}),
    ("export --format html all", {"targets": "all", "format": "html"}),
    ("check gfx90a.json", {"baseline": "gfx90a.json"}),
    ("check all-isa.json", {"baseline": "all-isa.json"}),
    ("diff gfx908 gfx90a --isa", {"a": "gfx908", "b": "gfx90a", "isa": True}),
]


def time_commands(*commands, **options):
    return processes(*commands, rounds=1, worst_status=1, **options)


def words_of(command):
    words = command.split()
    return words[:-1] + LINES if words[-1] == "LINES" else words


def over_socket(client, name, arguments):
    request = Connection.request(name, **arguments)

    def exchange(_):
        client.socket.sendall(request)
        while not client.socket.recv(1 << 20).endswith(b"\0"):
            pass

    client.call(name, **arguments)
    return shown(calls(exchange, 20))


def operations():
    Path("gfx90a.json").write_text(capsctl("snapshot", "gfx90a").stdout)
    Path("all-isa.json").write_text(capsctl("snapshot", "all", "--isa").stdout)
    table("Each operation cold: a whole capsctl process with --no-cache", "command", *BACK_ENDS)
    for command, _ in OPERATIONS:
        cold = [[*COLD, *words_of(command), "--toolchain", name] for name in BACK_ENDS.values()]
        times = time_commands(*cold[:2], runs=3) + time_commands(*cold[2:], runs=1)
        row(f"`{command}`", *map(shown, times))

    headings = ["capsctl", "capsctl and capsd", "C or C++", "Python", "socket"]
    table("Each operation warm", "command", *headings)
    daemon = Daemon(Path.cwd(), toolchains=[])
    client, toolchain = daemon.connect(), libcaps.Toolchain()
    for command, arguments in OPERATIONS:
        name = command.split()[0].replace("asm", "assemble").title()
        warm = [CAPSCTL, *words_of(command)]
        times = time_commands(warm) + time_commands(warm, env={"CAPS_SOCKET": daemon.socket})
        call = {"OPERATION": name, "ARGUMENTS": json.dumps(arguments)}
        times.append(in_process("operation", call, repetitions=3)["operation"])
        times.append(calls(lambda _: toolchain.call(name, **arguments), 9))
        is_local = name in ("Check", "Diff")
        row(
            f"`{command}`",
            *map(shown, times),
            "" if is_local else over_socket(client, name, arguments),
        )
    daemon.stop()
