"""What the compiler takes. The toolchain that each result names is that compiler."""

from typing import Literal, Optional

from common import TARGET_LIST, WAVE, FromToolchain
from declaring import Arguments, Omitted, Operation, Record, about, argument


class Builtins(Operation):
    """every builtin whose call compiles to an object"""

    command = "builtins"
    stage = "compile"
    no = "none matches"

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        patterns: list[str] = argument(
            "PATTERN...", "a part of a name, or a glob such as 'mfma_*_f16'"
        )
        wave: int = WAVE
        signatures: bool = argument("--signatures", "print each one's type too", display=True)

    class Result(FromToolchain):
        targets: dict[str, list[str]]
        signatures: dict[str, str] = about("Of each that matches, whichever targets have it.")
        complete: bool = about("False if the compiler does not show its builtins.")


class CompilerDiagnostic(Record):
    file: Optional[str] = about("Null, with the line, where the compiler names no place.")
    line: Optional[int]
    severity: Literal["error", "warning", "note"]
    message: str


class FlagVerdict(Record):
    flag: str
    status: Optional[Literal["accepted", "ignored", "refused"]] = about(
        "Null where there is no answer; `error` then says why."
    )
    message: Optional[str] = about("The compiler's words, a line for each diagnostic.")
    error: Omitted[str]


class Flags(Operation):
    """whether the compiler takes flags"""

    command = "flags"
    stage = "compile"
    no = "a flag is ignored or refused"
    served = False

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        flags: list[str] = argument(
            "FLAG...", "after --; each is judged alone, and may be '-mllvm -x=1'", required=True
        )
        wave: int = WAVE

    class Result(FromToolchain):
        targets: dict[str, list[FlagVerdict]]


class Macros(Operation):
    """the macros that HIP's device pass predefines"""

    command = "macros"
    stage = "compile"

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        wave: int = WAVE

    class Result(FromToolchain):
        targets: dict[str, dict[str, str]]


class CompileVerdict(Record):
    compiles: bool
    headers: bool = about("Whether ROCm's headers were used.")
    diagnostics: list[CompilerDiagnostic]


class Compile(Operation):
    """whether HIP source compiles to a device object"""

    command = "compile"
    stage = "compile"
    no = "it does not for some target"
    served = False

    class Request(Arguments):
        targets: list[str] = TARGET_LIST
        source: Optional[str] = argument(
            "--file", "a file of HIP, or - for stdin", file=True, required=True
        )
        name: str = argument("", "the source's path, beside which its includes are looked for")
        flags: list[str] = argument("FLAG...", "after --; for the compiler")
        wave: int = WAVE

    class Result(FromToolchain):
        targets: dict[str, CompileVerdict]
