"""Makes TensileLite ask libcaps, and fills the singleton that its instructions read.

`python -m libcaps.rocisa PROGRAM ARGS...` runs a program with that done in all its processes.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Sequence
from typing import Any

from . import IsaInfo, makeIsaInfoMap
from ._definitions import ROCISA_KEYS, ROCISA_SAMPLE
from ._patching import (
    UnknownGenerator,
    check_launcher,
    import_if_present,
    is_ours,
    try_assembler,
    unrecognised,
)
from ._verdicts import Isa, isa_of, verdicts_of

__all__ = ["UnknownGenerator", "install"]

_PYTHON_SINGLETON = "Tensile.TensileInstructions.Base"
_REJECTING_ASSEMBLER = "/bin/false"
_SAMPLE_ISA = (9, 4, 2)
_KEYS = frozenset(ROCISA_KEYS)
_storing = threading.Lock()


def install() -> None:
    """Works on rocisa or the Python singleton before it, in this process and those that it forks.

    Raises UnknownGenerator, with nothing changed, for a version that libcaps does not recognise.
    """
    base = sys.modules.get(_PYTHON_SINGLETON)
    if base is None and not hasattr(sys.modules.get("rocisa"), "rocIsa"):
        base = import_if_present(_PYTHON_SINGLETON)
    if hasattr(base, "_initAsmCaps"):
        _patch_python_singleton(base)
    elif rocisa := import_if_present("rocisa"):
        _patch_rocisa(rocisa)
    elif base is not None:
        raise unrecognised(base, "it has no function _initAsmCaps")
    else:
        raise UnknownGenerator(
            f"neither rocisa nor {_PYTHON_SINGLETON} can be imported; "
            "for classic Tensile, use libcaps.tensile.install()"
        )


def _patch_python_singleton(base: Any) -> None:
    if is_ours(getattr(base, "_tryAssembler", None)):
        return
    parameters = ("isaVersion", "assemblerPath", "asmString", "debug")
    check_launcher(base, "_tryAssembler", parameters, "_initAsmCaps")
    original = base._tryAssembler

    def _tryAssembler(
        isaVersion: Isa, assemblerPath: Any, asmString: str, debug: bool = False, *options: str
    ) -> Any:
        if options or assemblerPath is None:  # libcaps passes no flags, and picks no assembler
            return original(isaVersion, assemblerPath, asmString, debug, *options)
        return try_assembler(isaVersion, assemblerPath, asmString)

    base._tryAssembler = _tryAssembler


def _patch_rocisa(rocisa: Any) -> None:
    """rocisa probes in C++, so here whole maps are put into its singleton."""
    singleton_type: Any = getattr(rocisa, "rocIsa", None)
    if is_ours(getattr(singleton_type, "init", None)):
        return
    try:
        difference = _difference(rocisa)
    except Exception as error:
        raise unrecognised(rocisa, f"its singleton failed in a dry run: {error!r}") from error
    if difference:
        raise unrecognised(rocisa, difference)
    original = singleton_type.init

    def initMany(
        self: Any, archs: Iterable[Sequence[int]], assemblerPath: str, debug: bool = False
    ) -> None:
        filled = {isa_of(version) for version in self.getData()}
        new = [isa for isa in map(isa_of, archs) if isa not in filled]
        if not new:
            return
        verdicts = verdicts_of(assemblerPath)
        known = [isa for isa in new if verdicts.knows(isa)]
        _store(rocisa, makeIsaInfoMap(known, assemblerPath))
        for isa in new:
            if isa not in known:  # rocisa applies its own rules to a row of rejections
                original(self, isa, _REJECTING_ASSEMBLER, False)

    def init(self: Any, arch: Sequence[int], assemblerPath: str, debug: bool = False) -> None:
        initMany(self, [arch], assemblerPath, debug)

    try:
        singleton_type.init = init
    except (AttributeError, TypeError) as error:
        raise unrecognised(rocisa, f"rocIsa.init cannot be replaced: {error}") from error
    if hasattr(singleton_type, "initMany"):
        singleton_type.initMany = initMany


def _store(rocisa: Any, infos: dict[Isa, IsaInfo]) -> None:
    """Adds to the singleton in the way that a worker process receives it: by unpickling."""
    added = {}
    for isa, info in infos.items():
        version = rocisa.base.IsaVersion()
        version[0], version[1], version[2] = isa
        maps = (
            {name: value for name, value in keys.items() if f"{section}.{name}" in _KEYS}
            for section, keys in info._asdict().items()
        )
        native = rocisa.IsaInfo.__new__(rocisa.IsaInfo)
        native.__setstate__(tuple(maps))
        added[version] = native
    singleton = rocisa.rocIsa.getInstance()
    with _storing:  # setData replaces everything, so two threads could lose a target
        singleton.setData({**singleton.getData(), **added})


def _difference(rocisa: Any) -> str:
    """Says how this rocisa differs from the one whose values libcaps has; empty if it does not.

    rocisa has no version number, and reads a missing key as 0. So it is made to fill in one target
    with an assembler that rejects everything, which shows its keys and its tables.
    """
    singleton = rocisa.rocIsa.getInstance()

    def read() -> IsaInfo:
        info = singleton.getIsaInfo(_SAMPLE_ISA)
        return IsaInfo(*(dict(getattr(info, section)) for section in IsaInfo._fields))

    before = singleton.getData()
    try:
        singleton.setData({})
        singleton.init(_SAMPLE_ISA, _REJECTING_ASSEMBLER, False)
        own = read()
        theirs = {
            f"{section}.{name}": value
            for section, keys in own._asdict().items()
            for name, value in keys.items()
        }
        changed = [
            key
            for key, value in ROCISA_SAMPLE.items()
            if value is not None and theirs.get(key, value) != value
        ]
        for problem, names in (
            ("it has keys that libcaps lacks", theirs.keys() - _KEYS),
            ("it lacks keys", ROCISA_SAMPLE.keys() - theirs.keys()),
            ("it has other values for", changed),
        ):
            if names:
                return f"{problem}: {', '.join(sorted(names))}"
        singleton.setData({})
        _store(rocisa, {_SAMPLE_ISA: own})
        return "" if read() == own else "setData does not fill its singleton"
    finally:
        singleton.setData(before)


if __name__ == "__main__":
    from ._launch import main

    main("libcaps.rocisa")
