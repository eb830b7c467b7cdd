import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples/python"


def run(name, folder, *arguments):
    command = [sys.executable, "-W", "error", EXAMPLES / f"{name}.py", *arguments]
    environment = os.environ | {"MPLBACKEND": "agg"}
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    assert (folder / f"{name}.png").stat().st_size > 0
    return printed


def test_heat_is_conserved_and_evens_out(tmp_path):
    peaks = list(map(float, re.findall(r"peak (\S+), total 1.000000", run("heat", tmp_path))))
    assert peaks[0] > peaks[1] > peaks[2] > 0


def test_drifters_pass_on_both_sides(tmp_path, data):
    printed = run("drifters", tmp_path, data / "complexes/ocean_drifters.json")
    assert min(map(int, printed.split()[-2:])) > 10


def test_traffic_starts_and_ends_only_in_the_zones(tmp_path, data):
    assert "start or end: 38" in run("traffic", tmp_path, data / "complexes/anaheim")
