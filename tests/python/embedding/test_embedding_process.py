"""Embeddings as part of a process: threads and signals."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cofacet as cf

POINTS = np.random.default_rng(0).normal(size=(800, 5))


@pytest.mark.parametrize(
    "model",
    [
        cf.MDS(max_iter=10),
        cf.MDS(max_iter=3, metric_mds=False),
        cf.MDS(max_iter=3, loss="absolute", metric="manhattan"),
        cf.MDS(landmarks=100, random_state=0),
        cf.Embedding(max_iter=10),
        cf.Embedding(max_iter=3, map="linear", random_state=0),
    ],
    ids=repr,
)
def test_the_number_of_threads_changes_no_bit(model):
    results = []
    try:
        for threads in (1, 4):
            cf.set_threads(threads)
            results.append(model.fit_transform(POINTS))
    finally:
        cf.set_threads(None)
    assert_array_equal(*results)


@pytest.mark.parametrize(
    "model", [cf.MDS(init="random", n_init=10**6), cf.Embedding(max_iter=10**8)], ids=repr
)
def test_ctrl_c_stops_a_fit_within_a_second(model):
    due = time.monotonic() + 0.1
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(POINTS)
    assert time.monotonic() - due < 1
