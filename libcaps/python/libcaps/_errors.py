from __future__ import annotations

import sys
from collections.abc import Iterable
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


class CapsWarning(UserWarning):
    """A note on an answer that is right, such as the members of a family that were left out."""


def warn(notes: Iterable[str]) -> None:
    """Reports each note at the line that called into this package."""
    for note in notes:
        import warnings

        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(note, CapsWarning, stacklevel=level)


def error_for(status: str, message: str, result: Any = None) -> CapsError:
    return {"BadInput": BadInput, "Absent": Absent}.get(status, NoAnswer)(message, status, result)
