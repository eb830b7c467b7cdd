"""Tell ocean drifters by the side on which they pass Madagascar, and draw them to drifters.png.

    python drifters.py ocean_drifters.json

The file has the positions `xy`, the `edges` and `triangles` of a grid with a hole for the island,
and the buoys' `trajectories` as lists of vertices (NOAA's data, gridded by Schaub et al. 2020).
"""

import json
import sys
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import cofacet as cf

if len(sys.argv) != 2:
    sys.exit(__doc__)
data = json.loads(Path(sys.argv[1]).read_text())
xy = np.array(data["xy"])
sea = cf.Complex(data["triangles"] + data["edges"], xy, geometry="combinatorial")
print("pieces and holes:", sea.betti()[:2])

# A path is a flow of 1 along each of its steps.
paths = [sea.cochain(1, 1, cells=list(pairwise(path))) for path in data["trajectories"]]
flows = np.column_stack([path.values for path in paths])
current = sea.cochain(1, flows.sum(axis=1))
print("all drifters together:", sea.hodge(current))

# The harmonic flows circle the holes, so a path's product with one says how it goes around them.
# Of all harmonic flows, that around the island explains the paths best.
basis = sea.harmonic_basis(1)
circling = basis @ np.linalg.svd(basis.T @ flows, full_matrices=False)[0][:, 0]
turns = circling @ flows
passing = np.abs(turns) > np.abs(turns).max() / 3
print("drifters that pass on either side:", *sorted(np.bincount(turns[passing] > 0)))

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 4.5), layout="constrained")
cf.plot.cochain(current, ax=left).set_title("Net flow of all drifters")
cf.plot.cochain(sea.cochain(1, circling), ax=middle).set_title("Harmonic flow")
right.triplot(*xy.T, data["triangles"], color="#d5dae2", linewidth=0.5)
jitter = np.random.default_rng(0).normal(scale=0.006 * np.ptp(xy), size=(len(turns), 2))
for i in np.flatnonzero(passing):
    color = "tab:red" if turns[i] > 0 else "tab:blue"
    right.plot(*(xy[data["trajectories"][i]] + jitter[i]).T, color=color, linewidth=0.7, alpha=0.6)
right.set(title="Drifters by the sign of their harmonic part", aspect="equal")
right.set_axis_off()
figure.savefig("drifters.png")
