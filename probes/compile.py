#!/usr/bin/env python3
"""Compile the catalogue to C++ tables, so that no process parses it at start-up.

usage: compile.py OUTPUT DEPFILE [LIBRARY_FOLDER]

Cached answers are kept under a hash of the catalogue and of the library's sources, so a change to
any code that could sway an answer lapses them.
"""

import hashlib
import json
import re
import sys
from pathlib import Path
from typing import Any

from builtin_lists import read_builtins
from catalogue import ABSENT, UNKNOWN, Catalogue, CatalogueError, Cell, Key, Term
from catalogue import expand_braces, load_json, matches
from code_objects import code_object_tables
from matrix import expand_matrix
from mnemonics import read_mnemonics
from overrides import override_rows
from spellings import expand_spellings


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def cell(value: Cell) -> str:
    return {ABSENT: "k_absent", UNKNOWN: "k_unknown"}.get(str(value), str(value))


def array(kind: str, name: str, items: list[str]) -> str:
    rows = "".join(f"    {item},\n" for item in items)
    return (
        f"constexpr {kind} k_{name}_data[] = {{\n{rows}}};\n"
        f"constinit const std::span<const {kind}> k_{name} = k_{name}_data;\n"
    )


def braced(*fields: object) -> str:
    words = (str(field).lower() if isinstance(field, bool) else str(field) for field in fields)
    return f"{{{', '.join(words)}}}"


