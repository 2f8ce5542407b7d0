"""`inspect` and `kernels` on made samples, and what a faulty file does to any of the three."""

import io
import json
import os
import pty
import re
import signal
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
import samples
from harness import BUILD, CAPSCTL, ROOT, capsctl, link, result, run, wait_until
from samples import DEVICE_ONLY, bundle, bundle_for, code_object, compressed, hip, library, put

TWO = "gfx90a:xnack+ gfx1100"
BOTH = {"gfx90a:xnack+": 1, "gfx1100": 1}
KERNELS = """
template <int N> KERNEL tiled(float* p) {
  __attribute__((shared)) float tile[N];
  tile[(int)p[0]] = p[1];
  __builtin_amdgcn_s_barrier();
  p[2] = tile[(int)p[3]];
}
template KERNEL tiled<8192>(float*);
extern "C" __attribute__((amdgpu_flat_work_group_size(1, 256))) KERNEL wide(float* p) {
  asm volatile("; %0" :: "v"(p) : "v149");
}
extern "C" __attribute__((amdgpu_num_vgpr(24))) KERNEL spiller(volatile float* p) {
  float v[64];
  _Pragma("unroll") for (int i = 0; i < 64; ++i) v[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < 64; ++i) p[i] = v[63 - i];
}
"""


def counts(*paths, **options):
    found = result("inspect", *paths, **options)["targets"]
    return {target: entry["codeObjects"] for target, entry in found.items()}


def kernels(*arguments, **options):
    return result("kernels", *arguments, **options)["kernels"]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def tarred(name, member):
    content, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.size = len(member)
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(member))
    return content.getvalue()


def archived(*objects):
    names = [put(f"member{number}.o", content) for number, content in enumerate(objects)]
    run("ar", "rc", "made.a", *names, check=True)
    return Path("made.a").read_bytes()


def linked(*objects):
    return library("made/lib.so", *objects).read_bytes()


def executable():
    put("k.o", hip(TWO))
    options = ["-pie", "--dynamic-linker=/lib/ld.so", "--unresolved-symbols=ignore-all", "-e0"]
    run("ld.lld-22", *options, "k.o", "-o", "program", check=True)
    return Path("program").read_bytes()


def without_sections(image):
    return image[:40] + bytes(8) + image[48:60] + bytes(4) + image[64:]


def openmp():
    put("o.c", b"void f(int* p) {\n#pragma omp target\n*p = 1;\n}")
    flags = ["-fopenmp", "--offload-arch=gfx90a:xnack+", "--offload-arch=gfx1100", "-nogpulib"]
    run("clang-22", *flags, "-nogpuinc", "-c", "o.c", check=True)
    return Path("o.o").read_bytes()


def linked_openmp():
    images = [
        f"--image=file={put(f'{n}.co', code_object(target))},triple=amdgcn-amd-amdhsa,arch={target}"
        for n, target in enumerate(TWO.split())
    ]
    run("/usr/lib/llvm-22/bin/llvm-offload-binary", *images, "-o", "records", check=True)
    return linked(samples.with_section(".llvm.offloading", Path("records").read_bytes()))


def in_kpack(is_compressed):
    return samples.kpack({"lib#0": {t: code_object(t) for t in TWO.split()}}, is_compressed)


MACHINE_CODE = {
    "bundle": lambda: hip(TWO, DEVICE_ONLY),
    "compressed v3": lambda: hip(TWO, DEVICE_ONLY, "--offload-compress"),
    "compressed v2": lambda: hip(TWO, DEVICE_ONLY, "--offload-compress", bundle_version=2),
    "compressed v1": lambda: compressed(bundle_for(TWO), 1),
    "zlib": lambda: compressed(bundle_for(TWO), 2, "zlib"),
    "object": lambda: hip(TWO),
    "library": lambda: linked(hip(TWO)),
    "executable": executable,
    "no sections": lambda: without_sections(executable()),
    "linked OpenMP": linked_openmp,
    "static archive": lambda: archived(samples.with_section(".data", b"1"), hip(TWO)),
    "wheel": lambda: zipped({"a/__init__.py": "", "a/é.so": linked(hip(TWO))}),
    "tar": lambda: tarred("lib/a.a", archived(hip(TWO))),
    "kpack": lambda: in_kpack(True),
    "plain kpack": lambda: in_kpack(False),
}
BITCODE = {
    "rdc": lambda: hip(TWO, "-fgpu-rdc"),
    "rdc, new driver": lambda: hip(TWO, "-fgpu-rdc", "--offload-new-driver"),
    "OpenMP": openmp,
}


