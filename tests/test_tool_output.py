"""What llvm-objdump, Triton and a HIP compiler print, given to `asm` and `spell` as it is."""

import re
from pathlib import Path

import pytest
from harness import BACK_ENDS, CLANG_23, COMGR, LIBLLVM, LIBLLVM_23, capsctl, each, result, run

HIP = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((device, noinline)) float square(float x) { return x * x; }
__attribute__((global)) void calls(float* p, int n) { while (n--) p[n] = square(p[n]); }
__attribute__((global)) void loops(float* p, int n) { while (n--) p[n] += n; }
"""
DEVICE = ["--cuda-device-only", "--no-gpu-bundle-output"]
TRITON_HEADING = "// -----// AMDGCN Dump //----- //\n"


def compiled(name, targets, *flags, version=22):
    arguments = [f"--offload-arch={target}" for target in targets.split()]
    arguments += ["-x", "hip", "-O1", "-nogpulib", "-nogpuinc", *flags, "-o", name]
    Path("k.hip").write_text(HIP)
    run(f"clang-{version}", *arguments, "k.hip", check=True)
    return Path(name)


def listing(*flags, version=22):
    text = run(f"llvm-objdump-{version}", "--mcpu=gfx90a", *flags, check=True).stdout
    Path("k.txt").write_text(text)
    return text


@pytest.fixture
def code_object():
    return compiled("k.o", "gfx90a", *DEVICE, "-g", "-S", "-Xclang", "-emit-obj")


def judged(target, path, *options, status=0):
    answer = result("asm", target, "--file", path, *options, status=status)
    return next(iter(answer["targets"].values()))[0]


def set_aside(entry):
    return [item["what"] for item in entry["setAside"]]


def with_bad_line(path, after, occurrence):
    """Puts a bad line after the one that holds a text for that time, and gives its number."""
    lines = Path(path).read_text().splitlines(keepends=True)
    at = [index for index, line in enumerate(lines) if after in line][occurrence] + 1
    Path(path).write_text("".join([*lines[:at], "\tv_bogus v0\n", *lines[at:]]))
    return at + 1


@each("toolchain", [*BACK_ENDS, LIBLLVM_23])
def test_a_listing_of_several_objects_assembles_to_its_own_bytes(toolchain, code_object):
    version = 15 if toolchain == COMGR else 22  # 15 cannot read 22's lit(0x0)
    text = listing("-dr", "--symbolize-operands", code_object, code_object, version=version)
    assert " L0 " in text and "R_AMDGPU" in text
    entry = judged("gfx90a", "k.txt", "--encoding", "--toolchain", toolchain)
    assert set_aside(entry) == ["llvm-objdump's headings", "relocations"]
    listed = {}
    for number, line in enumerate(text.splitlines(), 1):
        # 15 prints a literal 0 as the shorter inline constant, which also moves the labels.
        is_inexact = version == 15 and re.search("s_add|s_cbranch", line)
        if (words := re.search(r"// \w+: ([\w ]+)", line)) and not is_inexact:
            listed[number] = b"".join(bytes.fromhex(w)[::-1] for w in words[1].split()).hex(" ")
    assert len(listed) > 60
    assert listed.items() <= {item["line"]: item["bytes"] for item in entry["encodings"]}.items()


@pytest.mark.parametrize(
    "version, flags",
    [(15, "-d"), (22, "-d --no-show-raw-insn --no-leading-addr"), (22, "-dSlCht"), (22, "-D")],
)
def test_each_form_of_a_listing_keeps_its_line_numbers(version, flags, code_object):
    listing(*flags.split(), code_object, version=version)
    assert judged("gfx90a", "k.txt")["diagnostics"] == []
    number = with_bad_line("k.txt", "s_endpgm", 0)
    diagnostics = judged("gfx90a", "k.txt", status=1)["diagnostics"]
    assert [(item["line"], item["text"]) for item in diagnostics] == [(number, "v_bogus v0")]


def test_labels_may_start_again_in_each_function():
    function = "0000000000000{0}00 <f{0}>:\n\ts_nop 0\n0000000000000{0}04 <L0>:\n\ts_branch L0\n"
    Path("k.txt").write_text(function.format(1) + function.format(2))
    encodings = judged("gfx90a", "k.txt", "--encoding")["encodings"]
    assert [item["bytes"] for item in encodings[1::2]] == ["ff ff 82 bf"] * 2


def test_what_is_no_gpu_instruction_in_a_listing_is_named():
    flags = "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj -o k.o".split()
    run("llvm-mc-22", *flags, input=".long -1\n.zero 64\ns_nop 0\n", check=True)
    compiled("host.o", "gfx90a", "--cuda-host-only", "-c")
    host = run("llvm-objdump-22", "-d", "host.o", check=True).stdout
    Path("k.txt").write_text(listing("-d", "k.o") + host)
    assert set_aside(judged("gfx90a", "k.txt"))[1:] == [
        "bytes that were not disassembled",
        "runs of zeros",
        "the listing of elf64-x86-64 code",
    ]
    done = capsctl("asm", "gfx90a", "--file", "-", input=host, status=2)
    assert "no code for an AMD GPU" in done.stderr


def test_a_listing_in_a_comment_or_a_string_is_no_listing():
    comment = "; k.o: file format elf64-x86-64\n/*\nDisassembly of section .data:\n*/\n"
    Path("k.s").write_text(comment + '.asciz "k.o: file format coff"\nv_bogus\n')
    assert "setAside" not in judged("gfx90a", "k.s", status=1)


def test_spell_keeps_every_other_byte_of_a_listing(code_object):
    text = listing("-dr", "--symbolize-operands", code_object, code_object).replace("\n", "\r\n")
    Path("k.txt").write_bytes(text.replace("global_load_dword ", "global_load_b32 ").encode())
    done = capsctl("spell", "gfx90a", "--file", "k.txt", text=False)
    assert "global_load_dword " in text and done.stdout == text.encode()
    assert b"set aside: relocations" in done.stderr


@each("toolchain", [*BACK_ENDS, LIBLLVM[15], LIBLLVM_23, CLANG_23])
def test_a_triton_dump_of_two_kernels_among_the_programs_output(toolchain):
    version = 15 if toolchain in (COMGR, LIBLLVM[15]) else 22
    flags = [*DEVICE, "-S", "-gline-tables-only", "-gdwarf-4"]
    kernel = compiled("k.amdgcn", "gfx90a", *flags, version=version).read_text()
    assert "setAside" not in judged("gfx90a", "k.amdgcn", "--toolchain", toolchain)
    dump = f"config: {{'warps': 8}}\n{TRITON_HEADING}{kernel}\n..{TRITON_HEADING}{kernel}\n2.7 ms\n"
    Path("k.log").write_text(dump)
    entry = judged("gfx90a", "k.log", "--toolchain", toolchain)
    assert entry["setAside"] == [{"what": "text around Triton's kernels", "line": 1, "lines": 4}]
    number = with_bad_line("k.log", "s_endpgm", -1)
    entry = judged("gfx908", "k.log", "--toolchain", toolchain, "--instructions", status=1)
    assert entry["diagnostics"][-1]["line"] == number


@each("toolchain", BACK_ENDS)
def test_each_target_of_a_bundle_is_judged_on_its_own_part(toolchain):
    version = 15 if toolchain == COMGR else 22
    path = compiled("k.s", "gfx1030 gfx90a:xnack+ gfx90a:xnack-", "-S", version=version)
    number = with_bad_line(path, "s_endpgm", -1)
    targets = "gfx1030,gfx90a,gfx90a:xnack+,gfx90a:xnack-,gfx900"
    answer = result("asm", targets, "--file", path, "--toolchain", toolchain, status=2)
    entries = [answer["targets"][target][0] for target in targets.split(",")]
    assert [entry["accepted"] for entry in entries] == [True, False, True, False, None]
    assert [item["line"] for item in entries[1]["diagnostics"]] == [number]
    assert set_aside(entries[1]) == ["the part for gfx1030", "the host's part"]
    assert "no part for gfx900, only for gfx1030, gfx90a:xnack+" in entries[4]["error"]


def test_a_bundle_with_no_host_part_and_a_generic_one():
    flags = ["-S", "--cuda-device-only", "--gpu-bundle-output"]
    path = compiled("k.s", "gfx11-generic gfx1100", *flags)
    assert set_aside(judged("gfx1100", path)) == ["the part for gfx11-generic"]
    done = capsctl("asm", "gfx1102", "--file", path)
    assert re.search(r"accepted.*\n    set aside: the part for gfx1100 \(\d+ lines", done.stdout)


def test_a_bundle_for_one_processor_is_judged_as_its_part_alone_would_be():
    path = compiled("k.s", "gfx90a", "-S")
    assert "target" in judged("gfx942", path, status=1)["diagnostics"][0]["message"]
    assert set_aside(judged("gfx942", path, "--instructions")) == ["the host's part"]


def test_spell_changes_one_part_of_a_bundle():
    path = compiled("k.s", "gfx1100 gfx90a", "-S")
    text = path.read_text()
    path.write_text(text.replace("global_load_dword ", "global_load_b32 "))
    answer = result("spell", "gfx90a", "--file", path)
    assert answer["text"] == text and set_aside(answer)[0] == "the part for gfx1100"
    assert all(item["to"] in text.splitlines()[item["line"] - 1] for item in answer["changes"])
    assert "no part for gfx942" in capsctl("spell", "gfx942", "--file", path, status=2).stderr
    assert result("spell", "gfx942", "--from", "gfx90a", "--file", path)["text"] == text


@pytest.mark.parametrize(
    "flag, words",
    [("-fgpu-rdc", "LLVM IR"), ("--offload-new-driver", "host's assembly"), ("-g0", "cut short")],
)
def test_output_with_no_whole_assembly_is_bad_input(flag, words):
    text = compiled("k.s", "gfx90a", "-S", flag).read_text()
    text = text[: text.index("s_endpgm")] if words == "cut short" else text
    assert words in capsctl("asm", "gfx90a", "--file", "-", input=text, status=2).stderr


@pytest.mark.parametrize("command", ["asm", "spell"])
def test_a_file_among_the_lines_and_a_binary_file_are_bad_input(command, code_object):
    for name in ("a.s", "s_endpgm"):
        Path(name).write_text("s_nop 0\n")
    assert "--file a.s" in capsctl(command, "gfx90a", "a.s", status=2).stderr
    capsctl(command, "gfx90a", "s_endpgm")
    done = capsctl(command, "gfx90a", "--file", code_object, status=2)
    assert "'k.o' is an ELF binary" in done.stderr and done.stdout == ""
    Path("k.bc").write_bytes(b"BC\xc0\xde\x35\x14\0\0")
    assert "NUL byte at offset 6" in capsctl(command, "gfx90a", "--file", "k.bc", status=2).stderr


def test_a_pasted_listing_is_judged_as_a_clean_one(code_object):
    clean = listing("-d", code_object).replace("s_endpgm", "s_bogus", 1)
    coloured = re.sub(r"\b[sv]_\w+|<\w+>|section", "\x1b[1;31m\\g<0>\x1b(B\x1b[m\x1b[K", clean)
    answers = []
    for text in (clean, coloured, clean.replace(" ", "\u00a0").replace("\t", "\u00a0")):
        Path("k.txt").write_text(text, encoding="utf-8")
        entry = judged("gfx90a", "k.txt", status=1)
        problems = result("spell", "gfx90a", "--file", "k.txt", status=1)["problems"]
        answers.append((entry, problems))
    assert len(answers[0][0]["diagnostics"]) == 1 and answers == [answers[0]] * 3


@pytest.mark.parametrize(
    "line, cause",
    [
        ("\x1b[1;31ms_nop\x1b[0m 0", "colour code"),
        ("s_nop\u00a00", "no-break space"),
        ("\u00a0\u00a0s_nop 0", "no-break space"),
    ],
)
def test_a_pasted_source_is_rejected_with_the_cause(line, cause):
    Path("k.s").write_text(f"s_nop 0 ; a\u00a0comment\n{line}\n", encoding="utf-8")
    for given in (["--file", "k.s"], [line]):
        assert cause in capsctl("asm", "gfx90a", *given, status=1).stdout
        assert cause in capsctl("spell", "gfx90a", *given, status=1).stderr
