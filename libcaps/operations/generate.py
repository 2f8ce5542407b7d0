#!/usr/bin/env python3
"""Write all that follows from the declarations in this folder.

usage: generate.py                  the schemas, Varlink, the bindings' types and the manual's table
       generate.py --into FOLDER    the same under another root
       generate.py --cpp FOLDER     the C++, as the build does
"""

import argparse
import importlib
from pathlib import Path

from write_cpp import cpp_files
from write_header import header_files
from write_manual import manual_files
from write_python import python_files
from write_schemas import schema_files
from write_varlink import varlink_files

# In the order in which `capsctl --help` lists their commands.
DECLARATIONS = "keys instructions compiler chips binaries devices drift service fleet".split()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).resolve().parents[2])
    parser.add_argument("--cpp", type=Path)
    options = parser.parse_args()
    for module in DECLARATIONS:
        importlib.import_module(module)
    if options.cpp:
        files = cpp_files()
    else:
        files = {**schema_files(), **varlink_files(), **python_files(), **manual_files()}
        files.update(header_files())
    for name, text in files.items():
        path = (options.cpp or options.into) / name
        # An untouched file spares the build a recompilation.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main()
