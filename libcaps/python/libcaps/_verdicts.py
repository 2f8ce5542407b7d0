"""An assembler's verdicts on the sources that kernel generators try."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ._definitions import PROBED_AS, PROBES
from ._errors import BadInput
from ._toolchain import Toolchain

Isa = tuple[int, int, int]


def isa_of(version: Sequence[int]) -> Isa:
    """Takes any sequence, since each generator has its own type for a version."""
    try:
        major, minor, stepping = version
        if min(major, minor, stepping) >= 0 and max(minor, stepping) < 16:
            return major.__index__(), minor.__index__(), stepping.__index__()
    except (AttributeError, TypeError, ValueError):
        pass
    raise BadInput(f"{version!r} is not a (major, minor, stepping), such as (9, 4, 2)", "BadInput")


def processor_name(isa: Isa) -> str:
    return "gfx{}{:x}{:x}".format(*isa)


class Verdicts:
    """Judges as the generators do: in wave64, and rejecting all for a target that it lacks.

    Nearly every source that they try is a probe of the catalogue, so its verdict is read from the
    target's cached answer. Any other is put to the assembler.
    """

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._processors = set(toolchain.targets())  # a broken toolchain raises here
        self._asm_caps: dict[Isa, dict[str, int] | None] = {}
        self._explained: dict[tuple[Isa, str], dict[str, bool]] = {}

    def knows(self, isa: Isa) -> bool:
        name = processor_name(isa)
        if isa[0] not in (6, 7):
            return name in self._processors
        try:  # the list of all targets starts at gfx8
            return bool(self.toolchain.targets([name], supported=True))
        except BadInput:
            return False

    def has_probed(self, isa: Isa) -> bool:
        return isa in self._asm_caps

    def probe(self, isas: Iterable[Isa]) -> None:
        """Targets that are probed together keep every core busy."""
        new = [isa for isa in isas if not self.has_probed(isa)]
        names = [processor_name(isa) for isa in new if self.knows(isa)]
        shown: Any = self.toolchain.show(names)["targets"] if names else {}
        for isa in new:
            name = processor_name(isa)
            self._asm_caps[isa] = shown[name]["asmCaps"] if name in names else None

    def accepts(self, isa: Isa, source: str) -> bool:
        """The target must have been probed."""
        asm_caps = self._asm_caps[isa]
        if asm_caps is None or not source:
            return asm_caps is not None
        unindented = "\n".join(line.strip() for line in source.strip().split("\n"))
        probe = PROBED_AS.get(unindented, unindented)
        if probe not in PROBES:
            return self._assembles_silently(isa, source)
        key, relation = PROBES[probe]
        if relation == "same" or (relation == "any" and not asm_caps[key]):
            return bool(asm_caps[key])
        if (isa, key) not in self._explained:
            probes = self.toolchain.explain(processor_name(isa), f"asmCaps.{key}")["probes"]
            self._explained[isa, key] = {each["source"]: each["accepted"] for each in probes}
        return self._explained[isa, key][probe]

    def _assembles_silently(self, isa: Isa, source: str) -> bool:
        """The generators count a warning as a rejection."""
        name = processor_name(isa)
        verdict = self.toolchain.assemble(name, [source], wave=64)["targets"][name][0]
        return bool(verdict["accepted"]) and not verdict["diagnostics"]


_open: dict[str, Verdicts] = {}


def verdicts_of(assembler: str | os.PathLike[str], recheck: bool = True) -> Verdicts:
    """Keeps an assembler open. With `recheck`, it is opened again if its files have changed."""
    name = os.fspath(assembler)
    if not name:  # libcaps would take the default, which is not what the generator builds with
        raise BadInput("the generator's assembler has an empty name", "BadInput")
    verdicts = _open.get(name)
    if verdicts is None or (recheck and not verdicts.toolchain.is_current()):
        verdicts = _open[name] = Verdicts(Toolchain(name))
    return verdicts
