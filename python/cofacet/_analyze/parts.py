"""The parts of the result of `cf.analyze`. Every row number in them is the caller's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Search:
    """The bars of one degree, and what they were computed on."""

    bars: NDArray[np.float64]
    """Shape (m, 2), longest first."""
    significant: NDArray[np.int64]
    """Indices into `bars` of those that are findings."""
    n_points: int
    """The number of rows used, or of landmarks where that is less."""
    set_aside: NDArray[np.int64]
    """The outlying rows that the landmarks do not cover."""
    error_bound: float
    """On the bottleneck distance to the bars of all other rows."""
    n_discounted: int
    """Bars that stood out, but that rounding or the shuffled columns explain."""
    shuffled_length: float | None
    """Of the longest bar of the shuffled columns; None if they were not shuffled."""


@dataclass(frozen=True, eq=False)
class Barcode:
    """The bars of an analysis, read like the result of `cf.rips`."""

    searches: tuple[Search, ...]

    @property
    def max_dim(self) -> int:
        return len(self.searches) - 1

    @property
    def error_bound(self) -> float:
        """The largest over all degrees."""
        return max(search.error_bound for search in self.searches)

    def __getitem__(self, k: int) -> NDArray[np.float64]:
        """Births and deaths in degree `k`, of shape (m, 2), longest first."""
        return self._search(k).bars

    def significant(self, k: int) -> NDArray[np.int64]:
        """Indices into ``self[k]`` of the bars that are findings."""
        return self._search(k).significant

    def __len__(self) -> int:
        return len(self.searches)

    def _search(self, k: int) -> Search:
        if not -len(self) <= k < len(self):
            raise IndexError(
                f"k must be a degree from 0 to {self.max_dim}, got {k}. "
                "Raise max_dim to compute higher degrees."
            )
        return self.searches[k]

    def __repr__(self) -> str:
        return f"Barcode(bars by degree: {[len(search.bars) for search in self.searches]})"


@dataclass(frozen=True, eq=False, repr=False)
class Cycle:
    """A loop or void."""

    degree: int
    bar: int
    """Its index among the bars of its degree."""
    birth: float
    death: float
    simplices: NDArray[np.int64]
    """Its cycle, of shape (s, degree + 1)."""
    parts: tuple[NDArray[np.int64], ...]
    """For a loop, the rows of each of its closed paths, in order. For a void, all its rows."""
    piece: int | None = field(default=None, kw_only=True)
    """The piece that it belongs to; -1 if it runs through several. None if saved without it."""

    @property
    def rows(self) -> NDArray[np.int64]:
        """The rows that form it, each once, and for a loop in order around it."""
        if len(self.parts) == 1:
            return self.parts[0]
        rows = np.concatenate(self.parts)
        return rows[np.sort(np.unique(rows, return_index=True)[1])]

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(degree={self.degree}, birth={self.birth:.4g}, "
            f"death={self.death:.4g}, {len(self.rows)} rows)"
        )


@dataclass(frozen=True)
class Swing:
    """How one column varies around a loop, in its own units."""

    column: str
    share: float
    """Of its variance among the rows near the loop, the part that the angle explains."""
    low: float
    """This and the next are its least and greatest mean on an arc of the loop."""
    high: float
    peak: float
    """The angle at which it is high."""


@dataclass(frozen=True, eq=False, repr=False)
class Feature(Cycle):
    """A loop or void that stands out among rows."""

    picture: NDArray[np.float64]
    """Shape (len(shown_rows), 2): the shown rows, on the plane that shows the cycle best."""
    near: NDArray[np.bool_]
    """Whether each shown row lies near the cycle."""
    angles: NDArray[np.float64] | None = None
    """For each row used, its angle around a loop, in [0, 2 pi); NaN if no path joins them. None
    for a void, and for a loop that gives no row an angle."""
    swings: tuple[Swing, ...] = ()
    """The columns that vary around a loop, the clearest first; at most 10."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """The groups of rows that wide gaps separate."""

    labels: NDArray[np.int64]
    """For each row used, its piece, counted from 0 by falling size; -1 for a row in none."""
    sizes: tuple[int, ...]
    gap: float
    """The distance at which the first two pieces join; infinite if none ever do."""
    min_size: int


@dataclass(frozen=True, eq=False, repr=False)
class Strata:
    """Where the rows branch or cross. Without a junction there are no strata, and all labels -1."""

    score: float
    """This and the next four are as in `Stratifier`."""
    clear: bool
    radius: float
    n_tested: int
    smoothing: int
    junctions: tuple[int, ...]
    """The strata that are findings."""
    kinds: tuple[str, ...]
    """For each stratum "regular", "singular" or "boundary"."""
    dims: tuple[int, ...]
    sizes: tuple[int, ...]
    order: NDArray[np.int64]
    """Shape (m, 2): the strata that touch, the lower first."""
    labels: NDArray[np.int64]
    """For each row used, its stratum or -1."""

    def touching(self, i: int) -> list[int]:
        """The strata of a higher dimension that stratum `i` touches."""
        return [int(high) for low, high in self.order if low == i]

    def __repr__(self) -> str:
        return f"Strata(dims={self.dims}, junctions={self.junctions}, score={self.score:.2f})"


@dataclass(frozen=True)
class Contrast:
    """How one column sets a cluster apart, in its own units."""

    column: str
    mean: float
    other_mean: float
    """In the rows of all other clusters."""
    effect: float
    """The difference of the two, in standard deviations."""


@dataclass(frozen=True)
class Component:
    """One Gaussian of the mixture that the clusters are made of."""

    cluster: int
    """The one that holds most of its rows, or -1."""
    size: int


@dataclass(frozen=True)
class Agreement:
    """A column of text or codes that was not used, and yet goes with the clusters.

    It is measured on the shown rows that have a cluster and a value.
    """

    column: str
    index: float
    """The adjusted Rand index: 1 if both group the rows alike, and about 0 by chance."""
    values: tuple[str, ...]
    """The commonest in each cluster."""
    shares: tuple[float, ...]
    """Of each cluster's rows, those with that value."""


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """The groups of rows between which the density dips. Each lies within one piece."""

    labels: NDArray[np.int64]
    """For each row used, its cluster, counted from 0 by falling size; -1 for noise."""
    sizes: tuple[int, ...]
    """One size means that no clusters stand out."""
    contrasts: tuple[tuple[Contrast, ...], ...]
    """For each cluster, up to 5 columns that set it apart, the clearest first."""
    agreements: tuple[Agreement, ...]
    """The best first; at most 3."""
    components: tuple[Component, ...]
    component_labels: NDArray[np.int64]
    """For each row used, its likeliest component."""
    doubts: NDArray[np.float64]
    """For each row used, the probability that it belongs to another cluster."""
    noise_scores: NDArray[np.float64]
    """For each row used, minus its log density, less the median of that."""
    doubtful_rows: NDArray[np.int64]
    """Up to 10 rows with a doubt over 0.1, the most doubtful first."""
    outlying_rows: NDArray[np.int64]
    """The 10 rows of highest noise score, falling."""
    n_joined: int
    """The dips that were passed over, since they lie along a loop, a void or a junction's arms."""
    standardized: bool
    principal_components: int
    """How many the mixture was fitted on, or 0 if on the columns."""
    n_fitted: int
    """The number of rows that it was fitted to."""

    @property
    def n_noise(self) -> int:
        return len(self.labels) - sum(self.sizes)

    def __repr__(self) -> str:
        return f"Clusters(sizes={self.sizes}, n_noise={self.n_noise})"


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """What a picture keeps of the data and its findings, measured on the shown rows."""

    stress: float
    """This and the next two are as in `Fidelity`."""
    trustworthiness: float
    continuity: float
    distortion: NDArray[np.float64] = field(repr=False)
    """For each shown row, the stress of its own distances; NaN for a row in no piece."""
    loops_kept: tuple[bool, ...]
    """For each of the result's loops, whether it goes round a hole of its own in the picture."""
    pieces_kept: tuple[bool, ...]
    """For each piece, whether a gap parts it from all larger ones."""
    clusters_kept: tuple[bool, ...]
    """For each cluster, whether its rows lie mostly among each other."""
    loops_invented: int
    """The holes that stand out in the picture, and are no findings."""
    pieces_invented: int
    """The wide gaps in the picture that part no two pieces or clusters."""


