from __future__ import annotations

from typing import Any


class CapsError(Exception):
    """`status` names the cause as the C API does. `result` holds any answers that did succeed."""

    def __init__(self, message: str, status: str = "", result: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.result = result


class BadInput(CapsError, ValueError):
    """Not a target, not a key, or a kernel that cannot launch."""


class Absent(CapsError, LookupError):
    """The target has no such key, which is not the same as 0."""


class NoAnswer(CapsError, RuntimeError):
    """No toolchain, a target that it lacks, a crash or a time-out: never to be read as "no"."""


def error_for(status: str, message: str, result: Any = None) -> CapsError:
    return {"BadInput": BadInput, "Absent": Absent}.get(status, NoAnswer)(message, status, result)
