"""Classic Tensile's capabilities, and a way to make Tensile ask libcaps for them.

`python -m libcaps.tensile PROGRAM ARGS...` runs a program with that done in all its processes.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from . import Toolchain
from ._definitions import TENSILE_ARCH_CAPS, TENSILE_ASM_CAPS
from ._patching import UnknownGenerator, check_launcher, import_if_present, is_ours, try_assembler
from ._verdicts import Isa, Verdicts, isa_of, processor_name

__all__ = ["UnknownGenerator", "capabilities", "install"]

_SOURCE_KERNELS = (0, 0, 0)


def capabilities(
    isas: Iterable[Sequence[int]], toolchain: Toolchain | str | os.PathLike[str] | None = None
) -> dict[Isa, tuple[dict[str, int], dict[str, bool]]]:
    """Tensile's AsmCaps and ArchCaps for each (major, minor, stepping), and for (0, 0, 0).

    As in Tensile, every probed key is false for a target that the assembler lacks. A toolchain
    that is missing or broken raises NoAnswer.
    """
    wanted = dict.fromkeys([*map(isa_of, isas), _SOURCE_KERNELS])
    verdicts = Verdicts(toolchain if isinstance(toolchain, Toolchain) else Toolchain(toolchain))
    verdicts.probe(wanted)
    return {isa: (_asm_caps(verdicts, isa), _arch_caps(processor_name(isa))) for isa in wanted}


def _asm_caps(verdicts: Verdicts, isa: Isa) -> dict[str, int]:
    def value(rule: dict[str, Any]) -> Any:
        if "any" in rule:
            return any(verdicts.accepts(isa, source) for source in rule["any"])
        if "first" in rule:
            held = (each for source, each in rule["first"].items() if verdicts.accepts(isa, source))
            return next(held, rule["otherwise"])
        return rule["value"]

    return {key: value(rule) for key, rule in TENSILE_ASM_CAPS.items()}


def _arch_caps(processor: str) -> dict[str, bool]:
    def matches(patterns: str) -> bool:
        return any(fnmatchcase(processor, pattern) for pattern in patterns.split())

    return {
        key: next(value for patterns, value in table.items() if matches(patterns))
        for key, table in TENSILE_ARCH_CAPS.items()
    }


def install() -> None:
    """Makes Tensile ask libcaps about its assembler, in this process and those that it forks.

    Raises UnknownGenerator, with nothing changed, for a Tensile that libcaps does not recognise.
    """
    common: Any = import_if_present("Tensile.Common")
    if common is None:
        raise UnknownGenerator("Tensile cannot be imported: put its checkout on sys.path")
    if is_ours(getattr(common, "tryAssembler", None)):
        return
    if hasattr(common, "TensileInstructions") or hasattr(common, "__path__"):
        raise UnknownGenerator(f"{common.__file__} is TensileLite's: use libcaps.rocisa.install()")
    check_launcher(common, "tryAssembler", ("isaVersion", "asmString", "debug"), "GetAsmCaps")
    original = common.tryAssembler

    def tryAssembler(isaVersion: Isa, asmString: str, debug: bool = False, *options: str) -> Any:
        assembler = common.globalParameters["AssemblerPath"]
        if options or assembler is None:  # libcaps passes no flags, and never picks the assembler
            return original(isaVersion, asmString, debug, *options)
        return try_assembler(isaVersion, assembler, asmString)

    common.tryAssembler = tryAssembler


if __name__ == "__main__":
    from ._launch import main

    main("libcaps.tensile")
