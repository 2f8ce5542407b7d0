"""Patches a kernel generator as soon as it has been imported.

Every Python under `python -m libcaps.tensile` runs this at start-up, whatever its version. So it
imports nothing until a generator appears, and its annotations are strings.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_COMMON = "Tensile.Common"
_SINGLETONS = ("Tensile.TensileInstructions.Base", "rocisa")


def _import_libcaps() -> None:
    """Imports the package around this file, which need not be on this interpreter's path."""
    from importlib.util import module_from_spec, spec_from_file_location

    if "libcaps" not in sys.modules:
        path = os.path.join(os.path.dirname(_FOLDER), "__init__.py")
        spec: "Any" = spec_from_file_location("libcaps", path)
        sys.modules["libcaps"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["libcaps"])


def _patch(module: "ModuleType") -> None:
    _import_libcaps()
    if module.__name__ != _COMMON:
        from libcaps import rocisa

        rocisa.install()
    elif not hasattr(module, "TensileInstructions") and not hasattr(module, "__path__"):
        from libcaps import tensile  # TensileLite's Common has one of those, and does not probe

        tensile.install()


class _Loader:
    """Stands in front of a module's own loader until the module runs."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._loader: "Any" = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _patch(module)


class _Finder:
    watches_generators = True

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        if name != _COMMON and name not in _SINGLETONS:
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec: "Any" = finder.find_spec(name, path, target)
                if spec is not None:
                    if spec.loader is not None:  # a bare folder of that name has none
                        spec.loader = _Loader(spec)
                    return spec
        return None


def watch_imports() -> None:
    if not any(hasattr(finder, "watches_generators") for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def _run_hidden_sitecustomize() -> None:
    """The user or the distribution may have a module of this name too."""
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    watch_imports()
    _run_hidden_sitecustomize()
