"""A real redis-server on loopback."""

import socket
import subprocess

from harness import run, wait_until


class RedisServer:
    def __init__(self, folder, password=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.env = {"REDISCLI_AUTH": password}
        config = f'bind 127.0.0.1\nport {self.port}\nsave ""\ndir {folder}\nlogfile redis.log\n'
        (folder / "redis.conf").write_text(
            config + (f'requirepass "{password}"' if password else "")
        )
        self.process = subprocess.Popen(["redis-server", folder / "redis.conf"])
        wait_until(lambda: self("PING") == "PONG")

    def __call__(self, *words, **options):
        return run("redis-cli", "-p", self.port, *words, env=self.env, **options).stdout.strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
