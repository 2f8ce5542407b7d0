"""The Debian packages under a booted systemd. `scripts/test boot` makes the machine and runs these.

One machine serves them all, and the fixtures put it in the state that each test starts from.
"""

import json
import re

import pytest
from boot_guest import FOLDER, Guest
from farm import Certificates
from harness import COMGR, LIBLLVM, ROOT, PatchableLlvm

pytestmark = pytest.mark.boot

PACKAGES = "libcaps0 libcaps-dev capsctl capsd python3-libcaps"
SOCKET = "/run/capsd/capsd.sock"
PASSWORD = "two words#"
ADMINS_FILES = ["/etc/caps-fleet.conf", "/etc/caps-fleet.password", "/etc/capsd.json"]
# Users' own caches are theirs to keep.
OUR_FILES = "find / /run -xdev -ipath '*caps*' | grep -vE '^/(home|root|tmp)/'"
MANUALS_STEPS = [
    " ".join(step.split())
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for step in re.findall(r"`((?:systemctl |systemd-sysusers)[^`]*)`", page.read_text())
]

CALL = f"""import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect("{SOCKET}")
client.sendall(sys.stdin.buffer.read() + b"\\0")
reply = b""
while not reply.endswith(b"\\0"):
    reply += client.recv(65536) or sys.exit("the daemon hung up")
print(reply[:-1].decode())
"""


def manuals_step(ending):
    return next(step for step in MANUALS_STEPS if step.endswith(ending))


class Host(Guest):
    """The guest as its admin and its users see it."""

    def install(self, version="current"):
        debs = " ".join(f"/mnt/{version}/{name}_*.deb" for name in PACKAGES.split())
        said = self(f"dpkg --force-unsafe-io --install {debs} 2>&1")
        assert not re.search("fail|could not|warning", said, re.I), said

    def purge(self):
        said = self(f"dpkg --purge {PACKAGES} 2>&1")
        assert "not empty" not in said, said

    def forget_settings(self):
        self(
            """rm -rf /etc/capsd.json /etc/caps-fleet.* /home/*/.cache
            for dropped in /run/systemd/system/caps*.d; do
              if [[ -e $dropped ]]; then rm -r $dropped; systemctl daemon-reload; fi
            done
            systemctl reset-failed"""
        )

    def configure(self, *toolchains, **settings):
        settings = {"toolchains": toolchains, "warm": False, **settings}
        self.write("/etc/capsd.json", json.dumps(settings))

    def serve(self, *toolchains, **settings):
        """Starts the daemon anew, with an empty cache."""
        self.configure(*toolchains, **settings)
        self("systemctl stop capsd; rm -rf /var/cache/capsd; systemctl start capsd")

    def drop_in(self, unit, text):
        self.write(f"/run/systemd/system/{unit}.d/test.conf", text)
        self("systemctl daemon-reload")

    def call(self, method, **parameters):
        """Asks over the socket itself, where nothing can answer in the daemon's place."""
        request = json.dumps({"method": f"io.libcaps.Caps.{method}", "parameters": parameters})
        reply = json.loads(self("python3 -S /opt/call.py", user="bob", stdin=request))
        assert "error" not in reply, f"{reply}\n{self.journal()}"
        return reply["parameters"]

    def status(self, user="alice"):
        return json.loads(self.run("capsctl status --json", user=user).stdout)

    def own_worker_calls(self, user):
        return json.loads(self("capsctl cache stats --json", user=user))["counters"]["workerCalls"]

    def served_version(self):
        return self.call("Get", target="gfx90a", key="HasMFMA")["toolchain"]["version"][:2]

    def assert_served(self, command, expected, user="alice"):
        """The user gets this output, and runs no worker for it."""
        # On a busy emulator the daemon may miss a heartbeat, and the user then rightly answers.
        for _ in range(3):
            assert self(f"rm -rf .cache; {command}", user=user) == expected
            if self.own_worker_calls(user) == 0:
                return
        pytest.fail(f"{command} was not served: {self.call('Status')}\n{self.journal()[-2000:]}")

    def assert_serves(self):
        assert self.call("Get", target="gfx942", key="HasMFMA")["value"] == 1
        self.assert_served("capsctl get gfx942 HasMFMA", "1")
        assert self("systemctl is-active capsd.socket capsd.service") == "active\nactive"

    def pid(self):
        return self.property("capsd", "MainPID")

    def journal(self, unit="capsd"):
        return self(f"journalctl --sync; journalctl -b -o cat -u {unit}")

    def redis(self, command):
        return self(f"REDISCLI_AUTH='{PASSWORD}' redis-cli {command}")

    def join_fleet(self, password=PASSWORD):
        self.redis("FLUSHALL")
        self.write(
            "/etc/caps-fleet.conf", f"CAPS_REDIS=127.0.0.1:6379\nCAPS_TOOLCHAIN={LIBLLVM[22]}\n"
        )
        self.write("/etc/caps-fleet.password", f"{password}\n", mode="600")

    def fleet(self):
        options = "--json --password-file /etc/caps-fleet.password"
        return json.loads(self(f"CAPS_REDIS=127.0.0.1:6379 capsctl fleet {options}"))["hosts"]

    def seen_from_inside(self, unit, cache):
        """What a process can do that the unit starts in place of its own."""
        probe = "/usr/bin/python3 /opt/sandbox_probe.py"
        self.drop_in(unit, f"[Service]\nType=oneshot\nRestart=no\nExecStart=\nExecStart={probe}\n")
        self(f"systemctl restart {unit} || ! journalctl -n 30 -u {unit}")
        return json.loads(self(f"cat {cache}/sandbox.json; rm {cache}/sandbox.json"))


