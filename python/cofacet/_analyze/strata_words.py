"""The junctions of a table or of distances, in plain sentences."""

from collections import Counter

from .. import _core
from .._drawing import JUNCTION_HUE
from .._plural import count, series
from .._strata_outline import count_strata, row_stratum_noun, stratum_noun
from .parts import Strata
from .story import Finding, distance

_JUNCTIONS_TOLD = 4


def stratum_name(strata: Strata, i: int) -> str:
    noun = row_stratum_noun(strata.kinds[i], strata.dims[i])
    return noun if i in strata.junctions else noun.replace("junction", "irregular")


def finding(strata: Strata, rows_of: dict[int, list[int]]) -> Finding:
    """`rows_of` has the rows of each junction."""
    if not strata.junctions:
        return Finding(JUNCTION_HUE, False, "No junction stands out.", _why_none(strata))
    n_found = len(strata.junctions)
    claim = f"{count(n_found, 'junction')} {'stands' if n_found == 1 else 'stand'} out."
    sentences = [_meeting(strata, i, rows_of[i]) for i in strata.junctions[:_JUNCTIONS_TOLD]]
    sentences.append(f"About {strata.score:.0%} of the rows lie plainly on one curve or surface.")
    return Finding(JUNCTION_HUE, True, claim, " ".join(sentences))


def choices(strata: Strata, n_rows: int) -> list[str]:
    if not strata.junctions:
        return []
    sentences = [f"Each row was tested by its neighbours within {distance(strata.radius)}."]
    if strata.n_tested < n_rows:
        sentences = [
            f"{strata.n_tested:,} rows were tested by their neighbours within "
            f"{distance(strata.radius)}, and each other row follows the nearest."
        ]
    if strata.smoothing > 1:
        sentences.append(f"Against noise, each was first made the mean of {strata.smoothing} rows.")
    return sentences


def _meeting(strata: Strata, i: int, rows: list[int]) -> str:
    dims = Counter(strata.dims[j] for j in strata.touching(i) if strata.kinds[j] == "regular")
    pieces = series([count_strata(number, dim) for dim, number in dims.items()])
    where = "at a point" if strata.dims[i] == 0 else f"along a {stratum_noun(strata.dims[i])}"
    return f"{pieces} meet {where}, near rows {series(rows, limit=3)}."


def _why_none(strata: Strata) -> str:
    if strata.clear:
        return (
            "The rows follow curves or surfaces that nowhere clearly branch or cross. Those that "
            "only graze each other look like one."
        )
    if strata.radius == 0:
        return f"Telling takes {_core.FEWEST_POINTS} distinct rows, each with enough neighbours."
    return "The rows follow no clear curves or surfaces that could branch or cross."
