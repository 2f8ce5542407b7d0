"""Timing, and the rows of the report."""

import json
import os
import shlex
import statistics
import time

from harness import BUILD, run

PROGRAMS = BUILD / "tests/bench"


def processes(*commands, runs=5, rounds=3, env=None, worst_status=0):
    """The median seconds of each whole process. They take turns, so that noise hits all alike."""
    samples = [[] for _ in commands]
    lines = [shlex.join(map(str, command)) for command in commands]
    options = ["-N", "-i", "--warmup=1", f"--runs={runs}", "--export-json=times.json"]
    for _ in range(rounds):
        run("hyperfine", *options, *lines, env=env, check=True, timeout=900)
        with open("times.json") as report:
            for times, result in zip(samples, json.load(report)["results"]):
                is_ours = result["command"].startswith(str(BUILD))
                assert max(result["exit_codes"]) <= (worst_status if is_ours else 1), result
                times += result["times"]
    return [statistics.median(times) for times in samples]


def in_process(pattern, env=None, repetitions=7):
    """Google Benchmark's median seconds, by name."""
    options = [
        f"repetitions={repetitions}",
        "min_time=0.15",
        "enable_random_interleaving=true",
        "format=json",
    ]
    flags = [f"--benchmark_{option}" for option in [*options, f"filter={pattern}"]]
    rows = json.loads(run(PROGRAMS / "in-process", *flags, env=env, check=True).stdout)
    return {
        row["run_name"].removesuffix("/real_time"): row["real_time"] / 1e9
        for row in rows["benchmarks"]
        if row.get("aggregate_name") == "median"
    }


def calls(function, count):
    """The median seconds of function(0), function(1), ..."""
    times = []
    for number in range(count):
        start = time.perf_counter()
        function(number)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_megabytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0]) / 1024


def shown(seconds):
    scale, unit = next(
        p for p in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")] if seconds * p[0] >= 1
    )
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title, *headings):
    print(f"\n### {title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")


def comparison(title):
    table(title, "work", "libcaps", "compared with", "ratio", "goal")


def faster(work, ours, name, theirs, goal=None):
    ratio = theirs / ours
    verdict = f"{goal}×{'' if ratio >= goal else ', missed'}" if goal else ""
    figure = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}"
    row(work, shown(ours), f"{name}, {shown(theirs)}", f"{figure}× faster", verdict)


def within(work, ours, name, theirs, goal=None):
    ratio = ours / theirs
    verdict = f"{goal}×{'' if ratio <= goal else ', missed'}" if goal else ""
    row(work, shown(ours), f"{name}, {shown(theirs)}", f"{ratio:.2f}× its time", verdict)


def fresh_cache():
    run("rm", "-rf", os.environ["CAPS_CACHE_DIR"])
