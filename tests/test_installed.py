"""The product under a prefix of its own, used from outside the checkout."""

import csv
import re
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, ROOT, result, run
from readme import check_each_stage
from sysroots import MI300X, make_sysroot

pytestmark = pytest.mark.packaging

EXAMPLES = ROOT / "libcaps/examples"
RANKER = EXAMPLES / "tile_ranker"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    staging = tmp_path_factory.mktemp("staging")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", staging, check=True)
    built_for = next(staging.rglob("bin/capsctl")).parent.parent
    return built_for.rename(staging / "moved")


@pytest.fixture(autouse=True)
def installed(prefix, monkeypatch):
    library_folder = next(prefix.rglob("libcaps.so")).parent
    monkeypatch.setenv("PATH", f"{prefix}/bin:/usr/bin:/bin")
    monkeypatch.setenv("PYTHONPATH", str(next(prefix.rglob("py.typed")).parent.parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(prefix))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library_folder))
    # pkg-config files name the prefix that the build was for.
    pc = library_folder / "pkgconfig/libcaps.pc"
    pc.write_text(re.sub("^prefix=.*", f"prefix={prefix}", pc.read_text()))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(pc.parent))


@pytest.fixture(scope="module")
def emitter(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("emitter")
    env = {"CAPS_CACHE_DIR": folder / "cache", "CAPS_SOCKET": "none"}
    configure = ["cmake", "-S", EXAMPLES / "tile_emitter", "-B", folder]
    run(*configure, f"-DCMAKE_PREFIX_PATH={prefix}", env=env, check=True)
    run("cmake", "--build", folder, env=env, check=True)
    return folder / "tile-emitter"


def test_the_exported_symbols_are_exactly_the_headers(prefix):
    library = next(prefix.rglob("libcaps.so"))
    table = run("nm", "-D", "--defined-only", "--format=just-symbols", library, check=True).stdout
    header = re.sub(r"/\*.*?\*/", "", (prefix / "include/caps/caps.h").read_text(), flags=re.S)
    exported = {name.partition("@@LIBCAPS_")[0] for name in table.split()}
    assert exported - {"LIBCAPS_0", "LIBCAPS_0.2"} == set(re.findall(r"(caps_\w+)\(", header))
    dynamic = run("readelf", "-d", library).stdout
    assert "soname: [libcaps.so.0]" in dynamic and not re.search("LLVM|comgr|hsa|stdc", dynamic)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_the_manuals_commands_run_and_its_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    for link in re.findall(r"\]\(([\w./-]+)[#)]", text):
        assert (page.parent / link).exists(), link
    for name in ("libcaps", "scripts"):
        (tmp_path / name).symlink_to(ROOT / name)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "sh":
            process = subprocess.Popen(["bash", "-exc", block], start_new_session=True)
            try:
                assert process.wait(300) == 0, block
            finally:
                run("kill", "-KILL", "--", f"-{process.pid}")
        elif language in ("c", "cpp", "python", "cmake"):
            (tmp_path / block.split()[1]).write_text(block)


def test_the_readmes_commands_print_what_it_shows(prefix):
    check_each_stage(prefix / "bin")


def test_the_man_page_and_the_completions_know_every_command(prefix):
    page = (prefix / "share/man/man1/capsctl.1").read_text()
    assert page.count("\n.SS ") == 27 and r"\-\-instructions" in page

    def complete(*words):
        steps = f"""source {prefix}/share/bash-completion/completions/capsctl
            COMP_WORDS=(capsctl {" ".join(words)}); COMP_CWORD={len(words)}
            _capsctl capsctl; echo "${{COMPREPLY[@]}}" """
        return run("bash", "-c", steps, check=True).stdout.split()

    assert len(complete("''")) == 27 and complete("sp") == ["spell"]
    assert complete("asm", "--ve") == ["--verify"] and complete("show", "gfx95") == ["gfx950"]
    assert complete("targets", "--format", "''") == ["flags", "cmake"]
    assert complete("cache", "p") == ["prune"] and complete("fleet", "''") == ["publish"]


@pytest.mark.parametrize("unit, most", [("capsd.service", 2.0), ("capsctl-fleet.service", 2.0)])
def test_the_services_are_sandboxed(unit, most, prefix):
    path = prefix / "lib/systemd/system" / unit
    report = run("systemd-analyze", "security", "--offline=true", path, check=True).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) < most
    settings = path.read_text()
    assert "DeviceAllow=char-drm rw" in settings and "ProtectHome=read-only" in settings


