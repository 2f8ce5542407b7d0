"""`inspect`, `runs` and `kernels` on the libraries in the root that `scripts/test rocm` makes."""

import sys
import zipfile
from pathlib import Path

from harness import CAPSCTL, LIBRARIES, ROOT, link
from measure import PROGRAMS, comparison, faster, processes, row, table, within
from memory import peak_anonymous_megabytes

REAL = ROOT / "build-rocm/root" / LIBRARIES.relative_to("/")
INFLATE = """
import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as wheel:
    for name in wheel.namelist():
        with wheel.open(name) as member:
            while member.read(1 << 18):
                pass
"""


def command(*words):
    return [CAPSCTL, "--no-cache", *words]


def one_library(library):
    # objdump writes every code object beside its input.
    objdump = ["llvm-objdump-22", "--offloading", link(Path("out/lib"), library)]
    readelf = ["sh", "-c", f"{' '.join(objdump)} && llvm-readelf-22 --notes out/*--gfx*"]
    quick = {"inspect": [], "runs": ["--no-follow", "--on", "gfx1100"]}
    *ours, by_script = processes(
        *(command(name, library, *options) for name, options in quick.items()),
        ["roc-obj-ls", library],
        runs=10,
    )
    by_objdump, by_readelf = processes(objdump, readelf, runs=3, rounds=1)
    for work, seconds in zip(("`inspect`", "`runs --no-follow`"), ours):
        faster(f"{work}, rocBLAS", seconds, "llvm-objdump --offloading", by_objdump, 100)
        faster(f"{work}, rocBLAS", seconds, "roc-obj-ls", by_script, 25)
    as_text, as_json = processes(command("kernels", library), command("kernels", "--json", library))
    faster("`kernels`, rocBLAS", as_text, "objdump, then llvm-readelf --notes", by_readelf, 20)
    faster("`kernels --json`, rocBLAS", as_json, "the same", by_readelf, 20)


def compressed_folder(folder):
    for name, depth, runs in (("inspect", "first", 10), ("kernels", "all", 2)):
        floor = [PROGRAMS / "unpack-floor", depth, *sorted(folder.glob("*co"))]
        ours, theirs = processes(command(name, folder), floor, runs=runs, rounds=2)
        within(f"`{name}`, hipBLASLt's folder", ours, "only unpacking", theirs, 2)


def wheel_of(library):
    with zipfile.ZipFile("a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(library, "torch/lib/librocblas.so")
    inflate = [sys.executable, "-c", INFLATE, "a.whl"]
    ours, theirs = processes(command("inspect", "a.whl"), inflate, runs=2, rounds=2)
    within("`inspect`, a wheel of rocBLAS", ours, "inflating it with zlib", theirs, 1.3)


def binaries():
    library, folder = (REAL / "librocblas.so.4").resolve(), REAL / "hipblaslt/library"
    if not library.exists():
        print("\nThe figures for binaries need the libraries that `scripts/test rocm` installs.")
        return
    comparison("Binaries")
    one_library(library)
    compressed_folder(folder)
    wheel_of(library)
    table("Peak memory of capsctl and its reader, without mapped files", "work", "MB", "limit")
    for name, path in (("rocBLAS", library), ("hipBLASLt", folder), ("a wheel", "a.whl")):
        peak = peak_anonymous_megabytes(*command("kernels", "--json", path))
        row(f"`kernels --json`, {name}", f"{peak:.0f}", 300)
