"""The life of a C handle: who frees it, and how another process comes by the same toolchain."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from ctypes import byref, c_void_p, sizeof
from typing import Any, NamedTuple

from ._errors import CapsError, NoAnswer
from ._native import NO_CACHE, Options, ToolchainInfo, c_string, call, check, library

_MOST_RECEIVED = 4


class Handle(c_void_p):
    """Freed with its last reference. Each call holds one, so none can lose its handle midway."""

    # The function is bound here because the module's names may be gone when the interpreter ends.
    def __del__(self, close: Callable[[int | None], None] = library.caps_close) -> None:
        address, self.value = self.value, None
        close(address)


class SnapshotHandle(Handle):
    """Left open when the interpreter ends: it has nothing to save, and its file may be gone."""

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not is_finalizing():
            super().__del__()


class Settings(NamedTuple):
    """The arguments of Toolchain()."""

    name: str | None
    is_snapshot: bool
    cache: bool
    timeout_ms: int
    cache_dir: str | None
    socket: str | None


class Origin(NamedTuple):
    """What a pickle holds: enough to open the same files, and to tell that they are the same."""

    settings: Settings
    path: str
    identity: str


def absolute(path: str) -> str:
    """Unlike os.path.abspath, it leaves `link/..` for the kernel to follow."""
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


class Opened:
    """An open toolchain or snapshot, shared by the copies of a Toolchain."""

    # These references keep the handles out of garbage cycles, whose finalizers run in any order:
    # one of the user's may still ask a question. The module weakref would slow the import.
    _pinned: dict[int, Handle] = {}

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.handle = SnapshotHandle() if settings.is_snapshot else Handle()
        self.sections: dict[str, Any] = {}
        name, cache_dir, socket = (
            None if text is None else c_string(text)
            for text in (settings.name, settings.cache_dir, settings.socket)
        )
        if settings.is_snapshot:
            check(library.caps_open_snapshot(name, byref(self.handle)))
        else:
            flags = 0 if settings.cache else NO_CACHE
            options = Options(sizeof(Options), flags, settings.timeout_ms, cache_dir, socket)
            check(library.caps_open_with(name, byref(options), byref(self.handle)))
        self._pinned[id(self)] = self.handle
        info = self.info()
        self.path = absolute(os.fsdecode(info.path))
        self._identity: str = (info.fingerprint or b"").decode()

    def __del__(self) -> None:
        self._pinned.pop(id(self), None)

    def info(self) -> ToolchainInfo:
        info = ToolchainInfo(sizeof(ToolchainInfo))
        check(library.caps_describe(self.handle, byref(info)))
        return info

    def is_current(self) -> bool:
        return bool(library.caps_is_current(self.handle))

    def described(self) -> dict[str, str]:
        """What each answer says of the toolchain."""
        return dict(call(self.handle, "Targets", {})["toolchain"])

    def origin(self) -> Origin:
        # A snapshot has no fingerprint. Its id is a digest of all of it, so it is made on demand.
        self._identity = self._identity or self.described()["id"]
        return Origin(self.settings, self.path, self._identity)


# A pool unpickles a toolchain for each task, which would otherwise start a worker each time.
_received: dict[Origin, Opened] = {}


def reopen(origin: Origin) -> Opened:
    """The same files, whatever the folder and the variables of this process. Raises NoAnswer."""
    opened = _received.get(origin)
    if opened is None or not opened.is_current():
        opened = _find(origin)
        if len(_received) >= _MOST_RECEIVED:
            _received.clear()
        _received[origin] = opened
    return opened


def _find(origin: Origin) -> Opened:
    # The name comes first, so that the answers go on naming a launcher such as hipcc.
    names = [] if origin.settings.is_snapshot else [origin.settings.name]
    for name in (*names, origin.path):
        try:
            opened = Opened(origin.settings._replace(name=name))
            if opened.origin().identity == origin.identity:
                return opened
            problem = "its files have changed"
        except CapsError as error:
            problem = str(error)
    raise NoAnswer(f"{origin.path} is not as it was when opened: {problem}", "ToolchainChanged")
