"""libcaps in a project's CMake, from an installed tree."""

import os
import shutil

import pytest
from harness import BUILD, COMGR, LIBLLVM, ROOT, link, run

pytestmark = pytest.mark.unsanitized


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, body, languages="NONE"):
        (self.folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.19)\nproject(user {languages})\n"
            f'set(LIBCAPS_CAPSCTL "{BUILD}/capsctl/capsctl")\n'
            f'include("{ROOT}/packaging/cmake/libcapsFunctions.cmake")\n{body}\n'
        )

    def configure(self, *options, status=0, **env):
        done = run("cmake", "-S", self.folder, "-B", self.folder / "out", *options, env=env)
        assert done.returncode == status, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    def build(self):
        return run("cmake", "--build", self.folder / "out", "--target", "user", check=True).stdout


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_it_asks_the_projects_own_compiler_and_says_so(project, tmp_path):
    def asked(compiler, *options, **env):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        return project.configure("-DCMAKE_CXX_COMPILER_WORKS=1", *options, CXX=compiler, **env)

    project.write("libcaps_capabilities(TARGETS gfx90a)", "CXX")
    assert "asking the C++ compiler, clang 19" in asked("clang++-19")
    assert "asking the C++ compiler, clang 19" in asked("ccache clang++-19")
    assert "asking the default toolchain, libLLVM 22" in asked("g++")
    assert "asking the HIP compiler, clang 15" in asked("g++", "-DCMAKE_HIP_COMPILER=clang-15")
    assert "asking CAPS_TOOLCHAIN, clang 15" in asked("clang++-19", CAPS_TOOLCHAIN="clang-15")
    assert "asking CAPS_TOOLCHAIN, clang 15" in project.configure()  # as a build would run it


@pytest.mark.parametrize(
    "spelling",
    ["gfx90a:xnack+", "gfx90a:xnack-:sramecc+", "GFX942", "Instinct MI300X", "gfx94X-all"],
)
def test_a_target_is_found_as_the_user_spelled_it(spelling, project):
    project.write(
        f'set(t "{spelling}")\nlibcaps_capabilities(TARGETS "${{t}}" WITH s_set_vgpr_msb)\n'
        'message("${CAPS_${t}_HasMFMA} ${CAPS_${t}_s_set_vgpr_msb} ${CAPS_${t}_LDSBankCount} '
        '${CAPS_${CAPS_TARGETS}_archCaps_LDSBankCount}.")'
    )
    assert "1 0 32 64." in project.configure()


@pytest.mark.parametrize(
    "use, words",
    [
        ("if(CAPS_gfx942_NumXCD)\nendif()", "capsctl devices"),
        ('message("${CAPS_gfx942_CacheLineBytes}")', "belongs to a device"),
        ('message("${CAPS_gfx110X-all_vgprsPerSimdWave32}")', "its targets disagree"),
        ("libcaps_filter_targets(kept TARGETS gfx942 WITH HasMFMa)", "did you mean HasMFMA?"),
        ("libcaps_capabilities(TARGETS gfx942 WITH HasMFAM)", "did you mean HasMFMA?"),
        ("libcaps_capabilities(TARGETS gfx942 WITH HasWMMA_V9)", "is not a key, an"),
        ("libcaps_capabilities(TARGETS gfx942 WITH q_never_heard_of)", "is not a key, an"),
        ("libcaps_capabilities(TARGETS ${none})", "the list of TARGETS is empty"),
        ("libcaps_check_flags(ok TARGETS gfx942 FLAGS)", "FLAG"),
        ("libcaps_check_flags(ok TARGETS gfx950 FLAGS -O2 TOOLCHAIN clang-19)", "gfx950"),
        ("libcaps_filter_targets(kept TARGETS gfx9010)", "did you mean gfx90a?"),
        ("libcaps_filter_targets(kept TARGETS gfx900 gfx900:xnack-)", "xnack"),
        ("libcaps_filter_targets(kept TARGETS gfx942 TOOLCHAIN /bin/false)", "could not answer"),
    ],
)
def test_what_has_no_value_never_reads_as_no(use, words, project):
    project.write(f"libcaps_capabilities(TARGETS gfx942 gfx110X-all)\n{use}")
    assert words in project.configure(status=1)


def test_filter_targets_keeps_and_names_what_it_drops(project):
    project.write(
        "libcaps_filter_targets(kept TARGETS gfx900 gfx908 gfx90a:xnack+ MI300X gfx950\n"
        "  WITH HasMFMA global_atomic_add_f64 TOOLCHAIN clang-19)\n"
        "libcaps_filter_targets(none TARGETS gfx900 WITH HasWMMA)\n"
        'message("kept=${kept} none=${none}.")'
    )
    said = project.configure()
    assert "kept=gfx90a:xnack+;gfx942 none=." in said
    assert "kept leaves out gfx950: the toolchain does not know it" in said
    assert "gfx900: it lacks HasMFMA" in said and "gfx908: it lacks global_atomic_add_f64" in said


