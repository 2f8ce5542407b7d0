"""The built product, the real toolchains, and ways to drive them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CAPS_BUILD", ROOT / "build")).resolve()
SHARED = ROOT.parent / "shared"
CAPSCTL = BUILD / "capsctl/capsctl"
CAPSD = BUILD / "capsd/capsd"
C_CLIENT = BUILD / "tests/c-client"
PYTHON_PATH = BUILD / "libcaps/python"

LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
LIBLLVM = {
    22: str(LIBRARIES / "libLLVM.so.22.1"),
    19: str(LIBRARIES / "libLLVM.so.19.1"),
    15: str(LIBRARIES / "libLLVM-15.so.1"),
}
COMGR = str(LIBRARIES / "libamd_comgr.so.2")
BACK_ENDS = [LIBLLVM[22], "clang-22", "llvm-mc-22", COMGR]

# scripts/test installs these from conda-forge. Give them to `each` or `toolchain_param`, or mark
# the test, so that a host without them reports a skip. The comgrs have no build ids.
CONDA = Path(os.environ.get("CAPS_CONDA", ROOT / "build-conda"))
CONDA_COMGR = {version: str(CONDA / version) for version in ("6.0.2", "6.3.3")}
LIBLLVM_23 = str(CONDA / "llvm-23/lib/libLLVM.so.23.1")
CLANG_23 = str(CONDA / "llvm-23/bin/clang-23")


def needs_conda(prefix):
    reason = f"build-conda/{prefix} is not there; scripts/test installs it if it finds micromamba"
    return pytest.mark.skipif(not (CONDA / prefix / ".complete").exists(), reason=reason)


needs_llvm_23 = needs_conda("llvm-23")
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")


def toolchain_param(*values):
    """One case of a test, which is skipped by name if a toolchain among its values is absent."""
    paths = [Path(value) for value in values if isinstance(value, (str, Path))]
    prefixes = [path.relative_to(CONDA).parts[0] for path in paths if CONDA in path.parents]
    return pytest.param(*values, marks=[needs_conda(prefix) for prefix in prefixes])


def each(name, toolchains):
    cases = [toolchain_param(toolchain) for toolchain in toolchains]
    return pytest.mark.parametrize(name, cases, ids=lambda value: Path(str(value)).name)


def run(*command, env=None, check=False, text=True, timeout=120, **options):
    done = subprocess.run(
        [str(word) for word in command],
        env={k: str(v) for k, v in {**os.environ, **(env or {})}.items() if v is not None},
        capture_output=True,
        text=text,
        timeout=timeout,
        **options,
    )
    assert not check or done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done


def capsctl(*arguments, status=0, **options):
    done = run(CAPSCTL, *arguments, **options)
    assert done.returncode == status, f"{done.stdout[:2000]}\n{done.stderr}"
    return done


def validate(value, schema_name):
    path = ROOT / "schemas" / f"{schema_name}.schema.json"
    schema = json.loads(path.read_text())
    resolver = jsonschema.RefResolver(path.as_uri(), schema)
    jsonschema.Draft202012Validator(schema, resolver=resolver).validate(value)


def result(command, *arguments, **options):
    """The command's JSON, checked against its schema."""
    value = json.loads(capsctl(command, "--json", *arguments, **options).stdout)
    validate(value, command)
    return value


def get(*arguments, **options):
    return int(capsctl("get", *arguments, **options).stdout)