class Build:
    """A user's loop around one command, whose answers are noted by the phase that each began in."""

    def __init__(self, host, command):
        self.host = host
        self.answers = {}
        host.write(
            "/opt/build",
            f"""while phase=$(< /run/phase); [[ $phase != end ]]; do
              echo "$phase $({command} 2>&1 || echo failed)"; sleep 0.2
            done > answers""",
        )

    def __enter__(self):
        self.host(
            """echo before > /run/phase; rm -f /home/bob/answers
            systemd-run --unit build --uid bob --working-directory /home/bob bash /opt/build"""
        )
        self.begin_phase("before")
        return self

    def begin_phase(self, phase):
        """Returns after its second answer."""
        self.host(f"echo {phase} > /run/phase.new; mv /run/phase.new /run/phase")
        self.host.wait_until(f"(($(grep -c ^{phase} /home/bob/answers) + 0 >= 2))")

    def __exit__(self, *_):
        self.host("echo end > /run/phase.new; mv /run/phase.new /run/phase")
        self.host.wait_until("! systemctl is-active build")
        for line in self.host("cat /home/bob/answers").splitlines():
            phase, _, answer = line.partition(" ")
            self.answers.setdefault(phase, set()).add(answer)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Host(tmp_path_factory.mktemp("guest")) as host:
        host.wait_for_boot()
        host.write("/opt/call.py", CALL)
        host.write("/opt/sandbox_probe.py", (ROOT / "tests/stand_ins/sandbox_probe.py").read_text())
        host(
            f"""for user in alice bob; do useradd -m -s /bin/bash $user; done
            chmod 755 /home/alice; touch /home/alice/readable
            echo 'requirepass "{PASSWORD}"' >> /etc/redis/redis.conf
            systemctl restart redis-server"""
        )
        host.files_at_first = set(host(OUR_FILES).splitlines())
        yield host


@pytest.fixture
def bare(machine):
    """The machine with none of our packages."""
    machine.purge()
    machine.forget_settings()
    machine("rm -rf /var/cache/capsd /var/cache/{,private/}caps-fleet")
    machine("if id capsd; then userdel capsd; fi")
    return machine


@pytest.fixture
def host(machine):
    """The machine with our packages, serving LLVM 22."""
    machine.forget_settings()
    machine.configure(LIBLLVM[22])
    if machine.run("dpkg-query -W -f '${Status} ${Version}' capsd").stdout != (
        f"install ok installed {current_version()}"
    ):
        machine.install()
    machine.serve(LIBLLVM[22])
    return machine


