"""A real file system that stalls as NFS does when its server is away."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import run, wait_until


class StallingMount:
    """bindfs, which answers nothing while it is stopped."""

    def __init__(self, source, path, keeps_attributes=False):
        if not os.access("/dev/fuse", os.R_OK | os.W_OK):
            pytest.skip("this machine has no FUSE for this user")
        self.source, self.path = source, path
        source.mkdir(exist_ok=True)
        path.mkdir()
        seconds = 600 if keeps_attributes else 0
        caching = f"attr_timeout={seconds},entry_timeout={seconds},negative_timeout={seconds}"
        command = ["bindfs", "-f", "--no-allow-other", "-o", caching, source, path]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: path.is_mount() or self.process.poll() is not None)
        if self.process.returncode is not None:
            pytest.skip(f"bindfs cannot mount here: {self.process.stderr.read().strip()}")

    def stall(self):
        self.process.send_signal(signal.SIGSTOP)
        state = Path(f"/proc/{self.process.pid}/status")
        wait_until(lambda: "(stopped)" in state.read_text())

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def stalled(self):
        self.stall()
        try:
            yield
        finally:
            self.resume()

    def unmount(self):
        self.resume()
        run("fusermount3", "-uz", self.path)
        self.process.kill()
        self.process.communicate()
