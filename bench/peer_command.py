"""A peer's counterpart of `cofacet persistence`: `peer_command.py PEER POINTS.npy MAX_DIM`."""

import json
import math
import sys

import numpy as np

from contenders import PEERS
from problem import Problem


def main(peer: str, path: str, max_dim: str) -> None:
    barcode = PEERS[peer](Problem(np.load(path), int(max_dim)))
    degrees = [
        {"bars": [[birth, None if math.isinf(death) else death] for birth, death in bars.tolist()]}
        for bars in barcode
    ]
    print(json.dumps({"persistence": degrees}))


if __name__ == "__main__":
    main(*sys.argv[1:])
