"""Snapshots, and what differs between two sets of answers."""

from typing import Literal, Optional

from common import COMPILER, TARGETS, Toolchain
from declaring import Arguments, Omitted, Operation, Record, about, argument
from keys import Capabilities

ISA = argument("--isa", "take in every instruction too")
BUILTINS = argument("--builtins", "take in the compiler's builtins too")
MACROS = argument("--macros", "take in its predefined macros too")


class SnapshotEntry(Capabilities):
    catalogue: Omitted[int] = about("The revision of the catalogue that made it; 1 if left out.")
    bare: Omitted[dict[str, int]] = about("The bare keys whose value is not their section's.")
    absent: Omitted[list[str]] = about("The keys that the target lacks; bare.KEY is a bare one.")
    not_known: Omitted[list[str]] = about("The keys whose value was not known, named likewise.")
    isa: Omitted[list[str]]
    isa_complete: Omitted[bool] = about("False if the toolchain did not show its table.")
    builtins: Omitted[list[str]]
    builtins_complete: Omitted[bool] = about("False if the compiler did not show its builtins.")
    macros: Omitted[dict[str, str]]


class SnapshotEntries(Record, stored=True):
    targets: dict[str, SnapshotEntry]


class SnapshotToolchain(Record):
    version: str = about("Of LLVM. A different one is no drift by itself.")
    compiler: Omitted[str] = about("The version of the clang that gave builtins or macros.")


class Snapshot(Operation):
    """the answers as a baseline file"""

    command = "snapshot"
    stage = "maintain"
    is_file_format = True

    class Request(Arguments):
        targets: list[str] = TARGETS
        isa: bool = ISA
        builtins: bool = BUILTINS
        macros: bool = MACROS

    class Result(SnapshotEntries, stored=True):
        format: Literal["libcaps-snapshot"]
        version: int
        toolchain: SnapshotToolchain


class KeyChange(Record):
    """A key that was added has a null `from`; one that is gone, a null `to`."""

    target: str
    key: str
    from_: Optional[int]
    to: Optional[int]
    not_known: Omitted[bool] = about("The null stands for a value that is not known.")


class InstructionChanges(Record):
    target: str
    added: list[str]
    gone: list[str]


class MacroChange(Record):
    """One that was added has a null `from`; one that is gone, a null `to`."""

    target: str
    macro: str
    from_: Optional[str]
    to: Optional[str]


class Differences(Record):
    same: bool
    targets_added: list[str]
    targets_gone: list[str]
    changes: list[KeyChange]
    instructions: list[InstructionChanges]
    builtins: list[InstructionChanges]
    macros: list[MacroChange]


class Diff(Operation):
    """compare snapshots, toolchains or targets"""

    command = "diff"
    stage = "maintain"
    no = "they differ"
    served = False

    class Request(Arguments):
        a: str = argument("A", "a snapshot, a toolchain or a target", required=True)
        b: str = argument("B", "what to compare it with", required=True)
        targets: list[str] = argument("--targets", "compare only these")
        isa: bool = ISA
        builtins: bool = BUILTINS
        macros: bool = MACROS

    class Result(Differences):
        pass


class Check(Operation):
    """compare the toolchain with a baseline"""

    command = "check"
    stage = "maintain"
    no = "they differ, and the baseline was not updated"
    served = False

    class Request(Arguments):
        baseline: str = argument("BASELINE", "a file from `capsctl snapshot`", required=True)
        targets: list[str] = argument("TARGET...", "only these, in place of the baseline's")
        update: bool = argument("--update", "write the current answers to the baseline")
        isa: bool = ISA
        builtins: bool = BUILTINS
        macros: bool = MACROS

    class Result(Differences):
        toolchain: Toolchain
        updated: bool
        compiler: Omitted[Toolchain] = COMPILER
