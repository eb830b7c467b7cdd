"""Each way to install gives a working command outside the checkout. Takes some minutes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def wheel_of_the_sdist(folder):
    """pip installs an sdist by building this wheel, so one build tests both."""
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT)
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", *folder.glob("*.gz"), cwd=folder)
    return [*folder.glob("*.whl")]


def git_url(folder):
    """Unoptimised, which builds far sooner: this one tests that the commit has every file."""
    return [f"git+{ROOT.as_uri()}", "--config-settings=cmake.build-type=None"]


@pytest.mark.parametrize("source", [wheel_of_the_sdist, git_url])
def test_pip_installs_a_working_command(source, tmp_path):
    package = source(tmp_path)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", *package, cwd=tmp_path)
    run(tmp_path / "env/bin/cofacet", "analyze", cwd=tmp_path)
    findings = json.loads((tmp_path / "report.json").read_text())
    assert findings["persistence"][1]["significant"]
    assert "<h1" in (tmp_path / "report.html").read_text()
