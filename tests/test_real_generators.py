"""The real generators write the same kernels with and without libcaps. It takes some minutes.

CAPS_TENSILE names a checkout of ROCm/Tensile, and CAPS_TENSILELITE the folder tensilelite of a
ROCm/hipBLASLt from before rocisa. Both need Python's yaml, msgpack, joblib and packaging.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import PYTHON_PATH, link, run, script

pytestmark = pytest.mark.unsanitized

SCHEDULES = {
    "gfx908": "arcturus",
    "gfx90a": "aldebaran",
    "gfx942": "aquavanjaram942",
    "gfx1030": "navi21",
    "gfx1100": "navi31",
}
GEMM = {
    "OperationType": "GEMM",
    "TransposeA": 1,
    "TransposeB": 0,
    "ComplexConjugateA": False,
    "ComplexConjugateB": False,
    "Batched": True,
    "UseBeta": True,
    "TotalIndices": 4,
    "NumIndicesC": 3,
    "IndicesFree": [0, 1],
    "IndicesBatch": [2],
    "IndicesSummation": [3],
    "IndexAssignmentsA": [3, 0, 2],
    "IndexAssignmentsB": [3, 1, 2],
    "ComputeDataType": 0,
    "ActivationComputeDataType": 0,
}
SINGLE = {"DataType": 0, "DestDataType": 0}
HALF = {"DataType": 4, "DestDataType": 4, "HighPrecisionAccumulate": True}

# Notes each probe that reaches the assembler from Python, in any process. TensileLite draws its
# labels at random, so no two runs would agree. Here the draw starts anew for each kernel, which
# is when a worker unpickles the kernel writer.
SITECUSTOMIZE = """import random, sys
labels = random.Random(0)
random.choice = labels.choice
def note(event, arguments):
    if event == "pickle.find_class" and arguments[1] == "KernelWriterAssembly":
        labels.seed(0)
    if event == "subprocess.Popen" and "amdgcn-amdhsa" in arguments[1] and "-" in arguments[1]:
        with open({log!r}, "a") as log:
            log.write("launch\\n")
sys.addaudithook(note)
"""


def checkout(variable):
    path = os.environ.get(variable)
    skip = pytest.mark.skipif(not path, reason=f"{variable} names no checkout")
    return pytest.param(path and Path(path).absolute(), marks=skip, id=variable)


def matrix_tile(instruction, wave):
    return {
        "EnableMatrixInstruction": True,
        "MatrixInstruction": instruction,
        "MIBlock": [*instruction, 1, 1],
        "MIWaveGroup": [2, 2],
        "MIWaveTile": [1, 1],
        "MIInputPerThread": instruction[2] if wave == 32 else instruction[2] // 4,
        "ThreadTile": [1, 16],
        "MFMA_BF16_1K": False,
        "SourceSwap": True,
        "VectorWidth": 1,
        "StoreVectorWidth": 1,
        "LocalReadVectorWidth": 16 if wave == 32 else -1,
        "WavefrontSize": wave,
        "WorkGroup": [32, wave // 8, 1],
    }


def solutions(target, types):
    """Two kernels, with the target's matrix instructions if it has some for the types."""
    wave = 32 if len(target) == len("gfx1030") else 64
    if wave == 64:
        tile = matrix_tile([16, 16, 16 if types is HALF else 4, 1], wave)
    elif target == "gfx1100" and types is HALF:
        tile = matrix_tile([16, 16, 16, 1], wave)
    else:
        tile = {"ThreadTile": [4, 4], "WorkGroup": [16, 8, 1], "WavefrontSize": wave}
    return [{"KernelLanguage": "Assembly", "DepthU": depth, **tile} for depth in (32, 64)]


