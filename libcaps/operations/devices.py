"""The GPUs of a host."""

from typing import Literal, Optional

from declaring import Arguments, Omitted, Operation, Record, Scalar, about, argument


class Driver(Record):
    name: str
    version: Optional[str]
    kernel: Optional[str]
    drm_version: Omitted[str]


class DeviceCache(Record):
    level: int
    kind: Literal["data", "instruction"]
    bytes: int
    line_bytes: Optional[int]
    count: int


class NodeDetails(Record):
    name: Optional[str]
    vram_bytes: Optional[int]
    memory_clock_mhz: Optional[int]
    caches: Optional[list[DeviceCache]]


class TopologyDetails(Record, stored=True):
    """What the cache keeps of the topology."""

    nodes: dict[str, NodeDetails] = about("By the node's number.")


class Device(Record):
    """What the driver does not say is null."""

    node: int
    target: Optional[str] = about("What the chip is.")
    effective_target: Optional[str] = about("What the runtime takes it for.")
    overridden_by: Optional[str]
    target_id: Optional[str] = about("The effective target with its features.")
    name: Optional[str]
    device_id: Optional[str]
    pci: Optional[str]
    card: int
    partitions: int = about("The nodes that its card is split into.")
    integrated: Optional[bool]
    compute_units: Optional[int]
    simds_per_cu: Optional[int]
    xccs: int
    wave_size: Optional[int]
    max_waves_per_simd: Optional[int]
    lds_bytes: Optional[int]
    vram_bytes: Optional[int]
    clock_mhz: Optional[int]
    memory_clock_mhz: Optional[int]
    render_node: Optional[int]
    caches: Optional[list[DeviceCache]]


class HiddenDevice(Record):
    node: int
    target: Optional[str]
    reason: str


class DrmGpu(Record):
    pci: str
    device_id: str
    name: Optional[str]
    drm_version: Optional[str]


class DrmReport(Record, stored=True):
    """What the worker sends when it has asked libdrm."""

    gpus: Omitted[list[DrmGpu]]
    unavailable: Omitted[str]


class RuntimeGpu(Record):
    effective_target: str
    name: str
    compute_units: int
    wave_size: int
    pci: str


class RuntimeDisagreement(Record):
    node: Optional[int]
    fact: str
    topology: Scalar
    runtime: Scalar


class RuntimeReport(Record, stored=True):
    gpus: Omitted[list[RuntimeGpu]]
    unavailable: Omitted[str]
    disagreements: list[RuntimeDisagreement]


class Devices(Operation):
    """the GPUs of this host

    The daemon's own environment and devices play no part.
    """

    command = "devices"
    stage = "place"
    no = "the HSA runtime disagrees"
    takes_toolchain = False
    reads_driver = True

    class Request(Arguments):
        runtime: bool = argument("--runtime", "ask the HSA runtime too, and compare", local=True)
        record: Optional[str] = argument(
            "--record", "save a sysroot in this .tar.gz, for a bug report", local=True
        )
        sysroot: str = argument("", "read this folder, not the host", local=True)
        environment: Optional[dict[str, str]] = argument(
            "", "the caller's HSA_* and *_VISIBLE_DEVICES variables"
        )
        render_nodes: Optional[list[int]] = argument(
            "", "the minor numbers of the render nodes that the caller can open"
        )
        format: Literal["nfd", "gres"] = argument(
            "--format", "all of the host's GPUs, as Kubernetes labels or Slurm's gres.conf"
        )

    class Result(Record):
        driver: Optional[Driver]
        devices: list[Device] = about("Those that the caller can use, in the runtime's order.")
        cards: int
        hidden: list[HiddenDevice]
        selected_by: list[str]
        reason: Optional[str] = about("Why there are no devices.")
        wsl: Omitted[bool] = about("True under WSL, which may have GPUs that it does not describe.")
        other_gpus: list[DrmGpu] = about("AMD GPUs that libdrm shows and KFD does not.")
        libdrm: Omitted[str] = about('"ok", or why it gave nothing.')
        runtime: Omitted[RuntimeReport]
        text: Omitted[str] = about("The devices in the format that was asked for.")
