"""The structs that <caps/caps.hpp> gives for the common operations."""

from typing import Any, Literal, get_args, get_origin

from common import Shortfalls
from declaring import OPERATIONS, Member, Scalar, Struct, without_wrappers

TYPED_OPERATIONS = (
    "Assemble Spell Has Matrix Devices Builtins Flags Macros Compile Inspect Runs Kernels".split()
)
PLAIN_TYPES = {str: "std::string", int: "int64_t", bool: "bool", Scalar: "Value"}

INTRODUCTION = """\
// The results of the common operations, with the members that their JSON has.
// Written by libcaps/operations/generate.py; do not edit.
#pragma once

#include <caps/value.hpp>

// clang-format off
namespace caps::results {
"""


class Header:
    def __init__(self) -> None:
        self.structs: dict[str, str] = {}  # each after those that it holds

    def type_of(self, kind: Any) -> str:
        plain = without_wrappers(kind)
        origin, inner = get_origin(plain), get_args(plain)
        if plain is not kind:
            return "Answer" if plain is bool else f"std::optional<{self.type_of(plain)}>"
        if origin is Literal:
            return "std::string"
        if origin is list:
            return f"std::vector<{self.type_of(inner[0])}>"
        if origin is dict:
            return f"std::map<std::string, {self.type_of(inner[1])}>"
        return self.add(kind, kind.members()) if issubclass(kind, Struct) else PLAIN_TYPES[kind]

    def declaration(self, member: Member) -> str:
        notes = [member.help, f"One of {', '.join(member.choices)}." if member.choices else ""]
        comment = f" // {' '.join(filter(None, notes))}" if any(notes) else ""
        kind = self.type_of(member.type)
        start = "{}" if kind in ("int64_t", "bool", "Answer") else ""
        return f"  {kind} {member.name}{start};{comment}\n"

    def add(self, record: type[Struct], members: list[Member]) -> str:
        name = record.type_name()
        declarations = "".join(map(self.declaration, members))
        visits = "".join(f'    visit("{m.json_name}", {m.name});\n' for m in members)
        self.structs[name] = (
            f"struct {name} {{\n{declarations}\n"
            f"  template <typename Visit> void for_each_member(Visit visit) {{\n{visits}  }}\n}};\n"
        )
        return name


def header_files() -> dict[str, str]:
    header = Header()
    for operation in OPERATIONS:
        if operation.method in TYPED_OPERATIONS:
            header.add(operation.Result, operation.Result.members() + Shortfalls.members())
    parts = [INTRODUCTION, *header.structs.values(), "} // namespace caps::results\n"]
    return {"libcaps/include/caps/results.hpp": "\n".join(parts)}