@dataclass(frozen=True, eq=False)
class Picture:
    """The rows in two dimensions."""

    coordinates: NDArray[np.float64]
    """Shape (number of rows used, 2)."""
    method: str
    """The simple ones are "columns", "pca", "mds" for classical scaling, and "graph_mds" for that
    of shortest paths. The fitted ones are "stress" for metric MDS, "loops" and "tsne"."""
    share: float
    """How much it shows, from 0 to 1: of the variance, for classical scaling of the absolute
    eigenvalues, and for a fitted picture of the squared distances."""
    fidelity: Faithfulness | None = None
    """None for "columns", which hides nothing, and for sparse distances and complexes."""
    methods_tried: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentinel:
    """A repeated value, far from the rest of its column, that may stand for "missing"."""

    column: str
    value: float
    count: int


@dataclass(frozen=True, eq=False)
class Source:
    """The input, and what was taken from it."""

    name: str
    sha256: str
    n_rows: int
    """Of a complex its vertices, and of an image its pixels."""
    kind: str
    """One of "points", "distances", "sparse", "mesh", "graph", "complex", "series", "image" and
    "volume"."""
    notes: tuple[str, ...] = ()
    """What the reader chose or noticed."""
    roles: dict[str, str] = field(default_factory=dict)
    """For each column "measurement" if it is used, or else why not."""
    sentinels: tuple[Sentinel, ...] = ()
    sampled_rows: NDArray[np.int64] | None = None
    """The rows that were read, if they are only a sample of a table in parts."""


@dataclass(frozen=True, eq=False)
class Coloring:
    """A column's values in the shown rows, to colour them by."""

    name: str
    values: NDArray[Any]
    """Numbers with NaN for missing, or text with "" for missing."""
    is_categorical: bool
