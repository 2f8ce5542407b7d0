"""Print the tables of docs/performance.md. Arguments name the parts to run; none is all."""

import itertools
import json
import os
import resource
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import samples
import sysroots
from binaries import binaries
from compiler import compiler
from farm import RedisServer
from harness import (
    CAPSCTL,
    COMGR,
    LIBLLVM,
    PYTHON_PATH,
    Connection,
    Daemon,
    capsctl,
    link,
    run,
    workers,
)
from measure import (
    PROGRAMS,
    calls,
    comparison,
    faster,
    fresh_cache,
    in_process,
    peak_megabytes,
    processes,
    row,
    table,
    within,
)
from memory import peak_anonymous_megabytes
from operations import operations
from service import service
from tensile_start import tensile
from workloads import BACK_ENDS, COLD, baseline, clang, compiled_kernels, floor, instructions, write

sys.path.insert(0, str(PYTHON_PATH))
import libcaps  # noqa: E402


def one_launch():
    return processes(clang("gfx90a", write("line.s", instructions(1, 0))), runs=10)[0]


def new_line(toolchain):
    fresh_cache()
    times = in_process("try_assemble/new", {"CAPS_TOOLCHAIN": toolchain}, repetitions=3)
    return times["try_assemble/new"]


def cold():
    comparison("Cold: a whole capsctl process with --no-cache")
    targets = capsctl("targets").stdout.split()
    everything = [*COLD, "show", "all"]
    with_programs = [[*everything, "--toolchain", name] for name in ("clang-22", "llvm-mc-22")]
    ours, lowest, theirs, with_clang, with_mc = processes(
        everything, floor(*targets), baseline(*targets), *with_programs, runs=1, rounds=5
    )
    faster("38 targets, libLLVM 22", ours, "baseline", theirs, 60)
    within("the same", ours, "floor", lowest, 1.15)
    faster("38 targets, clang-22", with_clang, "baseline", theirs, 10)
    faster("38 targets, llvm-mc-22", with_mc, "baseline", theirs)
    for target, goal in (("gfx1250", 4), ("gfx942", 2)):
        ours, theirs, lowest = processes([*COLD, "show", target], baseline(target), floor(target))
        faster(target, ours, "baseline", theirs, goal)
        within("the same", ours, "floor", lowest)
    for target in ("gfx942", "gfx1100", "gfx1250"):
        within(f"`isa {target}`", processes([*COLD, "isa", target])[0], "the limit", 1, 1)


def lines():
    comparison("Instruction lines on one target")
    launch = one_launch()
    for name, count, bad, goal in [
        ("libLLVM 22", 10_000, 0.1, 500),
        ("comgr", 10_000, 0.1, 500),
        ("clang-22", 10_000, 0.1, None),
        ("llvm-mc-22", 10_000, 0.1, None),
        ("libLLVM 22", 10_000, 0.9, None),
    ]:
        command = [
            *COLD,
            "--toolchain",
            BACK_ENDS[name],
            "asm",
            "gfx90a",
            *instructions(count, bad),
        ]
        ours = calls(lambda _: run(*command), 7)
        work = f"{count:,} distinct lines, {bad:.0%} rejected, {name}, capsctl"
        faster(work, ours, "a launch each", launch * count, goal)
    for name, goal in (("libLLVM 22", 120), ("comgr", 10)):
        many = instructions(100_000)
        ours = calls(
            lambda _: libcaps.Toolchain(BACK_ENDS[name], cache=False).assemble("gfx90a", many), 3
        )
        faster(f"100,000 such lines, {name}, Python", ours, "a launch each", launch * len(many))
        rounds = [(new_line(BACK_ENDS[name]), one_launch()) for _ in range(5)]
        ours, theirs = map(statistics.median, zip(*rounds))
        faster(f"a new line, worker up, {name}, C", ours, "one launch", theirs, goal)
        ours = calls(lambda n: libcaps.tryAssemble(many[n], "gfx90a", BACK_ENDS[name]), 500)
        faster("the same, Python", ours, "one launch", theirs, 10)


def launchers():
    comparison("Warm, through a launcher")
    ccache = link(Path("masquerade/clang-22").absolute(), shutil.which("ccache"))
    get = [CAPSCTL, "get", "gfx90a", "HasMFMA", "--toolchain"]
    for name, launcher, prefix in (
        ("ccache", ccache, "/usr/lib/llvm-22"),
        ("hipcc", "hipcc", "/usr/lib/llvm-15"),
    ):
        ours, theirs = processes([*get, launcher], [*get, prefix], runs=100, rounds=5)
        within(f"`capsctl get` through {name}", ours, "through a prefix", theirs, 1.3)


