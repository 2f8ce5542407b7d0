"""Turn the rules of spellings.json into one look-up: what each name can mean, and on which GPUs."""

from pathlib import Path
from typing import Any

from catalogue import CatalogueError, expand_braces, load_json


def expand_spellings(path: Path) -> dict[str, Any]:
    rules = load_json(path)
    meanings = list(rules["meanings"])
    for patterns in rules["renames"]:
        columns = [expand_braces(pattern) for pattern in patterns]
        if len({len(names) for names in columns}) != 1:
            raise CatalogueError(f"{patterns} do not expand to the same number of names")
        meanings += [{"names": dict.fromkeys(names, "*")} for names in zip(*columns)]
    return {
        "meanings": meanings,
        "ignoredDestination": rules["ignoredDestination"],
        "encodingSuffixes": rules["encodingSuffixes"],
    }
