"""The order of the C++ modules, as the table in CONTRIBUTING.md gives it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TABLE = re.findall(r"^\| (\d+) \| `(\w+)` \|", (ROOT / "CONTRIBUTING.md").read_text(), re.M)
ROWS = {module: int(row) for row, module in TABLE}


def upward_includes(module, source):
    used = re.findall(r'#include (?:<cofacet/|")(?:\.\./)*(\w+)[/.]', source)
    allowed = {module} | {other for other in ROWS if ROWS[other] < ROWS[module]}
    return [name for name in used if name in {*ROWS, "cofacet"} - allowed]


def test_modules_include_only_lower_rows():
    folders = [
        folder
        for parent in ["include/cofacet", "src"]
        for folder in (ROOT / parent).iterdir()
        if folder.is_dir()
    ]
    assert {folder.name for folder in folders} == set(ROWS)
    for folder in folders:
        for path in folder.rglob("*.[ch]pp"):
            assert upward_includes(folder.name, path.read_text()) == [], path


def test_each_way_to_include_upwards_is_seen():
    source = """
        #include <cofacet/core/index.hpp>
        #include <cofacet/homology/rips.hpp>
        #include "../analysis/views.hpp"
        #include <cofacet/cofacet.hpp>
    """
    assert upward_includes("metric", source) == ["homology", "analysis", "cofacet"]
