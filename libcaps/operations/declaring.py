"""The words in which operations and their results are declared, as annotated Python classes.

Names are in snake_case, as in C++, and become camelCase in JSON. A member's type is one of:

    str, int, float, bool, list[T], dict[str, T], or a Record
    Literal["a", "b"]   a text that is one of these
    Scalar              a text, a number, a flag or null
    Optional[T]         may be null
    Omitted[T]          left out where it does not apply
"""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Literal, Optional, TypeVar, get_args, get_origin

T = TypeVar("T")


class Omitted(Generic[T]):
    pass


class Scalar:
    pass


@dataclass(frozen=True)
class Member:
    help: str = ""
    usage: str = ""  # on the command line: "--wave", "TARGET" or "LINE..."; empty if not there
    required: bool = False
    local: bool = False  # it names a file or starts a program, so the daemon refuses it
    file: bool = False  # on the command line it names a file, whose content is the value
    display: bool = False  # it only changes what capsctl prints
    added: bool = False  # 0.1.0 leaves it out, and it is then read as empty
    name: str = ""
    type: Any = None

    @property
    def json_name(self) -> str:
        return re.sub("_(.)", lambda match: match[1].upper(), self.name)

    @property
    def is_omitted(self) -> bool:
        return get_origin(self.type) is Omitted

    @property
    def choices(self) -> tuple[str, ...]:
        kind = without_wrappers(self.type)
        return get_args(kind) if get_origin(kind) is Literal else ()


def about(help: str, added: bool = False) -> Any:
    return Member(help, added=added)


def argument(usage: str, help: str, **flags: Any) -> Any:
    return Member(help, usage, **flags)


def is_optional(kind: Any) -> bool:
    return type(None) in get_args(kind)


def without_wrappers(kind: Any) -> Any:
    while get_origin(kind) is Omitted or is_optional(kind):
        kind = get_args(kind)[0]
    return kind


class Struct:
    @classmethod
    def type_name(cls) -> str:
        """ShowResult for the class Result inside Show."""
        return cls.__qualname__.replace(".", "")

    @classmethod
    def own_members(cls) -> list[Member]:
        return [
            replace(vars(cls).get(name, Member()), name=name.rstrip("_"), type=kind)
            for name, kind in cls.__annotations__.items()
        ]

    @classmethod
    def base(cls) -> Optional[type["Struct"]]:
        parent = cls.__bases__[0]
        return parent if issubclass(parent, Struct) and parent.__module__ != __name__ else None

    @classmethod
    def members(cls) -> list[Member]:
        base = cls.base()
        return (base.members() if base else []) + cls.own_members()

    def __init_subclass__(cls) -> None:
        cls.__annotations__ = vars(cls).get("__annotations__", {})


# The headings of capsctl's help.
STAGES = {
    "compile": "what the compiler takes for a target",
    "assemble": "what the assembler takes",
    "tune": "what the chip has",
    "ship": "whether a binary runs on a GPU",
    "place": "which GPUs a process, host or farm has",
    "maintain": "toolchains, their drift, and libcaps's own health",
}

RECORDS: list[type["Record"]] = []
REQUESTS: list[type["Arguments"]] = []
OPERATIONS: list[type["Operation"]] = []


class Record(Struct):
    """A result, or a part of one. A `stored` one is also read back from JSON."""

    is_stored = False

    def __init_subclass__(cls, stored: bool = False) -> None:
        super().__init_subclass__()
        cls.is_stored = stored
        RECORDS.append(cls)


class Arguments(Struct):
    """One that is not given is empty, false or 0, or unset if it is Optional."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        REQUESTS.append(cls)


class Operation:
    """Its docstring is its help. It holds a class Request and a class Result."""

    Request: ClassVar[type[Arguments]]
    Result: ClassVar[type[Record]]

    command = ""  # capsctl's name for it
    stage: ClassVar[str]  # a key of STAGES, if it has a command
    method = ""  # its name for callers, if that is not the class's
    no = ""  # when capsctl exits with 1
    in_library = True  # otherwise capsctl or capsd has the function
    served = True  # by the daemon
    takes_toolchain = True
    reads_driver = False  # so it may stall, and its answer may differ each time
    is_file_format = False  # so its JSON never holds errors or warnings

    def __init_subclass__(cls) -> None:
        cls.method = cls.method or cls.__name__
        OPERATIONS.append(cls)

    @classmethod
    def function(cls) -> str:
        return re.sub("(?<!^)([A-Z])", r"_\1", cls.__name__).lower()

    @classmethod
    def summary(cls) -> str:
        return str(cls.__doc__).partition("\n")[0]

    @classmethod
    def parameters(cls) -> list[Member]:
        """Those that a program can pass."""
        return [member for member in cls.Request.members() if not member.display]
