"""The benchmark's inputs, its baseline and its floor."""

import random
import shlex
import sys
from pathlib import Path

from harness import CAPSCTL, COMGR, LIBLLVM, ROOT, run
from measure import PROGRAMS

sys.path.insert(0, str(ROOT / "probes"))
from catalogue import Catalogue  # noqa: E402

COLD = [CAPSCTL, "--no-cache"]
BACK_ENDS = {
    "libLLVM 22": LIBLLVM[22],
    "comgr": COMGR,
    "clang-22": "clang-22",
    "llvm-mc-22": "llvm-mc-22",
}
KEYS = Catalogue(ROOT / "probes").keys.values()
TERMS = [term for key in KEYS for term in key.terms if term.line]
WAVE64_LINES = list(dict.fromkeys(term.line for term in TERMS if not term.wave32))
WAVE32_LINES = list(dict.fromkeys(term.line for term in TERMS if term.wave32))


def has_wave32(target):
    return len(target) == len("gfx1010")


def clang(target, file, wave64=False):
    flags = ["-mwavefrontsize64"] if wave64 and has_wave32(target) else []
    common = "clang-22 -x assembler -target amdgcn-amd-amdhsa -c -o /dev/null".split()
    return [*common, f"-mcpu={target}", *flags, file]


def baseline(*targets):
    """rocisa's launches: 2, 3 or 4 for a target, one after another, sharing out the probe lines."""
    commands = []
    for target in targets:
        launches = 4 if target.startswith("gfx125") else 3 if has_wave32(target) else 2
        step = launches - 1
        parts = [WAVE64_LINES[start::step] for start in range(step)] + [WAVE32_LINES]
        for number, lines in enumerate(parts):
            file = write(f"probes-{launches}-{number}.s", lines)
            commands.append(shlex.join(clang(target, file, lines is not WAVE32_LINES)))
    return ["sh", write(f"baseline-{len(targets)}-{targets[0]}.sh", commands)]


def floor(*targets):
    return [
        PROGRAMS / "floor",
        LIBLLVM[22],
        "\n".join(WAVE64_LINES),
        "\n".join(WAVE32_LINES),
        *targets,
    ]


def write(name, lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def instructions(count, bad_share=0.1, seed=0):
    """Distinct lines for gfx90a, some with a register that does not exist."""
    generator = random.Random(seed)
    forms = [
        "v_add_f32 v{0}, {2}, v{1}",
        "v_and_b32 v{0}, {2}, v{1}",
        "v_madak_f32 v{0}, v{1}, v3, {2}",
        "s_add_u32 s{0}, s{1}, {2}",
        "s_load_dword s{0}, s[4:5], {2}",
    ]
    lines = []
    for number in range(count):
        first = generator.randrange(100) + (300 if generator.random() < bad_share else 0)
        lines.append(generator.choice(forms).format(first, generator.randrange(100), 100 + number))
    return lines


def compiled_kernels(copies):
    """clang's output for a source with that many kernels."""
    source = (ROOT / "tests/stand_ins/kernel.cl").read_text()
    head, kernel = source.split("__kernel")
    kernels = [kernel.replace("multiply", f"multiply{number}") for number in range(copies)]
    write("kernels.cl", ["__kernel".join([head, *kernels])])
    flags = "-target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -S".split()
    run("clang-22", *flags, "kernels.cl", "-o", f"kernels-{copies}.s", check=True)
    return f"kernels-{copies}.s"
