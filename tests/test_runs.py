"""`runs`: HIP's choice of code, the loader's search, sets of files, and overrides."""

import shutil
from pathlib import Path

import pytest
import samples
import sysroots
from harness import capsctl, result, run
from samples import bundle, bundle_for, code_object, fat_library, hip, kernel_folder, library, put

STATUS = {True: 0, False: 1, None: 3}
RX6700 = sysroots.RX7900 | {"gfx_target_version": 100301, "device_id": 0x73DF}
RX7600 = sysroots.RX7900 | {"gfx_target_version": 110002, "device_id": 0x7480}


def verdict(runs, on, *arguments, **options):
    found = result("runs", *arguments, "--on", on, status=STATUS[runs], **options)["targets"]
    (only,) = found.values()
    assert only["runs"] is runs and bool(only["reasons"]) == (runs is not True)
    return only


def host(*gpus, **variables):
    shutil.rmtree("root", ignore_errors=True)
    return {"CAPS_SYSROOT": sysroots.make_sysroot(Path("root"), sysroots.CPU, *gpus), **variables}


def said(answer):
    return "\n".join(answer["reasons"] + answer["remedies"] + answer["notes"])


@pytest.mark.parametrize(
    "code, gpu, runs",
    [
        ("gfx1100", "Radeon RX 7900 XTX", True),
        ("gfx1100", "gfx1101", False),
        ("gfx90a", "gfx90a:sramecc+:xnack-", True),
        ("gfx90a:xnack+", "gfx90a:xnack+", True),
        ("gfx90a:xnack+", "gfx90a:xnack-", False),
        ("gfx11-generic", "gfx1151", True),
        ("gfx11-generic", "gfx1200", False),
        ("gfx9-generic", "gfx90a", False),
        ("gfx9-generic", "gfx906", True),
        ("gfx9-generic", "gfx906:sramecc+", False),
    ],
)
def test_the_code_that_fits(code, gpu, runs):
    verdict(runs, gpu, put("a.co", bundle_for(code)))


def test_the_gpus_own_code_comes_before_generic_code_and_spirv():
    spirv = hip("amdgcnspirv gfx11-generic gfx1100", "-use-spirv-backend", samples.DEVICE_ONLY)
    path = put("a.co", spirv)
    assert verdict(True, "gfx1100", path)["rocm"] == "6.2"
    assert verdict(True, "gfx1101", path)["rocm"] == "6.4"
    assert "SPIR-V" in said(verdict(True, "gfx942", path))
    (kernel,) = result("kernels", path, "--on", "gfx1100")["kernels"]
    assert kernel["target"] == "gfx1100"
    assert "SPIR-V" in capsctl("kernels", path, "--on", "gfx942", status=3).stderr
    old = bytearray(code_object("gfx11-generic"))
    old[51] = 0  # its generic version
    verdict(False, "gfx1100", put("old.co", old))
    path = put("5.co", code_object("gfx1100", "-mcode-object-version=5"))
    assert verdict(True, "gfx1100", path)["rocm"] == "5.2"


def test_a_feature_that_is_left_out_fits_either_way_and_the_answer_says_where_it_matters():
    on, off = (put(f"{n}.co", bundle_for(f"gfx90a:xnack{s}")) for n, s in enumerate("+-"))
    assert "only as gfx90a:xnack+" in said(verdict(True, "gfx90a", on))
    assert "only as" not in said(verdict(True, "gfx90a", put("2.co", bundle_for("gfx90a"))))
    assert "HSA_XNACK=1" in said(verdict(False, "gfx90a:xnack-", on))
    assert "does not suit the other files" in said(verdict(False, "gfx90a", on, off))


def test_a_no_counts_the_bundles_and_gives_the_remedy():
    path = library("a.so", hip("gfx90a:xnack+ gfx1100"), hip("gfx1100", "--offload-compress"))
    answer = verdict(False, "gfx90a", path)
    assert answer["reasons"] == ["a.so: 1 of 2 bundles lacks gfx90a; it has gfx1100"]
    assert "--offload-arch=gfx90a" in answer["remedies"][0] and answer["override"] is None
    assert "needs ROCm 6.2" in said(answer)
    both = result("runs", path, "--on", "gfx1100,gfx1030", status=1)["targets"]
    assert [both[name]["runs"] for name in ("gfx1100", "gfx1030")] == [True, False]


