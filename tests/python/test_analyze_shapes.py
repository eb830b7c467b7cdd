"""`cf.analyze` on complexes and images."""

import json
import pickle

import networkx as nx
import numpy as np
import pytest

import cofacet as cf
import planted

RP2 = [list(map(int, f"{t:03}")) for t in (12, 23, 34, 45, 15, 124, 235, 134, 245, 135)]
MOEBIUS = [[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 0], [4, 0, 1]]
SPHERE = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]


def headline(result):
    return repr(result).splitlines()[0].removeprefix("the data: ")


def found(result):
    return sorted(
        (f.tone, f.degree, *np.round(f.centre).astype(int).tolist()) for f in result.features
    )


@pytest.mark.parametrize(
    ("faces", "expected"),
    [
        (SPHERE, "A sphere"),
        (SPHERE[1:], "A disk"),
        (MOEBIUS, "A Möbius strip"),
        (RP2, "A projective plane"),
        (planted.quad_surface(6)[0], "A torus"),
        (planted.quad_surface(6)[0][1:], "A surface with 1 handle and 1 boundary loop"),
        (planted.quad_surface(6, "klein")[0], "A Klein bottle"),
        ([[0, 1, 2], [0, 3, 4]], "1 piece without holes"),
        ([*SPHERE, [0, 4], [4, 1], [7]], "2 pieces with 1 loop and 1 void"),
        ([[0]], "1 piece"),
    ],
)
def test_it_names_what_a_complex_is(faces, expected):
    assert headline(cf.analyze(cf.Complex.from_polygons(faces))) == expected


@pytest.mark.parametrize(
    ("name", "boundary", "junctions", "pinches", "genus"),
    [
        ("fertility.off", 0, 0, 0, 4),
        ("cow.obj", 0, 0, 1, None),
        ("beetle.obj", 296, 47, 0, None),
        ("teapot.obj", 1036, 0, 38, None),
        ("beams.msh", 408, 0, 0, None),
    ],
)
def test_public_meshes(data, name, boundary, junctions, pinches, genus):
    result = cf.analyze(data / "meshes" / name, max_dim=0)
    gluing = result.to_dict()["gluing"]
    assert [gluing[key] for key in ("boundary", "junctions", "pinches")] == [
        boundary,
        junctions,
        pinches,
    ]
    assert (result.surface and result.surface.genus) == genus


@pytest.mark.parametrize("seed", range(4))
def test_the_loops_are_independent(seed):
    K = cf.Complex.from_graph(nx.gnm_random_graph(16, 30, seed=seed), max_dim=2)
    loops = cf.analyze(K).loops
    assert len(loops) == min(K.betti()[1], 12) > 0
    chains = np.zeros((K.shape[1], len(loops)))
    for column, loop in enumerate(loops):
        for path in loop.parts:
            edges, signs = K.locate(1, np.column_stack([path, np.roll(path, -1)]))
            chains[edges, column] += signs
    assert not (K.boundary(1) @ chains).any()
    filled = K.boundary(2).toarray()
    ranks = map(np.linalg.matrix_rank, (np.hstack([filled, chains]), filled))
    assert np.subtract(*ranks) == len(loops)


def test_torsion_is_no_loop():
    result = cf.analyze(cf.Complex.from_polygons(planted.quad_surface(6, "klein")[0]))
    assert (result.betti, result.torsion, len(result.loops)) == ((1, 1, 0), ((), (2,), ()), 1)


def test_vertices_keep_their_labels():
    result = cf.analyze(nx.Graph([("b", "c"), ("c", "d"), ("d", "b"), ("a", "b"), ("y", "z")]))
    assert sorted(result.loops[0].rows) == ["b", "c", "d"]
    labels = result.labels
    assert labels["vertex"][labels["loop_1"]].tolist() == ["b", "c", "d"]
    assert labels["piece"].tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_spots_and_rings_are_found_once(seed):
    result = cf.analyze(planted.spots_and_ring(seed), kind="image")
    expected = [
        ("bright", 0, 20, 90),
        ("bright", 1, 65, 85),
        ("dark", 0, 20, 25),
        ("dark", 0, 70, 20),
    ]
    assert found(result) == expected
    disk = np.argwhere(planted.distances_from((20, 25), (100, 120)) < 7)
    np.testing.assert_array_equal(result.features[0].pixels, disk)