@pytest.mark.parametrize("form", MACHINE_CODE)
def test_each_form_gives_its_targets_and_kernels_and_is_an_error_once_cut(form):
    content = MACHINE_CODE[form]()
    path = put("input/whole", content)
    assert counts(path) == counts("input") == BOTH
    found = {(kernel["target"], kernel["demangled"]) for kernel in kernels(path)}
    assert found == {(target, "plain(float*)") for target in BOTH}
    assert os.listdir("input") == ["whole"] and os.listdir(os.environ["TMPDIR"]) == []
    put("cut", content[: len(content) * 2 // 3])
    done = capsctl("inspect", "--json", "cut", path, status=2)
    assert "'cut" in done.stderr and "cut or damaged" in done.stderr
    assert json.loads(done.stdout)["targets"].keys() == BOTH.keys()


@pytest.mark.parametrize("form", BITCODE)
def test_bitcode_has_targets_and_no_registers(form):
    path = put("a.o", BITCODE[form]())
    assert counts(path) == BOTH and result("inspect", path)["files"][0]["bitcode"]
    assert "bitcode" in capsctl("kernels", path, status=3).stderr


def test_a_library_may_mix_plain_and_compressed_bundles():
    first = compressed(bundle_for("gfx1100"), 1, "zlib")
    path = samples.fat_library("a.so", first, bundle_for(TWO), compressed(bundle_for("gfx1100"), 3))
    (file,) = result("inspect", path)["files"]
    assert (file["bundles"], file["compressedBundles"], file["rocm"]) == (3, 2, "6.2")
    assert counts(path) == {"gfx1100": 3, "gfx90a:xnack+": 1}
    assert "gfx90a:xnack+(1) gfx1100" in capsctl("inspect", path).stdout


@pytest.mark.unsanitized
def test_every_processor_of_the_assembler_is_told_from_its_header():
    names = capsctl("targets", "all", "--toolchain", "llvm-mc-22").stdout.split()
    names += ["gfx9-generic", "gfx10-3-generic", "gfx942:sramecc-:xnack+"]
    for number, name in enumerate(names):
        processor, *features = name.split(":")
        attributes = ",".join(feature[-1] + feature[:-1] for feature in features)
        flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={attributes}"]
        run("llvm-mc-22", *flags, "-filetype=obj", "-o", f"{number}.o", input="", check=True)
    assert counts(*(f"{number}.o" for number in range(len(names)))).keys() == set(names)


def test_a_processor_newer_than_the_catalogue_is_named_by_its_notes():
    code = bytearray(code_object("gfx1100").replace(b"--gfx1100", b"--gfx1490"))
    code[48] = 0xEE
    assert counts(put("new.co", code)) == {"gfx1490": 1}
    assert "not known" in kernels("new.co")[0]["problem"]


def test_aotriton_and_the_lds_that_triton_adds():
    code = code_object("gfx942")
    path = put("a.aks2", samples.aks2(b"", code, code, lds_bytes=32768))
    assert counts(path) == {"gfx942": 2}
    assert [(k["ldsBytes"], k["limitedBy"]) for k in kernels(path)] == [(32768, "lds")] * 2
    capsctl("inspect", put("cut.aks2", path.read_bytes()[:-9]), status=2)


@pytest.mark.parametrize(
    "target, flags",
    [(target, ()) for target in ("gfx90a", "gfx908", "gfx1100", "gfx1250")]
    + [("gfx1030", ("-mwavefrontsize64", "-mcumode"))],
)
def test_kernels_agree_with_the_compilers_own_account(target, flags):
    assembly = hip(target, DEVICE_ONLY, "-S", *flags, source=KERNELS).decode()
    found = kernels(put("k.co", code_object(target, *flags, source=KERNELS)))
    assert len(found) == 3
    for kernel in found:
        text = assembly.split(f".amdhsa_kernel {kernel['name']}\n")[1]

        def stated(label):
            return int(re.search(rf"; {label}: (\d+)", text)[1])

        assert 0 <= kernel["vgprs"] - stated("NumVGPRsForWavesPerEU") < 16
        assert kernel["vgprs"] % (stated("VGPRBlocks") + 1) == 0
        assert kernel["ldsBytes"] == stated("LDSByteSize")
        assert kernel["scratchBytes"] == stated("ScratchSize")
        assert kernel["wave"] == (64 if flags or target.startswith("gfx9") else 32)
        if kernel["name"] == "wide":
            assert (kernel["wavesPerSimd"], kernel["limitedBy"]) == (stated("Occupancy"), "vgprs")
            assert kernel["cuMode"] == (bool(flags) or target == "gfx1250")


def test_kernels_are_filtered_sorted_and_demangled():
    path = put("k.co", bundle({t: code_object(t, source=KERNELS) for t in ("gfx906", "gfx1100")}))

    def names(*options):
        return [kernel["name"] for kernel in kernels(path, "--on", "RX 7900 XTX", *options)]

    assert len(kernels(path)) == 6 and names("--spills") == ["spiller"]
    assert names("--sort", "vgprs")[0] == "wide" and names("--sort", "scratch")[0] == "spiller"
    assert names("--name", "tiled<8192>") == names("--name", "void t*") == names("--sort=lds")[:1]
    assert names("--sort", "name")[0] == "spiller" and names("--name", "absent") == []
    waves = [kernel["wavesPerSimd"] for kernel in kernels(path, "--sort", "waves")]
    assert waves == sorted(waves) and waves[0] < waves[-1]
    tiled = ["--on", "gfx906", "--name", "tiled"]
    assert kernels(path, *tiled, "--workgroup", 512)[0]["wavesPerSimd"] == 4
    assert re.search(r" 2 +lds +void tiled<8192>", capsctl("kernels", path, *tiled).stdout)
    assert names("--name", "til*") == names("--name", "tiled") and names("--name", "iled*") == []
    for on in ([], ["--on", "gfx1100"]):
        done = capsctl("kernels", path, *on, "--workgroup", 2048, status=2)
        assert "2048 work-items in a workgroup, and the limit is 1024" in done.stderr
        assert kernels(path, *on, "--workgroup", 1024)


def test_a_check_for_spills_fails_on_code_that_it_did_not_see():
    good, other = put("a.co", code_object("gfx942")), put("b.co", code_object("gfx1100"))
    assert kernels(good, "--on", "gfx942", "--spills") == []
    for paths in ([other], [good, other]):
        done = capsctl("kernels", *paths, "--on", "gfx942", "--spills", status=3)
        assert "no code for gfx942" in done.stderr
    assert "no device code" in capsctl("kernels", put("text", b"text"), "--spills", status=3).stderr


def test_the_table_names_the_files_if_several_have_kernels():
    put("a.co", code_object("gfx1100"))
    put("longer.co", code_object("gfx1100", source=KERNELS))
    assert "FILE" not in capsctl("kernels", "longer.co").stdout
    head, row = capsctl("kernels", "a.co", "longer.co", "--spills").stdout.splitlines()
    assert head.endswith("FILE       KERNEL") and row[head.index("FILE"):] == "longer.co  spiller"


@pytest.mark.unsanitized
def test_python_and_cpp_give_what_capsctl_does(libcaps):
    path = put("k.co", code_object("gfx1030", source=KERNELS))
    assert libcaps.inspect(path) == result("inspect", path)
    assert libcaps.kernels([path], sort="vgprs") == result("kernels", path, "--sort", "vgprs")
    assert libcaps.runs(path, "gfx1031") == result("runs", path, "--on", "gfx1031", status=1)
    with pytest.raises(libcaps.NoAnswer, match="no device code"):
        libcaps.runs("/bin/true", "gfx1030")
    source = """#include <caps/caps.hpp>
        int main() {
          return caps::inspect({"k.co"}).value().targets.at("gfx1030").code_objects != 1 ||
                 caps::kernels({"k.co"}).value().kernels.size() != 3 ||
                 caps::runs({"k.co"}, "gfx1031").value().targets.at("gfx1031").runs !=
                     caps::Answer::no;
        }"""
    flags = [f"-I{ROOT}/libcaps/include", f"-L{BUILD}/libcaps", f"-Wl,-rpath,{BUILD}/libcaps"]
    run("c++", "-std=c++17", put("a.cpp", source.encode()), *flags, "-lcaps", check=True)
    run("./a.out", check=True)


def test_the_daemon_takes_no_path(daemon):
    for method in ("Inspect", "Runs", "Kernels"):
        assert daemon.connect().error(method, paths=["."])[0] == "MethodNotFound"


UNREADABLE = {
    "version 4 and": lambda: b"CCOB\4\0\1\0" + bytes(64),
    "no bundle of clang's": lambda: samples.fat_library("a.so", b"new format").read_bytes(),
    "emptied": lambda: samples.fat_library("a.so", bytes(64)).read_bytes(),
    "among its own data": lambda: samples.with_section(".rodata", code_object("gfx1100")),
    "bitcode": lambda: hip("gfx1100", "-flto"),
    "thin archive": lambda: b"!<thin>\n",
    "moved to kpack": lambda: samples.kpack_library("a.so", "a", "none.kpack").read_bytes(),
    "limit of 1024 entries": lambda: b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 2**60),
    "limit of 8589934592 unpacked": lambda: compressed(bundle_for(TWO), 3, stated_size=2**50),
    "limit of 4 archives": lambda: zipped(
        {"1": zipped({"2": zipped({"3": zipped({"4": zipped({"5": hip(TWO)})})})})}
    ),
}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_what_cannot_be_read_is_no_answer(reason):
    path = put("input", UNREADABLE[reason]())
    assert re.search(f"'input.*{reason}", capsctl("inspect", path, status=3).stderr)
    good = put("good.co", code_object("gfx1100"))
    verdict = result("runs", path, good, "--on", "gfx1100", status=3)["targets"]["gfx1100"]
    assert verdict["runs"] is None


def test_a_small_file_may_not_unpack_to_gigabytes():
    path = put("a.co", compressed(bundle_for(TWO), 3, stated_size=2 << 30))
    assert "for a file of its size" in capsctl("kernels", path, status=3).stderr


def test_a_damaged_member_costs_only_its_own_answer():
    put("a.whl", zipped({"bad.so": linked(hip(TWO))[:5000], "good.co": code_object("gfx1030")}))
    put("b.a", archived(hip(TWO)[:5000], hip(TWO)))
    found = result("inspect", "a.whl", "b.a", status=2)
    assert found["targets"].keys() == {"gfx1030", *BOTH}
    named = [error["message"].split("'")[1] for error in found["errors"]]
    assert named == ["a.whl/bad.so", "b.a(member0.o)"]


def test_link_loops_and_fifos_do_no_harm():
    put("tree/real/a.co", code_object("gfx1100"))
    put("outside.co", code_object("gfx1030"))
    links = {"self": "self", "real/up": "..", "top": "..", "again": "real", "0.co": "real/a.co"}
    for name, target in {**links, "nowhere": "absent", "pipe-link": "pipe"}.items():
        link(Path("tree", name), target)
    os.mkfifo("tree/pipe")
    assert [file["path"] for file in result("inspect", "tree")["files"]] == ["tree/real/a.co"]
    for path, reason in {"pipe": "regular file", "self": "links", "absent": "No such"}.items():
        assert reason in capsctl("inspect", f"tree/{path}", status=2).stderr
    assert "no device code" in capsctl("inspect", put("empty", b"")).stderr


def test_a_pipe_or_a_descriptor_is_refused_as_one():
    done = run("bash", "-c", '"$0" inspect <(echo code)', CAPSCTL)
    assert done.returncode == 2 and "a pipe cannot be read" in done.stderr
    done = run("bash", "-c", '"$0" inspect /dev/stdin <"$0"', CAPSCTL)
    assert done.returncode == 2 and "the file's own path" in done.stderr


def test_a_binary_that_ends_before_its_magic_is_cut():
    cut = dict.fromkeys("a.so a.so.6.1 a.co a.hsaco a.hipfb a.a a.o a.whl a.kpack".split(), b"")
    cut |= {"b.so": b"\x7fEL", "b.a": b"!<arc", "b.hipfb": b"__CLANG_OFF", "b.whl": b"PK"}
    whole = dict.fromkeys(["__init__.py", "py.typed", "a.so.conf", "a.so1", "1.2"], b"")
    whole |= {"c.a": b"!<arch>\n", "c.so": b"INPUT(-lc)", "good.co": code_object("gfx1030")}
    for name, contents in whole.items():
        put(f"tree/{name}", contents)
    capsctl("runs", "tree", "--on", "gfx1030")
    for name, contents in cut.items():
        put(f"tree/{name}", contents)
    put("all.whl", zipped(cut | whole))
    for top, status in {"tree": 3, "all.whl": 2}.items():
        errors = result("runs", top, "--on", "gfx1030", status=status)["errors"]
        named = {error["message"].split("'")[1] for error in errors}
        assert named == {f"{top}/{name}" for name in cut}
    done = capsctl("runs", "tree/good.co", "tree/a.so", "--on", "gfx1030", status=2)
    assert "'tree/a.so': it is cut or damaged: it is empty" in done.stderr
    capsctl("inspect", "tree/a.whl", status=2)


def test_a_hard_link_in_a_tar_is_not_an_empty_file():
    os.link(put("a.co", code_object("gfx1030")), "b.co")
    with tarfile.open("a.tar", "w") as archive:
        archive.add("a.co")
        archive.add("b.co")
    assert counts("a.tar") == {"gfx1030": 1}


def test_runs_with_no_gpu_says_how_to_name_one():
    path = put("a.co", code_object("gfx1030"))
    done = run("env", "ROCR_VISIBLE_DEVICES=", CAPSCTL, "runs", path)
    assert done.returncode == 3 and "name a GPU with --on" in done.stderr


def test_names_from_files_stay_text():
    code = code_object("gfx1100", source='extern "C" KERNEL abcdefgh() {}')
    put("tree/\x1b[2J\u009b\u202e\n.co", code.replace(b"abcdefgh", b'\x1b[m\xc2\x9b\xff"\n'))
    put("tree/\x1b[31m\u009b.co", code[:100])
    for words in (["inspect"], ["kernels"], ["runs", "--on", "gfx1030"]):
        done = capsctl(*words, "tree", status=3)
        assert all(line.isprintable() for line in (done.stdout + done.stderr).split("\n"))
    assert kernels("tree", status=3)[0]["name"] == '\x1b[m\u009b\ufffd"\n'


def padded(code, size):
    return bundle({"gfx1100": code.ljust(size, b"\1"), "gfx1030": code_object("gfx1030")})


@pytest.mark.unsanitized
def test_what_is_too_large_for_memory_is_read_within_it():
    large = padded(code_object("gfx1100"), 320 << 20)
    put("a.co", compressed(large, 3))
    path = samples.fat_library("a.so", padded(code_object("gfx1100"), 40 << 20), bundle_for(TWO))
    put("a.whl", zipped({"a.so": path.read_bytes()}))
    assert counts("a.whl") == counts(path) == {"gfx1100": 2, "gfx1030": 1, "gfx90a:xnack+": 1}
    done = run("/usr/bin/time", "-f", "%M", CAPSCTL, "kernels", "a.co", "a.whl", check=True)
    assert done.stdout.count("plain(float*)") == 6 and int(done.stderr) < 200_000


def start_slow_reading(**options):
    """Gives capsctl and its reader, which is stopped with a file of slow.co mapped."""
    slow = compressed(padded(code_object("gfx1100"), 30 << 20))
    put("slow.co", slow * 30), put("good.co", code_object("gfx942"))
    process = subprocess.Popen([CAPSCTL, "kernels", "slow.co", "good.co"], **options)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    reader = int(wait_until(children.read_text))
    wait_until(lambda: "slow.co" in Path(f"/proc/{reader}/maps").read_text())
    os.kill(reader, signal.SIGSTOP)
    return process, reader


PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.mark.unsanitized
def test_a_file_that_shrinks_costs_only_its_own_answer():
    process, reader = start_slow_reading(**PIPES)
    os.truncate("slow.co", 0)
    os.kill(reader, signal.SIGCONT)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 3 and re.search("'slow.co'.*shrank", errors) and "gfx942" in output


@pytest.mark.unsanitized
def test_a_stall_shows_progress_on_a_terminal_and_ends_at_the_time_limit():
    ours, theirs = pty.openpty()
    env = {**os.environ, "CAPS_TIMEOUT": "1.6", "TERM": "xterm"}
    process, _ = start_slow_reading(**{**PIPES, "stderr": theirs}, env=env)
    assert "gfx942" in process.communicate(timeout=60)[0] and process.returncode == 3
    shown = os.read(ours, 65536).decode()
    assert "reading slow.co" in shown and "\x1b[Kcapsctl: 'slow.co': reading it made no" in shown
    os.close(ours), os.close(theirs)


@pytest.mark.skipif(not (BUILD / "tests/fuzz-binary").exists(), reason="the build has no fuzzers")
def test_no_input_breaks_the_parsers():
    for number, make in enumerate([*MACHINE_CODE.values(), *BITCODE.values()]):
        Path("made.a").unlink(missing_ok=True)
        put(f"corpus/{number}", make())
    put("corpus/aks2", samples.aks2(code_object("gfx1100")))
    put("corpus/code", code_object("gfx1100"))
    samples.kpack_library("corpus/kpack.so", "a", "a.kpack")
    samples.kernel_folder("corpus", "gfx1100")
    options = ["-seed=1", "-max_total_time=8", "-max_len=32768", "corpus"]
    done = run(BUILD / "tests/fuzz-binary", *options, errors="replace", check=True)
    assert "DONE" in done.stderr
