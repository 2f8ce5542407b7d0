"""Work out each matrix instruction's shape, types, registers and example line from its name."""

import re
from operator import itemgetter
from pathlib import Path
from typing import Any

from catalogue import Catalogue, CatalogueError, expand_braces, load_json, matches

NAME = re.compile(
    r"v_(?P<family>mfma|smfmac|wmma|swmmac)(?:_(?P<scale>scale\d*))?_(?P<out>[a-z0-9]+)"
    r"_(?P<m>\d+)x(?P<n>\d+)x(?P<k>\d+)_?(?:(?P<blocks>\d+)b_)?"
    r"(?P<a>[a-z][a-z0-9]+)(?:_(?P<b>[a-z]+8))?(?:_1k)?"
)


def bits_of(type_name: str) -> int:
    """The first number in the name: f8f6f4 is counted at its widest."""
    return int(re.findall(r"\d+", type_name)[0])


def registers_of(item: dict[str, Any], wave: int, replicated: bool, scale: str) -> dict[str, int]:
    def count(elements: int, bits: int, lanes: int) -> int:
        return max(1, elements * int(item["blocks"]) * bits // (32 * lanes))

    m, n, k = item["m"], item["n"], item["k"]
    # gfx11 wants its inputs again in every 16 lanes, and gives a 16-bit result a whole register.
    lanes, narrowest = (16, 32) if replicated else (wave, 0)
    registers = {
        "a": count(m * k // (2 if item["sparse"] else 1), bits_of(item["aType"]), lanes),
        "b": count(n * k, bits_of(item["bType"]), lanes),
        "c": count(m * n, max(bits_of(item["cType"]), narrowest), wave),
        "d": count(m * n, max(bits_of(item["dType"]), narrowest), wave),
    }
    if item["sparse"]:
        # It accumulates in place, and takes two index bits for each value of A that is stored.
        registers["d"] = registers.pop("c")
        registers["index"] = count(m * k // 2, 2, wave) if "iu4" not in item["aType"] else 1
    if scale:
        registers["scale"] = 2 if scale == "scale16" else 1
    return registers


def example_of(mnemonic: str, registers: dict[str, int], accumulator_file: str) -> str:
    def operand(file: str, first: int, count: int) -> str:
        return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"

    operands = [
        operand(accumulator_file, 0, registers["d"]),
        operand("v", 32, registers["a"]),
        operand("v", 48, registers["b"]),
    ]
    if "index" in registers:
        operands.append(operand("v", 64, registers["index"]))
    else:
        in_place = registers["c"] == registers["d"]
        operands.append(operand(accumulator_file, 0 if in_place else 16, registers["c"]))
    if "scale" in registers:
        operands += [operand("v", first, registers["scale"]) for first in (64, 66)]
    return f"{mnemonic} {', '.join(operands)}"


def describe(
    mnemonic: str, facts: dict[str, Any], group: dict[str, Any], target: str, catalogue: Catalogue
) -> dict[str, Any]:
    name = NAME.fullmatch(mnemonic)
    if name is None:
        raise CatalogueError(f"cannot read a shape and types from {mnemonic}")
    hardware = {fact: catalogue.table_value(key, target) for fact, key in catalogue.keys.items()}
    fnuz = "_fnuz" if matches(group.get("fnuzOn", ""), target) and name["b"] else ""
    item = {
        "mnemonic": mnemonic,
        **{side: int(name[side]) for side in "mnk"},
        "blocks": facts.get("blocks", int(name["blocks"] or 1)),
        "aType": name["a"] + fnuz,
        "bType": (name["b"] or name["a"]) + fnuz,
        "cType": facts.get("cType", name["out"]),
        "dType": facts.get("dType", name["out"]),
        "sparse": name["family"] in ("smfmac", "swmmac"),
        "scaled": name["scale"] is not None,
        "cycles": facts.get("cycles") if matches(group.get("cyclesOn", "*"), target) else None,
        "accumulatorFile": "a" if hardware["addressableAgprs"] else "v",
        "registerAlignment": hardware["vgprTupleAlignment"],
    }
    item["registers"] = {
        f"wave{wave}": registers_of(item, wave, group.get("replicated", False), name["scale"])
        for wave in (32, 64)
        if hardware[f"hasWave{wave}"]
    }
    item["examples"] = {
        wave: example_of(mnemonic, registers, item["accumulatorFile"])
        for wave, registers in item["registers"].items()
    }
    return item


def expand_matrix(catalogue: Catalogue, path: Path) -> dict[str, list[dict[str, Any]]]:
    """The instructions of each target whose list is known.

    A generic target has those on which its members agree.
    """
    content = load_json(path)
    listed: dict[str, list[dict[str, Any]]] = {
        name: []
        for name in catalogue.processors
        if catalogue.is_described(name) and not matches(content["notKnownOn"], name)
    }
    for group in content["groups"]:
        for target in [name for name in catalogue.select(group["targets"]) if name in listed]:
            listed[target] += [
                describe(mnemonic, facts, group, target, catalogue)
                for names, facts in group["instructions"].items()
                for mnemonic in expand_braces(names)
            ]
    for generic, members in catalogue.generics.items():
        if not listed.keys() >= set(members):
            continue
        lists = [[{**item, "cycles": None} for item in listed[member]] for member in members]
        listed[generic] = [
            item if all(item in listed[member] for member in members) else plain
            for item, plain in zip(listed[members[0]], lists[0])
            if all(plain in others for others in lists)
        ]
    return {name: sorted(items, key=itemgetter("mnemonic")) for name, items in listed.items()}
