import itertools
import pickle
import signal
import time

import numpy as np
import pytest

import cofacet as cf

INF = np.inf


def filtered(cells):
    """From the value of each cell, named by its letters. Other vertices enter with their cells."""
    K = cf.Complex([[*name] for name in cells])
    values = [
        [
            min(value for name, value in cells.items() if set(cell) <= set(name))
            for cell in K.cells(k).tolist()
        ]
        for k in range(K.dim + 1)
    ]
    return cf.forest(K, values, max_dim=1)


def loop(letters, height):
    return dict.fromkeys(map("".join, itertools.combinations(letters, 2)), height)


TWO = {"A": 0, "B": 0, "AB": 4}
APART = TWO | loop("Aab", 1) | loop("Bcd", 2)
TUBE = dict.fromkeys(["ABa", "Bac", "acd", "abd", "Abd", "ABd"], 9)
PATH = {"a": 0, "b": 0, "c": 0, "d": 0}
THREE = {"u": 0, "v": 1, "w": 2, "uv": 8}


@pytest.mark.parametrize(
    ("first", "second", "bottleneck", "expected"),
    [
        (TWO | loop("Aab", 1) | loop("Bcd", 1), TWO | loop("Aab", 1) | loop("Acd", 1), 0, (3, 3)),
        (APART, TWO | loop("Aab", 1) | loop("Acd", 2), 0, (2, 2)),
        (APART | {"Bcd": 9}, APART | TUBE, 0, (0, 4)),
        ({"a": 0}, {"a": 0, "b": 1, "ab": 5}, 2, (2, 2)),
        (THREE | {"uw": 5}, THREE | {"vw": 5}, 0, (1, 1)),
        (PATH | {"ab": 4, "bc": 6, "cd": 4}, PATH | {"ab": 4, "bc": 4, "cd": 6}, 0, (2, 2)),
        (TWO, {"A": 0, "B": 0}, INF, (INF, INF)),
        (
            loop("abc", 0) | loop("def", 0),
            loop("abc", 0) | loop("ade", 0) | {"f": 0},
            0,
            (INF, INF),
        ),
    ],
)
def test_known_distances(first, second, bottleneck, expected):
    f, g = filtered(first), filtered(second)
    assert max(cf.bottleneck(f.bars(k), g.bars(k)) for k in (0, 1)) == bottleneck
    assert cf.interleaving(f, g) == cf.interleaving(g, f) == (*expected, expected[0] == expected[1])


class Model:
    """A graph whose loops are triangles on one vertex each, which are filled or not."""

    def __init__(self, rng, vertices, loops, trees=1, lasting=1):
        heights = rng.integers(0, 4, vertices)
        cells = {chr(65 + v): height for v, height in enumerate(heights)}
        for v in range(trees, vertices):
            u = rng.integers(v)
            cells[chr(65 + u) + chr(65 + v)] = max(heights[[u, v]]) + rng.integers(1, 9)
        self.meet = np.where(np.eye(vertices), heights, INF)
        for name, value in cells.items():
            u, v = ord(name[0]) - 65, ord(name[-1]) - 65
            self.meet[u, v] = self.meet[v, u] = value
        for via in range(vertices):
            self.meet = np.minimum(self.meet, np.maximum.outer(self.meet[via], self.meet[via]))
        self.bars = []
        for i, v in enumerate(rng.integers(vertices, size=loops)):
            birth = heights[v] + rng.integers(0, 3)
            death = INF if i < lasting else birth + rng.integers(1, 12)
            name = chr(65 + v) + chr(97 + 2 * i) + chr(98 + 2 * i)
            cells |= loop(name, birth) | ({name: death} if death < INF else {})
            self.bars.append((v, birth, death))
        self.forest = filtered(cells)

    def maps_to(self, other, e):
        every = np.array([*itertools.product(range(len(other.meet)), repeat=len(self.meet))])
        return every[(other.meet[every[:, :, None], every[:, None]] <= self.meet + e).all((1, 2))]

    def matrices_to(self, other, a, e):
        free = [
            b <= birth + e and d <= death + e and other.meet[a[v], w] <= birth + e
            for w, b, d in other.bars
            for v, birth, death in self.bars
        ]
        every = [*itertools.product(*[range(1 + entry) for entry in free])]
        return np.array(every, int).reshape(len(every), len(other.bars), len(self.bars))

    def is_shift(self, products, e):
        alive = np.array([[d > b + 2 * e for _, b, _ in self.bars] for _, _, d in self.bars])
        return ((products % 2 == np.eye(len(self.bars))) | ~alive).all((-1, -2))

    def returns(self, there, back, e):
        """For each map back and each map there, whether together they rise by 2 e."""
        meetings = self.meet[range(len(self.meet)), back[:, there]]
        return (meetings <= self.meet.diagonal() + 2 * e).all(-1)


def interleave(f, g, e):
    """Try all maps of the vertices, and all matrices modulo 2."""
    there, back = f.maps_to(g, e), g.maps_to(f, e)
    for i, j in np.argwhere(f.returns(there, back, e).T & g.returns(back, there, e)):
        P, Q = f.matrices_to(g, there[i], e)[:, None], g.matrices_to(f, back[j], e)
        if not f.bars or (f.is_shift(Q @ P, e) & g.is_shift(P @ Q, e)).any():
            return True
    return False


