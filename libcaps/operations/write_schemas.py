"""A JSON Schema for what each command prints with --json."""

import json
from typing import Any, Literal, get_args, get_origin

from common import Shortfalls
from declaring import OPERATIONS, Member, Omitted, Scalar, Struct, is_optional

PLAIN = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    Scalar: ["string", "integer", "boolean", "null"],
}


def schema_of(kind: Any) -> dict[str, Any]:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(inner)}
    if origin is Omitted:
        return schema_of(inner[0])
    if is_optional(kind):
        schema = schema_of(inner[0])
        if "enum" in schema:
            return {"enum": [*schema["enum"], None]}
        return {**schema, "type": [schema["type"], "null"]}
    if origin is list:
        return {"type": "array", "items": schema_of(inner[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(inner[1])}
    return {"type": PLAIN[kind]} if kind in PLAIN else object_schema(kind, kind.members())


def described(schema: dict[str, Any], description: Any) -> dict[str, Any]:
    return {**schema, "description": description} if description else schema


def object_schema(record: type[Struct], members: list[Member]) -> dict[str, Any]:
    schema = {
        "type": "object",
        "required": [member.json_name for member in members if not member.is_omitted],
        "properties": {m.json_name: described(schema_of(m.type), m.help) for m in members},
        "additionalProperties": False,
    }
    return described(schema, record.__doc__)


def as_text(value: Any, indent: str = "") -> str:
    """Indented JSON, in which whatever fits in a line stays on one."""
    line = json.dumps(value)
    if len(indent + line) < 80 or not isinstance(value, dict):
        return line
    inner = indent + "  "
    members = ",\n".join(f'{inner}"{name}": {as_text(v, inner)}' for name, v in value.items())
    return f"{{\n{members}\n{indent}}}"


def schema_files() -> dict[str, str]:
    files = {}
    for operation in (operation for operation in OPERATIONS if operation.command):
        extra = [] if operation.is_file_format else Shortfalls.members()
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": f"capsctl {operation.command} --json",
            **object_schema(operation.Result, operation.Result.members() + extra),
        }
        files[f"schemas/{operation.command}.schema.json"] = as_text(schema) + "\n"
    return files