def python(code, **options):
    env = {"PYTHONPATH": PYTHON_PATH, **options.pop("env", {})}
    return run(sys.executable, "-c", f"import libcaps\n{code}", env=env, **options)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def link(path, target):
    """Makes a symbolic link and its folder, in place of any that is there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
    return str(path)


def toolchain_of(name=None, **env):
    """The toolchain that answers when this one is named, with these variables."""
    option = ["--toolchain", name] if name else []
    return result("get", "gfx90a", "HasMFMA", *option, env=env)["toolchain"]


def assert_cached(*arguments, **env):
    """A command gives the same again, in a time limit that no worker or launcher could keep."""
    first = capsctl(*arguments, env=env).stdout
    assert capsctl(*arguments, env={**env, "CAPS_TIMEOUT": "0.001"}).stdout == first


def stand_in(source, output, *flags):
    run("cc", ROOT / "tests/stand_ins" / source, "-o", output, *flags, check=True)
    return str(output)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return outcome


def workers():
    """The live workers of this test, known by the TMPDIR that they inherit."""
    mark = f"TMPDIR={os.environ['TMPDIR']}\0".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_worker = (process / "exe").readlink().name == "caps-worker"
            if is_worker and mark in (process / "environ").read_bytes():
                found.append(int(process.name))
        except OSError:
            pass
    return found


def kill(pid, number=signal.SIGKILL):
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        pass


def footprint(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "megabytes": int(status.split("VmRSS:")[1].split()[0]) / 1024,
        "threads": len(os.listdir(f"/proc/{pid}/task")),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
    }


class PatchableLlvm:
    """A copy of llvm-mc 22 with a libLLVM of its own, in which HasSMulHi can be turned off."""

    NAMES = (b"\x0cs_mul_hi_u32", b"\x0cs_mul_hi_u33")

    def __init__(self, prefix):
        self.library = prefix / "lib/libLLVM.so.22.1"
        self.executable = prefix / "bin/llvm-mc"
        for copy, original in (
            (self.library, LIBLLVM[22]),
            (self.executable, shutil.which("llvm-mc-22")),
        ):
            copy.parent.mkdir(parents=True)
            shutil.copy2(original, copy)
        self.offset = self.library.read_bytes().index(self.NAMES[0] + b"\x09s_mul_i32")

    def set_has_smulhi(self, value, in_place=True):
        """Keeps the size, the mtime and the build id."""
        before = self.library.stat()
        path = self.library if in_place else shutil.copy(self.library, f"{self.library}.new")
        with open(path, "r+b") as file:
            file.seek(self.offset)
            file.write(self.NAMES[1 - value])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        os.replace(path, self.library)


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(60)
        self.received = b""

    @staticmethod
    def request(method, flags=None, **parameters):
        name = method if "." in method else f"io.libcaps.Caps.{method}"
        message = {"method": name, "parameters": parameters, **(flags or {})}
        return json.dumps(message).encode() + b"\0"

    def send(self, method, flags=None, **parameters):
        self.socket.sendall(self.request(method, flags, **parameters))

    def reply(self):
        """None once the daemon has hung up."""
        while b"\0" not in self.received:
            try:
                more = self.socket.recv(1 << 20)
            except ConnectionResetError:
                more = b""
            if not more:
                return None
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        self.send(method, **parameters)
        reply = self.reply()
        assert "error" not in reply, reply
        return reply["parameters"]

    def error(self, method, **parameters):
        self.send(method, **parameters)
        reply = self.reply()
        return reply["error"].rpartition(".")[2], " ".join(reply["parameters"].values())


class Daemon:
    def __init__(self, folder, toolchains=(LIBLLVM[22],), env=None, **settings):
        self.socket = folder / "capsd.sock"
        self.cache = folder / "daemon-cache"
        self.config = folder / "capsd.json"
        self.log = folder / "capsd.log"
        self.env = {**os.environ, **(env or {})}
        self.configure(toolchains, **settings)
        self.start()

    def configure(self, toolchains, **settings):
        listed = [str(toolchain) for toolchain in toolchains]
        self.config.write_text(json.dumps({"toolchains": listed, "warm": False, **settings}))

    def start(self):
        command = [CAPSD, "--socket", self.socket, "--cache-dir", self.cache]
        with open(self.log, "a") as log:
            self.process = subprocess.Popen(
                [*command, "--config", self.config], stderr=log, env=self.env
            )
        wait_until(self.is_listening)

    def is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def connect(self):
        return Connection(self.socket)

    def counters(self):
        return self.connect().call("Status")["counters"]

    def resident_megabytes(self):
        return footprint(self.process.pid)["megabytes"]

    def stop(self):
        """A sanitizer's report shows as an exit status."""
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()