@pytest.mark.parametrize("shape", [(3000,), (90, 110), (24, 24, 24)])
@pytest.mark.parametrize("noise", ["normal", "uniform", "poisson"])
def test_nothing_stands_out_in_noise(shape, noise):
    values = getattr(np.random.default_rng(0), noise)(size=shape)
    assert headline(cf.analyze(values, kind="image")) == "Nothing stands out"


def test_rare_counts_are_noise_too():
    assert not cf.analyze(np.random.default_rng(0).poisson(0.05, (24, 24, 24))).features


def test_nothing_stands_out_in_a_constant_or_a_slope():
    for image in (
        np.ones((1, 1)),
        np.full((40, 50), 0.1),
        np.add.outer(np.arange(40), np.arange(50)),
    ):
        assert not cf.analyze(image, kind="image").features


def test_wider_bins_show_what_is_large_but_faint():
    image = np.random.default_rng(0).normal(size=(256, 256))
    result = cf.analyze(image - (planted.distances_from((80, 160), image.shape) < 40), kind="image")
    assert [(f.tone, f.degree) for f in result.features] == [("dark", 0)]
    assert result.bins[0] > 1
    np.testing.assert_allclose(result.features[0].centre, (80, 160), atol=8)


def test_a_volume_has_cavities_and_rings():
    shape = (30, 30, 60)
    shell = abs(planted.distances_from((15, 15, 14), shape) - 8) < 1.5
    z, y, x = np.indices(shape)
    ring = np.hypot(np.hypot(z - 15, x - 44) - 9, y - 15) < 2
    result = cf.analyze(np.random.default_rng(0).normal(0, 0.02, shape) + shell + ring)
    assert headline(result) == "1 bright ring and 1 bright shell"
    np.testing.assert_allclose(
        [f.centre for f in result.features], [(15, 15, 44), (15, 15, 14)], atol=3
    )


def test_a_series_has_peaks():
    t = np.arange(1000)
    series = np.exp(-(((t - 300) / 10) ** 2)) + np.random.default_rng(0).normal(0, 0.02, len(t))
    assert headline(cf.analyze(series, kind="image")) == "1 peak"
    waves = np.sin(2 * np.pi * t / 200) + np.random.default_rng(0).normal(0, 0.02, len(t))
    assert headline(cf.analyze(waves, kind="image")) == "5 dips and 5 peaks"


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (cf.Complex.from_polygons(*planted.quad_surface(8)), None),
        ([["a", "b"], ["b", "c"], ["c", "a"]], "facets"),
        (planted.spots_and_ring(), "image"),
    ],
)
def test_results_are_stored_and_need_no_threads(data, kind, tmp_path):
    result = cf.analyze(data, kind=kind)
    cf.save(result, tmp_path / "r")
    try:
        cf.set_threads(1)
        alone = cf.analyze(data, kind=kind)
    finally:
        cf.set_threads(0)
    for copy in (cf.load(tmp_path / "r"), pickle.loads(pickle.dumps(result)), alone):
        assert json.dumps(copy.to_dict(), allow_nan=False) == json.dumps(result.to_dict())
        assert (repr(copy), copy.sketch) == (repr(result), result.sketch)
        assert copy.labels.tolist() == result.labels.tolist()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[0, np.nan]], {"kind": "image"}, "finite, got nan"),
        (np.zeros((2,) * 4), {"kind": "image"}, "1 to 3 axes"),
        (np.zeros((2,) * 3), {"metric": "cosine"}, "metric= applies to points"),
        (cf.Complex(SPHERE), {"landmarks": 3}, "landmarks= applies to points"),
        (cf.Complex([]), {}, "empty"),
        ([[0, 1]], {"kind": "photo"}, "kind must be"),
    ],
)
def test_bad_arguments(data, options, message):
    with pytest.raises(ValueError, match=message):
        cf.analyze(data, **options)


def test_one_large_face_does_not_widen_a_void():
    rim = np.arange(500)
    cone = [[i, (i + 1) % 500, 500] for i in rim]
    (void,) = cf.analyze(cf.Complex.from_polygons([rim, *cone])).voids
    assert sorted(void.simplices.tolist()) == [[face] for face in range(501)]
