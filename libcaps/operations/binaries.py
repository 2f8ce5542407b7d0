"""The device code in binaries, and the GPUs on which it runs."""

from typing import Literal, Optional

from declaring import Arguments, Omitted, Operation, Record, about, argument

PATHS = argument(
    "PATH...", "programs, libraries, code objects, archives, wheels or folders", required=True
)
ROCM = about("The first ROCm that loads the code, such as 6.2; null if nothing in it needs one.")


class CodeCount(Record):
    code_objects: int


class InspectedFile(Record):
    path: str = about("A member of a wheel is WHEEL/MEMBER.")
    format: Literal[
        "code object", "bundle", "executable", "library", "object", "archive", "kpack", "aotriton"
    ]
    bundles: int = about("A code object that stands alone counts as one.")
    compressed_bundles: int
    targets: dict[str, CodeCount]
    code_object_versions: list[int]
    bitcode: bool = about("Some of its code is compiled only when it is linked.")
    rocm: Optional[str] = ROCM


class Inspect(Operation):
    """the targets that binaries have code for"""

    command = "inspect"
    stage = "ship"
    served = False
    takes_toolchain = False

    class Request(Arguments):
        paths: list[str] = PATHS
        files: bool = argument("--files", "list each file of a folder or wheel", display=True)

    class Result(Record):
        targets: dict[str, CodeCount] = about("By target id; SPIR-V is amdgcnspirv.")
        files: list[InspectedFile] = about("Those that have device code.")


class LackingFile(Record):
    path: str = about("A file, or a set of files that are made one for each target.")
    bundles: int
    lacking: int = about("The bundles with no code that the GPU would load.")
    has: list[str] = about("The targets that those have in its place.")
    absent_files: list[str] = about("What a kernel folder should hold for the GPU, and does not.")


class Override(Record):
    version: str = about("The value for HSA_OVERRIDE_GFX_VERSION.")
    target: str
    reason: str


class RunVerdict(Record):
    runs: Optional[bool] = about("Null where there is no answer; `reasons` then says why.")
    target_id: str = about("What the runtime takes the GPU for, with the features that are known.")
    name: Optional[str]
    reasons: list[str] = about("Why the answer is not yes.")
    lacking: list[LackingFile] = about("What the first of the reasons say, as data.")
    remedies: list[str]
    notes: list[str] = about("What the answer depends on.")
    override: Optional[Override] = about("Null unless one is advisable.")
    rocm: Optional[str] = ROCM


class MissingFile(Record):
    name: str
    needed_by: str


class Runs(Operation):
    """whether binaries run on a GPU"""

    command = "runs"
    stage = "ship"
    no = "one does not"
    served = False
    takes_toolchain = False
    reads_driver = True

    class Request(Arguments):
        paths: list[str] = PATHS
        on: list[str] = argument("--on", "such as gfx90a:xnack- or 'RX 6700 XT'; else native")
        no_follow: bool = argument("--no-follow", "leave out the libraries that the files need")

    class Result(Record):
        targets: dict[str, RunVerdict] = about("A GPU of this host is under its chip's name.")
        files: int = about("How many have device code.")
        missing: list[MissingFile] = about("Libraries and kernel folders that were not found.")


class KernelRow(Record):
    name: str = about("As it is in the file.")
    demangled: Omitted[str]
    file: str
    target: str
    wave: int
    vgprs: int = about("Those that a wave is given, by the kernel's descriptor; AGPRs included.")
    used_vgprs: int = about("By the metadata, before rounding.")
    agprs: int
    sgprs: int
    lds_bytes: int = about("Without what a launch adds.")
    scratch_bytes: int = about("For each work-item; a minimum with `dynamicStack`.")
    dynamic_stack: bool
    vgpr_spills: Optional[int] = about("Null if the file does not say.")
    sgpr_spills: Optional[int]
    workgroup: int = about("The work-items for which the occupancy is given.")
    cu_mode: bool
    waves_per_simd: Optional[int] = about("Null if it cannot be told; `problem` then says why.")
    limited_by: Optional[str] = about("One of the limits that `occupancy` names.")
    problem: Omitted[str]


class Kernels(Operation):
    """each kernel's registers, memory and occupancy"""

    command = "kernels"
    stage = "ship"
    served = False
    takes_toolchain = False
    reads_driver = True

    class Request(Arguments):
        paths: list[str] = PATHS
        on: list[str] = argument("--on", "only those that these GPUs would load")
        name: list[str] = argument("--name", "a part of a name, or a glob such as '*gemm*half*'")
        spills: bool = argument("--spills", "only those that spill registers")
        sort: Literal["name", "vgprs", "sgprs", "lds", "scratch", "spills", "waves"] = argument(
            "--sort", "the worst first"
        )
        workgroup: int = argument("--workgroup", "work-items, for kernels that require no size")

    class Result(Record):
        kernels: list[KernelRow]
