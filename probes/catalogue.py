"""Read the catalogue, and check what a JSON Schema cannot: names, references and coverage."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Union

ABSENT = "absent"
UNKNOWN = "unknown"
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


def expand_braces(patterns: str) -> list[str]:
    """As a shell does: "a{b,c} d" is ab, ac and d. Braces may nest."""
    names = []
    for pattern in patterns.split():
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
            names += expand_braces(head + pattern[left:right][1:] + tail)
    return names


@dataclass
class Term:
    """A line that must assemble, or a key that must be set."""

    line: str = ""
    wave32: bool = False
    key: str = ""
    negated: bool = False
    value: int = 1

    @staticmethod
    def parse(text: str, value: int = 1) -> "Term":
        if text.startswith(("@", "!@")):
            return Term(key=text.lstrip("!@"), negated=text[0] == "!", value=value)
        line = text.removeprefix("wave32: ")
        return Term(line=line, wave32=line != text, value=value)


class Key:
    def __init__(self, name: str, entry: dict[str, Any], section: str, source: str) -> None:
        rules = [rule for rule in ("any", "all", "first", "value", "table") if rule in entry]
        if len(rules) != 1 or "meaning" not in entry:
            raise CatalogueError(f"{name} needs a meaning and one of any, all, first, value, table")
        self.name = name
        self.section = section
        self.meaning: str = entry["meaning"]
        self.caveat: str = entry.get("caveat", "")
        self.source: str = entry.get("source", source)
        self.rule = rules[0]
        self.table: dict[str, Any] = entry.get("table", {})
        self.otherwise: int = entry.get("value", entry.get("otherwise", 0))
        self.present_if = [Term.parse(text) for text in entry.get("presentIf", [])]
        self.terms = [Term.parse(text) for text in entry.get("any", entry.get("all", []))]
        self.terms += [Term.parse(text, value) for text, value in entry.get("first", {}).items()]


class Catalogue:
    def __init__(self, folder: Path) -> None:
        chips = load_json(folder / "processors.json")
        self.processors: dict[str, dict[str, Any]] = chips["processors"]
        self.generics = {name: self.select(names) for name, names in chips["generics"].items()}
        self.families = {name: self.select(names) for name, names in chips["families"].items()}
        self.keys: list[Key] = []
        for file in KEY_FILES:
            content = load_json(folder / "keys" / f"{file}.json")
            self.keys += [
                Key(name, entry, content["section"], content["source"])
                for name, entry in content["keys"].items()
            ]
        self._check_references()

    def select(self, patterns: str) -> list[str]:
        selected = [name for name in self.processors if matches(patterns, name)]
        if not selected:
            raise CatalogueError(f"'{patterns}' matches no processor")
        return selected

    def targets(self) -> list[str]:
        return [*self.processors, *self.generics]

    def has_feature(self, target: str, feature: str) -> bool:
        members = self.generics.get(target, [target])
        return all(feature in self.processors[name].get("features", []) for name in members)

    def table_value(self, key: Key, target: str) -> Cell:
        """A generic target has a value only where all its members agree."""
        if key.rule != "table":
            return UNKNOWN
        if target in self.generics:
            values = {self.table_value(key, member) for member in self.generics[target]}
            return values.pop() if len(values) == 1 else UNKNOWN
        for patterns, value in key.table.items():
            if matches(patterns, target):
                return ABSENT if value is None else int(value)
        raise CatalogueError(f"{key.name} has no value for {target}")

    def _check_references(self) -> None:
        by_name = {key.name: key for key in self.keys}

        def visit(key: Key, path: tuple[str, ...]) -> None:
            if key.name in path:
                raise CatalogueError(f"{key.name} depends on itself")
            for name in (term.key for term in key.terms + key.present_if if term.key):
                if name not in by_name or by_name[name].rule == "table":
                    raise CatalogueError(f"{key.name} refers to {name}, which is no probed key")
                visit(by_name[name], (*path, key.name))

        for key in self.keys:
            if by_name[key.name] is not key:
                raise CatalogueError(f"{key.name} is defined twice")
            visit(key, ())