def current_version():
    (package,) = FOLDER.glob("packages/current/capsd_*.deb")
    return package.name.split("_")[1]


def test_the_guest_reaches_nothing(machine):
    assert machine("cat /proc/1/comm; ls /sys/class/net").split() == ["systemd", "lo"]


def test_installing_starts_a_warm_daemon_and_no_fleet(bare):
    bare.install()
    assert bare("systemctl is-enabled capsd.socket capsd.service") == "enabled\nenabled"
    assert bare(f"stat -c '%U %a' {SOCKET} /var/cache/capsd") == "root 666\ncapsd 700"
    assert bare.property("capsctl-fleet.timer", "ActiveState") == "inactive"
    assert bare("systemd-analyze verify --man=no /lib/systemd/system/caps* 2>&1") == ""
    served = [toolchain["path"] for toolchain in bare.call("Status")["toolchains"]]
    installed = json.loads(bare("capsctl toolchains --json", user="alice"))["toolchains"]
    assert served == [toolchain["path"] for toolchain in installed]
    bare.wait_until("journalctl -b -u capsd | grep -c 'warmed the cache'")
    bare.assert_serves()
    assert bare("capsctl status --prometheus | grep ^libcaps_problems") == "libcaps_problems 0"
    assert bare("journalctl -b -q -p warning -u 'caps*'") == ""


def test_the_manuals_steps_after_a_plain_install(bare):
    """Unpacking puts the files in place and does no more, as `meson install` does."""
    bare("dpkg --unpack /mnt/current/{libcaps0,capsctl,capsd}_*.deb")
    bare.configure(LIBLLVM[22])
    bare.join_fleet()
    assert len(MANUALS_STEPS) >= 4
    for step in MANUALS_STEPS:
        bare(step)
    units = "capsd.socket capsd.service capsctl-fleet.timer"
    assert bare(f"systemctl is-enabled {units}").split() == ["enabled"] * 3
    assert bare(f"systemctl is-active {units}").split() == ["active"] * 3
    bare.assert_serves()
    bare("systemctl disable --now capsd capsctl-fleet.timer")


def test_a_client_starts_the_daemon_through_its_socket(host):
    socket = host(f"stat -c %i {SOCKET}")
    host("systemctl stop capsd.service")
    assert (host.pid(), host.property("capsd", "Result")) == ("0", "success")
    assert host("capsctl get gfx90a HasMFMA", user="bob") == "1"
    host.wait_until("systemctl is-active capsd.service")
    host.assert_serves()
    assert host(f"stat -c %i {SOCKET}") == socket  # which a container may have mounted


def test_with_the_socket_stopped_a_client_answers_by_itself(host):
    host("systemctl stop capsd.socket")
    assert host.pid() == "0"
    assert host("capsctl get gfx942 HasMFMA", user="alice") == "1"
    assert host.own_worker_calls("alice") > 0 and host.status()["problems"] == []


def test_what_the_daemons_sandbox_allows(host):
    host.join_fleet()
    host("touch /tmp/readable; modprobe vgem; udevadm settle; test -c /dev/dri/renderD128")
    assert host.seen_from_inside("capsd.service", "/var/cache/capsd") == {
        "user": "capsd",
        "writes": ["/tmp", "/var/cache/capsd", "/var/tmp"],
        "interfaces": ["lo"],
        "guests redis": "EAFNOSUPPORT",
        "homes": "allowed",
        "hosts tmp": "ENOENT",
        "password file": "EACCES",
        "other processes": "ENOENT",
        "render node": "ENOENT",
        "executable memory": "EPERM",
        "namespaces": "EPERM",
    }


def test_what_the_fleets_sandbox_allows(host):
    host.join_fleet()
    host("touch /tmp/readable")
    assert host.seen_from_inside("capsctl-fleet.service", "/var/cache/caps-fleet") == {
        "user": "dynamic",
        "writes": ["/tmp", "/var/cache/private/caps-fleet", "/var/tmp"],
        "interfaces": ["lo"],
        "guests redis": "allowed",
        "homes": "allowed",
        "hosts tmp": "ENOENT",
        "password file": "EACCES",
        "other processes": "ENOENT",
        "render node": "ENOENT",
        "executable memory": "EPERM",
        "namespaces": "EPERM",
    }


