"""The examples in the docs, the docstrings and examples/python."""

import doctest
import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

import cofacet as cf

ROOT = Path(__file__).parents[2]
PACKAGE = Path(cf.__file__).parent


def with_examples(root, pattern):
    paths = sorted(root.glob(pattern))
    return [str(path.relative_to(root)) for path in paths if ">>> " in path.read_text()]


@pytest.mark.parametrize("page", ["README.md", *with_examples(ROOT, "docs/*.md")])
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text().replace("```", "")
    example = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0 == failed


@pytest.mark.parametrize("file", with_examples(PACKAGE, "**/*.py"))
def test_docstrings(file):
    name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    failed, attempted = doctest.testmod(importlib.import_module(f"cofacet.{name}"))
    assert attempted > 0 == failed


def test_the_torus(tmp_path):
    command = [sys.executable, ROOT / "examples/python/torus.py"]
    environment = os.environ | {"MPLBACKEND": "agg"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "pieces, loops and voids: [1, 2, 1]" in printed
    assert (tmp_path / "torus.png").stat().st_size > 0
