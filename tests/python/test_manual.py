"""The manual is whole: its links resolve, and every public name has a docstring."""

import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub("`[^`]*`", "", prose(page))):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/images/*")) <= {file for page in PAGES for file, _ in links(page)}


def undocumented(name, value):
    is_instance = not (inspect.isclass(value) or inspect.isroutine(value))
    if not value.__doc__ or (is_instance and value.__doc__ == type(value).__doc__):
        yield name
    for base in getattr(value, "__mro__", []):
        for attribute, member in vars(base).items() if "cofacet" in base.__module__ else []:
            is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
            if is_code and attribute[0] != "_" and not inspect.getdoc(getattr(value, attribute)):
                yield f"{name}.{attribute}"


@pytest.mark.parametrize("path", ["", ".nn", ".plot", ".torch", ".dask"])
def test_every_public_name_has_a_docstring(path):
    module = pytest.importorskip("cofacet" + path)
    assert module.__doc__
    assert [
        gap for name in module.__all__ for gap in undocumented(name, getattr(module, name))
    ] == []
