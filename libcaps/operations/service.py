"""The cache and the daemon."""

from typing import Literal, Optional

from declaring import Arguments, Omitted, Operation, Record, about, argument


class Counters(Record):
    hits: int
    misses: int
    failures: int
    probes: int
    worker_calls: int
    worker_seconds: float


class CacheState(Record):
    path: str
    answers: Omitted[int] = about("Left out if it cannot be read, and by the daemon.")
    scopes: Omitted[int] = about("Toolchains and drivers with answers in the cache.")
    bytes: int
    limit: int
    problems: list[str]
    notes: list[str] = about("Facts that are no fault.", added=True)


class ServedToolchain(Record):
    path: str
    fingerprint: str


class DaemonStatus(Operation):
    """the daemon's counters since it started, its toolchains and its cache"""

    method = "Status"
    in_library = False
    takes_toolchain = False

    class Request(Arguments):
        pass

    class Result(Record, stored=True):
        version: str
        catalogue: str
        pid: int
        workers: int
        connections: int
        counters: Counters
        toolchains: list[ServedToolchain]
        cache: CacheState
        problems: list[str] = about("Such as a toolchain that it cannot reach.", added=True)


class Status(Operation):
    """who answers, and what is wrong"""

    command = "status"
    stage = "maintain"
    no = "there is a problem"
    served = False

    class Request(Arguments):
        prometheus: bool = argument(
            "--prometheus", "print in Prometheus' text format, and exit with 0", display=True
        )

    class Result(Record):
        answered_by: Literal["daemon", "embedded"]
        toolchain: Optional[str]
        socket: Optional[str]
        counters: Counters = about("Of whichever answers.")
        problems: list[str] = about("What needs mending.")
        notes: list[str] = about("Facts that are no fault, such as why answers are not cached.")
        cache: Optional[CacheState]
        daemon: Optional[DaemonStatus.Result]
        daemon_fails: bool = about("There is a socket, or one was named, and it gives no answer.")


class Cache(Operation):
    """look at, prune or clear the cache"""

    command = "cache"
    stage = "maintain"
    served = False
    takes_toolchain = False

    class Request(Arguments):
        action: Literal["stats", "prune", "clear"] = argument("ACTION", "what to do", required=True)
        days: Optional[int] = argument(
            "--days", "prune what was not used for this many days; 30 if not given"
        )
        size: Optional[str] = argument("--size", "then prune down to a size such as 16M")

    class Result(CacheState):
        counters: Counters
        removed: Omitted[int]


class Ask(Operation):
    """how libcaps itself asks

    The texts are of one version's making, and no interface for others. With `more`, an empty reply
    every 100 ms shows that the daemon is at work.
    """

    in_library = False
    takes_toolchain = False

    class Request(Arguments):
        fingerprint: str = argument("", "of the caller's toolchain", required=True)
        catalogue: str = argument("", "the hash of the caller's engine", required=True)
        questions: list[str] = argument("", "as the cache keys them", required=True)

    class Result(Record, stored=True):
        answers: Optional[list[Optional[str]]] = about(
            "Null unless the daemon has the same files and engine."
        )
