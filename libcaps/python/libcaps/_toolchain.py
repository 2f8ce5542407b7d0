from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_int, c_int64, c_void_p
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, overload

from ._errors import BadInput, NoAnswer, warn
from ._native import c_string, call, check, library
from ._opened import Opened, Origin, Settings, absolute, reopen

if TYPE_CHECKING:
    from . import results

Target = Union[str, Sequence[int]]
Targets = Union[Target, Iterable[Target]]
Path = Union[str, "os.PathLike[str]"]
Defsyms = Union[Mapping[str, int], Sequence[str]]
Self = TypeVar("Self", bound="Toolchain")

_ROCISA_SECTIONS = ("asmCaps.", "archCaps.", "regCaps.", "asmBugs.")


def target_text(target: Target) -> str:
    return target if isinstance(target, str) else f"[{','.join(map(str, target))}]"


def target_list(targets: Targets) -> list[Target]:
    items: list[Any] = [targets] if isinstance(targets, str) else list(targets)
    return [items] if items and isinstance(items[0], int) else items


def target_texts(targets: Targets) -> list[str]:
    return [target_text(target) for target in target_list(targets)]


def _assembler_options(
    name: Path | None, include_dirs: Sequence[Path], defsyms: Defsyms, features: Sequence[str]
) -> dict[str, Any]:
    if isinstance(defsyms, Mapping):
        defsyms = [f"{symbol}={value}" for symbol, value in defsyms.items()]
    return {"name": name, "includeDirs": include_dirs, "defsyms": defsyms, "features": features}


def rocisa_gaps(shown: results.ShowResult, names: Iterable[str]) -> str:
    """Says which of the targets lack values in rocisa's four maps; empty if none does.

    A generic target does not count: it rightly lacks the keys on which its members differ.
    """
    gaps = []
    for name in names:
        keys = [key for key in shown["notKnown"].get(name, ()) if key.startswith(_ROCISA_SECTIONS)]
        if keys and "-generic" not in name:
            gaps.append(f"{name} ({len(keys)} keys, such as {keys[0]})")
    return f"rocisa's values are not known for {', '.join(gaps)}; see show()" if gaps else ""


def _part(result: Any, member: str) -> Any:
    """A part of a result has no place for its notes, so they become Python's warnings."""
    if "warnings" in result:
        warn(result["warnings"])
    return result[member]


def _only(result: Any) -> Any:
    if len(result["targets"]) != 1:
        raise BadInput(f"name one target, not {', '.join(result['targets'])}", "BadInput")
    return next(iter(_part(result, "targets").values()))


def _milliseconds(timeout: float | None) -> int:
    if timeout is not None and not 0 < timeout < 1e6:
        raise BadInput(f"the timeout is {timeout}, not a number of seconds", "BadInput")
    return 0 if timeout is None else max(1, round(timeout * 1000))


