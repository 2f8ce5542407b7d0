from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Sequence
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any, Union

from ._errors import BadInput
from ._native import NO_CACHE, c_string, call, check, library

Target = Union[str, Sequence[int]]
Targets = Union[Target, Iterable[Target]]
Path = Union[str, "os.PathLike[str]"]
Result = dict[str, Any]


def target_text(target: Target) -> str:
    return target if isinstance(target, str) else f"[{','.join(map(str, target))}]"


def target_list(targets: Targets) -> list[Target]:
    items: list[Any] = [targets] if isinstance(targets, str) else list(targets)
    return [items] if items and isinstance(items[0], int) else items


def _texts(targets: Targets) -> list[str]:
    return [target_text(target) for target in target_list(targets)]


def _only(result: Result) -> Any:
    if len(result["targets"]) != 1:
        raise BadInput(f"name one target, not {', '.join(result['targets'])}", "BadInput")
    return next(iter(result["targets"].values()))


class Toolchain:
    """One toolchain, as its files were when it was opened; or a snapshot.

    A method that returns a Result gives what the capsctl command of its name prints with --json.
    """

    def __init__(
        self, name: Path | None = None, *, cache: bool = True, snapshot: Path | None = None
    ) -> None:
        self._handle = c_void_p()
        if snapshot is not None:
            check(library.caps_open_snapshot(c_string(os.fspath(snapshot)), byref(self._handle)))
        else:
            path = None if name is None else c_string(os.fspath(name))
            check(library.caps_open(path, 0 if cache else NO_CACHE, byref(self._handle)))
        self._sections: dict[str, Result] = {}
        weakref.finalize(self, library.caps_close, self._handle)

    def is_current(self) -> bool:
        """Whether opening it again would find the same files."""
        return bool(library.caps_is_current(self._handle))

    def call(self, operation: str, **arguments: Any) -> Result:
        result: Result = call(self._handle, operation, arguments)
        return result

    def get(self, target: Target, key: str) -> int:
        found, value = c_void_p(), c_int64()
        check(library.caps_find_target(self._handle, c_string(target_text(target)), byref(found)))
        check(library.caps_get(found, c_string(key), byref(value)))
        return value.value

    def caps(self, target: Target) -> dict[str, dict[str, int]]:
        """asmCaps, archCaps, regCaps, asmBugs, toolchainCaps and hardware, as new dicts."""
        text = target_text(target)
        if text not in self._sections or "native" in text.lower():
            self._sections[text] = _only(self.show(text))
        return {section: dict(keys) for section, keys in self._sections[text].items()}

    def try_assemble(self, source: str, target: Target, wave: int = 0) -> bool:
        if "\0" in source:  # a C string would end there
            return bool(_only(self.assemble(target, source=source, wave=wave))[0]["accepted"])
        accepted = c_int()
        name, text = c_string(target_text(target)), c_string(source)
        check(library.caps_try_assemble(self._handle, name, text, wave, byref(accepted)))
        return bool(accepted.value)

    def has(self, target: Target, mnemonic: str) -> bool:
        answers = _only(self.call("Has", targets=target_text(target), mnemonics=mnemonic))
        return all(answer["exists"] for answer in answers)

    def isa(self, target: Target, *patterns: str) -> list[str]:
        return list(_only(self.call("Isa", targets=target_text(target), patterns=patterns)))

    def matrix(self, target: Target, dtype: str | None = None) -> list[Result]:
        return list(_only(self.call("Matrix", targets=target_text(target), dtype=dtype)))

    def targets(self, targets: Targets = "all", having: Sequence[str] = ()) -> list[str]:
        """Canonical names, of those that have each key or mnemonic in `having`."""
        return list(self.call("Targets", targets=_texts(targets), **{"with": having})["targets"])

    def show(self, targets: Targets) -> Result:
        return self.call("Show", targets=_texts(targets))

    def explain(self, target: Target, key: str) -> Result:
        return self.call("Explain", target=target_text(target), key=key)

    def assemble(
        self, targets: Targets, lines: Sequence[str] | None = None, **options: Any
    ) -> Result:
        """The options are source, wave, instructions, encoding and verify."""
        return self.call("Assemble", targets=_texts(targets), lines=lines, **options)

    def spell(
        self, source: str, target: Target, written_for: Target | None = None, wave: int = 0
    ) -> Result:
        origin = {"from": None if written_for is None else target_text(written_for)}
        return self.call("Spell", target=target_text(target), source=source, wave=wave, **origin)

    def audit(self) -> Result:
        return self.call("Audit")

    def snapshot(self, targets: Targets, isa: bool = False) -> Result:
        return self.call("Snapshot", targets=_texts(targets), isa=isa)

    def check(self, baseline: Path, targets: Targets = (), update: bool = False) -> Result:
        return self.call("Check", baseline=baseline, targets=_texts(targets), update=update)

    def export(self, targets: Targets, format: str) -> str:
        return str(self.call("Export", targets=_texts(targets), format=format)["text"])
