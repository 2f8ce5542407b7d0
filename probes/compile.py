#!/usr/bin/env python3
"""Compile the catalogue to C++ tables, so that no process parses it at start-up.

usage: compile.py OUTPUT DEPFILE [LIBRARY_FOLDER]

Cached answers are kept under a hash of the catalogue and of the library's sources, so a change to
any code that could sway an answer lapses them.
"""

import hashlib
import json
import sys
from pathlib import Path

from catalogue import ABSENT, UNKNOWN, Catalogue, CatalogueError, Cell, Key, Term, load_json
from matrix import expand_matrix
from spellings import expand_spellings


def literal(text: str) -> str:
    return json.dumps(text)


def cell(value: Cell) -> str:
    return {ABSENT: "k_absent", UNKNOWN: "k_unknown"}.get(str(value), str(value))


def array(kind: str, name: str, items: list[str]) -> str:
    rows = "".join(f"    {item},\n" for item in items)
    return (
        f"constexpr {kind} k_{name}_data[] = {{\n{rows}}};\n"
        f"constinit const std::span<const {kind}> k_{name} = k_{name}_data;\n"
    )


def key_rows(catalogue: Catalogue) -> tuple[list[str], list[str], list[str]]:
    """The rows of the key, term and probe tables; keys and terms refer onwards by index."""
    key_index = {key.name: index for index, key in enumerate(catalogue.keys)}
    probes: dict[str, int] = {}
    terms: list[str] = []

    def add_terms(group: list[Term]) -> str:
        start = len(terms)
        for term in group:
            if term.key:
                kind, index = "not_key" if term.negated else "key", key_index[term.key]
            else:
                row = f"{{{literal(term.line)}, {int(not term.wave32)}}}"
                kind, index = "probe", probes.setdefault(row, len(probes))
            terms.append(f"{{Term::Kind::{kind}, {index}, {term.value}}}")
        return f"{{{start}, {len(group)}}}"

    def row(key: Key) -> str:
        texts = ", ".join(map(literal, (key.name, key.section, key.meaning, key.caveat)))
        return (
            f"{{{texts}, {literal(key.source)}, Rule::{key.rule}, {add_terms(key.terms)}, "
            f"{add_terms(key.present_if)}, {key.otherwise}}}"
        )

    keys = [row(key) for key in catalogue.keys]
    return keys, terms, list(probes)


def processor_rows(catalogue: Catalogue) -> tuple[list[str], list[str]]:
    processors, values = [], []
    for name in catalogue.targets():
        members = catalogue.generics.get(name, [])
        flags = [catalogue.has_feature(name, feature) for feature in ("sramecc", "xnack")]
        integrated = catalogue.processors.get(name, {}).get("integrated", UNKNOWN)
        processors.append(
            f"{{{literal(name)}, {literal(' '.join(members))}, {int(flags[0])}, {int(flags[1])}, "
            f"{cell(integrated).lower()}}}"
        )
        values.append(", ".join(cell(catalogue.table_value(key, name)) for key in catalogue.keys))
    return processors, values


def documents(catalogue: Catalogue, folder: Path) -> list[str]:
    """What only a few commands read stays JSON, and is parsed when one of them runs."""
    texts = {name: load_json(folder / f"{name}.json") for name in ("device-ids", "known-errors")}
    texts["spellings"] = expand_spellings(folder / "spellings.json")
    for target, instructions in expand_matrix(catalogue, folder / "matrix.json").items():
        texts[f"matrix/{target}"] = instructions
    return [
        f"{{{literal(name)}, {literal(json.dumps(content, separators=(',', ':')))}}}"
        for name, content in texts.items()
    ]


def render(folder: Path, hashed: list[Path]) -> str:
    catalogue = Catalogue(folder)
    keys, terms, probes = key_rows(catalogue)
    processors, values = processor_rows(catalogue)
    families = [
        f"{{{literal(name)}, {literal(' '.join(members))}}}"
        for name, members in catalogue.families.items()
    ]
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in hashed)).hexdigest()[:32]
    return "\n".join(
        [
            '#include "catalogue/tables.hpp"\n\nnamespace libcaps {\n',
            f'constinit const std::string_view k_catalogue_hash = "{digest}";\n',
            array("Key", "keys", keys),
            "static_assert(std::size(k_keys_data) <= k_most_keys);\n",
            array("Term", "terms", terms),
            array("Probe", "probes", probes),
            array("Processor", "processors", processors),
            array("Value", "table_values", values),
            array("Named", "families", families),
            array("Named", "documents", documents(catalogue, folder)),
            "} // namespace libcaps\n",
        ]
    )


def hashed_files(folders: list[Path]) -> list[Path]:
    """Whole folders, so that no list of files can fall behind."""
    suffixes = (".cpp", ".hpp", ".in", ".json", ".py", ".build")
    return [
        path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in suffixes
    ]


def main() -> None:
    folder = Path(__file__).parent
    output, depfile, *library = map(Path, sys.argv[1:])
    hashed = hashed_files([folder, *(top / part for top in library for part in ("src", "worker"))])
    names = (str(path).replace(" ", "\\ ") for path in hashed)
    depfile.write_text(f"{output}: {' '.join(names)}\n")
    try:
        output.write_text(render(folder, hashed))
    except CatalogueError as error:
        sys.exit(f"probes: {error}")


if __name__ == "__main__":
    main()
