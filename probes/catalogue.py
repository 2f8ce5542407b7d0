"""Read the catalogue, and check what a JSON Schema cannot: names, references and coverage."""

import json
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Optional, Union

ABSENT = "absent"
UNKNOWN = "unknown"
BARE = "bare"
Cell = Union[int, str]

# The order in which keys are shown.
KEY_FILES = [
    "asm-caps",
    "asm-caps-tensile",
    "arch-caps",
    "reg-caps",
    "asm-bugs",
    "toolchain-caps",
    "hardware",
]


class CatalogueError(Exception):
    pass


def load_json(path: Path) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        for name in names:
            if names.count(name) > 1:
                raise CatalogueError(f"{path.name} defines {name} twice")
        return dict(pairs)

    try:
        return json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
    except ValueError as error:
        raise CatalogueError(f"{path.name}: {error}") from error


def matches(patterns: str, processor: str) -> bool:
    return any(fnmatchcase(processor, pattern) for pattern in patterns.split())


def expand_braces(patterns: str, separator: Optional[str] = None) -> list[str]:
    """As a shell does: "a{b,c} d" is ab, ac and d. Braces may nest."""
    names = []
    for pattern in patterns.split(separator):
        start = pattern.find("{")
        if start < 0:
            names.append(pattern)
            continue
        depth, cuts = 0, [start]
        for at, character in enumerate(pattern[start:], start):
            depth += {"{": 1, "}": -1}.get(character, 0)
            if depth == 0 or (depth == 1 and character == ","):
                cuts.append(at)
            if depth == 0:
                break
        if depth != 0:
            raise CatalogueError(f"{pattern} has a brace that is never closed")
        end = cuts[-1] + 1
        head, tail = pattern[:start], pattern[end:]
        for left, right in zip(cuts, cuts[1:]):
            names += expand_braces(head + pattern[left:right][1:] + tail, separator)
    return names


@dataclass
class Term:
    """One condition or factor of a rule. `kind` is a Term::Kind of tables.hpp."""

    kind: str
    line: str = ""
    wave32: bool = False
    key: str = ""
    value: int = 1
    words: str = ""

    @staticmethod
    def parse(text: str, value: int = 1) -> "Term":
        if text.startswith(("@", "!@")):
            return Term("key" if text[0] == "@" else "not_key", key=text.lstrip("!@"), value=value)
        source = text.removeprefix("exists: ")
        line = source.removeprefix("wave32: ")
        return Term("probe" if source == text else "exists", line, line != source, value=value)


def parse_terms(texts: list[str]) -> list[Term]:
    return [Term.parse(text) for text in texts]


def parse_product(text: str) -> list[Term]:
    return [
        Term("number", value=int(word)) if word.isdigit() else Term("key", key=f"hardware.{word}")
        for word in text.replace("*", " ").split()
    ]


@dataclass
class Key:
    """A row of k_keys; tables.hpp describes the fields."""

    name: str
    section: str
    meaning: str
    source: str
    rule: str
    since: int
    caveat: str = ""
    table: list[tuple[str, Any]] = field(default_factory=list)
    otherwise: int = 0
    terms: list[Term] = field(default_factory=list)
    present_if: list[Term] = field(default_factory=list)
    instead: list[Term] = field(default_factory=list)
    control: list[Term] = field(default_factory=list)
    has_control: bool = False
    own_probes: bool = False
    ask: str = ""

    @staticmethod
    def parse(name: str, entry: dict[str, Any], section: str, source: str) -> "Key":
        rules = [rule for rule in ("any", "all", "first", "value", "table") if rule in entry]
        if len(rules) != 1 or "meaning" not in entry:
            raise CatalogueError(f"{name} needs a meaning and one of any, all, first, value, table")
        terms = parse_terms(entry.get("any", entry.get("all", [])))
        return Key(
            name,
            section,
            entry["meaning"],
            entry.get("source", source),
            rules[0],
            entry.get("since", 1),
            caveat=entry.get("caveat", ""),
            table=list(entry.get("table", {}).items()),
            otherwise=entry.get("value", entry.get("otherwise", 0)),
            terms=terms + [Term.parse(*item) for item in entry.get("first", {}).items()],
            present_if=parse_terms(entry.get("presentIf", [])),
        )

    def all_terms(self) -> list[Term]:
        return self.terms + self.present_if + self.instead + self.control


