#!/usr/bin/env python3
"""Print docs/keys.md."""

from itertools import groupby
from pathlib import Path

from catalogue import Catalogue, Key

INTRODUCTION = """\
# Keys

Made from `probes/keys/` by `probes/key_reference.py`. `capsctl explain TARGET KEY` gives the lines
behind a probed key. In a table of values the first pattern that matches a target wins.

The keys and values of asmCaps, archCaps, regCaps and asmBugs are those of AMD's rocisa and Tensile,
and VgprMsbMode is stinkytofu's. Kernel generators are written against them, so they are kept even
where a name misleads; a **caveat** then names the true source. The one departure is that gfx1251
has the `DeviceLDS` of gfx1250, as llc confirms. The hardware section holds the chips' real
constants, from compilers, drivers and documents; none was measured on a GPU."""


def value_of(key: Key) -> str:
    if key.rule == "value":
        return str(key.otherwise)
    cells = [f"`{names}` {'absent' if v is None else v}" for names, v in key.table.items()]
    return "; ".join(cells) or "probed"


def main() -> None:
    print(INTRODUCTION)
    keys = Catalogue(Path(__file__).parent).keys
    for section, group in groupby(keys, lambda key: key.section):
        print(f"\n## {section}\n\n| key | meaning | value | source |\n|---|---|---|---|")
        for key in group:
            meaning = key.meaning + (f" **Caveat:** {key.caveat}" if key.caveat else "")
            value = value_of(key) + (", where present" if key.present_if else "")
            print(f"| `{key.name}` | {meaning} | {value} | {key.source} |")


if __name__ == "__main__":
    main()
