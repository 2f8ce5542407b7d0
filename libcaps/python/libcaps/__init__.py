"""What an AMD GPU assembler accepts, and what the chip has.

A target is a name ("gfx942") or a version ([9, 4, 2]). A toolchain is a libamd_comgr or libLLVM,
a clang or llvm-mc, or a ROCm or LLVM prefix; None is the default.
"""

from ._compatible import (
    IsaInfo,
    VgprMsbMode,
    getHardwareCaps,
    hasComgrSupport,
    makeIsaInfoMap,
    probeToolchainCaps,
    tryAssemble,
)
from ._errors import Absent, BadInput, CapsError, NoAnswer
from ._host import Occupancy, devices, diff, occupancy, toolchains
from ._native import library as _library
from ._toolchain import Toolchain

__version__: str = _library.caps_version().decode()

__all__ = [
    "Absent",
    "BadInput",
    "CapsError",
    "IsaInfo",
    "NoAnswer",
    "Occupancy",
    "Toolchain",
    "VgprMsbMode",
    "devices",
    "diff",
    "getHardwareCaps",
    "hasComgrSupport",
    "makeIsaInfoMap",
    "occupancy",
    "probeToolchainCaps",
    "toolchains",
    "tryAssemble",
]
