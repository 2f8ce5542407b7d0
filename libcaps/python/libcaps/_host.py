"""What needs no one toolchain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from ctypes import byref, sizeof
from typing import TYPE_CHECKING, Literal, NamedTuple

from ._errors import BadInput
from ._native import Kernel, KeyInfo, OccupancyResult, c_string, call, check, library
from ._toolchain import Path, Target, Targets, target_text, target_texts

if TYPE_CHECKING:
    from . import results


class Key(NamedTuple):
    name: str
    section: str
    meaning: str
    bareMeaning: str | None  # None if the bare key has its section's value with every toolchain
    caveat: str | None  # how the two values are known to differ


class Occupancy(NamedTuple):
    wavesPerSimd: int
    workgroups: int | None  # None if it is not known
    limitedBy: str


def occupancy(
    target: Target,
    vgprs: int,
    agprs: int = 0,
    sgprs: int = 0,
    lds: int = 0,
    workgroup: int = 0,
    wave: int = 0,
    *,
    cu_mode: bool = False,
) -> Occupancy:
    """Raises BadInput, with the reason, for a kernel that cannot launch."""
    counts = (vgprs, agprs, sgprs, lds, workgroup, wave)
    if min(counts) < 0 or max(counts) >= 2**31:  # ctypes would wrap them
        raise BadInput("each count must be from 0 to 2147483647", "BadInput")
    if cu_mode:  # caps_kernel has no member for it
        arguments = dict(zip(("vgprs", "agprs", "sgprs", "lds", "workgroup", "wave"), counts))
        fit = call(None, "Occupancy", {"target": target_text(target), "cuMode": True, **arguments})
        return Occupancy(fit["wavesPerSimd"], fit["workgroups"], fit["limitedBy"])
    result = OccupancyResult()
    name = c_string(target_text(target))
    check(library.caps_occupancy(name, byref(Kernel(*counts)), byref(result)))
    return Occupancy(result.waves_per_simd, result.workgroups or None, result.limited_by.decode())


def keys() -> list[Key]:
    """Every key, in the order of the catalogue."""
    found = []
    key = KeyInfo(sizeof(KeyInfo))
    for index in range(library.caps_key_count()):
        check(library.caps_key_at(index, byref(key)))
        texts = (key.name, key.section, key.meaning, key.bare_meaning, key.caveat)
        found.append(Key._make(text and text.decode() for text in texts))
    return found


def devices(
    sysroot: Path | None = None,
    runtime: bool = False,
    *,
    record: Path | None = None,
    environment: Mapping[str, str] | None = None,
    render_nodes: Iterable[int] | None = None,
    format: Literal["nfd", "gres"] | None = None,
) -> results.DevicesResult:
    """`environment` and `render_nodes` describe another process, whose view is then given.

    With `format`, the result has all of the host's GPUs, and `text` has them in that format.
    """
    arguments = {
        "sysroot": sysroot,
        "runtime": runtime,
        "record": record,
        "environment": None if environment is None else dict(environment),
        "renderNodes": None if render_nodes is None else list(render_nodes),
        "format": format,
    }
    result: results.DevicesResult = call(None, "Devices", arguments)
    return result


def toolchains(*, comgr_only: bool = False) -> list[results.InstalledToolchain]:
    """Those that are installed, the default first."""
    return list(call(None, "Toolchains", {"comgrOnly": comgr_only})["toolchains"])


def diff(
    a: Path,
    b: Path,
    *,
    targets: Targets = (),
    isa: bool = False,
    builtins: bool = False,
    macros: bool = False,
) -> results.DiffResult:
    """Of two snapshots, toolchains or targets."""
    parts = {"isa": isa, "builtins": builtins, "macros": macros}
    arguments: dict[str, object] = {"a": a, "b": b, "targets": target_texts(targets or ()), **parts}
    result: results.DiffResult = call(None, "Diff", arguments)
    return result
