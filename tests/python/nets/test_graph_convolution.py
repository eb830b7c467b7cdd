import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import cofacet as cf
from cofacet import nn


def test_isolated_nodes_keep_their_features():
    assert_allclose(nn.gcn_operator(cf.Graph([[0, 1]], 3)) @ [2, 4, 7], [3, 3, 7])
    for empty in cf.Graph(np.empty((0, 2), int), 3), sparse.csr_array((3, 3)):
        assert_allclose(nn.gcn_operator(empty) @ [2, 4, 7], [2, 4, 7])
    mean = nn.gcn_operator(cf.Graph([[0, 1]], 3), scaling="mean", self_loops=False)
    assert_allclose(mean @ [2, 4, 7], [4, 2, 0])


@pytest.mark.parametrize("seed", range(12))
def test_every_form_of_a_graph_gives_the_dense_formula(seed):
    rng = np.random.default_rng(seed)
    n = 60
    edges = rng.integers(0, n - 2, (rng.choice([20, 200, 2000]), 2))  # With loops and repeats.
    weights = rng.integers(0, 4, len(edges)) if seed % 2 else np.ones(len(edges))
    totals, times = np.zeros((2, n, n))
    for ends in edges.T, edges.T[::-1]:
        np.add.at(totals, tuple(ends), weights)
        np.add.at(times, tuple(ends), weights > 0)
    A = totals / np.maximum(times, 1)
    looped = A + np.diag(np.diag(A) == 0)
    expected = looped / np.sqrt(np.outer(looped.sum(1), looped.sum(1)))
    forms = [sparse.csr_array(A), sparse.coo_matrix(np.triu(A)), sparse.csc_array(np.tril(A))]
    for graph in [cf.Graph(edges, n, weights=weights), *forms]:
        found = nn.gcn_operator(graph)
        assert found.has_canonical_format
        assert_allclose(found.toarray(), expected, atol=1e-15)
    assert_allclose(nn.gcn_operator(forms[0], scaling="sum", self_loops=False).toarray(), A)


def test_networkx_nodes_are_rows():
    networkx = pytest.importorskip("networkx")
    expected = nn.gcn_operator(cf.Graph([[2, 0], [0, 1]], 3, weights=[5, 1])).toarray()
    numbered = networkx.Graph([(2, 0, {"weight": 5}), (0, 1)])
    named = networkx.Graph([("z", "a"), ("z", "m", {"weight": 5})])
    for graph in numbered, named:
        assert_allclose(nn.gcn_operator(graph).toarray(), expected)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_bad_weights_name_their_edge(weight):
    matrix = sparse.csr_array(([1, weight], ([0, 1], [1, 2])), shape=(3, 3))
    for graph in matrix, cf.Graph([[0, 1], [1, 2]], 3, weights=[1, weight]):
        with pytest.raises(ValueError, match=r"edge \(1, 2\) has weight"):
            nn.gcn_operator(graph)


def test_what_is_no_graph():
    with pytest.raises(ValueError, match="square"):
        nn.gcn_operator(sparse.csr_array((2, 3)))
    with pytest.raises(ValueError, match="csr_array"):
        nn.gcn_operator(np.eye(3))
