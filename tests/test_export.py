import json
import os
import re
import shutil

import pytest
from harness import capsctl, result, run

TARGETS = ["gfx942", "gfx90a:xnack-", "gfx1250", "gfx11-generic"]


def export(format, *arguments):
    return capsctl("export", "--format", format, *(arguments or TARGETS)).stdout


def test_the_header_compiles(tmp_path):
    (tmp_path / "caps.h").write_text(export("header"))
    (tmp_path / "use.c").write_text("""#include "caps.h"
        #include "caps.h"
        #if !CAPS_gfx942_HasMFMA || CAPS_gfx1250_HasMFMA || defined(CAPS_gfx1250_MaxVmcnt)
        #error wrong
        #endif
        int puts(const char*);
        int main(void) { puts(CAPS_TARGETS); return CAPS_gfx90a_xnack_off_wavesPerSimd
                                                    + CAPS_gfx11_generic_HasWMMA; }""")
    run("cc", "-std=c89", "-pedantic", "-Wall", "-Wundef", "-Werror", "use.c", check=True)
    done = run("./a.out")
    assert (done.returncode, done.stdout.split()) == (9, TARGETS)


def test_the_cmake_file_can_be_included(tmp_path):
    (tmp_path / "caps.cmake").write_text(result("export", "--format", "cmake", *TARGETS)["text"])
    use = 'include(caps.cmake)\nmessage("${CAPS_TARGETS} ${CAPS_gfx942_DeviceLDS}")'
    (tmp_path / "use.cmake").write_text(use)
    assert run("cmake", "-P", "use.cmake", check=True).stderr == ";".join(TARGETS) + " 65536\n"


def test_nothing_is_exported_in_part():
    assert capsctl("export", "--format", "header", "gfx942", "gfx940", status=3).stdout == ""
    assert "header, cmake, html" in capsctl("export", "--format", "pdf", "all", status=2).stderr


def test_a_snapshots_text_stays_text(tmp_path):
    snapshot = result("snapshot", "gfx942")
    snapshot["toolchain"]["version"] = '*/\n#error "</script><b>'
    (tmp_path / "s.json").write_text(json.dumps(snapshot))
    for format in ("header", "cmake", "html"):
        text = export(format, "gfx942", "--snapshot", "s.json")
        assert '\n#error "<' not in text and "*/\n#error" not in text and "<b>" not in text


@pytest.mark.unsanitized
def test_the_page_in_a_browser(tmp_path):
    page = export("html")
    assert not re.search(r"(src|href)=|https?:", page)
    steps = """<script>
        const shown = () => [...document.querySelectorAll("tbody tr:not([hidden])")];
        const seen = {all: shown().length};
        byId("only-differences").click();
        seen.differing = shown().length;
        seen.marked = document.querySelectorAll("tr.differs").length;
        byId("search").value = "XF32 hasmfma";
        byId("search").dispatchEvent(new Event("input"));
        seen.found = shown().map(row => [...row.cells].map(cell => cell.textContent));
        shown()[0].querySelectorAll("button")[2].click();
        seen.evidence = byId("evidence").open && byId("evidence").textContent;
        document.title = JSON.stringify(seen);
    </script>"""
    (tmp_path / "page.html").write_text(page.replace("</body>", steps + "</body>"))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split()
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    flags += [
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "page.html").as_uri(),
    ]
    dom = run(shutil.which("chromium"), *flags, env={"TMPDIR": None}, check=True).stdout
    seen = json.loads(re.search(r"<title>(.*)</title>", dom)[1])
    assert seen["all"] > seen["differing"] == seen["marked"] > 50
    assert seen["found"] == [["HasMFMA_xf32 asmCaps", "1", "0", "0", "0"]]
    assert "v_mfma_f32_32x32x4_xf32" in seen["evidence"] and "not supported" in seen["evidence"]
