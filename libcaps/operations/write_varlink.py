"""The description of the daemon's interface."""

import inspect
import re
import textwrap
from typing import Any, Literal, Optional, get_args, get_origin

from common import Shortfalls
from declaring import OPERATIONS, Member, Omitted, Operation, Scalar, Struct
from declaring import is_optional, without_wrappers

INTRODUCTION = """\
# What an AMD GPU assembler accepts, and what the chip has.
#
# Each reply is what the capsctl command of the same name prints with --json; that of Status is its
# member `daemon`. No method takes a path. An item of `targets` may be any spelling of a target but
# `native`, or a list of them. Where only some of several answers fail, the reply has the others,
# and names the failures in `errors`.
#
# systemd's parser takes no list or map of lists, maps or nullable values. Such a field is declared
# as an `object`, and its comment gives its shape.
interface io.libcaps.Caps
"""

ERRORS = {
    "BadInput": "Not a target, key or plain line; past a limit; or a kernel that cannot launch",
    "Absent": "The target has no such key, which is not the same as 0",
    "NoToolchain": "The daemon has no toolchain of that id, or cannot load it",
    "UnsupportedTarget": "A real target that this toolchain does not know",
    "ToolchainFailed": "The assembler crashed, or failed the good or the bad control line",
    "Timeout": "The assembler or the driver did not answer in time",
    "ToolchainChanged": "The toolchain was being replaced; ask again",
    "NotKnown": "Neither the catalogue nor the toolchain has the value",
    "NoDevice": "There is no GPU",
    "SystemError": "Anything else",
}

PLAIN = {str: "string", int: "int", float: "float", bool: "bool", Scalar: "?object"}
TOOLCHAIN = Member("an id from Toolchains, or null for the default", name="toolchain", type=str)


def comment(text: Optional[str], indent: str = "") -> str:
    lines = textwrap.wrap(" ".join((text or "").split()), 96 - len(indent))
    return "".join(f"{indent}# {line}\n" for line in lines)


def for_systemd(shape: str) -> str:
    """systemd reads one `?`, then one `[]` or `[string]`, and then only a name."""
    is_nested = re.match(r"\??\[(string)?\][?\[]", shape)
    return ("?object" if shape.startswith("?") else "object") if is_nested else shape


class Interface:
    def __init__(self) -> None:
        self.types: dict[str, str] = {}

    def type_of(self, kind: Any) -> str:
        origin, inner = get_origin(kind), get_args(kind)
        if origin is Literal:
            return "string"
        if origin is Omitted or is_optional(kind):
            return "?" + self.type_of(without_wrappers(kind))
        if origin is list:
            return "[]" + self.type_of(inner[0])
        if origin is dict:
            return "[string]" + self.type_of(inner[1])
        return PLAIN.get(kind) or self.add_type(kind)

    def add_type(self, record: type[Struct]) -> str:
        fields = self.fields(record.members())
        self.types[record.type_name()] = (
            f"{comment(record.__doc__)}type {record.type_name()} {fields}\n"
        )
        return record.type_name()

    def fields(self, members: list[Member], are_arguments: bool = False) -> str:
        lines = []
        for member in members:
            shape = self.type_of(member.type)
            if are_arguments and not member.required:
                shape = "?" + shape.lstrip("?")
            kind = for_systemd(shape)
            comments = comment(f"{member.help} {' | '.join(member.choices)}", "  ")
            comments += comment(f"Shape: {shape}", "  ") if kind != shape else ""
            lines.append(f"{comments}  {member.json_name}: {kind}")
        return "(\n" + ",\n".join(lines) + "\n)" if lines else "()"

    def method(self, operation: type[Operation]) -> str:
        arguments = [member for member in operation.parameters() if not member.local]
        arguments += [TOOLCHAIN] if operation.takes_toolchain else []
        results = operation.Result.members()
        if operation.in_library and not operation.is_file_format:
            results += Shortfalls.members()
        paragraphs = inspect.cleandoc(str(operation.__doc__)).split("\n\n")
        paragraphs[0] = paragraphs[0][0].upper() + paragraphs[0][1:] + "."
        signature = f"{self.fields(arguments, True)} -> {self.fields(results)}"
        return f"{comment(' '.join(paragraphs))}method {operation.method}{signature}\n"


def varlink_files() -> dict[str, str]:
    interface = Interface()
    methods = [interface.method(operation) for operation in OPERATIONS if operation.served]
    errors = [f"# {words}\nerror {name} (message: string)\n" for name, words in ERRORS.items()]
    parts = [INTRODUCTION, *interface.types.values(), *methods, *errors]
    return {"schemas/io.libcaps.Caps.varlink": "\n".join(parts)}