def test_builtins_filter_targets_and_reach_device_code(project, tmp_path):
    xf32 = "__builtin_amdgcn_mfma_f32_16x16x8_xf32"  # gfx90a refuses it only in the back end
    project.write(
        f"set(CAPS_TOOLCHAIN clang-22)\nset(both TARGETS gfx90a gfx942 WITH {xf32})\n"
        "libcaps_filter_targets(kept ${both})\nlibcaps_capabilities(${both} HEADER caps.h)\n"
        f'message("kept=${{kept}} ${{CAPS_gfx90a_{xf32}}} ${{CAPS_gfx942_{xf32}}}.")'
    )
    assert "kept=gfx942 0 1." in project.configure()
    source = f'#include "{tmp_path}/out/caps.h"\n#if CAPS_VALUE({xf32})\nhas_it\n#endif\n'
    for target, has_it in (("gfx90a", False), ("gfx942", True)):
        hip = ["-xhip", f"--offload-arch={target}", "-nogpulib", "-nogpuinc", "-Wundef", "-Werror"]
        assert (
            "has_it" in run("clang-22", *hip, "-E", "-", input=source, check=True).stdout
        ) is has_it


def test_check_flags_gives_the_flags_and_the_targets_that_go_together(project):
    preload = "SHELL:-mllvm -amdgpu-kernarg-preload-count=16"
    project.write(
        "set(CAPS_TOOLCHAIN clang-22)\n"
        f'libcaps_check_flags(all TARGETS gfx942 gfx1100 FLAGS -O3 "{preload}")\n'
        "libcaps_check_flags(some TARGETS gfx942 gfx1100 FLAGS -mno-cumode -O3)\n"
        'libcaps_check_flags(words TARGETS gfx942 FLAGS -Xarch_host -ffast-math "-D A")\n'
        "libcaps_check_flags(none TARGETS gfx942 FLAGS -mfoo)\n"
        "foreach(v all some words none)\n"
        '  message("${v}=${${v}}|${${v}_FLAGS}|${${v}_TARGETS}.")\n'
        "endforeach()"
    )
    said = project.configure()
    assert f"all=1|-O3;{preload}|gfx1100;gfx942." in said
    assert "some=0|-O3|gfx1100." in said and "-mno-cumode is ignored for gfx942" in said
    assert "words=1|SHELL:-Xarch_host -ffast-math;SHELL:-D A|gfx942." in said
    assert "none=0||." in said and "-mfoo is refused for gfx942: unknown argument" in said
    run("cmake", "--build", project.folder / "out", "--target", "libcaps-recheck", check=True)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_toolchain_replaced_by_an_older_file_is_noticed(generator, project, tmp_path):
    library = link(tmp_path / "llvm/libLLVM.so", LIBLLVM[22])
    assert os.stat(LIBLLVM[19]).st_mtime < (tmp_path / "llvm").stat().st_mtime
    (tmp_path / "user.c").write_text(
        '#include "out/caps.h"\nint main(void) { return CAPS_gfx1100_VOP3v_dot4_i32_i8 + 2 * SET; }'
    )
    project.write(
        f"libcaps_capabilities(TARGETS gfx1100 TOOLCHAIN {library} HEADER caps.h)\n"
        "add_executable(user user.c)\n"
        "target_compile_definitions(user PRIVATE SET=${CAPS_gfx1100_VOP3v_dot4_i32_i8})",
        "C",
    )
    project.configure("-G", generator)
    project.build()
    assert run("out/user").returncode == 3
    assert "user.c" not in project.build()
    os.unlink(library)
    os.symlink(LIBLLVM[19], library)
    project.build()
    assert run("out/user").returncode == 0
    again = project.build()
    assert "user.c" not in again and "Configuring" not in again


def test_a_build_rechecks_the_default_toolchain_that_was_configured(project, tmp_path):
    link(tmp_path / "rocm/lib/libamd_comgr.so.2", COMGR)
    project.write("libcaps_capabilities(TARGETS gfx90a)\nadd_custom_target(user)")
    assert "default toolchain, comgr" in project.configure(ROCM_PATH=tmp_path / "rocm")
    assert "has changed" not in project.build()  # which runs without the variable


@pytest.mark.parametrize("function", ["libcaps_capabilities(", "libcaps_filter_targets(kept "])
@pytest.mark.parametrize("argument", ["TOOLCHAIN ${cc}", "SNAPSHOT ${cc}", 'TOOLCHAIN "${unset}"'])
def test_a_toolchain_that_was_not_found_is_not_the_default(function, argument, project):
    project.write(f"find_program(cc no-such-clang)\n{function}TARGETS gfx90a {argument})")
    assert "which names nothing" in project.configure(status=1)
