"""Numbers of things, in words."""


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
