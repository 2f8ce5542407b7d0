"""Expand overrides.json to one row for each pair of a chip and the code that it is made to run."""

from itertools import product
from pathlib import Path
from typing import Callable

from catalogue import Catalogue, CatalogueError, load_json


def override_rows(catalogue: Catalogue, folder: Path, text: Callable[[str], str]) -> list[str]:
    """Initialisers of OverridePair, for which `text` makes each Text."""
    path = folder / "overrides.json"
    rows: dict[tuple[str, str], str] = {}
    for rule in load_json(path)["overrides"]:
        for chip, code in product(rule["chips"].split(), rule["code"].split()):
            for name in (chip, code):
                if name not in catalogue.targets:
                    raise CatalogueError(f"{path.name} names {name}, which is no processor")
            if (chip, code) in rows:
                raise CatalogueError(f"{path.name} judges code for {code} on {chip} twice")
            safety = f"OverrideSafety::{rule['safety']}"
            rows[chip, code] = f"{{{text(chip)}, {text(code)}, {safety}, {text(rule['reason'])}}}"
    return list(rows.values())
