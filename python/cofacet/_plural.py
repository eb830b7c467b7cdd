"""Numbers of things, in words."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_cells(number: int, degree: int, are_simplices: bool = True) -> str:
    """Return "1 vertex" or "1,200 tetrahedra"."""
    nouns = [("vertex", "vertices"), ("edge", "edges")]
    if are_simplices:
        nouns += [("triangle", "triangles"), ("tetrahedron", "tetrahedra")]
    else:
        nouns += [("face", "faces"), ("solid", "solids")]
    one, many = nouns[degree] if degree < len(nouns) else (f"{degree}-cell", f"{degree}-cells")
    return f"{number:,} {one if number == 1 else many}"


def series(items: Sequence[object], limit: int = 20, last: str = "and", rest: str = "") -> str:
    """ "a, b and c", with the items beyond `limit` counted, or else called `rest`."""
    if len(items) == limit + 1:
        limit += 1
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(rest or f"{len(items) - limit:,} more")
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {last} {words[-1]}"
