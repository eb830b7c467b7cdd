import pickle

import numpy as np
import pytest

import cofacet as cf
from hodge_cases import (
    CASES,
    MOEBIUS,
    PROJECTIVE_PLANE,
    SEVEN_VERTEX_TORUS,
    assert_close,
    case,
    derivative,
    eigenpairs,
    mass,
    random_cochain,
    sieve,
    square,
    square_mesh,
    stiffness,
)


@pytest.mark.parametrize("solver", ["auto", "iterative"])
@pytest.mark.parametrize("name", CASES)
def test_parts_have_potentials_and_the_rest_is_the_kernel(name, solver):
    K = case(name)
    for k, betti in enumerate(K.betti()):
        a, M = random_cochain(K, k, 2), mass(K, k)
        parts = K.hodge(a, solver=solver)
        kernel = eigenpairs(name, k)[1][:, :betti]
        assert_close(parts.harmonic.values, kernel @ kernel.T @ M @ a.values, scale=1)
        assert_close(parts.exact.values, derivative(K, k - 1) @ parts.potential.values, scale=1)
        dual = derivative(K, k).T @ mass(K, k + 1) @ parts.copotential.values
        assert_close(parts.coexact.values, np.linalg.solve(M, dual), scale=10)
        assert_close((parts.exact + parts.coexact + parts.harmonic).values, a.values)
        squares = [K.inner(x, x) for x in (parts.exact, parts.coexact, parts.harmonic)]
        assert_close(parts.shares, np.transpose(squares / K.inner(a, a)))
        assert 0 <= parts.residual < 1e-9


@pytest.mark.parametrize("name", CASES)
def test_the_harmonic_basis_is_orthonormal_and_spans_the_kernel(name):
    K = case(name)
    for k in range(K.dim + 1):
        basis, (values, _) = K.harmonic_basis(k), eigenpairs(name, k)
        assert basis.shape == (K.shape[k], (values <= 1e-11 * values[-1]).sum())
        assert_close(basis.T @ mass(K, k) @ basis, np.eye(basis.shape[1]))
        assert_close(basis.T @ stiffness(K, k) @ basis, 0, 1e-12, scale=values[-1])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(SEVEN_VERTEX_TORUS, [1, 2, 1]), (MOEBIUS, [1, 1, 0]), (PROJECTIVE_PLANE, [1, 0, 0])],
)
def test_kernels_count_rational_homology(cells, expected):
    assert [cf.Complex(cells).harmonic_basis(k).shape[1] for k in range(3)] == expected


def test_cocycles_are_found_where_cells_wrap_around_each_other():
    # Random triangles at this density leave a Morse complex with many relations.
    rng = np.random.default_rng(0)
    for count in (330, 400, 450):
        K = cf.Complex([rng.choice(32, 3, replace=False) for _ in range(count)])
        for k in (1, 2):
            basis = K.harmonic_basis(k)
            assert basis.shape[1] == K.betti()[k]
            assert_close(stiffness(K, k) @ basis, 0, scale=1)


def test_a_basis_that_vanishes_on_the_boundary_obeys_duality():
    K = case("few holes")
    ranks = [K.harmonic_basis(k, dirichlet=K.boundary_cells(k)).shape[1] for k in (0, 1)]
    assert ranks == list(K.betti())[:0:-1]


def test_kernels_of_public_meshes(data):
    for path in sorted((data / "meshes").iterdir()):
        K = cf.read_complex(path)
        for k, betti in enumerate(K.betti()):
            values, vectors = K.spectrum(k, betti + 1)
            sizes = np.abs(K.laplacian(k)(K.cochain(k, vectors)).values).max(axis=0)
            assert (sizes[:-1] < 1e-4 * sizes[-1]).all(), (path.name, k)
            assert sizes[-1] == pytest.approx(values[-1] * vectors[:, -1].max(), rel=1e-2)


def test_a_part_decomposes_into_itself():
    K = sieve(40, 0.002)
    parts = K.hodge(random_cochain(K, 1))
    for place, part in enumerate([parts.exact, parts.coexact, parts.harmonic]):
        assert_close(K.hodge(part).shares, np.eye(3)[place], 1e-12)
    assert K.hodge(K.cochain(1)).shares.tolist() == [0, 0, 0]


