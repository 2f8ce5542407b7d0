import re

from harness import ROOT

SOURCES = ROOT / "libcaps/src"


def test_each_folder_depends_only_on_those_above_it_in_the_manual():
    table = (
        (ROOT / "docs/architecture.md").read_text().split("| folder | job |")[1].split("\n\n")[0]
    )
    order = [
        name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])
    ]
    assert sorted(order) == sorted(path.name for path in SOURCES.iterdir() if path.is_dir())
    for path in SOURCES.glob("*/**/*.?pp"):
        for used in re.findall(r'#include "(\w+)/', path.read_text()):
            assert order.index(used) <= order.index(path.relative_to(SOURCES).parts[0]), path


def test_no_header_includes_a_heavy_library():
    headers = [
        path for top in ("libcaps", "capsctl", "capsd") for path in (ROOT / top).rglob("*.hpp")
    ]
    assert [
        p for p in headers if re.search("<(nlohmann/json.hpp|CLI/|spdlog/)", p.read_text())
    ] == []
