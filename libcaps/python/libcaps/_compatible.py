"""The functions that kernel generators know from stinkytofu and rocisa, under the same names."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ._errors import NoAnswer
from ._native import call
from ._toolchain import Path, Target, Targets, Toolchain, target_list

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
        return bool(answer["toolchain"]["kind"] == "comgr")

    if toolchain is None:
        installed = call(None, "Toolchains", {"comgrOnly": True})["toolchains"]
        return any(hasComgrSupport(comgr["path"]) for comgr in installed)
    try:
        return _ask(toolchain, is_working_comgr)
    except NoAnswer:
        return False


def tryAssemble(src: str, target: Target, toolchain: Path | None = None, wave: int = 0) -> bool:
    """Whether the text assembles. Raises NoAnswer, never returns False, if nobody could tell."""
    return _ask(toolchain, lambda opened: opened.try_assemble(src, target, wave))


def getHardwareCaps(target: Target, toolchain: Path | None = None) -> dict[str, dict[str, int]]:
    """rocisa's asmCaps, archCaps, regCaps and asmBugs, and the chip's constants as hardware."""
    sections = _ask(toolchain, lambda opened: opened.caps(target))
    del sections["toolchainCaps"]
    return sections


def probeToolchainCaps(target: Target, toolchain: Path | None = None) -> dict[str, int]:
    return {"VgprMsbMode": _ask(toolchain, lambda opened: opened.get(target, "VgprMsbMode"))}


def makeIsaInfoMap(targetIsas: Targets, cxxCompiler: Path | None = None) -> dict[Any, IsaInfo]:
    """As in TensileLite. A tuple is its own key; any other spelling gets (major, minor, stepping).

    The targets are probed together.
    """

    def isa_of(name: str) -> tuple[int, ...] | str:
        digits = name.partition(":")[0].removeprefix("gfx")
        is_generic = digits.endswith("generic")
        return name if is_generic else (int(digits[:-2]), int(digits[-2], 16), int(digits[-1], 16))

    def build(opened: Toolchain) -> dict[Any, IsaInfo]:
        answers = opened.show(targets)["targets"]
        infos = {}
        for target in targets:
            for name in opened.targets([target]):
                sections = (answers[name][section] for section in IsaInfo._fields)
                infos[target if isinstance(target, tuple) else isa_of(name)] = IsaInfo(*sections)
        return infos

    targets = target_list(targetIsas)
    return _ask(cxxCompiler, build) if targets else {}
