"""A Debian machine under qemu, from the disk that scripts/make-boot-image makes.

It has no network device. Commands reach it through qemu's guest agent, on a serial port, and the
packages through a read-only mount at /mnt. What it writes is gone when it stops.
"""

import base64
import itertools
import json
import re
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

FOLDER = ROOT / "build-boot"


def accelerators():
    """Without the processor's help, /dev/kvm may open and yet be unable to run Debian's kernel."""
    has_extensions = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return "-accel kvm -accel tcg" if has_extensions else "-accel tcg"


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str


class Guest:
    def __init__(self, folder):
        self.console = folder / "console.log"
        self.tokens = itertools.count(1)
        self.agent, far_end = socket.socketpair()
        options = f"""-nodefaults -display none -nic none -m 4G {accelerators()}
            -kernel {FOLDER}/root/vmlinuz -initrd {FOLDER}/root/initrd.img
            -drive file={FOLDER}/disk.img,format=raw,if=virtio,snapshot=on
            -virtfs local,path={FOLDER}/packages,mount_tag=packages,security_model=none,readonly=on
            -serial file:{self.console} -chardev socket,id=agent,fd={far_end.fileno()}
            -device virtio-serial
            -device virtserialport,chardev=agent,name=org.qemu.guest_agent.0"""
        # The last two spare the emulator much work.
        kernel_options = "root=/dev/vda rw console=ttyS0 quiet mitigations=off norandmaps"
        with far_end:
            self.qemu = subprocess.Popen(
                ["qemu-system-x86_64", *options.split(), "-append", kernel_options],
                pass_fds=[far_end.fileno()],
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.wait()
        self.agent.close()

    def send(self, command, arguments):
        request = json.dumps({"execute": command, "arguments": arguments})
        self.agent.sendall(f"{request}\n".encode())

    def receive(self, seconds):
        self.agent.settimeout(seconds)
        received = b""
        while not received.endswith(b"\n"):
            more = self.agent.recv(1 << 20)
            assert more, f"qemu has stopped:\n{self.console.read_text()}"
            received += more
        reply = json.loads(received.splitlines()[-1])
        assert "return" in reply, reply
        return reply["return"]

    def wait_for_boot(self):
        deadline = time.monotonic() + 300
        while True:
            assert time.monotonic() < deadline, f"it did not boot:\n{self.console.read_text()}"
            token = next(self.tokens)
            self.send("guest-sync", {"id": token})
            try:
                while self.receive(5) != token:  # a reply to an earlier try
                    pass
                break
            except TimeoutError:
                pass
        state = self.run("systemctl is-system-running --wait").stdout
        assert state == "running\n", self("systemctl --failed; journalctl -b -p warning")

    def reboot(self):
        restarts = self.console.read_text().count("reboot: Restarting system")
        self("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
        deadline = time.monotonic() + 120
        while self.console.read_text().count("reboot: Restarting system") == restarts:
            assert time.monotonic() < deadline, f"it did not stop:\n{self.console.read_text()}"
            time.sleep(0.2)
        self.wait_for_boot()

    def run(self, script, user="root", stdin="", seconds=600):
        """Runs a bash script in the user's home, with a clean environment."""
        home = "/root" if user == "root" else f"/home/{user}"
        words = ["-i", "-C", home, f"HOME={home}", "PATH=/usr/sbin:/usr/bin"]
        if user != "root":
            words += ["setpriv", "--reuid", user, "--regid", user, "--clear-groups"]
        words += ["bash", "--norc", "-eo", "pipefail", "-c", script]
        data = {"input-data": base64.b64encode(stdin.encode()).decode()} if stdin else {}
        self.send("guest-exec", {"path": "env", "arg": words, "capture-output": True, **data})
        process = self.receive(60)
        started = time.monotonic()
        while True:
            self.send("guest-exec-status", process)
            if (state := self.receive(60))["exited"]:
                break
            waited = time.monotonic() - started
            assert waited < seconds, f"still running: {script}"
            time.sleep(min(0.05 + waited / 5, 1))  # each look takes time from the command
        texts = [base64.b64decode(state.get(key, "")).decode() for key in ("out-data", "err-data")]
        return Outcome(state.get("exitcode", -1), *texts)

    def __call__(self, script, **options):
        """The output of a script that must succeed."""
        done = self.run(script, **options)
        assert done.status == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout.strip()

    def write(self, path, text, mode="644"):
        self(f"install -D -m {mode} /dev/stdin {path}", stdin=text)

    def wait_until(self, condition, seconds=120):
        self(f"until {condition}; do sleep 0.5; done", seconds=seconds)

    def property(self, unit, name):
        return self(f"systemctl show --value -p {name} {unit}")
