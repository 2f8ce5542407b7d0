"""Each operation on each back end, and through each interface."""

import json
import statistics
import sys
from pathlib import Path

import samples
from harness import CAPSCTL, PYTHON_PATH, Connection, Daemon, capsctl
from measure import calls, in_process, processes, row, shown, table
from workloads import BACK_ENDS, COLD, instructions

sys.path.insert(0, str(PYTHON_PATH))
import libcaps  # noqa: E402

LINES = {"100_LINES": instructions(100), "1000_LINES": instructions(1000)}
BUILTIN = "__builtin_amdgcn_sdot4"
SNIPPET = "__attribute__((global)) void scale(float* x) { *x *= 2; }"
OPERATIONS = [
    ("show gfx90a", {"targets": "gfx90a"}),
    ("show all", {"targets": "all"}),
    ("explain gfx90a HasMFMA", {"target": "gfx90a", "key": "HasMFMA"}),
    *((f"asm gfx90a {name}", {"targets": "gfx90a", "lines": LINES[name]}) for name in LINES),
    *((f"spell gfx90a {name}", {"target": "gfx90a", "lines": LINES[name]}) for name in LINES),
    ("has gfx90a v_fmac_f16", {"targets": "gfx90a", "mnemonics": "v_fmac_f16"}),
    ("isa gfx90a", {"targets": "gfx90a"}),
    ("isa all", {"targets": "all"}),
    ("targets --with v_fmac_f16", {"with": "v_fmac_f16"}),
    ("matrix all", {"targets": "all"}),
    ("audit", {}),
    ("snapshot all", {"targets": "all"}),
    ("snapshot all --isa", {"targets": "all", "isa": True}),
    ("export --format html all", {"targets": "all", "format": "html"}),
    ("check gfx90a.json", {"baseline": "gfx90a.json"}),
    ("check all-isa.json", {"baseline": "all-isa.json"}),
    ("diff gfx908 gfx90a --isa", {"a": "gfx908", "b": "gfx90a", "isa": True}),
    (f"has gfx90a {BUILTIN}", {"targets": "gfx90a", "mnemonics": BUILTIN}),
    ("builtins gfx90a", {"targets": "gfx90a"}),
    ("macros gfx90a", {"targets": "gfx90a"}),
    ("flags gfx90a -- -mcumode", {"targets": "gfx90a", "flags": "-mcumode"}),
    ("compile gfx90a --file scale.hip", {"targets": "gfx90a", "source": SNIPPET}),
]
WITHOUT_TOOLCHAIN = [
    ("occupancy gfx90a --vgprs 96", {"target": "gfx90a", "vgprs": 96}),
    ("inspect lib.so", {"paths": "lib.so"}),
    ("runs lib.so --on gfx90a", {"paths": "lib.so", "on": "gfx90a"}),
    ("kernels lib.so", {"paths": "lib.so"}),
    ("devices", {}),
]
NOT_SERVED = {"Check", "Diff", "Flags", "Compile", "Inspect", "Runs", "Kernels"}


def time_commands(*commands, **options):
    return processes(*commands, rounds=1, worst_status=1, **options)


def words_of(command):
    words = command.split()
    return words[:-1] + LINES.get(words[-1], words[-1:])


def over_socket(client, name, arguments):
    request = Connection.request(name, **arguments)

    def exchange(_):
        client.socket.sendall(request)
        while not client.socket.recv(1 << 20).endswith(b"\0"):
            pass

    client.call(name, **arguments)
    return shown(calls(exchange, 20))


def with_and_without(daemon, command):
    """The two take turns."""
    environments = [{}, {"CAPS_SOCKET": daemon.socket}]
    runs = 2 if "compile" in command else 20
    rounds = [
        [time_commands(command, env=env, runs=runs)[0] for env in environments] for _ in range(9)
    ]
    return [statistics.median(times) for times in zip(*rounds)]


def operations():
    Path("gfx90a.json").write_text(capsctl("snapshot", "gfx90a").stdout)
    Path("all-isa.json").write_text(capsctl("snapshot", "all", "--isa").stdout)
    Path("scale.hip").write_text(SNIPPET)
    samples.library("lib.so", samples.hip("gfx90a gfx942 gfx1100"))
    toolchains = {**BACK_ENDS, "hipcc": "hipcc"}
    table("Each operation cold: a whole capsctl process with --no-cache", "command", *toolchains)
    for command, _ in OPERATIONS:
        cold = [[*COLD, "--toolchain", name, *words_of(command)] for name in toolchains.values()]
        times = time_commands(*cold[:2], runs=3) + time_commands(*cold[2:], runs=1)
        row(f"`{command}`", *map(shown, times))

    headings = ["capsctl", "through capsd", "C or C++", "Python", "socket"]
    table("Each operation warm", "command", *headings)
    daemon = Daemon(Path.cwd(), toolchains=[])
    client, toolchain = daemon.connect(), libcaps.Toolchain()
    for command, arguments in OPERATIONS + WITHOUT_TOOLCHAIN:
        name = command.split()[0].replace("asm", "assemble").title()
        embedded, served = with_and_without(daemon, [CAPSCTL, *words_of(command)])
        call = {"OPERATION": name, "ARGUMENTS": json.dumps(arguments)}
        row(
            f"`{command}`",
            shown(embedded),
            f"{served / embedded:.2f}×",
            shown(in_process("operation", call, repetitions=3)["operation"]),
            shown(calls(lambda _: toolchain.call(name, **arguments), 9)),
            "" if name in NOT_SERVED else over_socket(client, name, arguments),
        )
    daemon.stop()