def new_targets():
    """Each set of features is a target that the daemon has not yet probed."""
    daemon = Daemon(Path(tempfile.mkdtemp()), toolchains=[])
    served = {"CAPS_SOCKET": daemon.socket}
    capsctl("get", "gfx942", "HasMFMA", env=served)
    features = itertools.product(["", ":sramecc+", ":sramecc-"], ["", ":xnack+", ":xnack-"])
    targets = ",".join(f"gfx942{sramecc}{xnack}" for sramecc, xnack in features if sramecc or xnack)
    scan = ["-N", "--runs=1", "-L", "target", targets, "--export-json=times.json"]
    run("hyperfine", *scan, f"{CAPSCTL} get {{target}} HasMFMA", env=served, check=True)
    assert daemon.counters()["probes"] == 9
    daemon.stop()
    return [result["mean"] for result in json.loads(Path("times.json").read_text())["results"]]


def warm():
    comparison("Warm")
    daemon = Daemon(Path.cwd(), toolchains=[])
    served = {"CAPS_SOCKET": daemon.socket}
    get = [CAPSCTL, "get", "gfx942", "HasMFMA"]
    for mode, env, goal in (("embedded", {}, 60), ("daemon", served, 200)):
        (theirs,) = processes(baseline("gfx942"))
        capsctl(*get[1:])
        one_row = [
            PROGRAMS / "sqlite-floor",
            f"file:{os.environ['CAPS_CACHE_DIR']}/caps.db?immutable=1",
        ]
        ours, empty, lowest = processes(
            get, [PROGRAMS / "empty"], one_row, runs=100, rounds=5, env=env
        )
        faster(f"`capsctl get`, {mode}", ours, "gfx942 baseline", theirs, 25 if env else 30)
        within("the same", ours, "an empty C program", empty, 2.5 if env else 1.8)
        within("the same", ours, "one row read with SQLite", lowest)
        firsts = run("sh", "-c", f"for n in $(seq 300); do {PROGRAMS}/first-lookup; done", env=env)
        ours = statistics.median(map(float, firsts.stdout.split()))
        faster(f"a process's first look-up in C, {mode}", ours, "gfx942 baseline", theirs, goal)

    (theirs,) = processes(baseline("gfx942"))
    ours = statistics.median(time for _ in range(5) for time in new_targets())
    faster("`capsctl get` of a new target, daemon's worker up", ours, "gfx942 baseline", theirs, 8)

    times = in_process("-try_assemble/new|operation", served)
    within(
        "a repeated key look-up, C or C++", times["key_lookup"], "std::map", times["map_lookup"], 1
    )
    within("an occupancy call, C", times["occupancy"], "the limit", 1e-6, 1)
    within(
        "a full answer over an open connection", times["daemon_answer"], "an echo", times["echo"], 2
    )
    within(
        "an answer, of 1,000 busy connections",
        times["connections/1000"],
        "of 10",
        times["connections/10"],
        1.25,
    )
    faster("a cached line, C", times["try_assemble/cached"], "gfx942 baseline", theirs)
    ours = calls(lambda _: libcaps.getHardwareCaps([9, 4, 2]), 2000)
    faster("`getHardwareCaps`, Python", ours, "gfx942 baseline", theirs)
    daemon.stop()


def large_sources():
    """For each command: its words, what its file holds, llvm-mc's command and the goal."""
    made_up = write("made-up.s", instructions(80_000, 0))
    longer = instructions(100_000, 0)
    for_gfx11 = write("gfx11.s", [line.replace("_dword", "_b32") for line in longer])
    real = compiled_kernels(300)
    lines = f"{len(Path(real).read_text().splitlines()):,} lines of clang's"
    inputs = [("gfx90a", made_up, "80,000 distinct lines"), ("gfx942", real, lines)]
    for target, file, name in inputs:
        peer = llvm_mc(target, file, "-show-encoding")
        yield ["asm", "--encoding", target, "--file", file], name, peer, 1.3
        yield ["asm", "--verify", target, "--file", file], name, peer, 3
    respelt = llvm_mc("gfx90a", write("respelt.s", longer))
    yield ["spell", "gfx90a", "--file", for_gfx11], "100,000, a fifth respelt", respelt, 1.2
    yield ["spell", "gfx942", "--file", real], lines, llvm_mc("gfx942", real), 1.2


def files():
    comparison("Files: a whole capsctl process with --no-cache")
    for count in (10, 10_000, 100_000):
        file = write(f"{count}.s", instructions(count, 0))
        ours, theirs = processes([*COLD, "asm", "gfx90a", "--file", file], llvm_mc("gfx90a", file))
        within(f"`asm`, {count:,} distinct lines", ours, "llvm-mc", theirs)
    peaks = []
    for words, name, peer, goal in large_sources():
        ours, theirs = processes([*COLD, *words], peer, runs=1, rounds=5, worst_status=1)
        work = f"`{' '.join(words[:-3])}`, {name}"
        within(work, ours, "llvm-mc -show-encoding" if "asm" in words else "llvm-mc", theirs, goal)
        peaks.append((work, peak_anonymous_megabytes("sh", "-c", '"$@"; :', "sh", *COLD, *words)))

    table("Peak memory of capsctl and its worker, without mapped files", "work", "MB", "goal")
    for (work, peak), goal in zip(peaks, (45, 70, "", "", 40, "")):
        row(work, f"{peak:.0f}", f"{goal}, missed" if goal and peak > goal else goal)

    comparison("A compiler's output")
    for copies in (10, 100):
        kernels = compiled_kernels(copies)
        count = len(Path(kernels).read_text().splitlines())
        targets = capsctl("targets").stdout.split()
        loop = f"for t in {' '.join(targets)}; do {' '.join(llvm_mc('$t', kernels))}; done"
        command = [*COLD, "asm", "all", "--instructions", "--file", kernels]
        ours, theirs = processes(command, ["sh", "-c", loop], runs=2, rounds=1, worst_status=1)
        faster(f"`asm all --instructions`, {count:,} lines", ours, "llvm-mc on each target", theirs)


