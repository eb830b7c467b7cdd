from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg

import cofacet as cf
from hodge_cases import (
    CASES,
    assert_close,
    case,
    eigenpairs,
    mass,
    random_cochain,
    square_mesh,
    stiffness,
)


@pytest.mark.parametrize("geometry", ["whitney", "circumcentric"])
@pytest.mark.parametrize(("m", "error"), [(16, 3.219e-3), (32, 8.036e-4), (64, 2.008e-4)])
def test_dirichlet_errors_on_the_square(m, error, geometry):
    K, x, y = square_mesh(m, geometry=geometry)
    exact = np.sin(np.pi * x) * np.sin(np.pi * y)
    found = K.poisson(2 * np.pi**2 * exact, dirichlet=(K.boundary_cells(0), 0))
    assert abs(found.values - exact).max() == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize("m", [16, 32, 64])
def test_dirichlet_errors_stay_of_second_order_on_a_jittered_square(m):
    K, x, y = square_mesh(m, 0.24)
    exact = np.sin(np.pi * x) * np.sin(np.pi * y)
    found = K.poisson(2 * np.pi**2 * exact, dirichlet=(K.boundary_cells(0), 0))
    assert abs(found.values - exact).max() * m**2 < 2.5


def test_dirichlet_columns_give_a_harmonic_map():
    K, _, _ = square_mesh(6, 0.24)
    rim, uv = K.boundary_cells(0), K.points @ [[2, 1, 0], [-1, 3, 5]]
    assert_close(K.poisson(0, dirichlet=(rim, uv[rim])).values, uv)
    assert_close(cf.PoissonSolver(K, dirichlet=rim).solve(0, K.cochain(0, uv)).values, uv)
    with pytest.raises(ValueError, match=r"f, which has 2; got shape \(24, 3\)"):
        K.poisson(K.points, dirichlet=(rim, uv[rim]))


def test_a_direct_step_keeps_the_digits_of_tiny_values():
    n = 80
    K = cf.Complex([[i, i + 1] for i in range(n - 1)])
    found = K.heat(np.eye(n)[0], 1, steps=1, solver="direct").values
    # Away from the ends, each value is a fixed multiple of the one before it.
    np.testing.assert_allclose(found[2:60] / found[1:59], (3 - 5**0.5) / 2)


@pytest.mark.parametrize(("m", "error"), [(16, 2.662e-3), (32, 6.571e-4), (64, 1.636e-4)])
def test_neumann_errors_on_the_square(m, error):
    K, x, y = square_mesh(m)
    exact = np.cos(np.pi * x) * np.cos(np.pi * y)
    wrong = K.poisson(2 * np.pi**2 * exact).values - exact
    assert np.sqrt(wrong @ K.mass(0) @ wrong) == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize(
    ("stepping", "peak"),
    [({"steps": 10}, 0.390425), ({"steps": 10, "theta": 0.5}, 0.372705), ({}, 0.373003)],
)
def test_heat_on_the_square(stepping, peak):
    K, x, y = square_mesh(32)
    start = np.sin(np.pi * x) * np.sin(np.pi * y)
    found = K.heat(start, 0.05, dirichlet=(K.boundary_cells(0), 0), **stepping)
    assert found.values.max() == pytest.approx(peak, abs=1e-6)


def test_a_flux_gives_a_linear_function_exactly():
    K, x, y = square_mesh(12, 0.2)
    edges = K.boundary_cells(1)
    across, up = (z[K.cells(1)[edges]].mean(axis=1) for z in (x, y))
    flux = np.select([across == 0, across == 1, up == 0, up == 1], [-2, 2, -3, 3])
    assert_close(K.poisson(0, neumann=(edges, flux)).values, 2 * x + 3 * y - 2.5)
    mixed = K.poisson(0, dirichlet=(x == 0, 3 * y[x == 0]), neumann=(edges, flux))
    assert_close(mixed.values, 2 * x + 3 * y)


def test_a_flux_of_degree_one_sets_the_curl():
    K, x, y = square_mesh(8, 0.2)
    edges = K.boundary_cells(1)
    tail, head = np.c_[x, y][K.cells(1)].transpose(1, 0, 2) - 0.5
    turning = np.sign(tail[:, 0] * head[:, 1] - tail[:, 1] * head[:, 0])
    along = K.cochain(1, turning * np.linalg.norm(head - tail, axis=1))
    assert_close(K.density(K.d(K.poisson(K.cochain(1), neumann=(edges, along)))), np.ones(128))


