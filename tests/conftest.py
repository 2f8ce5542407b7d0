import os
import shutil
import sys

import debian_12
import pytest
from farm import RedisServer
from harness import PYTHON_PATH, ROOT, Daemon, PatchableLlvm, run
from mounts import StallingMount


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    """No test sees the user's cache, daemon, toolchain or GPU settings."""
    prefixes = ("CAPS_", "CCACHE_", "CONDA_", "HIP_", "HIPCC_", "HSA_", "ROCM_", "VIRTUAL_ENV")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.endswith("_VISIBLE_DEVICES"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CCACHE_DISABLE", "1")  # what a test builds stays out of the user's ccache
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("CAPS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CAPS_SOCKET", "none")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start_daemon(tmp_path, monkeypatch):
    started = []

    def start(*arguments, **settings):
        started.append(Daemon(tmp_path, *arguments, **settings))
        monkeypatch.setenv("CAPS_SOCKET", str(started[-1].socket))
        return started[-1]

    yield start
    for daemon in started:
        daemon.stop()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def fleet_cache(tmp_path_factory, monkeypatch):
    """Publishing probes every installed toolchain, which is worth doing once."""
    monkeypatch.setenv("CAPS_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "fleet-cache"))


@pytest.fixture
def redis(tmp_path, monkeypatch, fleet_cache):
    with RedisServer(tmp_path) as server:
        monkeypatch.setenv("CAPS_REDIS", server.address)
        yield server


@pytest.fixture
def patchable(tmp_path):
    yield PatchableLlvm(tmp_path / "llvm")
    shutil.rmtree(tmp_path / "llvm")


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Mounts a folder, by default a new one, where it can be stalled."""
    # The search for leaks stops every thread at exit, and would wait for one that has stalled.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")
    mounts = []

    def make(source=None, **options):
        place = tmp_path / f"mount{len(mounts)}"
        mounts.append(StallingMount(source or tmp_path / f"{place.name}-source", place, **options))
        return mounts[-1]

    yield make
    for each in mounts:
        each.unmount()


@pytest.fixture
def libcaps():
    if str(PYTHON_PATH) not in sys.path:
        sys.path.insert(0, str(PYTHON_PATH))
    import libcaps

    yield libcaps
    libcaps._compatible._open.clear()  # its handles hold this test's cache folder


@pytest.fixture
def kernel(tmp_path):
    """A compiler's output for gfx942, with an MFMA, LDS, a loop and a call."""
    path = tmp_path / "kernel.s"
    flags = "-target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -S".split()
    run("clang-22", *flags, ROOT / "tests/stand_ins/kernel.cl", "-o", path, check=True)
    return path


def pytest_collection_modifyitems(items):
    debian_12.skip_elsewhere(items)
