"""Run by a unit of the booted guest, inside its sandbox: records what a process there can do."""

import ctypes
import errno
import json
import mmap
import os
import pwd
import socket
import tempfile
from pathlib import Path

CLONE_NEWUSER = 0x10000000
DYNAMIC_USERS = range(61184, 65520)


def outcome(action):
    try:
        action()
    except OSError as error:
        return errno.errorcode[error.errno]
    return "allowed"


def writable_folders():
    """The topmost ones, found by trying each mount and each folder near the root."""
    mounts = [Path(line.split()[1]) for line in Path("/proc/mounts").read_text().splitlines()]
    tops = ["/", "/dev", "/etc", "/home", "/opt", "/run", "/srv", "/var", "/var/cache", "/var/lib"]
    folders = {*mounts, *(child for top in tops for child in Path(top).iterdir())}
    found = set()
    for folder in folders:
        if outcome(lambda: tempfile.NamedTemporaryFile(dir=folder).close()) == "allowed":
            found.add(folder.resolve())
    return sorted(str(folder) for folder in found if not found & set(folder.parents))


def new_user_namespace():
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUSER) != 0:
        raise OSError(ctypes.get_errno(), "unshare")


def executable_memory():
    mmap.mmap(-1, 4096, prot=mmap.PROT_WRITE | mmap.PROT_EXEC)


report = {
    "user": "dynamic" if os.getuid() in DYNAMIC_USERS else pwd.getpwuid(os.getuid()).pw_name,
    "writes": writable_folders(),
    "interfaces": sorted(os.listdir("/sys/class/net")),
    "guests redis": outcome(lambda: socket.create_connection(("127.0.0.1", 6379), 5).close()),
    "homes": outcome(Path("/home/alice/readable").read_text),
    "hosts tmp": outcome(Path("/tmp/readable").read_text),
    "password file": outcome(Path("/etc/caps-fleet.password").read_text),
    "other processes": outcome(Path("/proc/1/status").read_text),
    "render node": outcome(Path("/dev/dri/renderD128").stat),
    "executable memory": outcome(executable_memory),
    "namespaces": outcome(new_user_namespace),
}
Path(os.environ["CACHE_DIRECTORY"], "sandbox.json").write_text(json.dumps(report))
