#!/usr/bin/env python3
"""Compile what libcaps.tensile and libcaps.rocisa need of the catalogue to a Python module.

usage: compile_generators.py OUTPUT DEPFILE

_definitions.pyi in the Python package describes what it holds.
"""

import sys
from pathlib import Path
from typing import Any, Optional

from catalogue import ABSENT, Catalogue, CatalogueError, Key, load_json

ROCISA_FILES = ("asm-caps", "arch-caps", "reg-caps", "asm-bugs")
ROCISA_SAMPLE = "gfx942"


def probe_index(catalogue: Catalogue) -> dict[str, tuple[str, str]]:
    """For each wave64 probe, the key whose value tells the most about its verdict."""

    def relation(key: Key) -> str:
        if key.rule != "any" or key.present_if or key.otherwise:
            return "other"
        return "same" if len(key.terms) == 1 else "any"

    index: dict[str, tuple[str, str]] = {}
    for wanted in ("same", "any", "other"):
        for key in catalogue.keys.values():
            if key.section == "asmCaps" and relation(key) == wanted:
                in_wave32 = {term.line for term in key.terms if term.wave32}
                for term in key.terms:
                    if term.kind == "probe" and term.line not in in_wave32:
                        index.setdefault(term.line, (key.name, wanted))
    return index


def check_sources(tensile: dict[str, Any], probes: dict[str, tuple[str, str]]) -> None:
    """A source that is no probe would cost launches of its own, and may not be cached."""
    rules = tensile["asmCaps"].values()
    sources = [source for rule in rules for source in rule.get("any", rule.get("first", []))]
    for source in [*sources, *tensile["probedAs"]]:
        if source and tensile["probedAs"].get(source, source) not in probes:
            raise CatalogueError(f"tensile.json has {source!r}, which no key probes")


def rocisa_keys(catalogue: Catalogue, folder: Path) -> list[Key]:
    files = (load_json(folder / "keys" / f"{name}.json") for name in ROCISA_FILES)
    return [catalogue.keys[name] for content in files for name in content["keys"]]


def rocisa_sample(catalogue: Catalogue, keys: list[Key]) -> dict[str, Optional[int]]:
    """rocisa's keys for one target, each with its value if no assembler can change that."""
    sample = {}
    for key in keys:
        value = catalogue.table_value(key, ROCISA_SAMPLE)
        if value != ABSENT and not key.present_if:
            sample[f"{key.section}.{key.name}"] = value if isinstance(value, int) else None
    return sample


def render(folder: Path) -> str:
    catalogue = Catalogue(folder)
    tensile = load_json(folder / "tensile.json")
    probes = probe_index(catalogue)
    check_sources(tensile, probes)
    keys = rocisa_keys(catalogue, folder)
    constants = {
        "PROBES": probes,
        "PROBED_AS": tensile["probedAs"],
        "TENSILE_ASM_CAPS": tensile["asmCaps"],
        "TENSILE_ARCH_CAPS": tensile["archCaps"],
        "ROCISA_KEYS": [f"{key.section}.{key.name}" for key in keys],
        "ROCISA_SAMPLE": rocisa_sample(catalogue, keys),
    }
    lines = [f"{name} = {value!r}\n" for name, value in constants.items()]
    return "".join(['"""Made from the catalogue by compile_generators.py."""\n\n', *lines])


def main() -> None:
    folder = Path(__file__).parent
    output, depfile = map(Path, sys.argv[1:])
    inputs = sorted([*folder.rglob("*.json"), *folder.glob("*.py")])
    names = (str(path).replace(" ", "\\ ") for path in inputs)
    depfile.write_text(f"{output}: {' '.join(names)}\n")
    try:
        output.write_text(render(folder))
    except CatalogueError as error:
        sys.exit(f"probes: {error}")


if __name__ == "__main__":
    main()
