"""Debian sid's rocBLAS, hipBLASLt and ggml, against LLVM's tools and comgr's own look-up."""

import ctypes
import itertools
import json
import re
from collections import Counter
from pathlib import Path

import pytest
import samples
from harness import CAPSCTL, LIBRARIES, capsctl, link, result, run
from memory import peak_anonymous_megabytes

pytestmark = pytest.mark.rocm

ROCBLAS = LIBRARIES / "librocblas.so.4"
HIPBLASLT = LIBRARIES / "libhipblaslt.so.1"
GGML = LIBRARIES / "ggml/backends0/libggml-hip.so"
NOTE_KEYS = {
    "name": ".name",
    "usedVgprs": ".vgpr_count",
    "sgprs": ".sgpr_count",
    "scratchBytes": ".private_segment_fixed_size",
    "ldsBytes": ".group_segment_fixed_size",
}


def kernels(*arguments):
    """Not checked against the schema, which would take minutes."""
    return json.loads(capsctl("kernels", "--json", *arguments).stdout)["kernels"]


def by_readelf(paths):
    notes = run("llvm-readelf-21", "--notes", *paths, check=True).stdout
    columns = (
        re.findall(rf"^  [ -] {re.escape(key)}: +(\S+)$", notes, re.M) for key in NOTE_KEYS.values()
    )
    return Counter(zip(*columns))


def as_in_notes(found):
    return Counter(tuple(str(kernel[key]) for key in NOTE_KEYS) for kernel in found)


def verdicts(path, on, status):
    return result("runs", path, "--on", on, status=status)["targets"]


@pytest.mark.parametrize("library", [ROCBLAS, GGML], ids=lambda path: path.name)
def test_targets_and_kernels_are_those_that_llvms_tools_find(library):
    run("llvm-objdump-21", "--offloading", link(Path("out/lib"), library), check=True)
    extracted = list(Path("out").glob("*--gfx*"))
    expected = Counter(path.name.partition("--")[2] for path in extracted)
    found = result("inspect", library)["targets"]
    assert {target: entry["codeObjects"] for target, entry in found.items()} == expected
    assert len(extracted) > 500 and as_in_notes(kernels(library)) == by_readelf(extracted)
    run("rm", "-r", "out")


def test_the_kernels_of_both_folders_are_those_that_llvms_tools_find():
    plain = sorted(LIBRARIES.glob("rocblas/*/library/*gfx1030.*co"))
    assert len(plain) > 50 and as_in_notes(kernels(*plain)) == by_readelf(plain)
    packed = sorted(LIBRARIES.glob("hipblaslt/library/TensileLibrary*gfx1100.co"))
    for number, path in enumerate(packed):
        options = ["--type=o", "--unbundle", "--targets=hipv4-amdgcn-amd-amdhsa--gfx1100"]
        options += [f"--input={path}", f"--output={number}.co"]
        run("/usr/lib/llvm-21/bin/clang-offload-bundler", *options, check=True)
    assert len(packed) > 20 and as_in_notes(kernels(*packed)) == by_readelf(Path().glob("*.co"))


def test_the_offload_records_of_clang_23():
    content = samples.hip("gfx90a:xnack+ gfx1100", "-fgpu-rdc", compiler="clang-23")
    path = samples.put("a.o", content)
    assert b"\x10\xff\x10\xad\x02" in path.read_bytes()
    assert result("inspect", path)["targets"].keys() == {"gfx90a:xnack+", "gfx1100"}


class LookUp(ctypes.Structure):
    _fields_ = [("isa", ctypes.c_char_p), ("size", ctypes.c_size_t), ("offset", ctypes.c_uint64)]


