"""The C ABI, through ctypes, which lets go of the GIL during each call."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

from ._errors import BadInput, error_for
from ._location import LIBRARY_PLACES

NO_CACHE = 1
_ENCODING = sys.getfilesystemencoding()


class Kernel(ctypes.Structure):
    _fields_ = [(name, c_uint32) for name in "vgprs agprs sgprs lds workgroup wave".split()]


class OccupancyResult(ctypes.Structure):
    _fields_ = [("waves_per_simd", c_uint32), ("workgroups", c_uint32), ("limited_by", c_char_p)]


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("flags", c_uint32),
        ("timeout_ms", c_uint32),
        ("cache_dir", c_char_p),
        ("socket", c_char_p),
    ]


class ToolchainInfo(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("path", c_char_p),
        ("fingerprint", c_char_p),
        ("is_cacheable", c_int),
    ]


class KeyInfo(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("section", c_char_p),
        ("meaning", c_char_p),
        ("bare_meaning", c_char_p),
        ("caveat", c_char_p),
    ]


def _load() -> ctypes.CDLL:
    package = os.path.dirname(os.path.realpath(__file__))
    paths = [os.path.join(package, place) for place in LIBRARY_PLACES]
    loaded = ctypes.CDLL(next((path for path in paths if os.path.exists(path)), paths[0]))
    out = POINTER(c_void_p)
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "caps_last_error": (c_char_p, []),
        "caps_status_name": (c_char_p, [c_int]),
        "caps_version": (c_char_p, []),
        "caps_open_with": (c_int, [c_char_p, POINTER(Options), out]),
        "caps_open_snapshot": (c_int, [c_char_p, out]),
        "caps_is_current": (c_int, [c_void_p]),
        "caps_describe": (c_int, [c_void_p, POINTER(ToolchainInfo)]),
        "caps_close": (None, [c_void_p]),
        "caps_find_target": (c_int, [c_void_p, c_char_p, out]),
        "caps_get": (c_int, [c_void_p, c_char_p, POINTER(c_int64)]),
        "caps_key_count": (c_size_t, []),
        "caps_key_at": (c_int, [c_size_t, POINTER(KeyInfo)]),
        "caps_try_assemble": (c_int, [c_void_p, c_char_p, c_char_p, c_int, POINTER(c_int)]),
        "caps_occupancy": (c_int, [c_char_p, POINTER(Kernel), POINTER(OccupancyResult)]),
        "caps_call": (c_int, [c_void_p, c_char_p, c_char_p, out]),
        "caps_value_json": (c_void_p, [c_void_p]),
        "caps_value_free": (None, [c_void_p]),
        "free": (None, [c_void_p]),
    }
    for name, (result, parameters) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


def check(status: int, result: Any = None) -> None:
    if status != 0:
        message = library.caps_last_error().decode(errors="replace")
        raise error_for(library.caps_status_name(status).decode(), message, result)


def c_string(text: str) -> bytes:
    if "\0" in text:
        raise BadInput(f"{text[:100]!r} holds a NUL", "BadInput")
    return text.encode(_ENCODING, "surrogateescape")  # as os.fsencode, in half the time


def call(handle: c_void_p | None, operation: str, arguments: dict[str, Any]) -> Any:
    value = c_void_p()
    request = json.dumps(arguments, default=os.fspath).encode()
    status = library.caps_call(handle, c_string(operation), request, byref(value))
    text = library.caps_value_json(value)
    try:
        if text is None:
            raise MemoryError
        result = json.loads(ctypes.string_at(text))
    finally:
        library.free(text)
        library.caps_value_free(value)
    check(status, result)
    return result
