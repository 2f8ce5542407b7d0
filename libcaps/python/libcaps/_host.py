"""What needs no one toolchain."""

from __future__ import annotations

from ctypes import byref
from typing import Any, NamedTuple

from ._errors import BadInput
from ._native import Kernel, OccupancyResult, c_string, call, check, library
from ._toolchain import Path, Result, Target, target_text


class Occupancy(NamedTuple):
    wavesPerSimd: int
    workgroups: int
    limitedBy: str


def occupancy(
    target: Target,
    vgprs: int,
    agprs: int = 0,
    sgprs: int = 0,
    lds: int = 0,
    workgroup: int = 0,
    wave: int = 0,
) -> Occupancy:
    """Raises BadInput, with the reason, for a kernel that cannot launch."""
    counts = (vgprs, agprs, sgprs, lds, workgroup, wave)
    if min(counts) < 0 or max(counts) >= 2**31:  # ctypes would wrap them
        raise BadInput("each count must be from 0 to 2147483647", "BadInput")
    result = OccupancyResult()
    name = c_string(target_text(target))
    check(library.caps_occupancy(name, byref(Kernel(*counts)), byref(result)))
    return Occupancy(result.waves_per_simd, result.workgroups, result.limited_by.decode())


def devices(sysroot: Path | None = None, runtime: bool = False) -> Result:
    return dict(call(None, "Devices", {"sysroot": sysroot, "runtime": runtime}))


def toolchains() -> list[Result]:
    """Those that are installed, the default first."""
    return list(call(None, "Toolchains", {})["toolchains"])


def diff(a: Path, b: Path, **options: Any) -> Result:
    """Of two snapshots, toolchains or targets. The options are targets and isa."""
    return dict(call(None, "Diff", {"a": a, "b": b, **options}))
