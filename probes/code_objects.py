"""Lay out code-objects.json as the tables of catalogue/code_objects.hpp."""

from pathlib import Path
from typing import Callable

from catalogue import load_json


def code_object_tables(
    folder: Path, array: Callable[[str, str, list[str]], str], text: Callable[[str], str]
) -> list[str]:
    """`array` defines a table from its rows, and `text` makes each Text."""
    facts = load_json(folder / "code-objects.json")
    machines = [f"{{{number}, {text(name)}}}" for number, name in facts["machines"].items()]
    needs = [
        f"{{{text(what)}, {version.replace('.', ', ')}}}" for what, version in facts["rocm"].items()
    ]
    folders = [
        f"{{{', '.join(text(row[part]) for part in ('library', 'folder', 'variable'))}}}"
        for row in facts["kernelFolders"]
    ]
    return [
        array("ElfMachine", "elf_machines", machines),
        array("RocmNeed", "rocm_needs", needs),
        array("KernelFolder", "kernel_folders", folders),
        f"constinit const Text k_double_vgpr_blocks{text(facts['doubleVgprBlocks'])};",
        f"constinit const uint32_t k_least_generic_version = {facts['leastGenericVersion']};\n",
    ]
