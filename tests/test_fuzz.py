"""libFuzzer, from a fixed seed and a few inputs of our own."""

import pytest
from harness import BUILD, Connection, capsctl, run

SEEDS = {
    "target": [
        b"gfx90a:sramecc+:xnack-",
        b"[9, 0, 10];gfx110X-all",
        b"amdgcn-amd-amdhsa--gfx942,all",
        b"AMD Radeon(TM) RX 7900 XTX, hipv4-amdgpu9.06-amd-amdhsa--gfx906+xnack+sram-ecc",
    ],
    "diagnostics": [
        b"<stdin>:2:1: error: invalid instruction\nv_bogus\n^\n<x>:3:1: note: macro",
        b'a: v_add_f32 v0, v1.l /* "x" */ ; y\r\n.macro m\n.endm\n.amdhsa_kernel k',
    ],
    "request": [
        Connection.request(method, **parameters)[:-1]
        for method, parameters in {
            "Get": {"target": "gfx942", "key": "HasMFMA", "toolchain": None},
            "Assemble": {"targets": ["gfx942"], "lines": ["s_nop 0"], "wave": 64, "encoding": True},
            "Spell": {"target": "gfx942", "lines": ["ds_load_b32 v0, v1"], "from": "gfx803"},
            "Occupancy": {"target": "gfx942", "vgprs": 8, "lds": 100, "workgroup": 64},
            "Targets": {"targets": ["9.4.2"], "with": ["HasMFMA"]},
            "Ask": {"fingerprint": "", "catalogue": "ENGINE", "questions": ["l-gfx942 s_nop 0"]},
            "org.varlink.service.GetInterfaceDescription": {"interface": "org.varlink.service"},
        }.items()
    ],
}


@pytest.mark.skipif(not (BUILD / "tests/fuzz-target").exists(), reason="the build has no fuzzers")
@pytest.mark.parametrize("parser", SEEDS)
def test_no_input_breaks_the_parser(parser, tmp_path):
    capsctl("show", "gfx942")  # so that some requests get past the cache
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[parser]):
        (tmp_path / f"corpus/{number}").write_bytes(seed)
    options = ["-seed=1", "-runs=20000", "-max_total_time=8", "-max_len=512", "corpus"]
    done = run(BUILD / f"tests/fuzz-{parser}", *options, errors="replace", check=True)
    assert "DONE" in done.stderr


def test_the_seed_of_ask_reaches_the_parser_of_questions():
    def reply(request):
        return run(BUILD / "tests/replay-request", input=request, text=False, check=True).stdout

    (seed,) = (seed for seed in SEEDS["request"] if b".Ask" in seed)
    assert reply(seed).startswith(b'{"parameters":')
    assert b"is not a question that the daemon takes" in reply(seed.replace(b"l-gfx", b"?-gfx"))