def test_the_daemon_and_its_workers_are_confined(host):
    host.assert_serves()
    processes = host("cat /sys/fs/cgroup/system.slice/capsd.service/cgroup.procs").split()
    assert {host(f"cat /proc/{pid}/comm") for pid in processes} == {"capsd", "caps-worker"}
    for pid in processes:
        status = dict(re.findall(r"(\w+):\t(.*)", host(f"cat /proc/{pid}/status")))
        assert set(status["Uid"].split()) == {host("id -u capsd")}
        assert int(status["CapBnd"], 16) == int(status["CapEff"], 16) == 0
        assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
        for kind in ("net", "mnt", "ipc"):
            assert len(set(host(f"readlink /proc/{{1,{pid}}}/ns/{kind}").split())) == 2


def test_the_daemons_cgroup_may_use_render_nodes_and_no_other_device(host):
    """amdkfd shows a GPU's topology only to such a cgroup. vgem's node stands in for a GPU's."""
    host("modprobe vgem; udevadm settle")
    join = "echo $$ > /sys/fs/cgroup/system.slice/capsd.service/cgroup.procs"
    host(f"{join}; : <> /dev/dri/renderD128")
    assert "not permitted" in host.run(f"{join}; : < /dev/vda").stderr


@pytest.mark.parametrize(
    "toolchain, kind",
    [
        (LIBLLVM[19], "libLLVM"),
        (COMGR, "comgr"),
        ("clang-22", "clang"),
        ("llvm-mc-22", "llvm-mc"),
        ("hipcc", "clang"),
        ("/usr/lib/ccache/clang-19", "clang"),
    ],
)
def test_each_back_end_works_in_the_sandbox(host, toolchain, kind):
    host.serve(toolchain)
    answer = host.call("Get", target="gfx90a", key="HasMFMA")
    assert (answer["value"], answer["toolchain"]["kind"]) == (1, kind)
    assert host.call("Get", target="gfx1030", key="HasMFMA")["value"] == 0
    host.assert_served(f"capsctl get gfx90a HasMFMA --toolchain {toolchain}", "1")
    assert host.call("Status")["counters"]["failures"] == 0


@pytest.mark.parametrize("toolchain", [LIBLLVM[22], "hipcc"])
def test_builtins_are_compiled_in_the_sandbox(host, toolchain):
    host.serve(toolchain)
    builtin = "__builtin_amdgcn_sdot4"
    targets = host.call("Has", targets=["gfx900", "gfx90a"], mnemonics=[builtin])["targets"]
    assert [verdict["exists"] for (verdict,) in targets.values()] == [False, True]
    macros = host.call("Macros", targets=["gfx90a"])["targets"]["gfx90a"]
    assert macros["__gfx90a__"] == "1"


def test_a_toolchain_in_a_home_or_on_a_later_mount_is_served(host):
    host(
        f"""mkdir -p /srv/tools /home/alice/llvm/lib; mount -t tmpfs tools /srv/tools
        mkdir /srv/tools/lib; cp {LIBLLVM[19]} /srv/tools/lib
        ln -f {LIBLLVM[19]} /home/alice/llvm/lib"""
    )
    for prefix in ("/srv/tools", "/home/alice/llvm"):
        host.configure(prefix)
        host(manuals_step("reload capsd"))
        answer = host.call("Get", target="gfx942", key="HasMFMA")
        assert answer["value"] == 1 and answer["toolchain"]["path"].startswith(prefix)
    host("systemctl stop capsd; umount /srv/tools; rm -r /home/alice/llvm")


def test_users_builds_are_served_from_one_cache(host):
    host.call("Show", targets=["gfx942", "gfx1201"])
    example = "/usr/share/doc/libcaps-dev/examples/tile_emitter"
    host(f"cmake -S {example} -B emitter && cmake --build emitter", user="alice")
    host.assert_served("emitter/tile-emitter gfx1201 1 2 | grep -c v_wmma", "2")
    probes = host.call("Status")["counters"]["probes"]
    host.assert_served("~alice/emitter/tile-emitter gfx1201 1 2 | grep -c v_wmma", "2", user="bob")
    job = "import libcaps; print(libcaps.getHardwareCaps([9, 4, 2])['asmCaps']['HasMFMA'])"
    host.assert_served(f'python3 -c "{job}"', "1", user="bob")
    assert host.call("Status")["counters"]["probes"] == probes


