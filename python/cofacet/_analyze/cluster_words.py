"""The clusters and the noise of a table, in plain sentences."""

import math
from collections.abc import Sequence

from .._plural import count, series
from .parts import Agreement, Clusters, Contrast
from .story import Finding, measures

_COLUMNS_TOLD = 3
_ROWS_TOLD = 5
_CLEAR_EFFECT = 0.8
_CLEAR_SHARE = 0.5
_CLOSE_AGREEMENT = 0.7


def finding(clusters: Clusters, n_pieces: int) -> Finding:
    n_clusters = len(clusters.sizes)
    if n_clusters < 2:
        return Finding(0, False, "No clusters stand out.", _why_none(clusters), topic="clusters")
    if n_clusters == n_pieces:
        claim, sentences = f"The {n_pieces:,} pieces are the only clusters.", []
    else:
        claim, sentences = (
            f"{n_clusters:,} clusters stand out.",
            ["The rows thin out between them."],
        )
    sentences += _agreement_sentences(clusters.agreements)
    if len(clusters.doubtful_rows):
        sentences.append(f"Most in doubt: {_rows(clusters.doubtful_rows.tolist())}.")
    details = [_describe(clusters, i) for i in range(n_clusters)]
    return Finding(0, True, claim, " ".join(sentences), details=details, topic="clusters")


def noise_finding(clusters: Clusters) -> Finding:
    n_noise, rows = clusters.n_noise, clusters.outlying_rows.tolist()
    evidence = f"Most outlying: {_rows(rows)}." if rows else ""
    if not n_noise:
        return Finding(0, False, "No row is noise.", evidence, topic="noise")
    share = n_noise / len(clusters.labels)
    amount = f"{count(n_noise, 'row')}" + (f" ({share:.0%})" if share >= 0.01 else "")
    claim = f"{amount} {'is' if n_noise == 1 else 'are'} noise, far from where the others lie."
    return Finding(0, True, claim, evidence, topic="noise")


def choices(clusters: Clusters) -> list[str]:
    columns = f"the {'standardised ' * clusters.standardized}columns"
    if clusters.principal_components:
        columns = f"{clusters.principal_components} principal components of {columns}"
    gaussians = count(len(clusters.components), "Gaussian")
    return [f"It has {gaussians}, fitted to {count(clusters.n_fitted, 'row')} on {columns}."]


def _why_none(clusters: Clusters) -> str:
    if clusters.n_joined:
        return "The rows thin out only along the shapes above, whose parts are no clusters."
    if len(clusters.components) > 1:
        return "The density has no clear dip between any two groups of rows."
    return "No mixture fits the rows better than a single Gaussian."


def _agreement_sentences(agreements: Sequence[Agreement]) -> list[str]:
    if not agreements:
        return []
    best, *others = agreements
    verb = "agree" if best.index >= _CLOSE_AGREEMENT else "partly agree"
    sentences = [f"They {verb} with {best.column} (adjusted Rand index {best.index:.2f})."]
    if others:
        names = series([f"{other.column} ({other.index:.2f})" for other in others])
        sentences = [f"{sentences[0][:-1]}, and next with {names}."]
    return sentences


def _describe(clusters: Clusters, i: int) -> str:
    about = [count(clusters.sizes[i], "row")]
    if (n_parts := sum(component.cluster == i for component in clusters.components)) > 1:
        about[0] += f" in {n_parts} components"
    for best in clusters.agreements[:1]:
        if best.shares[i] >= _CLEAR_SHARE:
            about.append(f"{math.floor(best.shares[i] * 100)}% with {best.column} {best.values[i]}")
    clear = [c for c in clusters.contrasts[i][:_COLUMNS_TOLD] if abs(c.effect) >= _CLEAR_EFFECT]
    apart = series([_contrast(c) for c in clear]) if clear else "no column that alone sets it apart"
    return f"Cluster {i} ({', '.join(about)}) has {apart}."


def _contrast(contrast: Contrast) -> str:
    own, other = measures(contrast.mean, contrast.other_mean)
    return f"{'high' if contrast.effect > 0 else 'low'} {contrast.column} ({own} against {other})"


def _rows(rows: list[int]) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {series(rows[:_ROWS_TOLD])}"
