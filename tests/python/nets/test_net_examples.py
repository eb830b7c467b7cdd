import re
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples/python"


def shares(name, file, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(file)])
    runpy.run_path(str(EXAMPLES / name))
    return {
        k: float(v) for k, v in re.findall(r"  (\w[\w ]*?) +([\d.]+)%", capsys.readouterr().out)
    }


def test_citations_are_imputed(data, monkeypatch, capsys):
    found = shares("citations.py", data / "complexes/coauthorship.npz", monkeypatch, capsys)
    assert found["net without signs"] > 90 > found["SNN"] > found["median"]


def test_drifters_are_followed(data, monkeypatch, capsys):
    found = shares("next_step.py", data / "complexes/ocean_drifters.json", monkeypatch, capsys)
    assert found["SCoNe"] > found["any step but back"] + 2
