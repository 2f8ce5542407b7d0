"""flags and compile."""

import ctypes
import os
from pathlib import Path

import pytest
from harness import CLANG_23, assert_cached, capsctl, needs_llvm_23, result, script

CLANG = ("--toolchain", "clang-22")
unsanitized = pytest.mark.unsanitized
LANDLOCK_CREATE_RULESET = 444
has_landlock = ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, 0, 0, 1) > 0


def statuses(target, *flags, status=1, toolchain="clang-22", **options):
    words = (target, "--toolchain", toolchain, "--", *flags)
    found = result("flags", *words, status=status, **options)
    return {verdict["flag"]: verdict["status"] for verdict in found["targets"][target]}


def compiled(targets, source, *flags, status=0, toolchain="clang-22", path="k.hip", **options):
    Path(path).write_text(source)
    words = (targets, "--toolchain", toolchain, "--file", path, "--", *flags)
    return result("compile", *words, status=status, **options)["targets"]


def files_here():
    return {
        path: path.read_bytes()
        for path in Path().rglob("*")
        if path.is_file() and path.parts[0] != "cache"
    }


def test_a_flag_and_its_value_may_be_separate_words():
    joined = ["-mllvm -amdgpu-spill-vgpr-to-agpr", "-Xclang -target-feature -Xclang +cumode", "-O3"]
    found = statuses("gfx1100", *" ".join(joined).split(), status=0)
    assert found == dict.fromkeys(joined, "accepted")
    assert "after --" in capsctl("flags", "gfx942", "-mcumode", status=2).stderr


@unsanitized
def test_headers_that_do_not_compile_are_no_verdict_on_a_snippet():
    Path("k.hip").write_text("#include <hip/hip_runtime.h>\n")  # HIP 5.2's needs an older clang
    done = capsctl("compile", "gfx90a", *CLANG, "--file", "k.hip", status=3)
    assert "cannot compile HIP's own headers" in done.stderr
    Path("mine.h").write_text("int broken = ;\n")
    assert not compiled("gfx90a", '#include "mine.h"\n', status=1)["gfx90a"]["compiles"]


def test_each_flag_is_accepted_ignored_or_refused():
    expected = {
        "-mcumode": "accepted",
        "-mllvm -amdgpu-spill-vgpr-to-agpr": "accepted",  # --help-hidden omits it
        "-mcode-object-version=5": "accepted",
        "-Weverything -Werror": "accepted",
        "-fgpu-rdc": "accepted",
        "--offload-arch=gfx90a": "accepted",
        "-Wfoo": "ignored",
        "-mno-cumode": "ignored",
        "-finline-limit=100": "ignored",
        "-lm": "ignored",
        "-Xclang -target-feature -Xclang +foo": "ignored",
        "-mfoo": "refused",
        "-mllvm -amdgpu-foo": "refused",
        "-mcode-object-version=3": "refused",
        "--help": "refused",
        "-E": "refused",
        "-c": "accepted",
        "-Xlinker -E": "ignored",
        "-mllvm": "refused",
    }
    assert statuses("gfx942", *expected) == expected
    text = capsctl("flags", "gfx942", *CLANG, "--", "-mfoo", status=1).stdout
    assert text == "gfx942  refused  -mfoo\n    unknown argument: '-mfoo'\n"
    assert_cached("flags", "gfx942", *CLANG, "--", "-mcumode")
    assert "quote" in capsctl("flags", "gfx942", "--", "-include", "a.h", status=2).stderr


@unsanitized
def test_a_flag_depends_on_the_version_and_the_target():
    form = "-mllvm -amdgpu-mfma-vgpr-form"
    assert statuses("gfx942", form, toolchain="clang-19") == {form: "refused"}
    assert statuses("gfx1250", "-mwavefrontsize64") == {"-mwavefrontsize64": "refused"}
    versions = ["-mcode-object-version=5", "-mcode-object-version=6"]  # the back end dies on 5
    found = statuses("gfx11-generic", *versions, toolchain="clang-19")
    assert list(found.values()) == ["refused", "accepted"]


@unsanitized
@needs_llvm_23
def test_a_flag_that_only_draws_a_warning_about_the_processor_is_ignored():
    assert statuses("gfx1100", "-mxnack", toolchain=CLANG_23) == {"-mxnack": "ignored"}


@unsanitized
def test_a_snippet_becomes_an_object_whatever_stage_a_flag_names():
    source = '__global__ void k() { asm("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]"); }'
    found = compiled("gfx90a,gfx1100", source, "-fsyntax-only", status=1)
    assert [found[target]["compiles"] for target in ("gfx90a", "gfx1100")] == [True, False]


