import socket
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cofacet as cf

pytest.importorskip("distributed")

import dask.array as da
import dask.dataframe as dd
import pandas as pd

import cofacet.dask as cd

RNG = np.random.default_rng(8)
ANGLES = RNG.uniform(0, 2 * np.pi, 3000)
RING = pd.DataFrame({"x": np.cos(ANGLES), "y": np.sin(ANGLES), "n": np.arange(3000)})
RING.loc[::20, "x"] = np.nan


@pytest.fixture
def address(cluster):
    return cluster.scheduler.address


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ring").mkdir()
    for i in range(3):
        RING[1000 * i : 1000 * i + 1000].to_parquet(tmp_path / f"ring/{i}.parquet", index=False)
    return "ring"


@pytest.mark.parametrize("command", ["analyze", "cluster"])
def test_workers_read_the_sample_that_this_process_would(
    cofacet, address, folder, tasks_run, command
):
    words = (command, folder, "--sample", 200, "--json", "-", "--labels", "rows.csv")
    here, labels = cofacet(*words), Path("rows.csv").read_text()
    there = cofacet(*words, "--scheduler", address)
    assert there.exit_code == 0
    assert tasks_run("map") >= 6
    assert (there.stdout, there.stderr) == (here.stdout, here.stderr)
    assert Path("rows.csv").read_text() == labels
    assert "200 of the 3,000 rows" in there.stderr


def test_analyze_takes_dask_tables(client, tmp_path, folder):
    expected = cf.analyze(tmp_path / folder, sample=200)
    found = cf.analyze(dd.from_pandas(RING.set_axis(RING.index + 7), npartitions=4), sample=200)
    assert found.columns == ("x", "y")
    assert_array_equal(found.loops[0].rows, expected.loops[0].rows)
    assert_array_equal(found.labels.index, expected.labels["row"] + 7)
    few = RING[:100].to_numpy()
    assert cf.analyze(da.from_array(few, (30, 2))).to_dict() == cf.analyze(few).to_dict()


def test_stratify(cofacet, address, tasks_run):
    np.save("eight.npy", np.c_[np.sin(ANGLES), np.sin(2 * ANGLES) / 2][:800])
    there = cofacet("stratify", "eight.npy", "--scheduler", address)
    assert there.stdout == cofacet("stratify", "eight.npy").stdout != ""
    assert tasks_run("local") > 0


def test_distance(cofacet, address, tasks_run):
    files = [f"{i}.csv" for i in range(3)]
    for i, file in enumerate(files):
        RING[["x", "y"]][30 * i : 30 * i + 30].to_csv(file)
    files += ["--as", "points"]
    here, there = cofacet("distance", *files), cofacet("distance", *files, "--scheduler", address)
    assert there.exit_code == 0
    assert (there.stdout, there.stderr) == (here.stdout, here.stderr)
    assert "Note: 2.csv" in there.stderr
    assert (tasks_run("map"), tasks_run("tile") > 0) == (3, True)
    Path("1.csv").write_text("x,y\n1,2\n3\n")
    failed = cofacet("distance", *files, "--scheduler", address)
    assert failed.exit_code == 1
    assert failed.stderr.startswith("Error: 1.csv, line 3")


def test_nothing_answers(cofacet, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        start = time.monotonic()
        failed = cofacet("analyze", folder, "--scheduler", address)
    assert time.monotonic() - start < 3
    assert failed.exit_code == 1
    assert failed.stderr.startswith(f"Error: No Dask scheduler answers at {address} (")
    assert not Path("report.html").exists()


@pytest.mark.parametrize("address", ["", "http://127.0.0.1:8787", "127.0.0.1:port", "tcp://:1"])
def test_what_is_no_address(cofacet, folder, address):
    failed = cofacet("cluster", folder, "--scheduler", address)
    assert failed.exit_code == 2
    assert "HOST:PORT" in failed.stderr


def test_workers_of_another_version(address, monkeypatch):
    monkeypatch.setattr(cf, "__version__", "99.0")
    with pytest.raises(ConnectionError, match=r"Install cofacet 99\.0"):
        cd.connect(address)