def test_reload_returns_once_the_settings_are_in_force(host):
    pid = host.pid()
    host.configure(LIBLLVM[19])
    waited = host(
        f"""kill -STOP {pid}
        {manuals_step("reload capsd")} &
        sleep 3; jobs -r | wc -l; kill -CONT {pid}; wait $!"""
    )
    assert waited == "1"
    assert host.served_version() == "19" and host.pid() == pid


@pytest.mark.parametrize("text", ['{"toolchains": [', '{"wrokers": 2}'])
def test_a_bad_file_leaves_the_old_settings_in_force(host, text):
    pid = host.pid()
    host.write("/etc/capsd.json", text)
    assert host.run(manuals_step("reload capsd")).status != 0
    assert "/etc/capsd.json" in host("journalctl --sync; systemctl status capsd")
    host.assert_serves()
    host.configure(LIBLLVM[19])
    host(manuals_step("reload capsd"))
    assert host.served_version() == "19" and host.pid() == pid


@pytest.mark.parametrize("text", ['{"toolchains": [', '{"toolchains": ["/srv/not-mounted"]}'])
def test_a_daemon_that_cannot_start_neither_spins_nor_stays_down(host, text):
    host.write("/etc/capsd.json", text)
    assert host.run("systemctl restart capsd").status != 0
    assert host("capsctl get gfx942 HasMFMA", user="bob") == "1"
    host.wait_until("systemctl is-failed capsd")
    last_start = host.property("capsd", "InvocationID")
    host("sleep 4")
    assert host.property("capsd", "InvocationID") == last_start
    host.configure(LIBLLVM[22])
    host.assert_serves()


def test_a_toolchain_upgraded_in_mid_build(host):
    """dpkg swaps in a libLLVM of the same size, time and build id that lacks an instruction."""
    has, lacks = (name + b"\x09s_mul_i32" for name in PatchableLlvm.NAMES)
    library = "opt/site/lib/libLLVM.so.22.1"
    host.write(
        "/root/patch.py",
        f"import mmap, os\nfile = mmap.mmap(os.open('site/{library}', os.O_RDWR), 0)\n"
        f"file.seek(file.find({has}))\nfile.write({lacks})\n",
    )
    host(
        f"""install -D -m 644 {LIBLLVM[22]} site/{library}; mkdir site/DEBIAN
        for version in 1 2; do
          printf '%s\\n' 'Package: site' "Version: $version" 'Architecture: all' \\
            'Maintainer: nobody' 'Description: an LLVM' > site/DEBIAN/control
          touch -r {LIBLLVM[22]} site/{library}; dpkg-deb -Znone --build site site$version.deb
          [[ $version == 2 ]] || python3 patch.py
        done
        dpkg -i site1.deb"""
    )
    host.serve("/opt/site")
    pid = host.pid()
    assert host.call("Get", target="gfx942", key="HasSMulHi")["value"] == 1
    with Build(host, "capsctl get gfx942 HasSMulHi --toolchain /opt/site") as build:
        build.begin_phase("during")
        host("dpkg -i site2.deb")
        build.begin_phase("after")
    assert build.answers["before"] == {"1"} and build.answers["after"] == {"0"}
    assert build.answers["during"] <= {"0", "1"}
    assert host.call("Get", target="gfx942", key="HasSMulHi")["value"] == 0 and host.pid() == pid
    host("systemctl stop capsd; dpkg --purge site; rm -r site site?.deb")


