"""Landscapes, Betti curves and entropy."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from cofacet import _core
from cofacet._arguments import as_integer
from cofacet._transformers.vectoriser import Options, Vectoriser, as_range, scaling_options


class _Curve(Vectoriser):
    resolution: int
    sample_range: tuple[float, float] | None
    normalize: bool
    _compute = _core.persistence_curves

    def _options(self) -> Options:
        return {
            "resolution": as_integer("resolution", self.resolution),
            "sample_range": as_range("sample_range", self.sample_range),
            **scaling_options(self.normalize),
        }


class Landscape(_Curve):
    """Turn diagrams into persistence landscapes, layer after layer for each degree.

    At ``t``, layer ``k`` is the k-th largest distance from ``t`` to the nearer end of a bar that
    holds it, or 0.

    Parameters
    ----------
    layers : int, default=5
    resolution : int, default=100
        Evenly spaced samples of each layer.
    sample_range : (low, high), optional
        The first and the last sample. By default they are learned for each degree.
    normalize : bool, default=True
        Subtract each degree's mean and divide by one number, so that its total variance in `fit`
        is 1: the unit of the data does not matter, and all degrees count alike.
    infinite : "keep", "drop" or float, default="keep"
        Infinite bars go on for ever, or are left out. A number keeps them, and has a learned
        range reach that far.
    degrees : int or sequence of int, optional
        The degrees to use. By default, all that the first sample has.

    Attributes
    ----------
    learned_ : dict
        For each degree, a dict that includes ``sample_range``, ``mean`` and ``scale``.

    Examples
    --------
    >>> import cofacet as cf
    >>> landscape = cf.Landscape(layers=2, resolution=5, sample_range=(0, 4), normalize=False)
    >>> landscape.fit_transform([[[0, 4], [1, 3]]]).reshape(2, 5).tolist()
    [[0.0, 1.0, 2.0, 1.0, 0.0], [0.0, 0.0, 1.0, 0.0, 0.0]]
    """

    def __init__(
        self,
        *,
        layers: int = 5,
        resolution: int = 100,
        sample_range: tuple[float, float] | None = None,
        normalize: bool = True,
        infinite: str | float = "keep",
        degrees: Any = None,
    ) -> None:
        self.layers = layers
        self.resolution = resolution
        self.sample_range = sample_range
        self.normalize = normalize
        self.infinite = infinite
        self.degrees = degrees

    def _options(self) -> Options:
        return super()._options() | {"layers": as_integer("layers", self.layers)}

    def _names(self, options: Options) -> Iterable[str]:
        samples = product(range(options["layers"]), range(options["resolution"]))
        return (f"landscape_{layer}_{sample}" for layer, sample in samples)


class BettiCurve(_Curve):
    """Count the bars of each degree that are alive at evenly spaced values.

    A bar is alive at its birth, and not at its death. The parameters and attributes are those of
    `Landscape`, but `normalize` is off by default, since counts have no unit.

    Examples
    --------
    >>> import cofacet as cf
    >>> cf.BettiCurve(resolution=5, sample_range=(0, 4)).fit_transform([[[0, 4], [1, 3]]]).tolist()
    [[1.0, 2.0, 2.0, 1.0, 0.0]]
    """

    def __init__(
        self,
        *,
        resolution: int = 100,
        sample_range: tuple[float, float] | None = None,
        normalize: bool = False,
        infinite: str | float = "keep",
        degrees: Any = None,
    ) -> None:
        self.resolution = resolution
        self.sample_range = sample_range
        self.normalize = normalize
        self.infinite = infinite
        self.degrees = degrees

    def _names(self, options: Options) -> Iterable[str]:
        return (f"betti_{sample}" for sample in range(options["resolution"]))


class PersistenceEntropy(Vectoriser):
    """Compute the Shannon entropy, in nats, of each degree's lengths as shares of their sum.

    It is 0 without bars, and ``log(m)`` for ``m`` bars of one length.

    Parameters
    ----------
    infinite : "drop", "keep" or float, default="drop"
        Infinite bars are left out, end a little past all finite ones of their degree, or end at
        this value.
    degrees : int or sequence of int, optional
        The degrees to use. By default, all that the first sample has.

    Attributes
    ----------
    learned_ : dict
        For each degree, a dict that includes ``infinite_death``.

    Examples
    --------
    >>> import cofacet as cf
    >>> cf.PersistenceEntropy().fit_transform([[[0, 1], [5, 6]], []]).round(4).tolist()
    [[0.6931], [0.0]]
    """

    _compute = _core.persistence_entropies

    def __init__(self, *, infinite: str | float = "drop", degrees: Any = None) -> None:
        self.infinite = infinite
        self.degrees = degrees

    def _options(self) -> Options:
        return {}

    def _names(self, options: Options) -> Iterable[str]:
        return ["entropy"]