class Toolchain:
    """One toolchain, as its files were when it was opened; or a snapshot.

    `timeout` (in seconds), `cache_dir` and `socket` take the place of CAPS_TIMEOUT, CAPS_CACHE_DIR
    and CAPS_SOCKET. A method that returns a whole result gives what the capsctl command of its
    name prints with --json.

    A copy shares the worker, and is closed separately. A pickle stands for the same files: it
    opens them on first use, and raises NoAnswer then if they have changed.
    """

    # None once it is closed, and an Origin from being unpickled until it is first used.
    _state: Opened | Origin | None = None

    def __init__(
        self,
        name: Path | None = None,
        *,
        cache: bool = True,
        snapshot: Path | None = None,
        timeout: float | None = None,
        cache_dir: Path | None = None,
        socket: Path | None = None,
    ) -> None:
        named = name if snapshot is None else snapshot
        address = os.fspath(socket) if socket else None
        settings = Settings(
            name=None if named is None else os.fspath(named),
            is_snapshot=snapshot is not None,
            cache=bool(cache),
            timeout_ms=_milliseconds(timeout),
            cache_dir=absolute(os.fspath(cache_dir)) if cache_dir else None,
            socket=absolute(address) if address and address.lower() != "none" else address,
        )
        self._state = Opened(settings)

    def _unless_closed(self) -> Opened | Origin:
        state = self._state
        if state is None:
            raise BadInput("the toolchain is closed", "BadInput")
        return state

    def _opened(self) -> Opened:
        state = self._state
        if isinstance(state, Opened) and state.handle:
            return state
        # The interpreter's last collection may free a handle before a finalizer asks a question.
        state = self._unless_closed()
        opened = reopen(state.origin() if isinstance(state, Opened) else state)
        if self._state is state:
            self._state = opened
        return opened

    def close(self) -> None:
        """Later calls raise BadInput. Its worker stops when calls on other threads have ended."""
        self._state = None

    def __enter__(self: Self) -> Self:
        self._unless_closed()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self: Self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self: Self, memo: object) -> Self:
        return self.__copy__()

    # Unpickling opens nothing, since multiprocessing hangs on a task that fails to unpickle.
    def __getstate__(self) -> dict[str, Any]:
        state = self._unless_closed()
        return {**vars(self), "_state": state.origin() if isinstance(state, Opened) else state}

    def __repr__(self) -> str:
        state = self._state
        if state is None:
            return "<libcaps.Toolchain, closed>"
        keyword = "snapshot=" if state.settings.is_snapshot else ""
        cache = "" if state.settings.cache else ", cache=False"
        return f"libcaps.Toolchain({keyword}{state.path!r}{cache})"

    @property
    def path(self) -> str:
        """The library or program that does the work, or the snapshot's file."""
        return self._unless_closed().path

    @property
    def version(self) -> str:
        """The version that each answer gives for the toolchain."""
        return self._opened().described()["version"]

    def is_current(self) -> bool:
        """Whether opening it again would find the same files."""
        try:
            return bool(library.caps_is_current(self._opened().handle))
        except NoAnswer:
            return False

    def call(self, operation: str, **arguments: Any) -> Any:
        """Any operation, with its arguments named as in JSON."""
        return call(self._opened().handle, operation, arguments)

    def get(self, target: Target, key: str) -> int:
        """A bare key gives the fact that it names, and "section.key" gives rocisa's value."""
        handle = self._opened().handle  # `found` belongs to it
        found, value = c_void_p(), c_int64()
        check(library.caps_find_target(handle, c_string(target_text(target)), byref(found)))
        check(library.caps_get(found, c_string(key), byref(value)))
        return value.value

    def caps(self, target: Target) -> results.Capabilities:
        """rocisa's four maps, toolchainCaps and hardware, as new dicts."""
        opened, text = self._opened(), target_text(target)
        sections = opened.sections.get(text)
        if sections is None:
            shown = call(opened.handle, "Show", {"targets": text})
            sections = _only(shown)
            if gaps := rocisa_gaps(shown, shown["targets"]):
                raise NoAnswer(gaps, "NotKnown", shown)
            if opened.info().is_cacheable and "native" not in text.lower():
                opened.sections[text] = sections
        copies: Any = {section: keys.copy() for section, keys in sections.items()}
        capabilities: results.Capabilities = copies
        return capabilities

    def try_assemble(self, source: str, target: Target, wave: int = 0) -> bool:
        # A C string would end at the NUL, and ctypes would wrap a large number.
        if "\0" in source or wave not in (0, 32, 64):
            return bool(_only(self.assemble(target, source=source, wave=wave))[0]["accepted"])
        handle, accepted = self._opened().handle, c_int()
        name, text = c_string(target_text(target)), c_string(source)
        check(library.caps_try_assemble(handle, name, text, wave, byref(accepted)))
        return bool(accepted.value)

    def has(self, target: Target, mnemonic: str, *, wave: int = 0) -> bool:
        """Of an instruction, or of a builtin, for which `wave` may matter."""
        answers = _only(
            self.call("Has", targets=target_text(target), mnemonics=mnemonic, wave=wave)
        )
        return all(answer["exists"] for answer in answers)

    def isa(self, target: Target, *patterns: str) -> list[str]:
        return list(_only(self.call("Isa", targets=target_text(target), patterns=patterns)))

    def builtins(self, target: Target, *patterns: str, wave: int = 0) -> list[str]:
        """Those whose call compiles to an object."""
        result = self.call("Builtins", targets=target_text(target), patterns=patterns, wave=wave)
        return list(_only(result))

    def macros(self, target: Target, *, wave: int = 0) -> dict[str, str]:
        """Those that HIP's device pass predefines."""
        return dict(_only(self.call("Macros", targets=target_text(target), wave=wave)))

    def flags(
        self, targets: Targets, flags: Sequence[str], *, wave: int = 0
    ) -> results.FlagsResult:
        """Judges each flag alone. One may hold several words, as "-mllvm -x=1" does."""
        result: results.FlagsResult = self.call(
            "Flags", targets=target_texts(targets), flags=flags, wave=wave
        )
        return result

    def compile(
        self,
        targets: Targets,
        source: str,
        flags: Sequence[str] = (),
        *,
        name: Path | None = None,
        wave: int = 0,
    ) -> results.CompileResult:
        """Whether HIP source, which is the file `name`, compiles to a device object."""
        result: results.CompileResult = self.call(
            "Compile",
            targets=target_texts(targets),
            source=source,
            flags=flags,
            name=name,
            wave=wave,
        )
        return result

    def matrix(self, target: Target, dtype: str | None = None) -> list[results.MatrixInstruction]:
        return list(_only(self.call("Matrix", targets=target_text(target), dtype=dtype)))

    @overload
    def targets(
        self,
        targets: Targets = ...,
        having: Sequence[str] = ...,
        *,
        supported: bool = ...,
        wave: int = ...,
        format: None = ...,
    ) -> list[str]:
        """Canonical names, of those that have each key, mnemonic or builtin in `having`."""

    @overload
    def targets(
        self,
        targets: Targets = ...,
        having: Sequence[str] = ...,
        *,
        supported: bool = ...,
        wave: int = ...,
        format: Literal["flags", "cmake"],
    ) -> str:
        """The same, as --offload-arch flags or a CMake list."""

    def targets(
        self,
        targets: Targets = "all",
        having: Sequence[str] = (),
        *,
        supported: bool = False,
        wave: int = 0,
        format: str | None = None,
    ) -> list[str] | str:
        """Canonical names, of those that have each key, mnemonic or builtin in `having`.

        `supported` drops those that the toolchain lacks. With a `format`, the result is one text.
        """
        filters = {"with": having, "supported": supported, "wave": wave}
        result = self.call("Targets", targets=target_texts(targets), format=format, **filters)
        return str(_part(result, "text")) if format else list(_part(result, "targets"))

    def show(self, targets: Targets) -> results.ShowResult:
        result: results.ShowResult = self.call("Show", targets=target_texts(targets))
        return result

    def explain(self, target: Target, key: str, *, wave: int = 0) -> results.ExplainResult:
        result: results.ExplainResult = self.call(
            "Explain", target=target_text(target), key=key, wave=wave
        )
        return result

    def assemble(
        self,
        targets: Targets,
        lines: Sequence[str] | None = None,
        *,
        source: str | None = None,
        name: Path | None = None,
        wave: int = 0,
        instructions: bool = False,
        encoding: bool = False,
        verify: bool = False,
        include_dirs: Sequence[Path] = (),
        defsyms: Defsyms = (),
        features: Sequence[str] = (),
    ) -> results.AssembleResult:
        """Judges each of `lines` alone, or `source` as a whole, which is the file `name`."""
        result: results.AssembleResult = self.call(
            "Assemble",
            targets=target_texts(targets),
            lines=lines,
            source=source,
            wave=wave,
            instructions=instructions,
            encoding=encoding,
            verify=verify,
            **_assembler_options(name, include_dirs, defsyms, features),
        )
        return result

    def spell(
        self,
        source: str | Sequence[str],
        target: Target,
        written_for: Target | None = None,
        wave: int = 0,
        *,
        name: Path | None = None,
        include_dirs: Sequence[Path] = (),
        defsyms: Defsyms = (),
        features: Sequence[str] = (),
    ) -> results.SpellResult:
        """`source` is a text, or a list of lines."""
        arguments = {
            "source" if isinstance(source, str) else "lines": source,
            "target": target_text(target),
            "from": None if written_for is None else target_text(written_for),
            **_assembler_options(name, include_dirs, defsyms, features),
        }
        result: results.SpellResult = self.call("Spell", wave=wave, **arguments)
        return result

    def audit(self) -> results.AuditResult:
        result: results.AuditResult = self.call("Audit")
        return result

    def snapshot(
        self, targets: Targets, isa: bool = False, *, builtins: bool = False, macros: bool = False
    ) -> results.SnapshotResult:
        texts = target_texts(targets)
        result: results.SnapshotResult = self.call(
            "Snapshot", targets=texts, isa=isa, builtins=builtins, macros=macros
        )
        self.targets(texts)  # for its warnings, which the format of a snapshot cannot hold
        return result

    def check(
        self,
        baseline: Path,
        targets: Targets = (),
        update: bool = False,
        *,
        isa: bool = False,
        builtins: bool = False,
        macros: bool = False,
    ) -> results.CheckResult:
        result: results.CheckResult = self.call(
            "Check",
            baseline=baseline,
            targets=target_texts(targets),
            update=update,
            isa=isa,
            builtins=builtins,
            macros=macros,
        )
        return result

    def export(
        self,
        targets: Targets,
        format: Literal["header", "cmake", "html"],
        *,
        having: Sequence[str] = (),
    ) -> str:
        """Each name in `having` is defined too, as 1 or 0."""
        arguments = {"targets": target_texts(targets), "format": format, "with": having}
        return str(_part(self.call("Export", **arguments), "text"))
