"""Matrix Market's .mtx files."""

from .graphs import edges_from_adjacency
from .numpy_files import NumpyData, interpret_array, interpret_sparse
from .options import ReadOptions
from .result import Origin
from .source import Source


def read_matrix_market(source: Source, options: ReadOptions) -> NumpyData:
    import scipy.io

    try:
        with source.path.open("rb") as file:
            matrix = scipy.io.mmread(file)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{source.name} cannot be read: {error}") from None
    if options.kind == "graph":
        return edges_from_adjacency(matrix, source.name)
    if not hasattr(matrix, "toarray"):
        return interpret_array(matrix, None, options, Origin(source.name))
    if options.kind is None and matrix.shape[0] == matrix.shape[1]:
        raise ValueError(
            f"{source.name} is a square sparse matrix. Say what it holds: --as graph for "
            "adjacency, --as sparse for distances, or --as points."
        )
    return interpret_sparse(matrix, options, source.name)
