"""The device code in binaries. None of these needs a toolchain."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from ._native import call
from ._toolchain import Path, Targets, target_texts

if TYPE_CHECKING:
    from . import results


def _path_list(paths: Path | Iterable[Path]) -> list[Path]:
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)


def inspect(paths: Path | Iterable[Path]) -> results.InspectResult:
    """The targets that files or folders have code for."""
    result: results.InspectResult = call(None, "Inspect", {"paths": _path_list(paths)})
    return result


def runs(
    paths: Path | Iterable[Path], on: Targets = "native", *, no_follow: bool = False
) -> results.RunsResult:
    """Whether they run on each of some GPUs. Raises NoAnswer where that cannot be told."""
    arguments = {"paths": _path_list(paths), "on": target_texts(on), "noFollow": no_follow}
    result: results.RunsResult = call(None, "Runs", arguments)
    return result


def kernels(
    paths: Path | Iterable[Path],
    on: Targets = (),
    *,
    name: str | Iterable[str] = (),
    spills: bool = False,
    sort: Literal["name", "vgprs", "sgprs", "lds", "scratch", "spills", "waves"] | None = None,
    workgroup: int = 0,
) -> results.KernelsResult:
    """Every kernel, or those that the GPUs `on` would load."""
    arguments = {
        "paths": _path_list(paths),
        "on": target_texts(on),
        "name": [name] if isinstance(name, str) else list(name),
        "spills": spills,
        "sort": sort,
        "workgroup": workgroup,
    }
    result: results.KernelsResult = call(None, "Kernels", arguments)
    return result
