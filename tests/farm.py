"""Real redis-servers on loopback."""

import signal
import socket
import subprocess

from harness import run, wait_until


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


class Certificates:
    """An authority, and from it one certificate for the name localhost and one for a client."""

    def __init__(self, folder):
        self.ca, self.server, self.client = (folder / f"{n}.pem" for n in ("ca", "srv", "client"))
        signed = ["-CA", self.ca, "-CAkey", self.ca.with_suffix(".key")]
        for path, options in (
            (self.ca, []),
            (self.server, [*signed, "-addext", "subjectAltName=DNS:localhost"]),
            (self.client, signed),
        ):
            key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
            files = ["-keyout", path.with_suffix(".key"), "-out", path]
            subject = ["-subj", f"/CN={path.stem}"]
            run("openssl", "req", "-x509", *key, *files, *subject, *options, check=True)
        self.client_key = self.client.with_suffix(".key")


class RedisServer:
    def __init__(self, folder, password=None, certificates=None, cluster=False):
        self.port, self.tls_port, self.bus_port = free_ports(3)
        self.address = f"127.0.0.1:{self.port}"
        self.socket = folder / "redis.sock"
        self.env = {"REDISCLI_AUTH": password}
        config = ["bind 127.0.0.1 -::1", f"port {self.port}", 'save ""', f"dir {folder}"]
        config += ["logfile redis.log", "unixsocket redis.sock", "hz 100"]
        if password:
            config += [f'requirepass "{password}"']
        if certificates:
            config += [f"tls-port {self.tls_port}", f"tls-ca-cert-file {certificates.ca}"]
            config += [f"tls-cert-file {certificates.server}"]
            config += [f"tls-key-file {certificates.server.with_suffix('.key')}"]
        if cluster:
            config += ["cluster-enabled yes", f"cluster-port {self.bus_port}", "tls-cluster yes"]
        (folder / "redis.conf").write_text("\n".join(config))
        self.process = subprocess.Popen(["redis-server", folder / "redis.conf"])
        wait_until(lambda: self("PING") == "PONG")

    def __call__(self, *words, **options):
        return run("redis-cli", "-p", self.port, *words, env=self.env, **options).stdout.strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        self.process.wait()


def join_cluster(nodes):
    """The last node gets no slot, like one that has just been added."""
    share = -(-16384 // (len(nodes) - 1))
    for index, node in enumerate(nodes):
        node.id = node("CLUSTER", "MYID")
        node("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        if node is not nodes[-1]:
            node("CLUSTER", "ADDSLOTSRANGE", index * share, min((index + 1) * share, 16384) - 1)
        for other in nodes[:index]:
            node("CLUSTER", "MEET", "127.0.0.1", other.tls_port, other.bus_port)
    for node in nodes:
        wait_until(lambda: "cluster_state:ok" in node("CLUSTER", "INFO"))
        wait_until(lambda: node("CLUSTER", "NODES").count("master") == len(nodes))
