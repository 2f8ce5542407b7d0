"""Each way of packaging builds the sources anew; without optimisation, to save minutes."""

import os
import shutil
import sys

import pytest
from harness import CAPSCTL, ROOT, run
from readme import check_each_stage

pytestmark = pytest.mark.packaging

MAIN_JOB = "import libcaps; print(libcaps.getHardwareCaps([12, 5, 0])['asmCaps']['HasWMMA'])"


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns("build", "build-*", "dist", ".git", ".*_cache", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)


def modules(package):
    return {path.relative_to(package) for path in package.rglob("*.py")}


def test_debian_packages(tmp_path):
    env = {"DEB_BUILD_OPTIONS": "noopt noautodbgsym", "DEB_CXXFLAGS_APPEND": "-g1"}
    run(ROOT / "packaging/build-debs", "dist", env=env, check=True, timeout=900)
    debs = sorted(tmp_path.glob("dist/*.deb"))
    assert len(debs) == 5
    version = run(CAPSCTL, "--version", check=True).stdout.split()[1]
    assert {deb.name.split("_")[1] for deb in debs} == {version}
    # Without optimisation there is nothing to fortify.
    lintian = [
        "lintian",
        "--fail-on",
        "error,warning",
        "--suppress-tags",
        "hardening-no-fortify-functions",
    ]
    run(*lintian, *tmp_path.glob("dist/*.changes"), check=True, timeout=600)

    # Installed for real, over copies of the system's folders that no other process sees.
    overlays = """mkdir -p layers; mount -t tmpfs none layers; mount -t tmpfs none /run
        for top in usr etc var; do mkdir layers/$top layers/$top.work
          folders=lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work
          mount -t overlay none -o $folders /$top
        done
        """
    if os.geteuid() != 0 or run("unshare", "-m", "sh", "-ec", overlays).returncode != 0:
        pytest.skip("installing the packages takes root and overlay mounts")
    job = f"""dpkg -i dist/*.deb >&2
        capsctl get gfx942 HasMFMA; /usr/bin/python3 -c "{MAIN_JOB}"
        cc {ROOT}/tests/stand_ins/c_client.c $(pkg-config --cflags --libs libcaps)
        ./a.out "" gfx942 HasMFMA; id -un capsd
        systemd-analyze verify --man=no /lib/systemd/system/caps*
        ls /etc/systemd/system/sockets.target.wants/capsd.socket
        dpkg --purge capsd libcaps-dev python3-libcaps capsctl libcaps0 >&2"""
    done = run("unshare", "-m", "sh", "-ec", overlays + job, check=True)
    assert done.stdout.splitlines()[:4] == ["1", "1", "1, with 0 allocations", "capsd"]
    assert "capsd.service:" not in done.stderr and "capsctl-fleet.service:" not in done.stderr


def test_pip_install(checkout, tmp_path):
    """pip installs a folder or a repository by way of a wheel, so one build covers all three."""
    project = checkout / "pyproject.toml"
    project.write_text(project.read_text().replace("setup = [", 'setup = ["-Doptimization=0", '))
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *words, check=True)
    run(sys.executable, "-m", "venv", "--system-site-packages", "venv", check=True)
    pip = [tmp_path / "venv/bin/python", "-m", "pip"]
    offline = ["--no-build-isolation", "--no-index"]
    run(*pip, "wheel", *offline, f"git+{checkout.as_uri()}", check=True, timeout=900)
    (wheel,) = tmp_path.glob("libcaps-*.whl")
    run(*pip, "install", *offline, wheel, check=True)
    shutil.rmtree(checkout)
    assert run("venv/bin/python", "-c", MAIN_JOB, check=True).stdout == "1\n"
    check_each_stage(tmp_path / "venv/bin")
    version = wheel.name.split("-")[1]
    assert run("venv/bin/capsctl", "--version", check=True).stdout == f"capsctl {version}\n"
    (installed,) = tmp_path.glob("venv/lib/*/site-packages/libcaps")
    assert modules(ROOT / "libcaps/python/libcaps") <= modules(installed)
    run("venv/bin/python", "-c", "import libcaps.rocisa, libcaps.tensile", check=True)


def test_as_a_meson_subproject(checkout, tmp_path):
    project = shutil.copytree(ROOT / "libcaps/examples/tile_emitter", tmp_path / "project")
    (project / "subprojects").mkdir()
    checkout.rename(project / "subprojects/libcaps")
    options = ["--force-fallback-for=libcaps", "-Dunity=on", "-Dunity_size=40", "-Ddebug=false"]
    run("meson", "setup", "out", project, *options, check=True)
    run("ninja", "-C", "out", check=True, timeout=900)
    assert run("out/tile-emitter", "gfx1201", 1, 2, check=True).stdout.count("v_wmma") == 2