def comgr_finds(bundle, gpu):
    """Asks as HIP does: for the GPU's id, then for that of its generic target."""
    comgr = ctypes.CDLL(str(LIBRARIES / "libamd_comgr.so.3"))
    generics = {"gfx90[06]": "9", "gfx942": "9-4", "gfx101.": "10-1", "gfx103.": "10-3"}
    generics |= {"gfx11..": "11", "gfx120.": "12"}
    ids = [gpu]
    ids += [re.sub(p, f"gfx{n}-generic", gpu) for p, n in generics.items() if re.match(p, gpu)]
    queries = (LookUp * len(ids))(*(LookUp(f"amdgcn-amd-amdhsa--{i}".encode()) for i in ids))
    data, fat_binary = ctypes.c_uint64(), 0x10
    assert comgr.amd_comgr_create_data(fat_binary, ctypes.byref(data)) == 0
    assert comgr.amd_comgr_set_data(data, ctypes.c_size_t(len(bundle)), bundle) == 0
    assert comgr.amd_comgr_lookup_code_object(data, queries, ctypes.c_size_t(len(ids))) == 0
    comgr.amd_comgr_release_data(data)
    return any(query.size for query in queries)


GPUS = ["gfx803", "gfx1030", "gfx1031", "gfx1100", "gfx1103", "gfx1151", "gfx1201"]
GPUS += [f"{name}:xnack{on}" for name in ("gfx900", "gfx1010", "gfx1012") for on in "+-"]
GPUS += [
    f"{name}:sramecc{ecc}:xnack{on}"
    for name, ecc, on in itertools.product(("gfx906", "gfx908", "gfx90a", "gfx942"), "+-", "+-")
]


def first_bundle(library):
    with open(library, "rb") as file:
        content = file.read(200 << 20)
    start = content.index(b"__CLANG_OFFLOAD_BUNDLE__")
    end = content.index(b"__CLANG_OFFLOAD_BUNDLE__", start + 1)
    return content[start:end]


@pytest.mark.parametrize(
    "source",
    [
        ROCBLAS,
        GGML,
        "gfx9-generic gfx10-1-generic gfx11-generic gfx9-4-generic",
        "gfx90a:xnack+ gfx908:sramecc- gfx906:sramecc+:xnack- gfx10-3-generic gfx900:xnack-",
    ],
    ids=str,
)
def test_the_choice_of_code_is_comgrs(source):
    if isinstance(source, Path):
        bundle = first_bundle(source)
    else:
        bundle = samples.hip(source, samples.DEVICE_ONLY, compiler="clang-21")
    found = verdicts(samples.put("a.co", bundle), ",".join(GPUS), 1)
    ours = {gpu: found[gpu]["runs"] for gpu in GPUS}
    assert ours == {gpu: comgr_finds(bundle, gpu) for gpu in GPUS} and any(ours.values())


def test_ggml_leads_through_rocblas_to_its_kernel_folder():
    found = verdicts(GGML, "gfx1030,gfx1031,gfx1201", 1)
    assert found["gfx1030"]["runs"] and found["gfx1031"]["override"]["version"] == "10.3.0"
    lacking = " ".join(file["path"] for file in found["gfx1031"]["lacking"])
    assert re.search("libggml-hip.* .*librocblas.* .*rocblas/.*/library", lacking)


def test_every_target_of_rocblas_has_a_whole_kernel_folder():
    capsctl("runs", ROCBLAS, "--on", ",".join(result("inspect", ROCBLAS)["targets"]))


def test_hipblaslt_lacks_only_its_transform_kernels():
    found = verdicts(HIPBLASLT, "gfx908,gfx90a,gfx1100,gfx1201", 1)
    assert found.pop("gfx908")["runs"]
    for verdict in found.values():
        assert [Path(f["path"]).name for f in verdict["lacking"]] == ["hipblasltTransform.hsaco"]


def test_some_kernels_of_rocblas_for_gfx1100_overflow_a_smaller_chip():
    assert verdicts(ROCBLAS, "gfx1103", 1)["gfx1103"]["override"]["version"] == "11.0.2"
    folder = sorted(LIBRARIES.glob("hipblaslt/library/*gfx1100.*"))
    (verdict,) = result("runs", *folder, "--on=gfx1102", status=1)["targets"].values()
    assert verdict["override"] is None and re.search(r"so for \d+ of", verdict["notes"][0])


@pytest.mark.parametrize("path", [ROCBLAS, LIBRARIES / "hipblaslt"], ids=lambda path: path.name)
def test_memory_stays_under_300_mb(path):
    assert 10 < peak_anonymous_megabytes(CAPSCTL, "kernels", "--json", path) < 300