def test_potentials_have_mean_zero_on_each_component():
    K = cf.Complex([[0, 1], [2, 3], [4]])
    assert_close(K.hodge(K.cochain(1, [2, -4])).potential.values, [-1, 1, 2, -2, 0])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_the_unit_does_not_matter(unit, solver):
    K = case("few holes")
    a = random_cochain(K, 1)
    assert_close(K.hodge(a * unit, solver=solver).shares, K.hodge(a).shares)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_size_of_the_mesh_does_not_matter(unit):
    K = case("few holes")
    points, _ = square(15, 0.2)
    scaled, a = K.with_points(unit * points), random_cochain(K, 1)
    assert_close(scaled.hodge(a).shares, K.hodge(a).shares)
    assert_close(scaled.spectrum(1, 9)[0] * unit**2, K.spectrum(1, 9)[0])
    assert_close(scaled.heat(a, unit**2).values, K.heat(a, 1).values)


def test_an_unused_vertex_gives_finite_values_or_is_named():
    points = [[0, 0], [1, 0], [0, 1], [5, 5]]
    K = cf.Complex([[0, 1, 2]], points)
    assert K.harmonic_basis(0).shape == (4, 2)
    assert K.spectrum(0, 4)[0][:2].tolist() == [0, 0]
    assert K.heat([1, 2, 3, 4], 1e3).values == pytest.approx([2, 2, 2, 4])
    assert np.isfinite(K.poisson([1, -1, 0, 0]).values).all()
    K = cf.Complex([[0, 1, 2]], points, geometry="circumcentric")
    with pytest.raises(ValueError, match="vertex 3"):
        K.heat([1, 2, 3, 4], 1)
    with pytest.raises(ValueError, match=r"edge \(1, 2\)"):
        K.hodge(K.cochain(1, 1.0))


def test_a_solver_gives_what_the_method_does():
    K = case("many holes")
    solver = pickle.loads(pickle.dumps(cf.HodgeSolver(K)))
    for a in (random_cochain(K, 1), random_cochain(K, 1, 3)):
        assert_close(solver.solve(a).harmonic.values, K.hodge(a).harmonic.values)
    with pytest.raises(ValueError, match=r"1-cochain.*0-cochain"):
        solver.solve(K.cochain(0))


def test_results_are_saved(tmp_path):
    K = case("mixed")
    parts, solution = K.hodge(random_cochain(K, 1)), K.heat(random_cochain(K, 1), 1)
    cf.save(parts, tmp_path / "parts")
    cf.save(solution, tmp_path / "solution")
    for copy in (cf.load(tmp_path / "parts"), pickle.loads(pickle.dumps(parts))):
        assert repr(copy) == repr(parts)
        np.testing.assert_array_equal(copy.copotential.values, parts.copotential.values)
    assert cf.load(tmp_path / "solution").residual == solution.residual


def test_results_do_not_depend_on_the_threads():
    K, *_ = square_mesh(100, 0.2)
    a, results = random_cochain(K, 1), []
    try:
        for threads in (1, 3):
            cf.set_threads(threads)
            potentials = [K.hodge(a, solver=s).potential.values for s in ("direct", "iterative")]
            results.append(np.c_[*potentials, K.spectrum(0, 3)[1]])
    finally:
        cf.set_threads(0)
    np.testing.assert_array_equal(*results)


def test_bad_arguments_are_named():
    K = case("Moebius band")
    a = K.cochain(1, 1.0)
    with pytest.raises(ValueError, match="must be a cochain"):
        K.hodge(a.values)
    with pytest.raises(ValueError, match="solver must be one of"):
        K.hodge(a, solver="lu")
    with pytest.raises(ValueError, match="tolerance"):
        K.hodge(a, tol=0)
    with pytest.raises(ValueError, match="from 0 to 2"):
        K.harmonic_basis(3)
    a.values[1] = np.nan
    with pytest.raises(ValueError, match="nan"):
        K.hodge(a)
