"""What several operations share."""

from typing import Literal, Optional

from declaring import Arguments, Omitted, Record, about, argument

TARGET = argument("TARGET", "such as gfx942, 9.4.2, MI300X or native", required=True)
TARGETS = argument("TARGET...", "such as gfx942, MI300X, gfx110X-all, native or all", required=True)
TARGET_LIST = argument("TARGETS", "one, or a list such as gfx90a,gfx110X-all", required=True)
WAVE = argument("--wave", "32 or 64, in place of the target's default")


class CommonOptions(Arguments):
    """Those that every command of capsctl takes."""

    toolchain: Optional[str] = argument(
        "--toolchain", "a ROCm or LLVM prefix, hipcc, clang, llvm-mc, libLLVM or libamd_comgr"
    )
    snapshot: Optional[str] = argument("--snapshot", "answer from this file, with no toolchain")
    sysroot: Optional[str] = argument("--sysroot", "read devices from this folder, not the host")
    no_cache: bool = argument("--no-cache", "neither read nor write any cache")
    json: bool = argument("--json", "print JSON")


class Toolchain(Record):
    id: str
    kind: Literal["comgr", "libLLVM", "clang", "llvm-mc", "snapshot"]
    path: str = about("The library or program that does the work.")
    version: str
    launcher: Omitted[str] = about("The hipcc, amdclang or ccache that was named, and runs it.")


COMPILER = about("The compiler, if it was asked as well as the assembler.")


class FromToolchain(Record):
    toolchain: Toolchain


class Failure(Record):
    status: Literal[
        "BadInput",
        "Absent",
        "NoToolchain",
        "UnsupportedTarget",
        "ToolchainFailed",
        "Timeout",
        "ToolchainChanged",
        "NotKnown",
        "NoDevice",
        "SystemError",
    ]
    message: str


class Shortfalls(Record):
    """What any result may hold beside its own members."""

    errors: Omitted[list[Failure]] = about("The answers that could not be given.")
    warnings: Omitted[list[str]]
