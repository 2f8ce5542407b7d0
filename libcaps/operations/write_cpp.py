"""The C++ that follows from the declarations: structs, prototypes and tables, with no logic."""

import json
from typing import Any, Literal, get_args, get_origin

from declaring import (
    OPERATIONS,
    RECORDS,
    REQUESTS,
    STAGES,
    Arguments,
    Member,
    Omitted,
    Scalar,
    Struct,
)
from declaring import is_optional

PLAIN = {str: "std::string", float: "double", bool: "bool", Scalar: "Scalar"}


def cpp_type(kind: Any, integer: str = "int64_t") -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        return PLAIN[str]
    if origin is Omitted or is_optional(kind):
        return f"std::optional<{cpp_type(inner[0], integer)}>"
    if origin is list:
        return f"std::vector<{cpp_type(inner[0], integer)}>"
    if origin is dict:
        return f"ByName<{cpp_type(inner[1], integer)}>"
    return integer if kind is int else PLAIN.get(kind) or kind.type_name()


def struct(declared: type[Struct]) -> str:
    name, base = declared.type_name(), declared.base()
    integer = "uint32_t" if issubclass(declared, Arguments) else "int64_t"
    lines = [f"struct {name}{f' : {base.type_name()}' if base else ''} {{"]
    for member in declared.own_members():
        comment = f" // {member.help}" if member.help else ""
        lines.append(f"  {cpp_type(member.type, integer)} {member.name}{{}};{comment}")
    return "\n".join([*lines, f"  bool operator==(const {name}&) const = default;", "};\n"])


def types_header() -> str:
    structs = "\n".join(struct(declared) for declared in [*RECORDS, *REQUESTS])
    prototypes = "".join(f"Arguments arguments_of({r.type_name()}& request);\n" for r in REQUESTS)
    return (
        '#pragma once\n\n#include "model/argument.hpp"\n\n'
        f"namespace libcaps::api {{\n\n{structs}\n{prototypes}\n}}\n"
    )


def argument_row(member: Member) -> str:
    texts = (member.json_name, member.usage, member.help, "|".join(member.choices))
    flags = (member.required, member.local, member.file, member.display)
    return f"    {{{', '.join(map(json.dumps, (*texts, *flags)))}, &request.{member.name}}},\n"


def arguments_source() -> str:
    functions = "".join(
        f"Arguments arguments_of([[maybe_unused]] {request.type_name()}& request) {{\n"
        f"  return {{\n{''.join(map(argument_row, request.members()))}  }};\n}}\n\n"
        for request in REQUESTS
    )
    return f'#include "api.hpp"\n\nnamespace libcaps::api {{\n\n{functions}}}\n'


def json_members() -> str:
    text = ""
    for record in RECORDS:
        text += f"void for_each_member(api::{record.type_name()}& record, auto visit) {{\n"
        # In the order of their names, which is the order in JSON.
        for member in sorted(record.members(), key=lambda member: member.json_name):
            presence = "omitted" if member.is_omitted else "added" if member.added else "always"
            text += f'  visit("{member.json_name}", record.{member.name}, Presence::{presence});\n'
        text += "}\n"
    return text


def json_instances() -> str:
    results = {operation.Result for operation in OPERATIONS}
    return "".join(
        (f"template JsonDocument result_to_json(Partial<{name}>);\n" if record in results else "")
        + (f"template JsonDocument to_json({name});\n" if record.is_stored else "")
        + (f"template {name} from_json(Json);\n" if record.is_stored else "")
        for record in RECORDS
        for name in [f"api::{record.type_name()}"]
    )


def run_prototypes(in_library: bool) -> str:
    return "".join(
        f"Partial<api::{o.Result.type_name()}> run_{o.function()}(Context& context, "
        f"const api::{o.Request.type_name()}& request);\n"
        for o in OPERATIONS
        if o.in_library == in_library and (in_library or o.command)
    )


def queries_header() -> str:
    return (
        '#pragma once\n\n#include "queries/context.hpp"\n\n'
        f"namespace libcaps {{\n\n{run_prototypes(True)}\n}}\n"
    )


def operation_rows() -> str:
    return "".join(
        f'{{"{o.method}", {json.dumps(o.served)}, {json.dumps(o.reads_driver)}, '
        f"run_with_json<run_{o.function()}>}},\n"
        for o in OPERATIONS
        if o.in_library
    )


def printers_header() -> str:
    text = run_prototypes(False)
    for o in (o for o in OPERATIONS if o.command):
        result = f"const api::{o.Result.type_name()}& result"
        text += (
            f"void print_{o.function()}({result}, const api::{o.Request.type_name()}& request);\n"
        )
        text += f"bool says_no({result}); // {o.no}\n" if o.no else ""
    return (
        '#pragma once\n\n#include "queries.hpp"\n\n'
        f"namespace capsctl {{\n\nusing namespace libcaps;\n\n{text}\n}}\n"
    )


def command_rows() -> str:
    rows = ""
    commands = [operation for operation in OPERATIONS if operation.command]
    for o in sorted(commands, key=lambda operation: list(STAGES).index(operation.stage)):
        texts = (f"{o.stage.title()}: {STAGES[o.stage]}", o.command, o.summary(), o.no)
        rows += f"{{{', '.join(map(json.dumps, texts))}, "
        rows += f"run_command<run_{o.function()}, print_{o.function()}>}},\n"
    return rows


def cpp_files() -> dict[str, str]:
    return {
        "api.hpp": types_header(),
        "api.cpp": arguments_source(),
        "json_members.inc": json_members(),
        "json_instances.inc": json_instances(),
        "queries.hpp": queries_header(),
        "operation_rows.inc": operation_rows(),
        "printers.hpp": printers_header(),
        "command_rows.inc": command_rows(),
    }
