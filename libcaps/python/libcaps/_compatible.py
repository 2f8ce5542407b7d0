"""The functions that kernel generators know from stinkytofu and rocisa, under the same names."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ._errors import NoAnswer
from ._host import toolchains
from ._toolchain import Path, Target, Targets, Toolchain, rocisa_gaps, target_list

if TYPE_CHECKING:
    from . import results

T = TypeVar("T")

_open: dict[str | None, Toolchain] = {}


class VgprMsbMode(enum.IntEnum):
    NONE = 0
    MSB8 = 1
    MSB16 = 2


class IsaInfo(NamedTuple):
    asmCaps: dict[str, int]
    archCaps: dict[str, int]
    regCaps: dict[str, int]
    asmBugs: dict[str, int]


def _ask(toolchain: Path | None, question: Callable[[Toolchain], T]) -> T:
    """Keeps each toolchain open, with its worker, until its files change."""
    name = None if toolchain is None else os.fspath(toolchain)
    opened = _open.get(name)
    if opened is None or not opened.is_current():
        opened = _open[name] = Toolchain(name)
    try:
        return question(opened)
    except NoAnswer as error:
        if error.status != "ToolchainChanged":
            raise
        return question(Toolchain(name))


def hasComgrSupport(toolchain: Path | None = None) -> bool:
    """Whether an installed comgr, or the one named, loads and assembles."""

    def is_working_comgr(opened: Toolchain) -> bool:
        answer = opened.assemble(opened.targets()[:1], ["s_nop 0"])
        return answer["toolchain"]["kind"] == "comgr"

    if toolchain is None:
        return any(hasComgrSupport(comgr["path"]) for comgr in toolchains(comgr_only=True))
    try:
        return _ask(toolchain, is_working_comgr)
    except NoAnswer:
        return False


def tryAssemble(src: str, target: Target, toolchain: Path | None = None, wave: int = 0) -> bool:
    """Whether the text assembles. Raises NoAnswer, never returns False, if nobody could tell."""
    return _ask(toolchain, lambda opened: opened.try_assemble(src, target, wave))


def getHardwareCaps(target: Target, toolchain: Path | None = None) -> results.HardwareCaps:
    """rocisa's asmCaps, archCaps, regCaps and asmBugs, and the chip's constants as hardware."""
    sections: Any = _ask(toolchain, lambda opened: opened.caps(target))
    del sections["toolchainCaps"]
    rest: results.HardwareCaps = sections
    return rest


def probeToolchainCaps(target: Target, toolchain: Path | None = None) -> dict[str, int]:
    mode = _ask(toolchain, lambda opened: opened.get(target, "toolchainCaps.VgprMsbMode"))
    return {"VgprMsbMode": mode}


def _isa_of(name: str, processors: set[str]) -> tuple[int, ...] | str:
    """The version of a target, or its name if it has none of its own among the processors."""
    plain, _, suffix = name.partition(":")[0].partition("-")
    if suffix.endswith("generic") or (suffix and plain in processors):
        return name
    digits = plain.removeprefix("gfx")
    return int(digits[:-2]), int(digits[-2], 16), int(digits[-1], 16)


def makeIsaInfoMap(targetIsas: Targets, cxxCompiler: Path | None = None) -> dict[Any, IsaInfo]:
    """As in TensileLite. A tuple is its own key; any other spelling gets (major, minor, stepping).

    A generic target is keyed by its name, and so is gfx1250-strict if gfx1250 is there too. If
    rocisa has no values for a target, it raises NoAnswer, whose `result` maps the others.
    """

    def build(opened: Toolchain) -> dict[Any, IsaInfo]:
        shown: Any = opened.show(targets)  # so that they are probed together
        processors = {name.partition(":")[0] for name in shown["targets"]}
        infos = {}
        for target in targets:
            for name in opened.targets([target]):
                key = target if isinstance(target, tuple) else _isa_of(name, processors)
                if not rocisa_gaps(shown, [name]):
                    infos[key] = IsaInfo(*(shown["targets"][name][s] for s in IsaInfo._fields))
        if gaps := rocisa_gaps(shown, shown["targets"]):
            raise NoAnswer(gaps, "NotKnown", infos)
        return infos

    targets = target_list(targetIsas)
    return _ask(cxxCompiler, build) if targets else {}
