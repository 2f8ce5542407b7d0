#!/usr/bin/env python3
"""Show how the rankings differ from golden.csv, as when a capability has changed, and exit 1."""

import argparse
import difflib
import sys
from pathlib import Path

from rank_tiles import report

FOLDER = Path(__file__).parent
CASES = [
    ("gfx90a", "f32", 104),
    ("gfx942", "xf32", 304),
    ("gfx942", "f8", 304),
    ("gfx950", "bf16", 256),
    ("gfx1100", "f16", 96),
    ("gfx1250", "f8", 256),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regenerate", action="store_true", help="write golden.csv anew")
    regenerates = parser.parse_args().regenerate
    lines = []
    for case in CASES:
        heading, *rows = report(case[0], case[1], FOLDER / "problems.csv", case[2])
        lines += [",".join(map(str, [*case, *row])) for row in rows]
    lines.insert(0, ",".join(map(str, ["target", "dtype", "cus", *heading])))
    golden = FOLDER / "golden.csv"
    if regenerates:
        golden.write_text("\n".join(lines) + "\n")
    before = golden.read_text().splitlines()
    for line in difflib.unified_diff(before, lines, "golden.csv", "now", lineterm="", n=0):
        print(line)
    return 0 if before == lines else 1


if __name__ == "__main__":
    sys.exit(main())
