"""Runs a program so that each Tensile or TensileLite in it, or in its children, asks libcaps."""

from __future__ import annotations

import os
import runpy
import sys
from typing import NoReturn

from . import CapsError
from ._startup import sitecustomize

_USAGE = """usage: python -m {name} PROGRAM [ARGUMENT...]
       python -m {name} -m MODULE [ARGUMENT...]

Runs the program so that Tensile and TensileLite ask libcaps what their assembler accepts, in every
Python process that it starts. PROGRAM is a Python script or any other command, such as make."""


def main(name: str) -> None:
    words = sys.argv[1:]
    if words[:1] in (["-h"], ["--help"]):
        print(_USAGE.format(name=name))
        return
    is_module = words[:1] == ["-m"]
    command = words[1:] if is_module else words
    if not command or command[0].startswith("-"):
        _fail(_USAGE.format(name=name), 2)

    # A fresh interpreter, such as a worker of joblib, imports sitecustomize from this folder.
    folder = os.path.dirname(os.path.abspath(sitecustomize.__file__))
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join([folder, inherited] if inherited else [folder])
    sitecustomize.watch_imports()

    sys.argv = command
    try:
        if is_module:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        else:
            _run_program(name, command)
    except CapsError as error:
        _fail(f"{name}: {error}", 2 if error.status in ("BadInput", "UnknownGenerator") else 3)


def _run_program(name: str, command: list[str]) -> None:
    program = _find(command[0])
    try:
        with open(program, "rb") as file:
            start = file.readline(200)
        is_python = start.startswith(b"#!") and b"python" in start
        if not (is_python or program.endswith(".py")) and os.access(program, os.X_OK):
            _execute(program, command)
    except OSError as error:
        _fail(f"{name}: cannot run {command[0]!r}: {error.strerror}", 2)
    # A script runs in this interpreter, which saves starting another.
    sys.argv[0] = program
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = os.path.dirname(os.path.realpath(program))
    runpy.run_path(os.path.join(os.getcwd(), program), run_name="__main__")


def _find(program: str) -> str:
    """A file in this folder comes first, as it does for Python."""
    if os.path.isfile(program):
        return program
    import shutil  # it takes milliseconds to import, and is seldom needed

    return shutil.which(program) or program


def _execute(program: str, command: list[str]) -> NoReturn:
    import signal

    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, command)


def _fail(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