def test_a_killed_daemon_comes_back_however_often(host):
    host.assert_serves()
    with Build(host, "capsctl get gfx942 HasMFMA") as build:
        build.begin_phase("kills")
        host(
            """for _ in {1..8}; do
              until pid=$(systemctl show --value -p MainPID capsd); ((pid != 0 && pid != last)); do
                systemctl is-active -q capsd.socket
              done
              kill -KILL $pid; last=$pid
            done"""
        )
        host.wait_until("systemctl is-active capsd")
        build.begin_phase("after")
    assert build.answers == dict.fromkeys(["before", "kills", "after"], {"1"})
    host.assert_serves()
    assert host.call("Status")["counters"]["probes"] == 0  # the cache came through


def test_a_killed_daemon_comes_back_with_no_client_and_leaves_no_worker(host):
    host.assert_serves()
    workers = host("pgrep -u capsd caps-worker").split()
    pid = host.pid()
    host(f"kill -KILL {pid}")
    host.wait_until(f"systemctl is-active capsd && ! test -d /proc/{pid}")
    assert host.property("capsd", "NRestarts") == "1"
    assert not set(workers) & set(host("ls /proc").split())


def test_the_watchdog_replaces_a_frozen_daemon_and_spares_an_idle_one(host):
    assert host.property("capsd", "WatchdogUSec") not in ("0", "infinity")
    host.drop_in("capsd.service", "[Service]\nWatchdogSec=4\n")
    host("systemctl restart capsd")
    pid = host.pid()
    host("sleep 10")
    assert host.pid() == pid
    host(f"kill -STOP {pid}")
    assert host("capsctl get gfx942 HasMFMA", user="bob") == "1"
    host.wait_until(f"systemctl is-active capsd && ! test -d /proc/{pid}")
    host.assert_serves()


def test_the_timer_publishes_with_its_credential(host):
    host.join_fleet()
    assert "NOAUTH" in host("redis-cli PING")
    host(manuals_step("capsctl-fleet.timer"))
    assert host.property("capsctl-fleet.timer", "SubState") == "waiting"
    # Only the first delay, of up to six minutes, is cut short.
    sooner = "[Timer]\nOnActiveSec=1\nRandomizedDelaySec=0\nAccuracySec=1\n"
    host.drop_in("capsctl-fleet.timer", sooner)
    ended = "$(systemctl show --value -p ExecMainExitTimestampMonotonic capsctl-fleet)"
    last_end = host(f"echo {ended}; systemctl restart capsctl-fleet.timer")
    host(f"until (({ended} > {last_end})); do sleep 3; done", seconds=900)
    journal = host.journal("capsctl-fleet")
    assert host.property("capsctl-fleet", "Result") == "success", journal
    (record,) = host.fleet()
    installed = json.loads(host("capsctl toolchains --json"))["toolchains"]
    assert record["host"] == "guest"
    assert {t["id"] for t in record["toolchains"]} == {t["id"] for t in installed}
    assert host.property("capsctl-fleet.timer", "SubState") == "waiting"
    assert PASSWORD not in journal + host("systemctl show capsctl-fleet", user="bob")

    host.join_fleet(password="mistaken")
    assert host.run("systemctl start capsctl-fleet").status != 0
    journal = host.journal("capsctl-fleet")
    assert "refused the password" in journal and "mistaken" not in journal

    host("rm /etc/caps-fleet.password")
    host.redis("CONFIG SET requirepass ''")
    started = host.run("systemctl start capsctl-fleet")
    keys = host("redis-cli KEYS '*:host:*'; systemctl restart redis-server")
    assert started.status == 0 and keys.endswith(":guest"), host.journal("capsctl-fleet")
    host("systemctl stop capsctl-fleet.timer")


def test_the_fleets_service_gets_its_certificates(host, tmp_path):
    made = Certificates(tmp_path)
    for path in (made.ca, made.server, made.server.with_suffix(".key")):
        host.write(f"/etc/redis/{path.name}", path.read_text())
    host.join_fleet()
    host.redis(
        f"""CONFIG SET tls-port 6380 tls-ca-cert-file /etc/redis/{made.ca.name} \
        tls-cert-file /etc/redis/{made.server.name} \
        tls-key-file /etc/redis/{made.server.stem}.key"""
    )
    host.write("/etc/hosts", "127.0.0.1 localhost\n")
    host.write("/etc/caps-fleet.conf", "CAPS_REDIS=rediss://localhost:6380\n")
    assert host.run("systemctl start capsctl-fleet").status != 0
    assert "certificate" in host("journalctl --sync; journalctl -n 5 -u capsctl-fleet")
    for ending, path in {"ca": made.ca, "cert": made.client, "key": made.client_key}.items():
        host.write(f"/etc/caps-fleet.{ending}", path.read_text(), mode="600")
    host("systemctl start capsctl-fleet || ! journalctl -n 5 -u capsctl-fleet", seconds=900)
    assert [record["host"] for record in host.fleet()] == ["guest"]