def test_no_output_reaches_the_users_folders(tmp_path):
    Path("kept").write_text("mine")
    Path("outputs.rsp").write_text("-MD -MF 'kept'\n")
    flags = ["-o kept", f"-o{tmp_path}/new.o", "-save-temps", "-MD -MF kept", "-Wp,-MD,kept"]
    flags += ["-ftime-trace=kept", "-fsave-optimization-record", "-MJ kept", "@outputs.rsp"]
    Path("k.hip").write_text(source := "__global__ void k() {}")
    before = files_here()
    assert set(statuses("gfx942", *flags, status=0).values()) == {"accepted"}
    compiled("gfx942", source, *" ".join(flags).split())
    assert files_here() == before and os.listdir("tmp") == []


@pytest.mark.skipif(not has_landlock, reason="the kernel has no Landlock")
def test_an_output_that_libcaps_does_not_know_is_denied():
    Path("kept").write_text("mine")
    flag = "-Wp,-dependency-file,kept,-MT,k"
    assert statuses("gfx942", flag, status=3) == {flag: None}
    assert files_here() == {Path("kept"): b"mine"}


@unsanitized
def test_an_answer_lapses_with_the_files_that_it_read():
    Path("include").mkdir()
    Path("source").mkdir()
    Path("source/beside.h").write_text("")
    source = '#include "beside.h"\n#include <deep.h>\n'
    for text, status in (("", 0), ("#error no", 1)):
        Path("include/deep.h").write_text(text)
        Path("more.rsp").write_text("-mfoo" if text else "-O1")
        found = statuses("gfx942", "-include include/deep.h", "@more.rsp", status=status)
        assert set(found.values()) == {"refused" if text else "accepted"}
        compiled("gfx942", source, "-Iinclude", path="source/k.hip", status=status)


def test_a_snippet_is_judged_for_each_target_with_its_inline_assembly():
    source = '\n__device__ void unused() { asm("v_mfma_f64_4x4x4f64 v[0:1], v[0:1], v[0:1], 0"); }'
    found = compiled("gfx90a,gfx1100", source, status=1)
    assert found["gfx90a"]["compiles"] and not found["gfx1100"]["compiles"]
    first = found["gfx1100"]["diagnostics"][0]
    assert (first["file"], first["line"], first["severity"]) == ("k.hip", 2, "error")


@unsanitized
def test_a_back_end_that_dies_is_a_no_and_leaves_no_file():
    source = "__global__ void k() { __builtin_amdgcn_buffer_wbinvl1(); }"
    found = compiled("gfx90a,gfx942,gfx1100", source, "-fgpu-rdc", status=1)
    assert [found[target]["compiles"] for target in sorted(found)] == [False, True, False]
    crash = "#pragma clang __debug crash\n"
    assert compiled("gfx942", crash, status=3) == {}
    assert list(files_here()) == [Path("k.hip")]


@unsanitized
def test_rocms_headers_are_used_where_they_are_and_not_needed(tmp_path):
    source = "#include <hip/hip_runtime.h>\n__global__ void k(int* p) { *p = threadIdx.x; }"
    assert compiled("gfx90a", source, toolchain="hipcc")["gfx90a"]["headers"]
    bare = "__global__ void __launch_bounds__(64) k(int* p) { __shared__ int s; *p = s; }"
    no_rocm = script(
        tmp_path / "clang",
        """case "$*" in *-nogpuinc*) set -- "$@" -nostdlibinc;;
        *"-x hip"*) echo "clang: error: cannot find HIP runtime" >&2; exit 1;; esac
        exec clang-22 "$@" """,
    )
    assert compiled("gfx90a", source, toolchain=no_rocm, status=3) == {}
    found = compiled("gfx90a", bare, toolchain=no_rocm)
    assert found["gfx90a"] == {"compiles": True, "headers": False, "diagnostics": []}


@unsanitized
def test_a_flag_that_hangs_the_compiler_costs_only_its_answer(tmp_path):
    body = 'case "$*" in *-DHANG*) exec sleep 60;; esac; exec clang-22 "$@"'
    clang = script(tmp_path / "clang", body)
    found = statuses("gfx942", "-DHANG", "-O3", toolchain=clang, status=3, env={"CAPS_TIMEOUT": 1})
    assert found == {"-DHANG": None, "-O3": "accepted"}
    assert os.listdir("tmp") == []