@pytest.mark.filterwarnings("ignore:the problem has no solution")
@pytest.mark.parametrize(
    ("name", "solver"),
    [(name, s) for name in CASES for s in ["auto", "iterative"] if s == "auto" or name != "solid"],
)
def test_free_problems_match_the_eigenvectors(name, solver):
    K = case(name)
    for k, betti in enumerate(K.betti()):
        f, (values, vectors) = random_cochain(K, k), eigenpairs(name, k)
        weights = vectors.T @ mass(K, k) @ f.values
        found = K.poisson(f, solver=solver)
        assert_close(found.values, vectors[:, betti:] @ (weights[betti:] / values[betti:]), 1e-6)
        lost = np.linalg.norm(weights[:betti]) / np.linalg.norm(weights)
        assert found.incompatibility == pytest.approx(lost, abs=1e-8)
        t = 1 / (np.median(values) + 1)
        assert_close(K.heat(f, t, solver=solver).values, vectors @ (np.exp(-t * values) * weights))
        kernel = vectors[:, :betti] @ weights[:betti]
        assert_close(K.heat(f, 1e12, solver=solver).values, kernel, 1e-6, scale=1)


@pytest.mark.filterwarnings("ignore:the problem has no solution")
@pytest.mark.parametrize("name", ["few holes", "solid", "mixed", "quads", "sparse cliques"])
def test_fixed_cells_anywhere_match_a_dense_solver(name):
    K, rng = case(name), np.random.default_rng(0)
    for k, size in enumerate(K.shape):
        fixed = rng.permutation(size)[: size // 10 + 1]
        free = np.setdiff1d(range(size), fixed)
        f, given = random_cochain(K, k, 2), rng.normal(size=(len(fixed), 2))
        S, M = stiffness(K, k, fixed)[free], mass(K, k)[free]
        values, vectors = scipy.linalg.eigh(S[:, free], M[:, free])
        values[values < 1e-11 * values.max(initial=0)] = 0
        load = vectors.T @ (M @ f.values - S[:, fixed] @ given)
        inverse = np.divide(1, values, where=values > 0, out=np.zeros(len(free)))
        drift = -(vectors * (values == 0)) @ vectors.T @ M[:, fixed] @ given
        found = K.poisson(f, dirichlet=(fixed, given)).values
        assert_close(found[free], vectors * inverse @ load + drift, 1e-6)
        assert (found[fixed] == given).all()

        gains = np.where(values > 0, -np.expm1(-0.1 * values) * inverse, 0.1)
        found = K.heat(K.cochain(k, 0 * f.values), 0.1, dirichlet=(fixed, given), source=f)
        assert_close(found.values[free], vectors * gains @ load, 1e-6)


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_the_residual_is_the_true_one(solver):
    K, x, _ = square_mesh(40, 0.2)
    f = x - K.mass(0).diagonal() @ x
    found = K.poisson(f, solver=solver, tol=1e-4)
    b = K.mass(0) @ f
    true = np.linalg.norm(K.stiffness(0) @ found.values - b) / np.linalg.norm(b)
    assert found.residual == pytest.approx(true, rel=1e-3, abs=1e-12)
    assert found.residual < 1e-4
    assert found.iterations < 12


def test_unbalanced_sources_warn():
    K, x, _ = square_mesh(4)
    with pytest.warns(RuntimeWarning, match="no solution") as caught:
        assert K.poisson(x).incompatibility > 0.5
    assert caught[0].filename == __file__


def test_cells_by_their_vertices_keep_the_callers_orientation():
    K = cf.Complex([["a", "b", "c"], ["b", "c", "d"]])
    assert K.poisson(K.cochain(1), dirichlet=([["c", "a"]], [5])).on([["c", "a"]]) == [5]
    assert_close(K.poisson(0, dirichlet=(["d", "a"], [2, 0])).values, [0, 1, 1, 2])


def test_threads_share_solvers():
    K, x, y = square_mesh(30, 0.2)
    rim = K.boundary_cells(0)
    poisson, heat = cf.PoissonSolver(K, dirichlet=rim), cf.HeatSolver(K, 0.01)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda c: poisson.solve(0, K.cochain(0, x + c * y)), range(6)))
    for c, solution in enumerate(found):
        assert_close(solution.values, x + c * y)
    assert_close(heat.solve(heat.solve(x)).values, K.heat(x, 0.02).values)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dirichlet": [0, 1]}, "must be a tuple"),
        ({"dirichlet": ([0, 0], 1)}, "vertex 0 twice"),
        ({"dirichlet": ([9], 1)}, "row 9"),
        ({"dirichlet": ([0, 1], [1, 2, 3])}, "each of 2 cells"),
        ({"dirichlet": ([0], np.nan)}, "finite"),
        ({"neumann": ([[0, 4]], 1)}, r"edge \(0, 4\), which is not on the boundary"),
        ({"t": -1}, "time must be"),
        ({"steps": 0}, "steps must be"),
        ({"steps": 1, "theta": 0}, "theta must be"),
        ({"theta": 0.5}, "needs steps"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        square_mesh(2)[0].heat(1.0, **({"t": 1} | arguments))
