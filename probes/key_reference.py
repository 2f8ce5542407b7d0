#!/usr/bin/env python3
"""Print docs/keys.md."""

from itertools import groupby
from pathlib import Path

from catalogue import Catalogue, Key, Term

INTRODUCTION = """\
# Keys

Made from `probes/keys/` by `probes/key_reference.py`. `capsctl explain TARGET KEY` gives the lines
behind a probed key. In a table of values the first pattern that matches a target wins.

A name with its section, such as `archCaps.HasFP8_OCP`, is **compatible**. The keys and values of
asmCaps, archCaps, regCaps and asmBugs are those of AMD's rocisa and Tensile, and VgprMsbMode is
stinkytofu's; kernel generators are written against them. The one departure is that gfx1251 has the
`DeviceLDS` of gfx1250, as llc confirms. rocisa has no tables for gfx13, so those are not known.

A **bare** name, such as `HasFP8_OCP`, gives the fact that it states. The first table has each key
whose two values can differ. Other bare keys have their section's value, but are harder to fool: one
for an instruction is 1 whenever the assembler knows the mnemonic on the target, and one for an
operand form is 0 only if a control form assembles, and otherwise not known.

The hardware section holds the chips' real constants, from compilers, drivers and documents; none
was measured on a GPU. Patterns apply only to these processors:
`{described}`.
Any other has a value only where a table spells out its name, or where the toolchain shows it."""


def product_of(terms: list[Term]) -> str:
    return " × ".join(f"`{term.key}`" if term.key else str(term.value) for term in terms)


def value_of(key: Key) -> str:
    if key.rule == "value":
        return str(key.otherwise)
    if key.rule == "device":
        return f"an error; use {key.ask}"
    if key.rule == "product":
        return ", else ".join(product_of(terms) for terms in (key.terms, key.instead) if terms)
    cells = []
    for names, value in key.table:
        cells.append(f"`{names}` {'absent' if value is None else value}")
        if "*" in names.split():
            break
    return "; ".join(cells) or "probed"


def main() -> None:
    catalogue = Catalogue(Path(__file__).parent)
    print(INTRODUCTION.format(described=catalogue.described))
    print("\n## Bare keys that differ\n")
    print("| key | meaning | value | with its section |\n|---|---|---|---|")
    for name, bare in catalogue.bare_keys.items():
        if caveat := catalogue.keys[name].caveat:
            print(f"| `{name}` | {bare.meaning} | {value_of(bare)} | {caveat} |")
    for section, group in groupby(catalogue.keys.values(), lambda key: key.section):
        print(f"\n## {section}\n\n| key | meaning | value | source |\n|---|---|---|---|")
        for key in group:
            meaning = key.meaning + (" **The bare key differs.**" if key.caveat else "")
            value = value_of(key) + (", where present" if key.present_if else "")
            bare = catalogue.bare_keys.get(key.name, key)
            if bare.rule == "product" and not key.caveat:
                value += f"; bare, {value_of(bare)}"
            print(f"| `{key.name}` | {meaning} | {value} | {key.source} |")


if __name__ == "__main__":
    main()
