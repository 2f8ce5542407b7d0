"""Each verdict on a builtin against one compile of its own.

CI takes a seeded sample. CAPS_EVERY_BUILTIN=1 takes them all, in about ten minutes.
"""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CLANG_23, run, toolchain_param

pytestmark = pytest.mark.unsanitized

TAKES_ALL = os.environ.get("CAPS_EVERY_BUILTIN") == "1"
TARGETS = {
    "clang-19": ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"],
    "clang-22": ["gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1250"],
    CLANG_23: ["gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"],
}
HIP = "-x hip --cuda-device-only -nogpulib -nogpuinc -fno-crash-diagnostics -O2 -S -o - -".split()


def compile_alone(clang, target, source, *action):
    command = [clang, f"--offload-arch={target}", *HIP, *(action or ["-Xclang", "-emit-obj"])]
    command.append("-fverify-intermediate-code")  # clang lets some malformed calls through
    return run(*command, input=source.encode(), text=False, env={"LLVM_DISABLE_SYMBOLIZATION": 1})


def fault_in(clang, target, entry, source):
    """What is wrong with the verdict, or None."""
    done = compile_alone(clang, target, source)
    if (done.returncode == 0 and done.stdout.startswith(b"\x7fELF")) != entry["exists"]:
        return "the verdict"
    if entry.get("stage") == "frontEnd":
        return None if f"needs target feature {entry['needs']}".encode() in done.stderr else "needs"
    if entry.get("stage") == "backEnd":
        # A no is false too if the call was a poor one, so the front end and LLVM's verifier must
        # take it, and other constants must fare no better.
        checks = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]
        if compile_alone(clang, target, source, *checks).returncode != 0:
            return "the stage"
        for constant in (1, 4) if TAKES_ALL else ():
            other = re.sub(r"(?<=[(,]) ?0(?=[,)])", str(constant), source)
            if other != source and compile_alone(clang, target, other).returncode == 0:
                return f"it compiles with {constant}"
    return None


@pytest.mark.parametrize("clang", map(toolchain_param, TARGETS), ids=["19", "22", "23"])
def test_no_false_yes_and_no_false_no(clang, libcaps):
    toolchain = libcaps.Toolchain(clang, timeout=300)
    targets = TARGETS[clang]
    every = toolchain.call("Builtins", targets=targets[0])
    names = sorted(every["signatures"])
    assert every["complete"] and len(names) >= 355
    chance = random.Random(13)
    if not TAKES_ALL:
        names = chance.sample(names, 100)
    answers = toolchain.call("Has", targets=targets, mnemonics=names)["targets"]
    cases = [(target, entry) for target in targets for entry in answers[target]]
    assert len(cases) == len(names) * len(targets)
    if not TAKES_ALL:
        stages = [
            [case for case in cases if case[1].get("stage") == stage]
            for stage in (None, "frontEnd", "backEnd")
        ]
        cases = [case for some in stages for case in chance.sample(some, min(len(some), 10))]
        assert all(stages)

    def check(case):
        target, entry = case
        source = toolchain.explain(target, entry["mnemonic"])["probes"][0]["source"]
        return target, entry["mnemonic"], fault_in(clang, target, entry, source)

    with ThreadPoolExecutor(2) as pool:
        assert [outcome for outcome in pool.map(check, cases) if outcome[2]] == []
    print(f"{len(cases)} verdicts")