def test_cmake_gives_capabilities_at_configure_time(emitter):
    blocks = sorted(path.stem for path in emitter.parent.glob("*.s"))
    assert blocks == ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx942"]
    done = run("cmake", "-S", EXAMPLES / "tile_emitter", "-B", "out", "-DGPU_TARGETS=gfx9010")
    assert done.returncode != 0 and "gfx90a" in done.stderr


@pytest.mark.parametrize(
    "rows, columns, order",
    [
        (2, 2, "00 10 11 01"),
        (2, 4, "00 01 02 03 13 12 11 10"),
        (3, 2, "00 10 20 21 11 01"),
        (1, 3, "00 01 02"),
        (3, 1, "00 10 20"),
    ],
)
def test_the_emitter_orders_tiles_in_a_zigzag(rows, columns, order, emitter):
    lines = run(emitter, "gfx942", rows, columns, check=True).stdout.splitlines()[1:]
    assert ["".join(line.split()[-2:]) for line in lines] == order.split()
    operands = [line.split(", ")[1:3] for line in lines]
    assert all((a == c) != (b == d) for (a, b), (c, d) in zip(operands, operands[1:]))


def test_the_emitters_block_assembles_on_every_matrix_target(emitter):
    emitted = 0
    for target, instructions in result("matrix", "all")["targets"].items():
        for dtype in ("f16", "bf16", "f32", "f64", "f8", "i8"):
            done = run(emitter, target, 3, 4, dtype)
            assert done.returncode == 0 or "has no matrix instruction" in done.stderr
            assert dtype != "f16" or (done.returncode == 0) == bool(instructions)
            if done.returncode == 0:
                assembler = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}"]
                run(*assembler, input=done.stdout, check=True)
                emitted += 1
    assert emitted > 55


@pytest.mark.parametrize(
    "target, fits, too_many", [("gfx942", (8, 8), (8, 9)), ("gfx1100", (4, 5), (4, 6))]
)
def test_the_emitter_refuses_a_grid_past_the_register_budget(target, fits, too_many, emitter):
    run(emitter, target, *fits, check=True)
    done = run(emitter, target, *too_many)
    assert (done.returncode, done.stdout) == (2, "") and "register budget is 256" in done.stderr


def rank(*arguments, **options):
    return run(sys.executable, RANKER / "rank_tiles.py", *arguments, **options)


def test_the_ranker_lists_only_tiles_that_fit():
    for target, dtype, lds in (("gfx942", "xf32", 65536), ("gfx950", "f8", 163840)):
        tiles = list(csv.DictReader(rank(target, dtype, check=True).stdout.splitlines()))
        assert lds / 2 < max(int(tile["lds"]) for tile in tiles) <= lds
    assert "no matrix instruction for xf32" in rank("gfx950", "xf32").stderr


def test_the_ranker_reads_csv_as_people_save_it_and_counts_this_hosts_cus(tmp_path):
    (tmp_path / "plain.csv").write_text("m,n,k,batch\n512,256,128,2\n")
    (tmp_path / "saved.csv").write_bytes(
        b'\xef\xbb\xbfSizes, today\r\nBatch; M;N;"K"\r\n\r\n2.0;5.12E+02; 256;128'
    )
    expected = rank("gfx942", "f16", "plain.csv", "--cus", "304", check=True).stdout
    env = {"CAPS_SYSROOT": make_sysroot(tmp_path / "root", MI300X)}
    assert rank("gfx942", "f16", "saved.csv", env=env).stdout == expected
    assert len(expected.splitlines()) == 6
    assert "give --cus" in rank("gfx90a", "f16", "plain.csv", env=env).stderr
    (tmp_path / "bad.csv").write_text("m,n,k,batch\n1,2,3,4\n1,2,1.000,4\n")
    assert "line 3: k is '1.000'" in rank("gfx942", "f16", "bad.csv", env=env).stderr


def test_golden_rankings_show_a_change_and_can_be_regenerated(tmp_path):
    copy = shutil.copytree(RANKER, tmp_path / "ranker")
    check = [sys.executable, copy / "check_golden.py"]
    run(*check, check=True)
    tiles = copy / "tiles.py"
    tiles.write_text(tiles.read_text().replace("lds=lds,", "lds=2 * lds,"))  # as with half the LDS
    done = run(*check)
    assert done.returncode == 1 and "\n+gfx942" in done.stdout
    run(*check, "--regenerate", check=True)
    run(*check, check=True)