class Texts:
    """The one string into which every Text points."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self.size = 0

    def add(self, text: str) -> str:
        if text not in self.offsets:
            self.offsets[text] = self.size
            self.size += len(text.encode()) + 1
        return braced(self.offsets[text], len(text.encode()))

    def definition(self) -> str:
        pieces = "".join(f'    {literal(text)} "\\0"\n' for text in self.offsets)
        return f"constinit const char k_texts[] =\n{pieces};\n"


def key_tables(catalogue: Catalogue, errors: list[dict[str, Any]], texts: Texts) -> list[str]:
    """Keys refer to terms by index, and terms to keys and probes."""
    rows = catalogue.rows()
    places = {(key.section, key.name): index for index, key in enumerate(rows)}
    probes: dict[tuple[str, bool], int] = {}
    terms: list[str] = []

    def place(key: Key) -> int:
        return places[key.section, key.name]

    def add_terms(key: Key, group: list[Term]) -> str:
        start = len(terms)
        for term in group:
            index = place(catalogue.referent(key, term)) if term.key else 0
            if term.line:
                index = probes.setdefault((term.line, term.wave32), len(probes))
            kind = f"Term::Kind::{term.kind}"
            terms.append(braced(kind, index, term.value, texts.add(term.words)))
        return braced(start, len(group))

    def row(key: Key) -> str:
        section_key = catalogue.keys[key.name]
        groups = (key.terms, key.present_if, key.control, key.instead)
        return braced(
            braced(*map(texts.add, (key.name, key.section, key.meaning, key.caveat, key.source))),
            f"Rule::{key.rule}",
            key.has_control,
            key.own_probes,
            key.since,
            place(section_key),
            place(catalogue.bare_keys.get(key.name, section_key)),
            *(add_terms(key, group) for group in groups),
            texts.add(key.ask),
            key.otherwise,
        )

    keys = [row(key) for key in rows]
    probe_rows = [
        braced(literal(line), not wave32, texts.add(false_on(line.split()[0], errors)))
        for line, wave32 in probes
    ]
    return [
        array("Key", "keys", keys),
        "static_assert(std::size(k_keys_data) <= k_most_keys);",
        f"constinit const size_t k_section_key_count = {len(catalogue.keys)};\n",
        array("Term", "terms", terms),
        array("Probe", "probes", probe_rows),
    ]


def false_on(mnemonic: str, errors: list[dict[str, Any]]) -> str:
    return " ".join(
        error["targets"]
        for error in errors
        if error["theirs"] is True and matches(error["facts"], mnemonic)
    )


def matrix_row(item: dict[str, Any], texts: Texts) -> str:
    operands = ("a", "b", "c", "d", "index", "scale")
    waves = [
        braced(
            braced(*(item["registers"].get(wave, {}).get(name, 0) for name in operands)),
            texts.add(item["examples"].get(wave, "")),
        )
        for wave in ("wave32", "wave64")
    ]
    names = ("mnemonic", "aType", "bType", "cType", "dType", "accumulatorFile")
    numbers = ("m", "n", "k", "blocks", "registerAlignment", "sparse", "scaled")
    return braced(
        *(texts.add(item[name]) for name in names),
        *(item[name] for name in numbers),
        item["cycles"] or 0,
        *waves,
    )


def processor_tables(catalogue: Catalogue, folder: Path, texts: Texts) -> list[str]:
    matrix = expand_matrix(catalogue, folder / "matrix.json")
    matrix_rows: list[str] = []
    starts: dict[tuple[str, ...], int] = {}  # processors with the same list share its rows
    processors, values = [], []
    for name, row in catalogue.targets.items():
        rows = tuple(matrix_row(item, texts) for item in matrix.get(name, []))
        if rows not in starts:
            starts[rows] = len(matrix_rows)
            matrix_rows += rows
        processors.append(
            braced(
                literal(name),
                literal(" ".join(catalogue.generics.get(name, []))),
                *(feature in row.get("features", []) for feature in ("sramecc", "xnack")),
                catalogue.lacks_constants(name),
                name in matrix,
                row.get("since", 1),
                row.get("featuresFromLlvm", 0),
                braced(starts[rows], len(rows)),
                cell(row.get("integrated", UNKNOWN)).lower(),
            )
        )
        values.append(", ".join(cell(catalogue.table_value(key, name)) for key in catalogue.rows()))
    families = [
        braced(literal(name), literal(" ".join(members)))
        for name, members in catalogue.families.items()
    ]
    return [
        array("Processor", "processors", processors),
        array("MatrixRow", "matrix_rows", matrix_rows),
        array("Value", "table_values", values),
        array("Named", "families", families),
    ]


def product_table(catalogue: Catalogue, folder: Path, texts: Texts) -> str:
    rows = [
        braced(texts.add(name), texts.add(processor))
        for pattern, names in load_json(folder / "products.json")["products"].items()
        for processor in catalogue.select(pattern)
        for name in expand_braces("\n".join(names), "\n")
    ]
    return array("Product", "products", rows)


def device_tables(folder: Path, texts: Texts) -> list[str]:
    content = load_json(folder / "device-ids.json")
    targets = [braced(*map(texts.add, item)) for item in content["targets"].items()]
    kinds = [braced(texts.add(pci_id), flag) for pci_id, flag in content["integrated"].items()]
    return [array("DeviceIds", "device_ids", targets), array("DeviceKind", "device_kinds", kinds)]


def known_error_table(errors: list[dict[str, Any]], aliases: list[list[str]], texts: Texts) -> str:
    """A false instruction is false under each of its names, so its aliases join the patterns."""
    for error in (error for error in errors if error["theirs"] is True):
        if not all(re.match(r"\w{4}", pattern) for pattern in error["facts"].split()):
            raise CatalogueError(f"each of '{error['facts']}' must start with four plain letters")
        for names in aliases:
            if any(matches(error["facts"], name) for name in names):
                error["facts"] = " ".join([error["facts"], *names])
    rows = [
        braced(
            error["of"] == "comgr",
            *(texts.add(error.get(name, "")) for name in ("from", "before", "targets", "facts")),
            isinstance(error["theirs"], bool),
            int(error["theirs"]),
            texts.add(error["reason"]),
        )
        for error in errors
    ]
    return array("KnownError", "known_errors", rows)


def mnemonic_tables(folder: Path, rules: dict[str, Any], texts: Texts) -> list[str]:
    spelt = [
        (name, braced(group, *map(texts.add, (name, where, meaning.get("meaning", "")))))
        for group, meaning in enumerate(rules["meanings"])
        for name, where in sorted(meaning["names"].items())
    ]
    version, listed = read_mnemonics(folder / "mnemonics.txt")
    names = sorted({*listed, *(name for name, _ in spelt)})
    ignored = map(texts.add, (rules["ignoredDestination"][part] for part in ("prefix", "modifier")))
    return [
        array("SpeltName", "spelt_names", [row for _, row in spelt]),
        array("Text", "encoding_suffixes", [texts.add(text) for text in rules["encodingSuffixes"]]),
        f"constinit const IgnoredDestination k_ignored_destination{braced(*ignored)};",
        f"constinit const int k_listed_llvm_version = {version};\n",
        array("Text", "listed_mnemonics", [texts.add(name) for name in names]),
    ]


def builtin_tables(folder: Path, texts: Texts) -> list[str]:
    refused = read_builtins(folder / "builtins.txt")
    listed = sorted(refused.pop("*"))
    refused_rows = [
        braced(texts.add(target), texts.add(" ".join(sorted(names))))
        for target, names in refused.items()
    ]
    arguments = [
        braced(texts.add(row["builtins"]), int(place), texts.add(expression))
        for row in load_json(folder / "builtin-arguments.json")["arguments"]
        for place, expression in row["set"].items()
    ]
    return [
        array("Text", "listed_builtins", [texts.add(name) for name in listed]),
        array("RefusedBuiltins", "refused_builtins", refused_rows),
        array("BuiltinArgument", "builtin_arguments", arguments),
    ]


def render(folder: Path, hashed: list[Path]) -> str:
    catalogue = Catalogue(folder)
    known = load_json(folder / "known-errors.json")
    errors, seen = known["errors"], map(literal, (known["seen"][of] for of in ("llvm", "comgr")))
    spellings = expand_spellings(folder / "spellings.json")
    aliases = [list(meaning["names"]) for meaning in spellings["meanings"]]
    texts = Texts()
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in hashed)).hexdigest()[:32]
    return "\n".join(
        [
            '#include "catalogue/builtins.hpp"',
            '#include "catalogue/code_objects.hpp"',
            '#include "catalogue/overrides.hpp"',
            '#include "catalogue/tables.hpp"\n\nnamespace libcaps {\n',
            f'constinit const std::string_view k_catalogue_hash = "{digest}";',
            f"constinit const int k_catalogue_revision = {catalogue.revision};\n",
            known_error_table(errors, aliases, texts),
            f"constinit const SeenVersions k_seen_llvm{braced(*seen)};\n",
            *key_tables(catalogue, errors, texts),
            *processor_tables(catalogue, folder, texts),
            product_table(catalogue, folder, texts),
            *mnemonic_tables(folder, spellings, texts),
            *builtin_tables(folder, texts),
            array("OverridePair", "override_pairs", override_rows(catalogue, folder, texts.add)),
            *device_tables(folder, texts),
            *code_object_tables(folder, array, texts.add),
            texts.definition(),
            "} // namespace libcaps\n",
        ]
    )


def hashed_files(folders: list[Path]) -> list[Path]:
    """Whole folders, so that no list of files can fall behind."""
    suffixes = (".cpp", ".hpp", ".in", ".json", ".py", ".build", ".txt")
    return [
        path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in suffixes
    ]


def main() -> None:
    folder = Path(__file__).parent
    output, depfile, *library = map(Path, sys.argv[1:])
    parts = ("operations", "src", "worker")
    hashed = hashed_files([folder, *(top / part for top in library for part in parts)])
    names = (str(path).replace(" ", "\\ ") for path in hashed)
    depfile.write_text(f"{output}: {' '.join(names)}\n")
    try:
        output.write_text(render(folder, hashed))
    except CatalogueError as error:
        sys.exit(f"probes: {error}")


if __name__ == "__main__":
    main()
