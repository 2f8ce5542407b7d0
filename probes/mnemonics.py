#!/usr/bin/env python3
"""Print mnemonics.txt with the names in further assemblers added.

usage: mnemonics.py NEWEST_LLVM_MAJOR LIBLLVM... > new && mv new mnemonics.txt
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from catalogue import expand_braces

HEADING = "# Every AMDGPU mnemonic up to this version of LLVM, as mnemonics.py read them:"


def read_mnemonics(path: Path) -> tuple[int, list[str]]:
    heading, patterns = path.read_text().split("\n", 1)
    return int(heading.split()[-1]), expand_braces(patterns)


def table_in(library: Path) -> list[str]:
    """TableGen writes the table as one string of names, each after a byte that gives its length."""
    content = library.read_bytes()
    for anchor in re.finditer(rb"\x08s_endpgm", content):
        first, last = max(0, anchor.start() - 2**17), anchor.end() + 2**17
        for run in re.finditer(rb"(?:[\x01-\x2f]\w+)+", content[first:last]):
            entries = re.findall(rb"([\x01-\x2f])(\w+)", run[0])
            if b"\x08s_endpgm" in run[0] and len(entries) > 500:
                return [name.decode() for length, name in entries if length[0] == len(name)]
    sys.exit(f"{library} has no table of AMDGPU mnemonics")


def main() -> None:
    _, names = read_mnemonics(Path(__file__).with_suffix(".txt"))
    for library in sys.argv[2:]:
        names += table_in(Path(library))
    endings = defaultdict(list)
    for name in sorted(set(names)):
        stem = re.match(r"[^_]*_?[^_]*", name)
        assert stem
        endings[stem[0]].append(name.removeprefix(stem[0]))
    print(HEADING, int(sys.argv[1]))
    for start, ends in endings.items():
        print(start + (ends[0] if len(ends) == 1 else f"{{{','.join(ends)}}}"))


if __name__ == "__main__":
    main()
