"""The catalogue's keys for a target, and the targets and toolchains that there are."""

from typing import Literal, Optional

from common import COMPILER, TARGET, TARGETS, WAVE, FromToolchain, Toolchain
from declaring import Arguments, Omitted, Operation, Record, about, argument
from instructions import Existence

KEY = argument("KEY", "such as HasMFMA, or asmCaps.HasMFMA for rocisa's value", required=True)


class Capabilities(Record):
    """A key that the target lacks, or whose value is not known, is left out."""

    asm_caps: dict[str, int]
    arch_caps: dict[str, int]
    reg_caps: dict[str, int]
    asm_bugs: dict[str, bool]
    toolchain_caps: dict[str, int]
    hardware: dict[str, int]


class Show(Operation):
    """what one or more targets have"""

    command = "show"
    stage = "tune"

    class Request(Arguments):
        targets: list[str] = TARGETS
        all: bool = argument("--all", "every key, on a terminal too", display=True)
        keys: list[str] = argument(
            "--keys", "only keys that match this part of a name, or this glob", display=True
        )
        differences: bool = argument("--differences", "hide the rows that agree", display=True)

    class Result(FromToolchain):
        targets: dict[str, Capabilities]
        bare: dict[str, dict[str, Optional[int]]] = about(
            "By target, the bare keys whose value is not their section's; null if they have none."
        )
        not_known: dict[str, list[str]] = about("By target, the keys whose value is not known.")
        derived: dict[str, list[str]] = about(
            "By target, the constants that the catalogue lacks and this toolchain gave."
        )
        caveats: dict[str, str] = about("How a section's value can differ from the bare key's.")


class Get(Operation):
    """the value of one key"""

    command = "get"
    stage = "tune"

    class Request(Arguments):
        target: str = TARGET
        key: str = KEY

    class Result(FromToolchain):
        target: str
        key: str = about("With its section, unless that has another value.")
        value: int
        derived: Omitted[bool] = about("The catalogue lacks it, so it came from this toolchain.")


class Probe(Record):
    source: str
    wave: int
    accepted: bool
    message: Optional[str]
    command: str


class KeyValue(Record):
    key: str
    value: Optional[int] = about("Null if the target has none.")
    meaning: str


class Explain(Operation):
    """why a key has its value, or a target has a builtin or not"""

    command = "explain"
    stage = "tune"

    class Request(Arguments):
        target: str = TARGET
        key: str = argument("KEY", "as for get, or __builtin_amdgcn_NAME", required=True)
        wave: int = argument("--wave", "32 or 64, for a builtin")

    class Result(KeyValue):
        toolchain: Toolchain
        target: str
        other: Omitted[KeyValue] = about("The bare key or the section's, where the two differ.")
        caveat: Optional[str]
        source: str
        rule: str
        probes: list[Probe]
        builtin: Omitted[Existence] = about("If the key is a builtin, what `has` says of it.")
        command: str


class DroppedTarget(Record):
    target: str
    reason: str


class Targets(Operation):
    """canonical target names"""

    command = "targets"
    stage = "compile"
    no = "no target is left"

    class Request(Arguments):
        targets: list[str] = argument("TARGET...", "all, if none is named")
        with_: list[str] = argument("--with", "only those that have this key, mnemonic or builtin")
        supported: bool = argument("--supported", "drop those that the toolchain lacks")
        format: Literal["flags", "cmake"] = argument(
            "--format", "as --offload-arch flags or a CMake list, which clang must accept"
        )
        wave: int = WAVE

    class Result(Record):
        targets: list[str]
        dropped: list[DroppedTarget] = about("Those that `supported` or `with` took out.")
        text: Omitted[str] = about("The list in the format that was asked for.")
        toolchain: Omitted[Toolchain] = about("If one was asked.")
        compiler: Omitted[Toolchain] = COMPILER


class InstalledToolchain(Toolchain):
    targets: list[str] = about("The processors that it knows.")


class UnusableToolchain(Record):
    path: str
    reason: str


class Toolchains(Operation):
    """the installed toolchains, the default first"""

    command = "toolchains"
    stage = "maintain"
    takes_toolchain = False

    class Request(Arguments):
        comgr_only: bool = argument("", "leave out all but libamd_comgr")

    class Result(Record):
        toolchains: list[InstalledToolchain]
        unusable: list[UnusableToolchain]


class Export(Operation):
    """the answers as a C header, CMake or HTML"""

    command = "export"
    stage = "compile"

    class Request(Arguments):
        targets: list[str] = TARGETS
        format: Literal["header", "cmake", "html"] = argument(
            "--format", "what to write", required=True
        )
        with_: list[str] = argument("--with", "also define this mnemonic or builtin as 1 or 0")

    class Result(FromToolchain):
        text: str
