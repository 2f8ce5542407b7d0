"""What the assembler takes."""

from typing import Literal, Optional

from common import COMPILER, TARGET, TARGET_LIST, WAVE, FromToolchain, Toolchain
from declaring import Arguments, Omitted, Operation, Record, about, argument

LINES = argument("LINE...", "instructions, each judged alone")
SOURCE = argument("--file", "a file of assembly, or - for stdin", file=True, local=True)
NAME = argument("", "the path of the source, beside which .include looks", local=True)
INCLUDE_DIRS = argument("-I", "a folder in which .include and .incbin look", local=True)
DEFSYMS = argument("--defsym", "NAME=VALUE, to define a symbol as an integer", local=True)
FEATURES = argument("--feature", "+NAME or -NAME, to turn a feature of LLVM on or off", local=True)


class SourcePlace(Record):
    line: Optional[int] = about("From 1; null where the assembler names no line of the source.")
    text: Optional[str]
    file: Omitted[str] = about("The included file that holds the line.")


class SetAside(Record):
    what: str
    line: int = about("The first of them.")
    lines: int = about("How many there are, without blank ones.")


class Diagnostic(SourcePlace):
    severity: Literal["error", "warning"]
    message: str


class Encoding(Record):
    line: int
    text: str
    bytes: str
    file: Omitted[str] = about("The included file that holds the line.")
    disassembly: Omitted[str]
    survives: Omitted[Optional[bool]] = about("With `verify`; null where there is no answer.")
    problem: Omitted[str]


class Verdict(Record):
    source: str = about("The line, or the name of the file.")
    accepted: Optional[bool] = about("Null where there is no answer; `error` then says why.")
    diagnostics: list[Diagnostic]
    encodings: Omitted[list[Encoding]]
    set_aside: Omitted[list[SetAside]] = about("The lines of a tool's output that were not judged.")
    error: Omitted[str]


class Assemble(Operation):
    """whether lines or a file assemble

    The daemon takes only plain instructions: no directive, label, quote or assignment.
    """

    command = "asm"
    stage = "assemble"
    no = "a line is rejected, or does not survive --verify"

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        lines: Optional[list[str]] = LINES
        source: Optional[str] = SOURCE
        name: str = NAME
        wave: int = WAVE
        instructions: bool = argument(
            "--instructions", "set aside what ties the source to one target", local=True
        )
        encoding: bool = argument("--encoding", "give each instruction's bytes")
        verify: bool = argument("--verify", "disassemble and reassemble them", local=True)
        include_dirs: list[str] = INCLUDE_DIRS
        defsyms: list[str] = DEFSYMS
        features: list[str] = FEATURES

    class Result(FromToolchain):
        targets: dict[str, list[Verdict]]


class Existence(Record):
    """One that could not be answered is left out, and is among the result's errors."""

    mnemonic: str = about("Or the builtin's name.")
    exists: bool
    status: Literal["exists", "notOnThisGpu", "noSuchInstruction", "noSuchBuiltin"]
    signature: Omitted[str] = about("A builtin's type.")
    stage: Omitted[Literal["frontEnd", "backEnd"]] = about("That refused a builtin.")
    needs: Omitted[str] = about("A builtin's target features; a comma is and, and a bar is or.")
    message: Omitted[str] = about("Why a builtin was refused.")


class Has(Operation):
    """whether instructions or builtins exist"""

    command = "has"
    stage = "assemble"
    no = "a target lacks one"

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        mnemonics: list[str] = argument(
            "MNEMONIC...", "with no operands, or __builtin_amdgcn_NAME", required=True
        )
        wave: int = WAVE

    class Result(FromToolchain):
        targets: dict[str, list[Existence]]
        compiler: Omitted[Toolchain] = COMPILER


class Isa(Operation):
    """every instruction that exists"""

    command = "isa"
    stage = "assemble"
    no = "none matches"

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        patterns: list[str] = argument(
            "PATTERN...", "a part of a name, or a glob such as 'v_mfma_*_f16'"
        )

    class Result(FromToolchain):
        targets: dict[str, list[str]]
        complete: bool = about("False if the toolchain does not show its table of instructions.")


class Respelling(Record):
    line: int
    from_: str
    to: str


class SpellingProblem(SourcePlace):
    reason: str


class Spell(Operation):
    """instructions as a target spells them"""

    command = "spell"
    stage = "assemble"
    no = "a line has no equivalent"

    class Request(Arguments):
        target: str = TARGET
        lines: Optional[list[str]] = LINES
        source: Optional[str] = SOURCE
        wave: int = WAVE
        from_: Optional[str] = argument("--from", "the target that the lines were written for")
        name: str = NAME
        include_dirs: list[str] = INCLUDE_DIRS
        defsyms: list[str] = DEFSYMS
        features: list[str] = FEATURES

    class Result(FromToolchain):
        target: str
        text: str
        changes: list[Respelling]
        problems: list[SpellingProblem]
        set_aside: Omitted[list[SetAside]] = about("The lines that were copied unjudged.")