@pytest.mark.parametrize(
    ("vertices", "loops", "trees", "lasting"),
    [(4, 0, 1, 0), (4, 0, 2, 0), (4, 0, 3, 0), (3, 2, 1, 2), (3, 2, 2, 1), (3, 2, 1, 0)],
)
def test_bounds_against_brute_force(vertices, loops, trees, lasting):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        f, g = (Model(rng, vertices, loops, trees, lasting) for _ in range(2))
        lower, upper, exact = cf.interleaving(f.forest, g.forest)
        assert exact or lasting < loops
        assert interleave(f, g, min(upper, 99)) == (upper < INF)
        assert lower == 0 or not interleave(f, g, min(lower, 99) - 0.25)
        quick = cf.interleaving(f.forest, g.forest, effort=0)
        assert quick.lower <= lower <= upper <= quick.upper


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("side", [6, 60])
def test_it_is_stable_and_at_least_the_bottleneck_distance(seed, side):
    rng = np.random.default_rng(seed)
    image, noise = rng.random((side, side)), rng.uniform(-0.03, 0.03, (side, side))
    f, g = cf.forest(image), cf.forest(image + noise)
    # Turned over, it has the same forest, but is no longer a filtration of the same cells.
    turned = cf.forest((image + noise)[::-1])
    shift = abs(image + noise - image).max()
    for max_dim in (0, 1):
        bottleneck = max(cf.bottleneck(f.bars(k), g.bars(k)) for k in range(max_dim + 1))
        lower, upper, _ = cf.interleaving(f, g, max_dim, effort=0.01)
        assert bottleneck <= lower <= upper <= shift
        other = cf.interleaving(f, turned, max_dim, effort=0.01)
        assert bottleneck <= other.lower <= upper
        assert lower <= other.upper


def test_moving_points_a_little_moves_their_forest_a_little():
    rng = np.random.default_rng(0)
    X = rng.random((80, 2))
    f, g = cf.rips_forest(X), cf.rips_forest(X + rng.uniform(-1e-3, 1e-3, X.shape))
    lower, upper, _ = cf.interleaving(f, g)
    assert cf.bottleneck(f.bars(1), g.bars(1)) <= lower <= upper <= 2e-3 * 2**0.5
    assert cf.interleaving(f, pickle.loads(pickle.dumps(f))) == (0, 0, True)


@pytest.mark.parametrize("seed", range(10))
def test_a_search_of_the_longest_branches_agrees_with_a_whole_one(seed):
    rng = np.random.default_rng(seed)
    f, g = (
        cf.forest(rng.exponential(size=90) ** 2 * (np.arange(90) % 3 > 0) + rng.random(90))
        for _ in "fg"
    )
    whole, part = cf.interleaving(f, g, effort=0.02), cf.interleaving(f, g, effort=4e-4)
    assert max(whole.lower, part.lower) <= min(whole.upper, part.upper)


def test_deep_trees_many_trees_and_infinite_values():
    chain = np.arange(5000.0)[:, None] ** 2
    f = cf.rips_forest(chain, max_dim=0)
    assert cf.interleaving(f, cf.rips_forest(-chain[::-1], max_dim=0)) == (0, 0, True)
    series = np.tile([0, 3, 1, INF], 1000) + np.repeat(np.arange(1000), 4)
    assert cf.interleaving(cf.forest(series), cf.forest(series[::-1] + 0.25)) == (0.25, 0.25, True)
    early = [cf.forest([-INF, top, -INF, 9, 8]) for top in (1, 3)]
    assert cf.interleaving(*early) == (2, 2, True)
    assert cf.interleaving(early[0], cf.forest([0])) == (INF, INF, True)
    assert cf.interleaving(cf.forest([INF]), cf.forest([INF])) == (0, 0, True)


def test_a_long_search_can_be_interrupted():
    rng = np.random.default_rng(0)
    f, g = (cf.rips_forest(rng.random((2000, 2)), max_dim=0) for _ in "fg")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            cf.interleaving(f, g, effort=1e6)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 2


def test_the_result_is_stored(tmp_path):
    result = cf.Interleaving(1.0, INF, False)
    cf.save(result, tmp_path / "result")
    assert cf.load(tmp_path / "result") == pickle.loads(pickle.dumps(result)) == result


def test_bad_arguments():
    ring = [[1, 1, 1], [1, 5, 1], [1, 1, 1]]
    f = cf.forest(ring)
    for other, options, message in [
        (f.bars(1), {}, "g must be a Forest"),
        (cf.forest(ring, superlevel=True), {}, "superlevel"),
        (cf.forest(ring, field=3), {}, "same field"),
        (cf.forest(ring, max_dim=0), {}, "pass max_dim=0"),
        (f, {"max_dim": 2}, "max_dim must be from 0 to 1"),
        (f, {"effort": -1}, "effort must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.interleaving(f, other, **options)