def test_with_no_device_code_or_no_gpu_there_is_no_verdict():
    verdict(None, "gfx1100", "/bin/true")
    path = put("a.co", code_object("gfx1100"))
    assert "needs a GPU" in capsctl("runs", path, env=host(), status=3).stderr
    capsctl("runs", path, "--on", "gfx11-generic", status=2)


def test_libraries_are_found_as_the_loader_finds_them():
    leaf = fat_library("deep/libleaf.so", bundle_for("gfx1030"))
    fat_library("other/libleaf.so", bundle_for("gfx1100"))
    middle = library("lib/libmiddle.so", needs=[leaf])
    paths = ["-rpath", "$ORIGIN/lib:$ORIGIN/deep"]
    old = library("rpath.so", needs=[middle], flags=[*paths, "--disable-new-dtags"])
    new = library("runpath.so", needs=[middle], flags=paths)
    other = {"LD_LIBRARY_PATH": "other"}
    for path, env, gpu in ((old, other, "gfx1030"), (new, other, "gfx1100"), (new, {}, None)):
        by_loader = run("ldd", f"./{path}", env=env).stdout
        assert {"gfx1030": "deep/", "gfx1100": "other/", None: "not found"}[gpu] in by_loader
        verdict(True if gpu else None, gpu or "gfx1030", path, env=env)
    assert "deep/libleaf.so" in verdict(False, "gfx1100", old)["reasons"][0]
    verdict(None, "gfx1030", old, "--no-follow")
    foreign = bytearray(Path("other/libleaf.so").read_bytes())
    foreign[18] = 183  # AArch64
    put("arm/libleaf.so", foreign)
    verdict(True, "gfx1030", new, env={"LD_LIBRARY_PATH": "arm:deep"})


def test_a_missing_library_turns_a_yes_into_no_answer_and_a_no_stands():
    gone = library("libgone.so")
    path = fat_library("a.so", bundle_for("gfx1030"), needs=[gone])
    gone.unlink()
    for gpu, status in (("gfx1030", 3), ("gfx1031", 1)):
        assert "cannot find libgone.so" in capsctl("runs", path, "--on", gpu, status=status).stderr
    answer = verdict(False, "gfx1031", path)
    assert answer["override"] is None and "libgone.so could not be checked" in said(answer)
    verdict(True, "gfx1030", path, "--no-follow")


def test_rocblas_leads_to_its_kernel_folder_which_is_one_set():
    path = fat_library("lib/librocblas.so.4", bundle_for("gfx90a gfx1030 gfx1100"))
    put("lib/rocblas/library/TensileLibrary_Type_DD_fallback.dat", b"")
    assert "lib/rocblas/library" in said(verdict(None, "gfx1100", path))
    folder = kernel_folder("lib/rocblas/4.4.1/library", "gfx90a:xnack+ gfx90a:xnack- gfx1100")
    for gpu in ("gfx1100", "gfx90a:xnack+", "gfx90a:xnack-"):
        verdict(True, gpu, path)
    (lacking,) = verdict(False, "gfx1030", path)["lacking"]
    assert lacking["path"] == str(folder) and "gfx1100" in lacking["has"]
    verdict(True, "gfx1030", path, "--no-follow")
    verdict(True, "gfx1030", path, env={"ROCBLAS_TENSILE_LIBPATH": kernel_folder("k", "gfx1030")})
    assert len(result("kernels", folder, "--on", "gfx90a:xnack-")["kernels"]) == 3
    verdict(True, "gfx1100", *folder.glob("*SS_gfx1100.*"))
    for ending in ("Type_DD_fallback_gfx1100.hsaco", "lazy_gfx1100.dat"):
        name = f"TensileLibrary_{ending}"
        (folder / name).unlink()
        assert verdict(False, "gfx1100", path)["lacking"][0]["absentFiles"] == [name]
    put(folder / "TensileLibrary_Type_SS_gfx90a.co", b"")
    verdict(None, "gfx90a", path)


