"""The nine public sets of graphs, from the folder that COFACET_DATA names."""

from typing import Any

import numpy as np

from contest import public_file

#: Their nodes have labels.
BIOCHEMICAL = ("MUTAG", "PTC_MR", "ENZYMES", "PROTEINS", "NCI1")
SOCIAL = ("IMDB-BINARY", "IMDB-MULTI", "COLLAB", "REDDIT-BINARY")


def load(name: str) -> tuple[list[Any], Any]:
    """The graphs, with the labels of their nodes but no attributes, and their classes."""
    import cofacet as cf

    if name not in ("COLLAB", "REDDIT-BINARY"):
        return cf.read_tu(public_file(f"graphs/tu/{name}.zip"), attributes=False)
    with np.load(public_file(f"graphs/{name}.npz")) as stored:
        sizes, y = stored["n_nodes"].astype(np.int64), stored["y"]
        if name == "COLLAB":
            # One bit for each pair of nodes, graph after graph.
            ends = np.cumsum(sizes * (sizes - 1) // 2)
            bits = np.split(np.unpackbits(stored["adj_bits"]).view(bool), ends)[:-1]
            pairs = {n: np.column_stack(np.triu_indices(n, 1)) for n in set(sizes.tolist())}
            edges = (pairs[n].compress(kept, axis=0) for n, kept in zip(sizes, bits, strict=True))
        else:
            edges = iter(np.split(stored["edges"], np.cumsum(stored["n_edges"])[:-1]))
        return [cf.Graph(listed, n) for listed, n in zip(edges, sizes, strict=True)], y
