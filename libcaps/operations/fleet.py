"""The hosts of a farm."""

from typing import Literal, Optional

from binaries import MissingFile, RunVerdict
from common import Toolchain
from declaring import Arguments, Omitted, Operation, Record, about, argument
from devices import Driver
from drift import Differences


class DeviceCount(Record):
    target: Optional[str]
    name: Optional[str]
    device_id: Optional[str]
    compute_units: Optional[int]
    count: int
    target_id: Omitted[str] = about("The target with its sramecc setting; 0.1.0 leaves it out.")


class PublishedToolchain(Toolchain):
    answers: str = about("The digest under which its answers are stored.")
    answers_with_isa: Omitted[str] = about(
        "That of the same with the instructions; --no-isa and 0.1.0 leave it out."
    )


class HostRecord(Record, stored=True):
    host: str
    published: int = about("Unix seconds, by the clock of Redis.")
    driver: Optional[Driver]
    devices: list[DeviceCount]
    answers: Optional[str] = about("The digest of its default toolchain's answers.")
    toolchains: list[PublishedToolchain]
    problems: list[str]
    unlisted_devices: Omitted[list[str]] = about(
        "Why the host may have more GPUs than `devices` lists; 0.1.0 leaves it out."
    )


class Host(HostRecord):
    age: int
    quiet: bool


class HostGroup(Record):
    hosts: list[str]
    differences: Differences


class RunGroup(Record):
    """Hosts with the same GPUs, and so the same verdict."""

    hosts: list[str]
    runs: Optional[bool] = about("Whether every GPU does. Null if the record cannot tell.")
    gpus: list[str] = about("Keys of `targets`.")
    reasons: list[str] = about("Why the answer is not yes, beside those of the GPUs.")


class FleetRuns(Record):
    groups: list[RunGroup]
    targets: dict[str, RunVerdict] = about("For each distinct GPU of the fleet.")
    files: int = about("How many have device code.")
    missing: list[MissingFile] = about("Libraries and kernel folders that were not found.")


class Fleet(Operation):
    """devices and toolchains across a farm"""

    command = "fleet"
    stage = "place"
    no = "--drift finds more than one group, or --runs finds no host"
    in_library = False
    served = False

    class Request(Arguments):
        action: Literal["publish"] = argument("ACTION", "write this host's record; else list them")
        redis: Optional[str] = argument(
            "--redis", "a redis:// or rediss:// URL, HOST:PORT or a socket's path; else CAPS_REDIS"
        )
        password_file: Optional[str] = argument(
            "--password-file", "the file with the password; else CAPS_REDIS_PASSWORD_FILE"
        )
        user: Optional[str] = argument("--user", "the Redis user; else CAPS_REDIS_USER")
        ca_file: Optional[str] = argument(
            "--ca-file", "trust only these authorities for TLS; else CAPS_REDIS_CA_FILE"
        )
        cert_file: Optional[str] = argument(
            "--cert-file", "this host's certificate for TLS; else CAPS_REDIS_CERT_FILE"
        )
        key_file: Optional[str] = argument(
            "--key-file", "that certificate's key; else CAPS_REDIS_KEY_FILE"
        )
        host: Optional[str] = argument("--host", "publish under this name, not the host's own")
        expire: Optional[int] = argument("--expire", "seconds until the record goes; a week")
        no_isa: bool = argument("--no-isa", "publish only the keys, and no instructions")
        target: Optional[str] = argument("--target", "only hosts that can build all these targets")
        with_: list[str] = argument("--with", "only hosts that have this key or instruction")
        device: str = argument("--device", "only hosts with a GPU of this target, name or PCI id")
        quiet_after: Optional[int] = argument(
            "--quiet-after", "seconds until a host counts as quiet; 3600"
        )
        drift: bool = argument("--drift", "group the hosts by their answers")
        runs: list[str] = argument("--runs", "only hosts whose GPUs can run this binary or folder")
        no_follow: bool = argument("--no-follow", "leave out the libraries that it needs")

    class Result(Record):
        hosts: list[Host]
        groups: Omitted[list[HostGroup]] = about("Each is compared with the first, the largest.")
        same: Omitted[Optional[bool]] = about("Null if only hosts with no answers could differ.")
        runs: Omitted[FleetRuns] = about("Also has the hosts that `runs` took out of `hosts`.")
