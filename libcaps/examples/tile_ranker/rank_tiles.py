#!/usr/bin/env python3
"""List the GEMM macro tiles that fit a target, or rank the top five for each row of a CSV file.

The ranking comes from the analytic model in tiles.py, which is not validated on a GPU.
"""

import argparse
import csv
import re
import sys
from decimal import Decimal
from pathlib import Path

from tiles import Problem, Tile, best_five, fitting_tiles

import libcaps

TILE_COLUMNS = ["tile", "instruction", "vgprs", "agprs", "lds", "workgroups"]


def size_in(cell: str, place: str) -> int:
    """Also as a spreadsheet writes it: 4096.0 or 4.096E+03. But 1.000 could be 1 or 1000."""
    if re.fullmatch(r"[0-9]{1,12}(\.00?)?|[0-9](\.[0-9]+)?e\+?0?[0-9]", cell):
        size = Decimal(cell)
        if size >= 1 and size == int(size):
            return int(size)
    raise ValueError(f"{place} is {cell!r}, not a plain whole number above 0")


def read_problems(path: Path) -> list[Problem]:
    """The columns are m, n, k and batch: as a heading names them, or else in that order."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    headings = [
        index
        for index, line in enumerate(lines)
        if set(re.findall(r"\w+", line.lower())) >= set(Problem._fields)
    ]
    start = headings[0] if headings else 0
    separator = next(iter(re.findall(r"[,;\t|]", "".join(lines[start:]))), " ")
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    rows = [(start + reader.line_num, [cell.strip().lower() for cell in row]) for row in reader]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    columns = rows.pop(0)[1] if headings else list(Problem._fields)
    has_other_heading = not headings and bool(rows) and rows[0][1][0].isalpha()
    if not rows or has_other_heading or any(columns.count(name) != 1 for name in Problem._fields):
        raise ValueError(f"{path} needs rows under the columns m, n, k and batch, each named once")
    problems = []
    for number, cells in rows:
        if any(cell for index, cell in enumerate(cells) if index >= len(columns)):
            raise ValueError(f"{path}, line {number}, has more cells than there are columns")
        named = dict(zip(columns, cells))
        place = f"{path}, line {number}:"
        problems.append(
            Problem(*(size_in(named.get(n, ""), f"{place} {n}") for n in Problem._fields))
        )
    return problems


def compute_units(target: str) -> int:
    name = libcaps.Toolchain().targets(target)[0].partition(":")[0]
    devices = libcaps.devices()["devices"]
    counts = {device["computeUnits"] for device in devices if device["effectiveTarget"] == name}
    count = counts.pop() if len(counts) == 1 else None
    if count is None:
        raise ValueError(f"this host has no one kind of {name} to count CUs on; give --cus")
    return count


def cells_of(tile: Tile) -> list[object]:
    shape = f"{tile.m}x{tile.n}x{tile.depth}"
    return [shape, tile.instruction, tile.vgprs, tile.agprs, tile.lds, tile.workgroups]


def report(target: str, dtype: str, file: Path | None, cus: int | None) -> list[list[object]]:
    tiles = fitting_tiles(target, dtype)
    if not tiles:
        raise ValueError(f"{target} has no matrix instruction for {dtype}")
    if file is None:
        return [[*TILE_COLUMNS], *map(cells_of, tiles)]
    if cus is not None and cus < 1:
        raise ValueError("--cus must be 1 or more")
    cus = cus or compute_units(target)
    rows: list[list[object]] = [[*Problem._fields, "rank", "cycles", *TILE_COLUMNS]]
    for problem in read_problems(file):
        for rank, (cycles, tile) in enumerate(best_five(tiles, problem, cus), 1):
            rows.append([*problem, rank, cycles, *cells_of(tile)])
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("dtype", type=str.lower, choices=["f16", "bf16", "f32", "xf32", "f8"])
    parser.add_argument("file", nargs="?", type=Path, help="rows of m, n, k and batch")
    parser.add_argument("--cus", type=int, help="by default, those of this host's GPU")
    try:
        csv.writer(sys.stdout, lineterminator="\n").writerows(report(**vars(parser.parse_args())))
    except (libcaps.CapsError, ValueError, OSError, csv.Error) as error:
        print(f"rank_tiles: {error}", file=sys.stderr)
        return 3 if isinstance(error, libcaps.NoAnswer) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