def test_files_made_for_each_target_are_one_set_and_others_are_not():
    for target in ("gfx942", "gfx1100"):
        put(f"gfx942-job/named/k_{target}.co", code_object(target))
        put(f"gfx942-job/folders/{target}/only_{target}.co", code_object(target))
        put(f"gfx942-job/aotriton.images/amd-{target}/k.aks2", samples.aks2(code_object(target)))
        kernel_folder(f"gfx942-job/hipblaslt/library/{target}", target)
    verdict(True, "gfx1100", "gfx942-job")
    assert len(verdict(False, "gfx1030", "gfx942-job")["lacking"]) == 4
    alone = put("gfx942-job/hipblaslt/library/hipblasltTransform.hsaco", bundle_for("gfx942"))
    assert [f["path"] for f in verdict(False, "gfx1100", "gfx942-job")["lacking"]] == [str(alone)]
    parts = [fat_library(f"both/lib{t}.so", bundle_for(t)) for t in ("gfx942", "gfx1100")]
    verdict(True, "gfx942", "both")
    library("both/main.so", needs=parts)
    verdict(False, "gfx942", "both")


def test_a_librarys_code_is_found_in_its_kpack_archives():
    path = samples.kpack_library("r/lib/a.so", "lib/a.so", "../.kpack/blas_@GFXARCH@.kpack")
    for target, keys in {"gfx942": ["a.so#0", "a.so#1", "b.so#0"], "gfx1100": ["a.so#0"]}.items():
        contents = {f"lib/{key}": {target: code_object(target)} for key in keys}
        put(f"r/.kpack/blas_{target}.kpack", samples.kpack(contents))
    run("tar", "cf", "r.tar", "r", check=True)
    for named in (path, "r", "r.tar"):
        verdict(True, "gfx942", named)
        assert "a.so: 1 of 2 bundles" in said(verdict(False, "gfx1100", named))
    assert len(result("kernels", path)["kernels"]) == 3


def too_wide(target):
    """A kernel that allows 1024 work-items in one WGP with 152 VGPRs each."""
    source = """.amdgcn_target "amdgcn-amd-amdhsa--%s"
        .text\n.globl big\n.p2align 8\n.type big,@function\nbig: s_endpgm
        .rodata\n.p2align 6\n.amdhsa_kernel big\n.amdhsa_next_free_vgpr 152
        .amdhsa_next_free_sgpr 8\n.amdhsa_wavefront_size32 1\n.end_amdhsa_kernel
        .amdgpu_metadata\n{amdhsa.version: [1, 2], amdhsa.kernels: [{.name: big, .symbol: big.kd,
          .kernarg_segment_size: 0, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
          .private_segment_fixed_size: 0, .wavefront_size: 32, .sgpr_count: 8, .vgpr_count: 4,
          .max_flat_workgroup_size: 1024}]}\n.end_amdgpu_metadata\n"""
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", "-o", "big.o"]
    run("llvm-mc-22", *flags, input=source % target, check=True)
    return library("big.co", Path("big.o").read_bytes()).read_bytes()


@pytest.mark.parametrize(
    "gpu, code, version, words",
    [
        ("gfx1031", "gfx1030 gfx1100", "10.3.0", "the same features"),
        ("gfx1103", "gfx1100 gfx1102", "11.0.2", "which is safe"),
        ("gfx1102", "gfx1100", "11.0.0", "each of the 1 kernels fits"),
        ("gfx1151", "gfx1100", "11.0.0", "likely safe"),
        ("gfx90c:xnack+", "gfx900:xnack-", None, "--offload-arch=gfx90c"),
        ("gfx950", "gfx942", None, "silently wrong"),
        ("gfx1010", "gfx1030", None, "10.3.0 is not advised"),
    ],
)
def test_the_override_that_is_advised(gpu, code, version, words):
    answer = verdict(False, gpu, put("a.co", bundle_for(code)))
    assert (answer["override"] or {}).get("version") == version and words in said(answer)


