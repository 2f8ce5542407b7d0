"""Classic Tensile's capability start-up, with libcaps and with its own launches.

Each figure is taken inside a new Python process. Ours includes importing libcaps and loading its
library. With CAPS_TENSILE naming a checkout, that Tensile is timed too.
"""

import json
import os
import statistics
import subprocess
import sys
import time

from harness import PYTHON_PATH, ROOT, run
from measure import comparison, faster, fresh_cache

DEFINITIONS = json.loads((ROOT / "probes/tensile.json").read_text())
ISAS = [(int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)) for name in DEFINITIONS["targets"]]

TIMED = """{before}
import time
start = time.perf_counter()
{work}
print(time.perf_counter() - start)
"""
REAL_SETTINGS = """from Tensile import Common
Common.globalParameters.update(AsmCaps={}, ArchCaps={}, CacheAsmCaps=False)
Common.globalParameters["AssemblerPath"] = "clang-22"
version = Common.SemanticVersion(6, 4, 0)
published = Common.getCapabilitiesCache(version)"""
REAL_START = "Common.populateCapabilities(Common.globalParameters, published, version)"


def own_launches():
    """The count and seconds of Tensile's launches. Each also links, since it has no -c."""
    count, start = 0, time.perf_counter()
    for isa in [*ISAS, (0, 0, 0)]:
        command = ["clang-22", "-x", "assembler", "-target", "amdgcn-amdhsa"]
        command += ["-mcpu=gfx%d%d%x" % isa, *["-mwavefrontsize64"] * (isa[0] >= 10), "-"]
        for rule in DEFINITIONS["asmCaps"].values():
            for source in rule.get("any", rule.get("first", [])):
                count += 1
                done = subprocess.run(command, input=source.encode(), capture_output=True)
                if done.returncode == 0:
                    break
    assert os.path.exists("a.out"), "clang-22 linked nothing: is lld installed?"
    return count, time.perf_counter() - start


def timed(work, before="", runs=9, is_cold=False):
    path = os.pathsep.join(filter(None, [str(PYTHON_PATH), os.environ.get("CAPS_TENSILE")]))
    # An installed package has its bytecode, so here it is kept too, outside the source folders.
    env = {"PYTHONPATH": path, "PYTHONPYCACHEPREFIX": "bytecode", "PYTHONDONTWRITEBYTECODE": None}
    code = TIMED.format(before=before, work=work)
    times = []
    for _ in range(runs):
        if is_cold:
            fresh_cache()
        done = run(sys.executable, "-c", code, env=env, check=True, timeout=600)
        times.append(float(done.stdout.split()[-1]))
    return statistics.median(times)


def tensile():
    comparison(f"Tensile's start-up: {len(ISAS)} targets")
    count, theirs = own_launches()
    for toolchain in ("clang-22", "/usr/lib/llvm-22"):
        work = f"import libcaps.tensile; libcaps.tensile.capabilities({ISAS}, {toolchain!r})"
        for state, goal in (("cold", 100), ("warm", 500)):
            ours = timed(work, is_cold=state == "cold")
            faster(f"`capabilities`, {state}, {toolchain}", ours, f"{count} launches", theirs, goal)
    if os.environ.get("CAPS_TENSILE"):
        theirs = timed(REAL_START, REAL_SETTINGS, runs=1)
        work = f"import libcaps.tensile; libcaps.tensile.install(); {REAL_START}"
        for state, goal in (("cold", 100), ("warm", 500)):
            ours = timed(work, REAL_SETTINGS, is_cold=state == "cold")
            faster(f"Tensile after `install`, {state}, clang-22", ours, "without", theirs, goal)
