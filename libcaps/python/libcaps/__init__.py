"""What an AMD GPU assembler accepts, and what the chip has.

A target is a name ("gfx942") or a version ([9, 4, 2]). A toolchain is a libamd_comgr or libLLVM,
a clang or llvm-mc, or a ROCm or LLVM prefix; None is the default.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._binaries import inspect, kernels, runs
from ._compatible import (
    IsaInfo,
    VgprMsbMode,
    getHardwareCaps,
    hasComgrSupport,
    makeIsaInfoMap,
    probeToolchainCaps,
    tryAssemble,
)
from ._errors import Absent, BadInput, CapsError, CapsWarning, NoAnswer
from ._host import Key, Occupancy, devices, diff, keys, occupancy, toolchains
from ._native import library as _library
from ._toolchain import Toolchain

if _TYPE_CHECKING:
    from . import results as results, rocisa as rocisa, tensile as tensile  # noqa: F401
else:

    def __getattr__(name: str) -> object:
        """Loads these modules on first use, since most programs need none of them."""
        import importlib

        if name not in ("results", "rocisa", "tensile"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)


__version__: str = _library.caps_version().decode()

__all__ = [
    "Absent",
    "BadInput",
    "CapsError",
    "CapsWarning",
    "IsaInfo",
    "Key",
    "NoAnswer",
    "Occupancy",
    "Toolchain",
    "VgprMsbMode",
    "devices",
    "diff",
    "getHardwareCaps",
    "hasComgrSupport",
    "inspect",
    "kernels",
    "keys",
    "makeIsaInfoMap",
    "occupancy",
    "probeToolchainCaps",
    "runs",
    "toolchains",
    "tryAssemble",
]
