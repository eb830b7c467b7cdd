"""The examples in the docs, the docstrings and examples/python."""

import doctest
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cofacet import _rips

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/rips.md"])
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text().replace("```", "")
    example = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0 == failed


def test_docstrings():
    failed, attempted = doctest.testmod(_rips)
    assert attempted > 0 == failed


def test_the_torus(tmp_path):
    command = [sys.executable, ROOT / "examples/python/torus.py"]
    environment = os.environ | {"MPLBACKEND": "agg"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "pieces, loops and voids: [1, 2, 1]" in printed
    assert (tmp_path / "torus.png").stat().st_size > 0