def test_after_a_reboot_all_is_up_and_the_cache_is_warm(host):
    host.join_fleet()
    host(manuals_step("capsctl-fleet.timer"))
    host.assert_serves()
    host.reboot()
    assert host("systemctl is-active capsd capsctl-fleet.timer") == "active\nactive"
    host("systemctl stop capsctl-fleet.timer")
    host.assert_serves()
    assert host.call("Status")["counters"]["probes"] == 0
    assert host("journalctl -b -q -p warning -u 'caps*'") == ""


def test_an_upgrade_leaves_a_disabled_daemon_off(bare):
    bare.configure(LIBLLVM[22])
    bare.install("released")
    bare("systemctl disable --now capsd.service capsd.socket")
    bare.install()
    assert bare.run("systemctl is-active capsd.socket capsd").stdout == "inactive\ninactive\n"


def test_an_upgrade_from_the_last_release_keeps_caches_and_settings(bare):
    host = bare
    host.configure(LIBLLVM[22], LIBLLVM[19], cacheSize="32M", workers=2)
    host.install("released")
    host.join_fleet()
    host(manuals_step("capsctl-fleet.timer"))
    host.write("/home/alice/client.c", (ROOT / "tests/stand_ins/c_client.c").read_text())
    host.call("Show", targets=["gfx942"])
    host(
        """capsctl snapshot gfx942 > known.json; CAPS_SOCKET=none capsctl get gfx90a HasMFMA
        cc client.c -lcaps -o client""",
        user="alice",
    )
    before = host.call("Status")
    assert before["version"] == "0.1.0"
    caches = "/var/cache/capsd/caps.db /home/alice/.cache/libcaps/caps.db"
    kept = f"stat -c '%n %i %U %w' {caches} {' '.join(ADMINS_FILES)}"
    files = host(kept)

    host.install()
    after = host.call("Status")
    assert after["version"] == current_version() and after["pid"] != before["pid"]
    assert [t["path"] for t in after["toolchains"]] == [t["path"] for t in before["toolchains"]]
    assert (after["cache"]["limit"], after["cache"]["problems"]) == (32 << 20, [])
    assert host("./client '' gfx942 HasMFMA", user="alice").startswith("1,")
    host("capsctl check known.json; CAPS_SOCKET=none capsctl get gfx90a HasMFMA", user="alice")
    status = host.status()
    assert status["answeredBy"] == "daemon" and status["problems"] == []
    assert host(kept) == files
    units = "capsd.socket capsd.service capsctl-fleet.timer"
    assert host(f"systemctl is-active {units}").split() == ["active"] * 3
    assert host("systemctl --failed --no-legend") == ""
    host("systemctl stop capsctl-fleet.timer")


def test_a_purge_leaves_only_what_the_admin_wrote(host):
    host.assert_serves()
    host.join_fleet(password="mistaken")
    host(manuals_step("capsctl-fleet.timer"))
    host.run("systemctl start capsctl-fleet")  # which makes its cache folder, and fails
    host("python3 -c 'import libcaps'; test -d /var/cache/private/caps-fleet")
    host(f"dpkg --remove {PACKAGES}; test -s /var/cache/capsd/caps.db")
    assert host.run("pgrep -u capsd").stdout == ""
    host.purge()
    left = set(host(OUR_FILES).splitlines()) - host.files_at_first
    assert sorted(left) == ADMINS_FILES
    assert host("find / /run -xdev -user capsd") == ""
    assert host("systemctl list-units --all --no-legend 'caps*'") == ""
