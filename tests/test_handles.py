"""When an open snapshot lapses, and which names reach the library from Python."""

import pytest
from harness import LIBLLVM, capsctl

pytestmark = pytest.mark.unsanitized


def test_a_snapshot_lapses_when_its_file_is_rewritten(libcaps, tmp_path):
    capsctl("check", "s.json", "gfx942", "--update")
    toolchain = libcaps.Toolchain(snapshot="s.json")
    assert toolchain.is_current()
    capsctl("check", "s.json", "gfx90a", "--update")
    assert not toolchain.is_current()


def test_a_name_is_never_cut_short_at_a_nul(libcaps):
    toolchain = libcaps.Toolchain()
    for use in (
        lambda: toolchain.get("gfx90a\0:xnack+", "HasMFMA"),
        lambda: toolchain.get("gfx942", "HasMFMA\0_f8f6f4"),
        lambda: libcaps.Toolchain(f"{LIBLLVM[22]}\0.old"),
    ):
        with pytest.raises(libcaps.BadInput, match="NUL"):
            use()