def test_no_override_is_advised_that_a_file_or_a_kernel_cannot_bear():
    put("tree/a.co", bundle_for("gfx1030 gfx1100"))
    put("tree/b.co", samples.compressed(bundle({"gfx1100": too_wide("gfx1100")})))
    answer = verdict(False, "gfx1031", "tree")
    assert answer["override"] is None and "gfx1030 is lacking in tree/b.co" in said(answer)
    answer = verdict(False, "gfx1102", "tree")
    assert answer["override"] is None and "1 of 2 kernels, such as 'big'" in said(answer)
    assert verdict(False, "gfx1102", put("rdc.o", hip("gfx1100", "-fgpu-rdc")))["override"] is None


def test_an_override_that_is_set_is_judged():
    def under(version, gpu, runs, path):
        return said(verdict(runs, "native", path, env=host(gpu, HSA_OVERRIDE_GFX_VERSION=version)))

    path = put("a.co", bundle_for("gfx1030 gfx1100"))
    assert "which is safe" in under("10.3.0", RX6700, True, path)
    assert "which is safe" in under("11.0.0", RX7600, True, path)
    assert "'big'" in under("11.0.0", RX7600, False, put("b.co", too_wide("gfx1100")))
    words = under("11.0.0", RX6700, False, path)
    assert "is unsafe" in words and "set HSA_OVERRIDE_GFX_VERSION=10.3.0" in words
    assert "unset HSA_OVERRIDE_GFX_VERSION" in under("10.3.0", sysroots.RX7900, False, path)
    untried = RX6700 | {"gfx_target_version": 100302}
    assert "may be unsafe" in under("10.3.1", untried, None, put("c.co", bundle_for("gfx1031")))


def test_an_integrated_gpu_is_to_be_hidden():
    path = put("a.co", bundle_for("gfx1030 gfx1100"))
    env = host(sysroots.IGPU, sysroots.RX7900)
    found = result("runs", path, env=env, status=1)["targets"]
    assert "HIP_VISIBLE_DEVICES=1" in found["gfx1036"]["remedies"][0]
    assert found["gfx1036"]["override"] is None
    assert found["gfx1100"]["runs"] and "gfx1036 before it" in said(found["gfx1100"])
    capsctl("runs", path, env={**env, "HIP_VISIBLE_DEVICES": "1"})
    found = result("runs", path, env=host(sysroots.MI300X, RX6700), status=1)["targets"]
    assert "10.3.0 with HIP_VISIBLE_DEVICES=1" in found["gfx1031"]["remedies"][0]


def test_a_pytorch_user_is_told_in_a_few_lines():
    site = Path(".venv/lib/python3.12/site-packages")
    code = bundle_for("gfx1030 gfx1100")
    blas = fat_library(site / "torch/lib/librocblas.so", code)
    kernel_folder(site / "torch/lib/rocblas/library", "gfx1030 gfx1100")
    origin = ["-rpath", "$ORIGIN"]
    torch = fat_library(site / "torch/lib/libtorch_hip.so", *[code] * 3, needs=[blas], flags=origin)
    fat_library(site / "torchvision/_C.so", code, needs=[torch])  # as torch is loaded first
    for number in range(8):
        shutil.copy(blas.with_name("libtorch_hip.so"), site / f"extension{number}.so")
        put(site / f"torch/module{number}.py", b"import os\n")
    put(site / "triton/ocml.bc", b"BC\xc0\xde amdgcn-amd-amdhsa")
    put(site / "joblib/damaged.gz", b"\x1f\x8b\x08 not really")
    Path(".venv/lib64").symlink_to("lib")
    done = capsctl("runs", ".venv", env=host(RX6700), status=1)
    lines = done.stdout.splitlines()
    assert len(lines) <= 10 and lines[0].startswith("gfx1031") and lines[0].endswith(": no")
    assert "3 of 3 bundles lack gfx1031; they have gfx1030, gfx1100" in lines[1]
    assert "Remedy: set HSA_OVERRIDE_GFX_VERSION=10.3.0" in done.stdout and done.stderr == ""
    capsctl("runs", ".venv", env=host(RX6700, HSA_OVERRIDE_GFX_VERSION="10.3.0"))
    run("/usr/bin/python3", "-m", "zipfile", "-c", "torch.whl", site / "torch", check=True)
    assert verdict(False, "gfx1031", "torch.whl")["override"]["version"] == "10.3.0"
