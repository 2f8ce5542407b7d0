#!/usr/bin/env python3
"""Print builtins.txt with what further compilers know added.

usage: builtin_lists.py CAPSCTL CLANG... > new && mv new builtins.txt

Each line is "targets: names". The line for "*" has every name, by which a slip is told from a
builtin that an older clang lacks. The others have the names that a back end was seen to refuse.
Those are compiled alone, which saves time and has no bearing on a verdict.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from catalogue import expand_braces

PREFIX = "__builtin_amdgcn_"
HEADING = "# The AMDGPU builtins up to this version of clang, as builtin_lists.py found them:"


def read_builtins(path: Path) -> dict[str, set[str]]:
    """The names for each target, and all of them for "*"."""
    names: dict[str, set[str]] = defaultdict(set)
    for line in path.read_text().splitlines()[1:]:
        targets, patterns = line.split(": ")
        for target in targets.split():
            names[target] |= set(expand_braces(patterns))
    return names


def ask(capsctl: str, clang: str, *words: str) -> Any:
    command = [capsctl, *words, "--json", "--toolchain", clang]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def with_braces(names: list[str]) -> list[str]:
    endings = defaultdict(list)
    for name in sorted(names):
        stem = name.partition("_")[0]
        endings[stem].append(name.removeprefix(stem))
    return [
        stem + (ends[0] if len(ends) == 1 else f"{{{','.join(ends)}}}")
        for stem, ends in endings.items()
    ]


def main() -> None:
    capsctl, *compilers = sys.argv[1:]
    path = Path(__file__).with_name("builtins.txt")
    names = read_builtins(path)
    newest = int(path.read_text().partition("\n")[0].split()[-1])
    for clang in compilers:
        known = ask(capsctl, clang, "builtins", "gfx900")
        newest = max(newest, int(known["toolchain"]["version"].partition(".")[0]))
        names["*"] |= {name.removeprefix(PREFIX) for name in known["signatures"]}
        for target, entries in ask(capsctl, clang, "has", "all", *known["signatures"])[
            "targets"
        ].items():
            refused = (entry["mnemonic"] for entry in entries if entry.get("stage") == "backEnd")
            names[target] |= {name.removeprefix(PREFIX) for name in refused}
    print(HEADING, newest)
    every = sorted(names.pop("*"))
    for pattern in with_braces(every):
        print("*:", pattern)
    groups = defaultdict(list)
    for name in every:
        groups[" ".join(sorted(target for target in names if name in names[target]))].append(name)
    for targets, group in sorted(groups.items()):
        if targets:
            print(f"{targets}:", *with_braces(group))


if __name__ == "__main__":
    main()
