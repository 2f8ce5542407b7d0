"""Binaries with device code: made by clang and lld, or packed here where no tool of ours can."""

import functools
import lzma
import struct
import tempfile
import zlib
from pathlib import Path

import msgpack
from harness import run

PRELUDE = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
#define KERNEL __attribute__((global)) void
"""
PLAIN = "static KERNEL plain(float* p) { *p = 1; } __attribute__((used)) static auto f = plain;"
DEVICE_ONLY = "--cuda-device-only"
BARE = (DEVICE_ONLY, "--no-gpu-bundle-output")


@functools.cache
def hip(targets, *flags, source=PLAIN, compiler="clang-22", bundle_version=None):
    """The bytes of one compilation, for targets that are separated by spaces."""
    arches = [f"--offload-arch={target}" for target in targets.split()]
    command = [compiler, "-x", "hip", "-nogpulib", "-nogpuinc", "-O2", "-fPIC", "-c", *arches]
    env = {"COMPRESSED_BUNDLE_FORMAT_VERSION": bundle_version}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.hip").write_text(PRELUDE + source)
        run(*command, *flags, "k.hip", "-o", "k.o", cwd=folder, env=env, check=True)
        return Path(folder, "k.o").read_bytes()


def code_object(target, *flags, **options):
    return hip(target, *BARE, *flags, **options)


def put(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def library(path, *objects, needs=(), flags=()):
    """A shared library whose soname is its name, and which needs nothing but `needs`."""
    path = put(path, b"")
    with tempfile.TemporaryDirectory() as folder:
        inputs = [put(f"{folder}/{n}.o", content) for n, content in enumerate(objects)]
        # With no input of its own, it is linked from an empty script.
        inputs = inputs or ["-m", "elf_x86_64", put(f"{folder}/empty.ld", b"")]
        options = ["-shared", "--allow-multiple-definition", "-soname", path.name, *flags]
        run("ld.lld-22", *options, *inputs, *needs, "-o", path, check=True)
    return path


def fat_library(path, *bundles, **options):
    """A library whose .hip_fatbin holds these bundles, each on pages of its own."""
    content = b"".join(bundle + bytes(-len(bundle) % 4096) for bundle in bundles)
    return library(path, with_section(".hip_fatbin", content), **options)


def with_section(name, content):
    with tempfile.TemporaryDirectory() as folder:
        put(f"{folder}/content", content)
        put(f"{folder}/s.s", f'.section {name},"a"\n.p2align 12\n.incbin "content"\n'.encode())
        run("as", "s.s", "-o", "s.o", cwd=folder, check=True)
        return Path(folder, "s.o").read_bytes()


def bundle(entries):
    """A plain bundle of {target: code}, in that order, which clang would sort or refuse."""
    ids = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in entries]
    table, body = struct.pack("<24sQ", b"__CLANG_OFFLOAD_BUNDLE__", len(ids)), b""
    for name, code in zip(ids, entries.values()):
        table += struct.pack("<QQQ", 4096 + len(body), len(code), len(name)) + name
        body += code + bytes(-len(code) % 4096)
    return table.ljust(4096, b"\0") + body


def bundle_for(targets):
    return bundle({target: code_object(target) for target in targets.split()})


def zstd(content):
    return run("zstd", "-c", f"--stream-size={len(content)}", input=content, text=False).stdout


def compressed(plain, version=2, method="zstd", stated_size=None):
    stream = zstd(plain) if method == "zstd" else zlib.compress(plain)
    size = stated_size or len(plain)
    sizes = {
        1: lambda: struct.pack("<I", size),
        2: lambda: struct.pack("<II", 24 + len(stream), size),
        3: lambda: struct.pack("<QQ", 32 + len(stream), size),
    }[version]()
    return b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes + bytes(8) + stream


def kpack(contents, is_compressed=True):
    """From {"library#number": {target: code}}."""
    images, toc = [], {}
    for key, entries in contents.items():
        for target, code in entries.items():
            toc.setdefault(key, {})[target] = {"type": "hsaco", "ordinal": len(images)}
            images.append(code)
    if is_compressed:
        frames = [struct.pack("<I", len(frame)) + frame for frame in map(zstd, images)]
        body = struct.pack("<I", len(images)) + b"".join(frames)
        index = {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64}
    else:
        body, sizes = b"".join(images), [len(image) for image in images]
        blobs = [{"offset": 64 + sum(sizes[:n]), "size": size} for n, size in enumerate(sizes)]
        index = {"compression_scheme": "none", "blobs": blobs}
    header = struct.pack("<4sIQ", b"KPAK", 1, 64 + len(body)).ljust(64, b"\0")
    return header + body + msgpack.packb({**index, "toc": toc})


def kpack_library(path, name, *search_paths):
    reference = msgpack.packb({"kernel_name": name, "kpack_search_paths": search_paths})
    return library(path, with_section(".rocm_kpack_ref", reference))


def aks2(*images, lds_bytes=0):
    directory, offset = b"", 0
    for image in images:
        directory += struct.pack("<5I", lds_bytes, 256, offset, len(image), 2) + b"k\0"
        offset += len(image)
    whole = directory + b"".join(images)
    header = struct.pack("<4s3I", b"AKS2", len(whole), len(images), len(directory))
    return header + lzma.compress(whole, preset=0)


def kernel_folder(folder, targets):
    """As rocBLAS lays one out: for each target a tuned file, and code for the shared fallback."""
    for target in targets.split():
        processor, suffix = target.partition(":")[0], target.replace(":", "-")
        names = [f"TensileLibrary_Type_SS_{processor}", "TensileLibrary_Type_DD_fallback"]
        rows = [{"library": {"type": "Placeholder", "value": name}} for name in names]
        index = msgpack.packb({"solutions": [], "library": {"type": "Problem", "rows": rows}})
        put(f"{folder}/TensileLibrary_lazy_{processor}.dat", index)
        for name in names:
            put(f"{folder}/{name}.dat", msgpack.packb({}))
        put(f"{folder}/{names[0]}.co", code_object(processor))
        put(f"{folder}/{names[1]}_{suffix}.hsaco", code_object(target))
        put(f"{folder}/Kernels.so-000-{suffix}.hsaco", code_object(target))
    return Path(folder)
