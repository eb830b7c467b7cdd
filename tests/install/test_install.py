"""Each way to install gives a working command outside the checkout. Takes some minutes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The sdist, and a wheel built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return folder


@pytest.mark.parametrize("source", ["*.whl", "*.tar.gz", "git"])
def test_pip_installs_a_working_command(source, dist, tmp_path):
    package = f"git+{ROOT.as_uri()}" if source == "git" else next(dist.glob(source))
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", package, cwd=tmp_path)
    run(tmp_path / "env/bin/cofacet", "analyze", cwd=tmp_path)
    findings = json.loads((tmp_path / "report.json").read_text())
    assert findings["persistence"][1]["significant"]
    assert "<h1" in (tmp_path / "report.html").read_text()