def library_logic(target, types, **parameters):
    problem = {**GEMM, **types}
    kernels = [
        {**solution, **parameters, "ProblemType": problem, "SolutionIndex": index}
        for index, solution in enumerate(solutions(target, types))
    ]
    sizes = [[[64 << index, 64, 1, 64], [index, 1.0]] for index in range(len(kernels))]
    head = [{"MinimumRequiredVersion": "4.33.0"}, SCHEDULES[target], target, ["Device 0000"]]
    logic = [*head, problem, kernels, [2, 3, 0, 1], sizes, None, None, "DeviceEfficiency"]
    path = Path("logic", f"{SCHEDULES[target]}_{types['DataType']}.yaml")
    path.parent.mkdir(exist_ok=True)
    return path, logic


@pytest.fixture
def rocm(tmp_path, monkeypatch):
    """A ROCm whose compilers are clang 22. It sees no GPU."""
    for name in ("amdclang", "amdclang++"):
        link(tmp_path / "rocm/bin" / name, shutil.which("clang-22"))
    link(tmp_path / "rocm/bin/clang-offload-bundler", shutil.which("clang-offload-bundler-22"))
    script(tmp_path / "rocm/bin/hipconfig", "echo 6.4.0")
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))


def create_library(folder, name, launcher, targets):
    """The sources that TensileCreateLibrary writes, and how many probes it launched."""
    log = Path(f"{name}.log").absolute()
    log.touch()
    Path("site").mkdir(exist_ok=True)
    Path("site/sitecustomize.py").write_text(SITECUSTOMIZE.format(log=str(log)))
    path = f"{PYTHON_PATH}:{folder}:{Path('site').absolute()}"
    env = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": 1, "PYTHONHASHSEED": 0}
    program = folder / "Tensile/bin/TensileCreateLibrary"
    options = ["--no-enumerate", "--generate-sources-and-exit", "--keep-build-tmp"]
    options += ["--jobs=2", "--code-object-version=V5", f"--architecture={';'.join(targets)}"]
    command = [sys.executable, *launcher, program, *options, Path("logic").absolute(), "out", "HIP"]
    done = run(*command, env=env, timeout=1800)
    # TensileLite's last step looks for the code objects that it was told not to build.
    assert done.returncode == 0 or "in checkFileExistence" in done.stderr, done.stdout + done.stderr
    out = Path("out").rename(name)
    files = [path for path in out.rglob("*") if path.suffix in (".s", ".cpp", ".h")]
    sources = {str(path.relative_to(out)): path.read_bytes() for path in files}
    return sources, len(log.read_text().splitlines())


def assert_same_kernels(folder, module, targets, count):
    ours, our_launches = create_library(folder, "ours", ["-m", module], targets)
    kernels = [text for name, text in ours.items() if name.endswith(".s")]
    written = [re.search(rb"amdgcn-amd-amdhsa--(\w+)", text)[1].decode() for text in kernels]
    assert len(kernels) == count and set(written) == set(targets)
    assert all(b"s_endpgm" in text for text in kernels)
    theirs, their_launches = create_library(folder, "theirs", [], targets)
    assert [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)] == []
    print(f"{count} kernels are identical, with {their_launches} launches and {our_launches}")
    assert our_launches == 0 and their_launches > 500


@pytest.mark.parametrize("folder", [checkout("CAPS_TENSILE")])
def test_tensile_writes_the_same_kernels(folder, rocm):
    for target in SCHEDULES:
        for types in (SINGLE, HALF):
            path, logic = library_logic(target, types)
            path.write_text(json.dumps(logic))
    assert_same_kernels(folder, "libcaps.tensile", SCHEDULES, count=20)


@pytest.mark.parametrize("folder", [checkout("CAPS_TENSILELITE")])
def test_tensilelite_writes_the_same_kernels(folder, rocm):
    targets = [target for target in SCHEDULES if target != "gfx1030"]
    for target in targets:
        path, logic = library_logic(target, HALF, CustomKernelName="")
        path.write_text("".join(f"- {json.dumps(item)}\n" for item in [*logic, "GridBased"]))
    assert_same_kernels(folder, "libcaps.rocisa", targets, count=8)
