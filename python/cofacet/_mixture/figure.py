"""A mixture on its rows, for `cf.plot.mixture`, and its choice of size, for `cf.plot.bic`."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .. import _core
from .._arguments import as_choice
from .._drawing import ABSENT_COLOR, DEFECT_COLOR, PIECE_COLORS, RIM_COLOR
from .estimator import GaussianMixture

_MOST_DOTS = 20_000
_MOST_IN_LEGEND = 10
_SCALES = {"expressiveness": "Expressiveness", "noise": "Noise score"}


class MixtureFigure:
    def __init__(self, model: Any, X: Any, color: str, columns: Any) -> None:
        if not isinstance(model, GaussianMixture):
            raise ValueError(
                f"mixture: model must be a GaussianMixture, got {type(model).__name__}."
            )
        self._color = as_choice("color", color, ["component", "cluster", *_SCALES])
        mixture, rows = model._mixture(), model._rows(X)
        rows = np.ascontiguousarray(rows[:: (len(rows) - 1) // _MOST_DOTS + 1])
        self._weights = model.weights_
        self._groups = (
            model.group_components(X) if color == "cluster" else np.arange(len(model.means_))
        )
        self._labels = np.append(self._groups, -1)[mixture.labels(rows)]
        self._values = mixture.expressiveness(rows)
        if color == "noise":
            self._values = -mixture.log_densities(rows)
        complete = mixture.imputed(rows).reshape(rows.shape)
        origin, axes, self._names = _plane(model, complete, columns)
        self._points = (complete - origin) @ axes.T
        self._means = (model.means_ - origin) @ axes.T
        self._covariances = _seen_along(model, axes)
        palette = np.resize(to_rgba_array(list(PIECE_COLORS)), (self._groups.max() + 1, 4))
        self._palette = np.vstack([palette, to_rgba_array(ABSENT_COLOR)])

    def draw(self, ax: Any) -> None:
        if self._points.shape[1] == 1:
            self._draw_densities(ax)
        else:
            self._draw_dots(ax, self._points)
            self._draw_ellipses(ax)
        ax.set(xlabel=self._names[0], ylabel=[*self._names, "Density"][1])
        if self._color in _SCALES or not 1 < len(self._palette) - 1 <= _MOST_IN_LEGEND:
            return
        for label in np.unique(self._labels).tolist():
            name = str(label) if label >= 0 else "noise"
            ax.scatter([], [], s=25, color=self._palette[label], label=name)
        ax.legend(title=self._color.capitalize(), frameon=False, loc=2, bbox_to_anchor=(1, 1))

    def _draw_dots(self, ax: Any, points: NDArray[np.float64]) -> None:
        style = {"s": float(np.clip(1000 / len(points) ** 0.65, 2, 35)), "linewidths": 0}
        if self._color not in _SCALES:
            ax.scatter(*points.T, c=self._palette[self._labels], **style)
            return
        order = np.argsort(self._values, kind="stable")
        # A few far outliers would otherwise take up the whole scale.
        top = np.quantile(self._values, 0.99) if self._color == "noise" else 0.5
        dots = ax.scatter(
            *points[order].T, c=self._values[order], cmap="viridis_r", vmax=top, **style
        )
        beyond = "max" if self._values.max() > top else "neither"
        ax.figure.colorbar(dots, ax=ax, label=_SCALES[self._color], extend=beyond)

    def _draw_ellipses(self, ax: Any) -> None:
        angles = np.linspace(0, 2 * np.pi, 100)
        circle = 2 * np.array([np.cos(angles), np.sin(angles)])
        for mean, covariance, color in zip(
            self._means, self._covariances, self._inks(), strict=True
        ):
            variances, directions = np.linalg.eigh(covariance)
            rim = (directions * np.sqrt(variances.clip(0))) @ circle
            ax.plot(*(rim + mean[:, np.newaxis]), color=color, linewidth=1.2)
            ax.plot(*mean, "+", color=color, markersize=8)

    def _draw_densities(self, ax: Any) -> None:
        places = self._points[:, 0]
        bins = int(np.clip(np.sqrt(len(places)), 10, 80))
        heights, edges, _ = ax.hist(places, bins, density=True, color=ABSENT_COLOR, alpha=0.6)
        grid = np.linspace(edges[0], edges[-1], 600)[:, np.newaxis]
        variances = self._covariances.ravel()
        bells = np.exp(-((grid - self._means.T) ** 2) / (2 * variances))
        curves = self._weights * bells / np.sqrt(2 * np.pi * variances)
        for curve, color in zip(curves.T, self._inks(), strict=True):
            ax.plot(grid, curve, color=color, linewidth=1.2)
        ax.plot(grid, curves.sum(axis=1), color=RIM_COLOR, linewidth=1, linestyle=":")
        top = heights.max()
        self._draw_dots(ax, np.column_stack([places, np.full(len(places), -0.03 * top)]))
        ax.set_ylim(-0.06 * top, 1.25 * top)

    def _inks(self) -> NDArray[np.float64]:
        if self._color in _SCALES:
            return to_rgba_array([RIM_COLOR] * len(self._means))
        return np.asarray(self._palette[self._groups] * [0.7, 0.7, 0.7, 1])


def _plane(model: Any, rows: Any, columns: Any) -> tuple[Any, NDArray[np.float64], list[str]]:
    """The origin, the rows of the map to the picture, and the names of its axes."""
    d = rows.shape[1]
    names = list(getattr(model, "feature_names_in_", [f"Column {i}" for i in range(d)]))
    if columns is None and d > 2:
        spreads = rows.std(axis=0)
        varying = spreads[spreads > 0]
        is_scaled = len(varying) > 0 and varying.max() > 10 * varying.min()
        scales = np.where(is_scaled & (spreads > 0), spreads, 1)
        labels = [f"Principal component {i}{' (standardised)' * bool(is_scaled)}" for i in (1, 2)]
        return rows.mean(axis=0), _core.principal_plane(rows / scales) / scales, labels
    places = {name: i for i, name in enumerate(names)} | {i: i for i in range(d)}
    asked = list(range(d)) if columns is None else list(np.ravel(np.array(columns, object)))
    if not 1 <= len(asked) <= 2 or any(column not in places for column in asked):
        raise ValueError(
            f"mixture: columns must be two names or numbers below {d}, got {columns!r}."
        )
    chosen = [places[column] for column in asked]
    return 0, np.eye(d)[chosen], [names[i].replace("$", r"\$") for i in chosen]


def _seen_along(model: Any, axes: NDArray[np.float64]) -> NDArray[np.float64]:
    k, covariances = len(model.means_), model.covariances_
    if model.covariance_type in ("diag", "spherical"):
        return np.asarray((axes * covariances.reshape(k, 1, -1)) @ axes.T)
    return np.broadcast_to(axes @ covariances @ axes.T, (k, len(axes), len(axes)))


def selection_of(model: Any) -> dict[str, NDArray[Any]]:
    if not hasattr(model, "selection_"):
        raise ValueError('bic: model must be a GaussianMixture fitted with n_components="auto".')
    return dict(model.selection_)


def draw_selection(ax: Any, selection: dict[str, NDArray[Any]], chosen: int) -> None:
    sizes, bic, is_kept = selection["n_components"], selection["bic"], selection["admissible"]
    ax.plot(sizes[is_kept], bic[is_kept], "o-", color=PIECE_COLORS[0], markersize=4)
    if not is_kept.all():
        label = "a component has too few rows"
        ax.plot(sizes[~is_kept], bic[~is_kept], "x", color=RIM_COLOR, label=label)
    ax.plot(chosen, bic[chosen - 1], "o", color=DEFECT_COLOR, markersize=8, label="chosen")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Components", ylabel="BIC (lower is better)")
    ax.legend(frameon=False)
