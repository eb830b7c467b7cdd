"""What a fitted Stratifier found, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cofacet import _core
from cofacet._plural import count

if TYPE_CHECKING:
    from cofacet._stratifier import Stratifier

_NOUNS = {"regular": "piece", "singular": "junction", "boundary": "boundary"}


@dataclass(frozen=True)
class Explanation:
    """Why a point belongs to a stratum, or to none. It prints as its sentence."""

    sentence: str
    #: Its stratum, and that stratum's dimension and kind; or -1, None and None.
    stratum: int
    dim: int | None
    kind: str | None
    #: The nearest fitted row, which for a fitted row is itself, and the distance to it.
    row: int
    distance: float
    #: The outcome of that row's own test.
    point_kind: str
    local_dim: int
    signature: tuple[int, ...]

    def __str__(self) -> str:
        return self.sentence


def explanation(
    model: "Stratifier", row: int, placed: tuple[int, float] | None = None
) -> Explanation:
    """Explain a fitted row, or a new point near it, given that point's stratum and distance."""
    stratum, distance = placed or (int(model.labels_[row]), 0.0)
    if model.n_tested_ == 0:
        sentence = "Belongs to no stratum because the data has no clear strata."
    elif placed is None:
        sentence = _of_row(model, row)
    else:
        sentence = _of_new_point(model, row, stratum, distance)
    return Explanation(
        sentence=sentence,
        stratum=stratum,
        dim=int(model.dims_[stratum]) if stratum >= 0 else None,
        kind=str(model.kinds_[stratum]) if stratum >= 0 else None,
        row=row,
        distance=distance,
        point_kind=str(model.point_kinds_[row]) if row >= 0 else "untested",
        local_dim=int(model.local_dims_[row]) if row >= 0 else 0,
        signature=tuple(model.signatures_[row].tolist()) if row >= 0 else (),
    )


def summary(model: "Stratifier") -> str:
    """Describe each stratum on a line, after the radius and the score."""
    lines = list(doubts(model))
    if model.n_tested_ > 0:
        lines.append(f"Radius {model.radius_:.3g}, score {model.score_:.2f}.")
    for stratum, (size, betti) in enumerate(zip(model.sizes_, model.betti_, strict=True)):
        line = f"{stratum}: {_name(model, stratum)}, {count(size, 'row')}"
        line += f", Betti numbers {betti.tolist()}"
        if above := model.order_[model.order_[:, 0] == stratum, 1].tolist():
            line += f", touches {', '.join(map(str, above))}"
        lines.append(line)
    if model.n_tested_ > 0 and (strays := int((model.labels_ < 0).sum())):
        lines.append(f"Rows in no stratum: {strays:,}.")
    return "\n".join(lines)


def doubts(model: "Stratifier") -> Iterator[str]:
    """Say what should be known before the result is trusted."""
    low = f"No clear strata: the score is {model.score_:.2f}, below {_core.CLEAR_SCORE}."
    if model.n_tested_ > 0:
        if not model.clear_:
            yield f"{low} Take the strata as a guess."
    elif model.radius_ > 0:
        forced = f"radius={model.radius_:.3g}"
        forced += f", smoothing={model.smoothing_}" if model.smoothing_ > 1 else ""
        yield (
            f"{low} The data may be too sparse or noisy, or of a dimension above max_dim. "
            f"Every label is -1; pass {forced} to test the points regardless."
        )
    elif model.n_distinct_ < _core.FEWEST_POINTS:
        yield (
            f"No clear strata: choosing a radius takes {_core.FEWEST_POINTS} distinct points, and "
            f"there are {model.n_distinct_}. Every label is -1; pass radius to test the points."
        )
    else:
        yield (
            "No clear strata: most rows have too few finite distances to choose a radius. "
            "Every label is -1; give more distances, or pass radius."
        )
    if 0 < model.n_tested_ < model.n_distinct_:
        yield (
            f"Noise hid the strata at full density, so {model.n_tested_:,} of the "
            f"{model.n_distinct_:,} points were tested. Each other follows the nearest of those."
        )
    if model.n_tested_ > 0 and model.smoothing_ > 1 and model.smoothing is None:
        yield (
            f"Noise hid the strata, so each point was tested as the mean of its {model.smoothing_} "
            f"nearest points. Pass smoothing={model.smoothing_} to ask for that, or 1 to forbid it."
        )


def _name(model: "Stratifier", stratum: int) -> str:
    return f"{model.dims_[stratum]}-dimensional {_NOUNS[model.kinds_[stratum]]}"


def _of_new_point(model: "Stratifier", row: int, stratum: int, distance: float) -> str:
    if stratum >= 0:
        return (
            f"Belongs to stratum {stratum} because it lies {distance:.2g} from row {row} of that "
            f"{_name(model, stratum)}."
        )
    if row < 0:
        return "Belongs to no stratum because its distance to every row is infinite."
    if distance > model.reach_:
        return (
            f"Belongs to no stratum because the nearest row, {row}, lies {distance:.3g} away, "
            f"beyond the reach of {model.reach_:.3g}."
        )
    return f"Belongs to no stratum because the nearest row, {row}, belongs to none."


def _of_row(model: "Stratifier", row: int) -> str:
    stratum = model.labels_[row]
    seen = _surroundings(model, row)
    if stratum < 0:
        why = "" if model.point_kinds_[row] == "isolated" else ", but too few rows near it agree"
        return f"Row {row} belongs to no stratum: {seen}{why}."
    start = f"Row {row} belongs to stratum {stratum}, a {_name(model, stratum)}"
    if model.point_kinds_[row] == model.kinds_[stratum]:
        return f"{start}, because {seen}."
    return f"{start}, because that is nearest: {seen}, but too few rows near it agree."


def _surroundings(model: "Stratifier", row: int) -> str:
    kind = model.point_kinds_[row]
    if kind == "isolated":
        return f"it has no neighbours toward the radius of {model.radius_:.3g}"
    around = "its neighbours" if model._published else "the directions to its neighbours"
    if kind == "boundary":
        return f"{around} do not surround it"
    shapes = []
    for degree, bars in enumerate(model.signatures_[row].tolist()):
        if bars > 0:
            noun = {0: "separate group", 1: "loop", 2: "sphere"}.get(degree, f"{degree}-sphere")
            shapes.append(count(bars + (degree == 0), noun))
    return f"{around} form {' and '.join(shapes)}"
