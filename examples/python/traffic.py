"""Split Anaheim's traffic into its gradient and what circles, and draw them to traffic.png.

    python traffic.py FOLDER

The folder holds Anaheim_flow.tntp and anaheim_nodes.geojson, from the Transportation Networks
for Research collection. ``cofacet hodge Anaheim_flow.tntp --fill`` prints the same shares.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import cofacet as cf

if len(sys.argv) != 2:
    sys.exit(__doc__)
folder = Path(sys.argv[1])
table = np.loadtxt(folder / "Anaheim_flow.tntp", skiprows=1)
links, volumes = table[:, :2].astype(int) - 1, table[:, 2]  # The file counts nodes from 1.
nodes = json.loads((folder / "anaheim_nodes.geojson").read_text())["features"]
nodes.sort(key=lambda node: node["properties"]["id"])
xy = np.array([node["geometry"]["coordinates"] for node in nodes])

roads = cf.Complex.from_graph(cf.Graph(links, len(xy)), max_dim=2)
traffic = roads.cochain(1, volumes, cells=links)  # The two directions of a road give its net flow.
parts = roads.hodge(traffic)
print(parts)
print("junctions where trips start or end:", (np.abs(roads.div(traffic).values) > 0.01).sum())

figure, axes = plt.subplots(2, 2, figsize=(13, 10), layout="constrained")
pictures = {
    "Net traffic": traffic,
    "Gradient: from sources to sinks": parts.exact,
    "Its potential": parts.potential,
    "Harmonic: around the blocks": parts.harmonic,
}
for ax, (title, cochain) in zip(axes.flat, pictures.items(), strict=True):
    cf.plot.cochain(cochain, xy, ax=ax).set_title(title)
figure.savefig("traffic.png")
