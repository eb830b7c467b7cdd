"""``cofacet hodge`` for pairwise comparisons."""

import numpy as np

from .._hodge_rank import HodgeRank, ranked
from .._plural import count
from .._read.pairs import Pairs
from .hodge_outcome import Outcome, number, section, share_lines, without_noise

_MEANINGS = (
    "is consistent: the ranking explains it",
    "is locally cyclic: it goes round triangles, as when A beats B, B beats C and C beats A",
    "is globally cyclic: it goes only round longer cycles",
)


def of_comparisons(pairs: Pairs, top: int) -> Outcome:
    labels, ends = pairs.labels, pairs.ends
    if len(same := np.flatnonzero(ends[:, 0] == ends[:, 1])):
        raise ValueError(
            f"{pairs.table.origin.of_row(same[0])}: {labels[ends[same[0]]].tolist()[0]!r} is "
            "compared with itself. Correct or remove the row."
        )
    result = ranked(labels, ends.ravel(), pairs.values, pairs.weights, top)
    order, scores = result._found["ranking"], result.scores
    components = result.components[order]
    ranks = np.arange(len(order)) - np.searchsorted(components, components) + 1
    predicted = scores[ends[:, 0]] - scores[ends[:, 1]]
    rows = {"first": labels[ends[:, 0]], "second": labels[ends[:, 1]], "margin": pairs.values}
    return Outcome(
        _summary(result, len(ends), top),
        rows | {"predicted": predicted, "residual": pairs.values - predicted},
        {"rank": ranks, "item": result.ranking, "score": scores[order], "component": components},
        {
            "sha256": pairs.table.sha256,
            "columns": [column.name for column in pairs.columns],
            "notes": pairs.notes,
            "shares": result.shares._asdict(),
            "residual": result.residual,
            "worst_pairs": [
                {"items": items, "margin": margin, "predicted": expected}
                for items, margin, expected in _worst_pairs(result)
            ],
            "worst_triangles": [
                {"items": items, "curl": curl}
                for items, curl in zip(
                    result.worst_triangles.tolist(), result.curls.tolist(), strict=True
                )
            ],
            "curl_bound": result.curl_bound,
        },
    )


def _worst_pairs(result: HodgeRank) -> list[tuple[list[object], float, float]]:
    """Each with the item first that did better than the scores predict."""
    worst = result.worst_pairs
    signs = np.sign(result.residuals[worst])
    places = result._found["pairs"][worst]
    items = result.items[np.where(signs[:, np.newaxis] < 0, places[:, ::-1], places)]
    margins = signs * result.margins[worst] + 0.0
    predicted = without_noise(margins - np.abs(result.residuals[worst]), _scale(result))
    return list(zip(items.tolist(), margins.tolist(), predicted.tolist(), strict=True))


def _scale(result: HodgeRank) -> float:
    return float(np.abs(result.margins).max())


def _summary(result: HodgeRank, comparisons: int, top: int) -> list[str]:
    items, pairs = count(len(result.items), "item"), count(len(result.margins), "pair")
    lines = [f"{count(comparisons, 'comparison')} of {items}, in {pairs}."]
    sizes = np.bincount(result.components)
    if len(sizes) > 1:
        lines.append(
            f"They form {len(sizes):,} groups that were never compared with each other. Scores "
            f"hold only within a group; the largest has {count(sizes[0], 'item')}."
        )
    if not result.margins.any():
        return [*lines, "Every pair is level, so all scores are 0."]
    lines += ["", "Of the squared mean margins,", *share_lines(result.shares, _MEANINGS)]
    best = result._found["ranking"][: min(top, sizes[0])]
    scores = without_noise(result.scores[best], _scale(result)).tolist()
    is_cut = len(result.curls) and result.curl_bound > result.curls[-1]
    return [
        *lines,
        *section(
            f"The best{' of the largest group' * (len(sizes) > 1)}, with their scores:",
            [(f"{i + 1}.", result.items[item], scores[i]) for i, item in enumerate(best)],
        ),
        *section(
            "The pairs that the ranking explains least:",
            [
                (f"{a} over {b}", f"by {number(margin)},", f"predicted {number(predicted)}")
                for (a, b), margin, predicted in _worst_pairs(result)
            ],
        ),
        *section(
            f"The most inconsistent triangles{' found' * bool(is_cut)}, with the sum of the "
            "margins around each:",
            [
                (f"{a} > {b} > {c} > {a}", curl)
                for (a, b, c), curl in zip(result.worst_triangles, result.curls, strict=True)
            ],
        ),
    ]
