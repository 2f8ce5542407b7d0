"""What a chip has."""

from typing import Literal, Optional

from common import TARGET, TARGETS, WAVE, FromToolchain, Toolchain
from declaring import Arguments, Omitted, Operation, Record, Scalar, about, argument


class Occupancy(Operation):
    """waves per SIMD for a kernel"""

    command = "occupancy"
    stage = "tune"

    class Request(Arguments):
        target: str = TARGET
        vgprs: int = argument("--vgprs", "the kernel's VGPRs", required=True)
        agprs: int = argument("--agprs", "its AGPRs")
        sgprs: int = argument("--sgprs", "its SGPRs, with vcc and the other reserved ones")
        lds: int = argument("--lds", "its bytes of LDS per workgroup")
        workgroup: int = argument("--workgroup", "its work-items per workgroup; 256 if not given")
        wave: int = WAVE
        cu_mode: bool = argument("--cu-mode", "it was built with -mcumode")

    class Result(Record):
        target: str
        wave: int
        waves_per_simd: int = about("The compiler's figure, which counts registers wave by wave.")
        workgroups: Optional[int] = about("That share one LDS; null if that is not known.")
        limited_by: Literal["hardware", "vgprs", "agprs", "sgprs", "lds", "workgroup"]
        reached_waves_per_simd: Optional[int] = about("By whole workgroups, if those are known.")
        toolchain: Omitted[Toolchain] = about("It gave the constants that the catalogue lacks.")


class MatrixInstruction(Record):
    mnemonic: str
    m: int
    n: int
    k: int
    blocks: int
    a_type: str
    b_type: str
    c_type: str
    d_type: str
    sparse: bool
    scaled: bool
    cycles: Optional[int]
    accumulator_file: Literal["a", "v"]
    register_alignment: int
    registers: dict[str, dict[str, int]] = about("By wave size, the registers of each operand.")
    examples: dict[str, Optional[str]] = about("By wave size, a line that the toolchain accepted.")
    example: Optional[str] = about("That for the default wave size.")


class Matrix(Operation):
    """the MFMA and WMMA instructions"""

    command = "matrix"
    stage = "tune"

    class Request(Arguments):
        targets: list[str] = TARGETS
        dtype: Optional[str] = argument(
            "--dtype", "only inputs of f64, f32, xf32, f16, bf16, f8, f6, f4, i8 or i4"
        )

    class Result(FromToolchain):
        targets: dict[str, list[MatrixInstruction]]


class AuditDifference(Record):
    target: str
    fact: str
    ours: Scalar
    theirs: Scalar


class KnownError(Record):
    of: Literal["llvm", "comgr"]
    from_: Omitted[str] = about("The first version with the error.")
    before: Omitted[str] = about("The first version without it.")
    targets: str
    facts: str
    theirs: Scalar
    reason: str
    count: int = about("The differences that it explains.")


class DeadProbe(Record):
    key: str
    source: str


class Audit(Operation):
    """where our tables and the toolchain disagree"""

    command = "audit"
    stage = "maintain"
    no = "they disagree"

    class Request(Arguments):
        pass

    class Result(FromToolchain):
        targets: int
        same: bool
        differences: list[AuditDifference]
        known_errors: list[KnownError]
        stale_errors: list[KnownError] = about("Known errors that this toolchain does not have.")
        dead_probes: list[DeadProbe] = about("Lines that no target accepts.")
        notes: list[str] = about("What could not be audited, and errors that newer versions fixed.")
