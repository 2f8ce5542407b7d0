"""The hosts of a farm."""

from typing import Literal, Optional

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


class PublishedToolchain(Toolchain):
    answers: str = about("The digest under which its answers are stored.")


class HostRecord(Record, stored=True):
    host: str
    published: int = about("Unix seconds, by the clock of Redis.")
    driver: Optional[Driver]
    devices: list[DeviceCount]
    answers: Optional[str] = about("The digest of its default toolchain's answers.")
    toolchains: list[PublishedToolchain]
    problems: list[str]


class Host(HostRecord):
    age: int
    quiet: bool


class HostGroup(Record):
    hosts: list[str]
    differences: Differences


class Fleet(Operation):
    """devices and toolchains across a farm"""

    command = "fleet"
    no = "--drift finds more than one group"
    in_library = False
    served = False

    class Request(Arguments):
        action: Literal["publish"] = argument("ACTION", "write this host's record; else list them")
        redis: Optional[str] = argument("--redis", "HOST:PORT or a socket's path; else CAPS_REDIS")
        password_file: Optional[str] = argument(
            "--password-file", "else the systemd credential redis-password"
        )
        user: Optional[str] = argument("--user", "the Redis user; else CAPS_REDIS_USER")
        host: Optional[str] = argument("--host", "publish under this name, not the host's own")
        expire: Optional[int] = argument("--expire", "seconds until the record goes; a week")
        target: Optional[str] = argument("--target", "only hosts that can build these targets")
        with_: list[str] = argument("--with", "only hosts where this key is set")
        device: str = argument("--device", "only hosts with a GPU of this target, name or PCI id")
        quiet_after: Optional[int] = argument(
            "--quiet-after", "seconds until a host counts as quiet; 3600"
        )
        drift: bool = argument("--drift", "group the hosts by their answers")

    class Result(Record):
        hosts: list[Host]
        groups: Omitted[list[HostGroup]] = about("Each is compared with the first, the largest.")
        same: Omitted[Optional[bool]] = about("Null if only hosts with no answers could differ.")
