"""Recognises and replaces the function through which a generator launches its assembler.

Only the launches are replaced. The generator still picks the sources and works out its own keys,
so a version with other keys or rules keeps them.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from . import CapsError
from ._verdicts import Isa, isa_of, processor_name, verdicts_of

_SAMPLE_ASSEMBLER = "/nonexistent/assembler"
_SAMPLE_SOURCE = "s_nop 0"


class UnknownGenerator(CapsError):
    """The generator is missing, or is a version that libcaps cannot stand in for."""

    def __init__(self, message: str, status: str = "UnknownGenerator", result: Any = None) -> None:
        super().__init__(message, status, result)


def unrecognised(module: ModuleType, reason: str) -> UnknownGenerator:
    place = getattr(module, "__file__", None) or module.__name__
    return UnknownGenerator(
        f"libcaps does not recognise this version of {module.__name__.partition('.')[0]} "
        f"({place}), and has left it unchanged: {reason}"
    )


def import_if_present(name: str) -> ModuleType | None:
    """An import that fails inside the module is the user's to see."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise


def is_ours(function: object) -> bool:
    return str(getattr(function, "__module__", "")).startswith(f"{__package__}.")


def check_launcher(module: ModuleType, name: str, parameters: Sequence[str], caller: str) -> None:
    """Raises UnknownGenerator unless `caller` probes through `name`, and that asks what we do."""
    function = getattr(module, name, None)
    if not isinstance(function, FunctionType):
        raise unrecognised(module, f"it has no function {name}")
    code = function.__code__
    if code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] != tuple(parameters):
        raise unrecognised(module, f"{name} does not take ({', '.join(parameters)})")
    calling = getattr(module, caller, None)
    calling = getattr(calling, "__wrapped__", calling)
    if not isinstance(calling, FunctionType) or name not in calling.__code__.co_names:
        raise unrecognised(module, f"it has no function {caller} that calls {name}")
    for isa in ((9, 0, 10), (10, 3, 0), (11, 0, 0), (12, 0, 0)):
        for status, output in ((0, b""), (1, b""), (0, b"warning")):
            try:
                launches, verdict = _rehearse(function, parameters, isa, status, output)
            except Exception as error:
                raise unrecognised(module, f"{name} failed in a dry run: {error!r}") from error
            if launches != [(_usual_command(isa), _SAMPLE_SOURCE.encode())]:
                commands = [command for command, _ in launches]
                raise unrecognised(module, f"{name} launches {commands}, not {_usual_command(isa)}")
            if verdict is not (status == 0 and not output):
                raise unrecognised(module, f"{name} reads the assembler's reply in another way")


def _usual_command(isa: Isa) -> list[str]:
    target = ["-target", "amdgcn-amdhsa", f"-mcpu={processor_name(isa)}"]
    wave = ["-mwavefrontsize64"] if isa[0] >= 10 else []
    return [_SAMPLE_ASSEMBLER, "-x", "assembler", *target, *wave, "-"]


def _rehearse(
    function: FunctionType, parameters: Sequence[str], isa: Isa, status: int, output: bytes
) -> tuple[list[tuple[list[str], bytes]], object]:
    """Runs a copy of the function whose `subprocess` only notes what it is asked to launch."""
    launches = []

    def run(command: Sequence[str], input: bytes, **streams: object) -> SimpleNamespace:
        launches.append((list(command), input))
        return SimpleNamespace(returncode=status, stdout=output)

    settings = function.__globals__.get("globalParameters", {})
    names = {
        **function.__globals__,
        "subprocess": SimpleNamespace(run=run, PIPE=None, STDOUT=None),
        "globalParameters": {**settings, "AssemblerPath": _SAMPLE_ASSEMBLER, "PrintLevel": 0},
    }
    copy: Callable[..., object] = FunctionType(function.__code__, names)
    samples = {
        "isaVersion": isa,
        "assemblerPath": _SAMPLE_ASSEMBLER,
        "asmString": _SAMPLE_SOURCE,
        "debug": False,
    }
    return launches, copy(*(samples[parameter] for parameter in parameters))


def try_assembler(version: Sequence[int], assembler: str, source: str) -> bool:
    """What the generator's own launch would have said."""
    isa = isa_of(version)
    # Each target's row starts with the empty source, so the files are checked once for a row.
    verdicts = verdicts_of(assembler, recheck=not source)
    if not verdicts.has_probed(isa):
        settings = getattr(sys.modules.get("Tensile.Common"), "globalParameters", {})
        verdicts.probe([isa, *map(isa_of, settings.get("SupportedISA", ()))])
    return verdicts.accepts(isa, source)
