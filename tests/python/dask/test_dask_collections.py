import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cofacet as cf

pytest.importorskip("distributed")

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import pandas as pd

import cofacet.dask as cd

RNG = np.random.default_rng(3)
CLOUDS = [RNG.random((size, 2)) * size for size in RNG.integers(5, 40, 30)]
DIAGRAMS = cf.RipsPersistence().transform(CLOUDS)
ANGLES = RNG.uniform(0, 2 * np.pi, 900)
EIGHT = np.c_[np.sin(ANGLES), np.sin(ANGLES) * np.cos(ANGLES)]


def test_diagrams_and_forests_of_a_list(client, tasks_run):
    for found, cloud in zip(cd.map(cf.rips, CLOUDS, field=3), CLOUDS, strict=True):
        assert_array_equal(found[1], cf.rips(cloud, field=3)[1])
    for found, cloud in zip(cd.map(cf.rips_forest, iter(CLOUDS[:3])), CLOUDS[:3], strict=True):
        assert_array_equal(found.parent, cf.rips_forest(cloud).parent)
    assert tasks_run("map") == 33
    assert cd.map(cf.rips, []) == []


def test_a_bag_stays_a_bag_until_it_is_a_table(client):
    bag = db.from_sequence(CLOUDS, npartitions=4).filter(lambda cloud: len(cloud) > 30)
    kept = [cloud for cloud in CLOUDS if len(cloud) > 30]
    expected = cf.pairwise(cf.RipsPersistence().transform(kept), degree=1)
    assert_array_equal(cd.pairwise(cd.map(cf.rips, bag), degree=1), expected)
    assert_array_equal(cd.pairwise(cd.transform(cf.RipsPersistence(), bag), degree=1), expected)
    steps = make_pipeline(cf.RipsPersistence(), cf.BettiCurve()).fit(CLOUDS)
    assert_allclose(cd.transform(steps, bag).compute(), steps.transform(kept))
    assert_allclose(cd.transform(steps, CLOUDS), steps.transform(CLOUDS))
    stack = RNG.random((7, 12, 2)) * 20
    assert_allclose(cd.transform(steps, da.from_array(stack, 3)), steps.transform(stack))


@pytest.mark.parametrize(
    ("others", "options"),
    [
        (None, {"metric": "wasserstein", "order": 2}),
        (None, {"metric": "sinkhorn"}),
        (DIAGRAMS[:2], {"metric": "sinkhorn", "infinite": 70}),
        (DIAGRAMS[20:], {"metric": "sliced_wasserstein", "infinite": "drop"}),
        ([], {}),
    ],
)
def test_pairwise_distances(client, others, options):
    found = cd.pairwise(DIAGRAMS[:13], others, degree=0, **options)
    assert_allclose(found, cf.pairwise(DIAGRAMS[:13], others, degree=0, **options), rtol=1e-9)


def test_a_tile_that_does_not_converge_warns_here(client):
    with pytest.warns(RuntimeWarning, match="before it converged"):
        cd.pairwise(DIAGRAMS[:3], metric="sinkhorn", degree=0, max_iter=1)


def test_errors_name_the_place_in_the_whole(client):
    with pytest.raises(ValueError, match=r"^Item 4: .*row 0"):
        cd.map(cf.rips, [*CLOUDS[:4], [[np.nan]]])
    with pytest.raises(ValueError, match=r"^Counting from sample 4: .*loud 0"):
        cd.transform(cf.RipsPersistence(), [*CLOUDS[:4], [[np.nan]]])
    with pytest.raises(ValueError, match=r"diagrams\[9\]"):
        cd.pairwise([[[0, 1]]] * 9 + [[[0, np.nan]]])
    with pytest.raises(ValueError, match="X has 1 features"):
        cf.GaussianMixture().fit(EIGHT).predict(da.ones((5, 1)))


def test_any_fitted_estimator_by_block(client):
    rows = da.from_array(EIGHT, ((0, 500, 400), (1, 1)))
    model = cf.MDS(1).fit(EIGHT[:50])
    lazy, expected = cd.transform(model, rows), model.transform(EIGHT)
    model.fit(EIGHT[50:99] * 2)
    assert lazy.shape == expected.shape
    assert_allclose(lazy.compute(), expected, atol=1e-6)

    frame = pd.DataFrame({"kind": list("abcabca")}, index=range(10, 17))
    encoder = OneHotEncoder().fit(frame)
    found = cd.transform(encoder, dd.from_pandas(frame, npartitions=3)).compute()
    assert found.index.equals(frame.index)
    assert_array_equal(found, encoder.transform(frame).toarray())
    assert_array_equal(cd.transform(encoder, frame).toarray(), found)


def near_pairs(points):
    distances = squareform(pdist(points))
    return sparse.csr_array(distances * (distances < 0.3))


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.r_[EIGHT, EIGHT[:9]].astype(np.float32), {}),
        (np.c_[EIGHT, np.ones(len(EIGHT))], {"metric": "cosine", "smoothing": 3}),
        (near_pairs(EIGHT), {"metric": "precomputed", "radius": 0.13}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*mean of")
def test_the_local_tests_of_the_stratifier(cluster, tasks_run, X, options):
    found, expected = (
        cf.Stratifier(**options).fit(X, client=cluster),
        cf.Stratifier(**options).fit(X),
    )
    assert tasks_run("local") > 4
    assert "singular" in found.kinds_
    for name in ("labels_", "signatures_", "point_kinds_", "n_neighbors_", "order_"):
        assert_array_equal(getattr(found, name), getattr(expected, name))


def test_the_stratifier_takes_a_dask_array(client, tasks_run):
    rows = da.from_array(EIGHT, 400)
    model = cf.Stratifier().fit(rows)
    assert tasks_run("local") > 0
    assert_array_equal(model.predict(rows).compute(), cf.Stratifier().fit(EIGHT).labels_)


@pytest.mark.parametrize(("count", "each"), [(3, 2), (12, 1)])
def test_a_worker_never_uses_more_than_its_threads(client, count, each):
    def watch(_):
        import os

        start = time.monotonic()
        time.sleep(0.03)
        return os.getpid(), start, time.monotonic(), cf.get_threads()

    spans = cd.map(watch, range(count))
    assert {threads for *_, threads in spans} == {each}
    for process, now, _, _ in spans:
        assert sum(n for p, start, end, n in spans if p == process and start <= now < end) <= 2
    assert set(client.run(cf.get_threads).values()) == {7}


def test_without_a_client_the_error_says_how_to_make_one():
    with pytest.raises(ValueError, match=r"no Dask client.*distributed\.Client\(\)"):
        cd.map(cf.rips, CLOUDS)
    with pytest.raises(ValueError, match=r"cofacet\.dask\.connect\(address\)"):
        cf.Stratifier().fit(EIGHT, client="127.0.0.1:8786")


def test_the_default_needs_no_dask_and_a_missing_extra_is_named():
    script = """
import sys
import cofacet as cf
from cofacet._cli import app
cf.analyze([[0, 0], [3, 0], [3, 4], [0, 4]])
cf.GaussianMixture().fit([[0.0], [1.0]]).predict([[2.0]])
assert not {"dask", "distributed", "cofacet.dask"} & set(sys.modules)
sys.modules["distributed"] = None
try:
    import cofacet.dask
except ModuleNotFoundError as error:
    print(error)
app(["cluster", "rows.parquet", "--scheduler", "127.0.0.1:1"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install distributed" in done.stdout
    assert done.stderr.startswith("Error: --scheduler needs distributed")