class Catalogue:
    def __init__(self, folder: Path) -> None:
        chips = load_json(folder / "processors.json")
        self.revision: int = chips["revision"]
        self.described: str = chips["described"]
        self.processors: dict[str, dict[str, Any]] = chips["processors"]
        self.targets: dict[str, dict[str, Any]] = {**self.processors, **chips["generics"]}
        self.generics = {
            name: self.select(row["members"]) for name, row in chips["generics"].items()
        }
        self.families = {name: self.select(names) for name, names in chips["families"].items()}
        self.keys: dict[str, Key] = {}
        bare_rules: dict[str, Any] = {}
        for file in KEY_FILES:
            content = load_json(folder / "keys" / f"{file}.json")
            for name, entry in content["keys"].items():
                if name in self.keys:
                    raise CatalogueError(f"{name} is defined twice")
                self.keys[name] = Key.parse(name, entry, content["section"], content["source"])
                if "bare" in entry:
                    bare_rules[name] = entry["bare"]
        self.bare_keys: dict[str, Key] = {}
        self._check_references()
        self.bare_keys = {
            name: self._bare_row(key, bare_rules.get(name, {}))
            for name, key in self.keys.items()
            if self._needs_bare_row(key, bare_rules)
        }
        self._check_references()

    def rows(self) -> list[Key]:
        return [*self.keys.values(), *self.bare_keys.values()]

    def select(self, patterns: str) -> list[str]:
        selected = [name for name in self.processors if matches(patterns, name)]
        if not selected:
            raise CatalogueError(f"'{patterns}' matches no processor")
        return selected

    def is_described(self, processor: str) -> bool:
        return matches(self.described, processor.removesuffix("-strict"))

    def members(self, target: str) -> list[str]:
        return self.generics.get(target, [target])

    def referent(self, key: Key, term: Term) -> Key:
        """A bare row refers to bare rows, unless it names a section."""
        section, _, name = term.key.rpartition(".")
        found = self.keys.get(name)
        is_factor = key.rule == "product"
        if not found or section not in ("", found.section) or (found.rule == "table") != is_factor:
            kind = "hardware" if is_factor else "probed"
            raise CatalogueError(f"{key.name} refers to {term.key}, which is no {kind} key")
        return self.bare_keys.get(name, found) if key.section == BARE and not section else found

    def table_value(self, key: Key, target: str) -> Cell:
        """A generic target has a value only where all its members agree."""
        if key.rule != "table":
            return UNKNOWN
        if target in self.generics:
            values = {self.table_value(key, member) for member in self.generics[target]}
            return values.pop() if len(values) == 1 else UNKNOWN
        chip = target.removesuffix("-strict")
        is_described = self.is_described(target)
        for patterns, value in key.table:
            if matches(patterns, chip) if is_described else chip in patterns.split():
                return ABSENT if value is None else int(value)
        if is_described:
            raise CatalogueError(f"{key.name} has no value for {target}")
        return UNKNOWN

    def lacks_constants(self, target: str) -> bool:
        return any(
            self.table_value(key, member) == UNKNOWN
            for key in self.keys.values()
            if key.section == "hardware"
            for member in self.members(target)
        )

    def _needs_bare_row(self, key: Key, bare_rules: dict[str, Any]) -> bool:
        """A key that refers to keys follows the bare ones."""
        referents = (self.referent(key, term) for term in key.all_terms() if term.key)
        needs = key.name in bare_rules or any(
            self._needs_bare_row(other, bare_rules) for other in referents
        )
        if key.caveat and not needs:
            raise CatalogueError(f"{key.name} has a caveat but no bare rule")
        return needs

    def _bare_row(self, key: Key, rule: Any) -> Key:
        entry: dict[str, Any] = {"exists": []} if rule == "exists" else rule
        row = replace(key, section=BARE, caveat="", since=max(key.since, 2))
        if "exists" in entry:
            terms = key.terms + parse_terms(entry["exists"])
            row.terms = [replace(term, kind="exists") if term.line else term for term in terms]
        elif "any" in entry:
            row.rule, row.terms, row.otherwise = "any", parse_terms(entry["any"]), 0
        elif "table" in entry:
            row.rule, row.terms, row.table = "table", [], [*entry["table"].items(), *key.table]
        elif "device" in entry:
            row.rule, row.terms, row.ask = "device", [], entry["device"]
        elif "hardware" in entry:
            row.rule = "product"
            row.terms, row.instead, *_ = [*map(parse_product, entry["hardware"]), []]
            constant = self.referent(row, row.terms[0])
            row.meaning, row.source = constant.meaning, constant.source
        row.has_control = "control" in entry
        row.control = [
            replace(row.terms[-1], kind="refused", words=text.removeprefix("refused: "))
            if text.startswith("refused: ")
            else Term.parse(text)
            for text in entry.get("control", [])
        ]
        row.own_probes = entry.get("ownProbes", False)
        row.meaning = entry.get("meaning", row.meaning)
        row.source = entry.get("source", row.source)
        return row

    def _check_references(self) -> None:
        def visit(key: Key, path: list[Key]) -> None:
            if any(key is earlier for earlier in path):
                raise CatalogueError(f"{key.name} depends on itself")
            for term in key.all_terms():
                if term.key:
                    visit(self.referent(key, term), [*path, key])

        for key in self.rows():
            visit(key, [])
