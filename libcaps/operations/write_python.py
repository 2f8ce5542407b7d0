"""The types of the Python module's results."""

from typing import Any, Literal, get_args, get_origin

from common import Shortfalls
from declaring import OPERATIONS, RECORDS, Member, Omitted, Scalar, Struct, is_optional

INTRODUCTION = '''\
"""The type of each result. At run time they are plain dicts.

Written by libcaps/operations/generate.py; do not edit.
"""

# flake8: noqa: E501

from typing import Literal, Optional, TypedDict, Union
'''


def python_type(kind: Any) -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, inner))}]".replace("'", '"')
    if origin is Omitted:
        return python_type(inner[0])
    if is_optional(kind):
        return f"Optional[{python_type(inner[0])}]"
    if origin is not None:
        return f"{origin.__name__}[{', '.join(map(python_type, inner))}]"
    if kind is Scalar:
        return "Union[str, int, bool, None]"
    return str(kind.type_name() if issubclass(kind, Struct) else kind.__name__)


def typed_dict(name: str, members: list[Member], total: bool = True) -> str:
    """As a call, since some members have the name of a keyword."""
    rows = "".join(f'    "{m.json_name}": {python_type(m.type)},\n' for m in members)
    return f'{name} = TypedDict("{name}", {{\n{rows}}}{"" if total else ", total=False"})\n'


def definition(name: str, members: list[Member]) -> str:
    always = [member for member in members if not member.is_omitted]
    omitted = [member for member in members if member.is_omitted]
    if not omitted:
        return typed_dict(name, always)
    return (
        typed_dict(f"_{name}Always", always)
        + typed_dict(f"_{name}Omitted", omitted, total=False)
        + f"\n\nclass {name}(_{name}Always, _{name}Omitted):\n    pass\n"
    )


def python_files() -> dict[str, str]:
    from keys import Capabilities  # only now, since the order of declaration is that of --help

    partial = {o.Result for o in OPERATIONS if o.in_library and not o.is_file_format}
    definitions = [
        definition(r.type_name(), r.members() + (Shortfalls.members() if r in partial else []))
        for r in RECORDS
    ]
    # getHardwareCaps() gives all sections but this one.
    sections = [member for member in Capabilities.members() if member.name != "toolchain_caps"]
    definitions.append(definition("HardwareCaps", sections))
    return {"libcaps/python/libcaps/results.py": "\n\n".join([INTRODUCTION, *definitions])}