def llvm_mc(target, file, output="-filetype=obj"):
    common = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-o", "/dev/null"]
    return [*common, f"-mcpu={target}", output, file]


def hosts():
    comparison("Devices and the farm")
    gpus = [sysroots.MI300X | {"location_id": (1 + n // 8) << 8 | n % 8} for n in range(63)]
    filler = {f"unread_key_{number}": number for number in range(22)}  # as long as a real file
    root = sysroots.make_sysroot(
        Path("root"), sysroots.CPU, sysroots.CPU, *(g | filler for g in gpus)
    )
    needed = ["cat", *root.rglob("properties")]
    ours, theirs = processes([*COLD, "devices", "--sysroot", root], needed, runs=100)
    within("`devices` on 63 GPUs, cold", ours, "cat", theirs, 2)

    with RedisServer(Path.cwd()) as redis:
        os.environ["CAPS_REDIS"] = redis.address
        records = [
            json.loads(
                capsctl("fleet", "publish", "--json", "--sysroot", root, "--toolchain", t).stdout
            )["hosts"][0]
            for t in (*LIBLLVM.values(), COMGR)
        ]
        requests = ""
        kinds = "900 906 908 90a 942 950 1030 1031 1100 1103 1151 1201".split()
        for number in range(10_000):
            record = records[number % 97 % 4]
            gpu = dict.fromkeys(("target", "targetId"), f"gfx{kinds[number % len(kinds)]}")
            words = [
                "SET",
                f"libcaps:1:host:builder-{number}",
                json.dumps(record | {"devices": [record["devices"][0] | gpu]}),
            ]
            requests += "*3\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
        redis("--pipe", input=requests)
        work = f"`fleet --drift`, 10,000 hosts of {len(records[0]['toolchains'])} toolchains"
        within(
            work,
            processes([CAPSCTL, "fleet", "--drift"], runs=3, rounds=1, worst_status=1)[0],
            "the limit",
            1,
            1,
        )
        program = samples.library("libkernels.so", samples.hip("gfx90a gfx942 gfx1100"))
        within(
            "`fleet --runs`, the same hosts, with 12 kinds of GPU",
            processes([CAPSCTL, "fleet", "--runs", program], runs=3, rounds=1)[0],
            "the limit",
            1,
            1,
        )


def memory():
    table("Peak resident memory", "process", "MB", "limit")
    peak = run("/usr/bin/time", "-f", "%M", *COLD, "show", "all", "--json", check=True).stderr
    row("capsctl, 38 targets", f"{int(peak) / 1024:.0f}", 20)
    peak = run("/usr/bin/time", "-f", "%M", *COLD, "asm", "gfx90a", *instructions(10_000)).stderr
    row("capsctl, 10,000 lines", f"{int(peak.split()[-1]) / 1024:.0f}", 20)
    for name in ("libLLVM 22", "comgr"):
        before = workers()
        toolchain = libcaps.Toolchain(BACK_ENDS[name], cache=False)
        toolchain.show("all"), toolchain.assemble("gfx90a", instructions(10_000))
        (worker,) = set(workers()) - set(before)
        row(
            f"a worker, {name}: all targets, then 10,000 lines",
            f"{peak_megabytes(worker):.0f}",
            250,
        )
    daemon = Daemon(Path.cwd(), toolchains=[])
    client = daemon.connect()
    for batch in range(10_000):  # a tenth of the requests are new to it
        requests = [Connection.request("Get", target="gfx942", key="HasMFMA")] * 90
        requests += [
            Connection.request("Occupancy", target="gfx942", vgprs=n, lds=batch) for n in range(10)
        ]
        client.socket.sendall(b"".join(requests))
        replies = 0
        while replies < len(requests):
            replies += client.socket.recv(1 << 20).count(0)
        if batch + 1 in (2000, 10_000):
            row(
                f"capsd after {(batch + 1) * 100:,} requests",
                f"{peak_megabytes(daemon.process.pid):.0f}",
                30,
            )
    daemon.stop()


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    parts = [cold, lines, warm, launchers, tensile, files, operations]
    parts += [compiler, service, hosts, binaries, memory]
    for part in parts:
        if sys.argv[1:] and part.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(CAPS_CACHE_DIR=f"{folder}/cache", CAPS_SOCKET="none", TMPDIR=folder)
            part()
            libcaps._compatible._open.clear()
        del os.environ["TMPDIR"]
        tempfile.tempdir = None


if __name__ == "__main__":
    main()
