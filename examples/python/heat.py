"""Let heat spread from one vertex of a mesh, and draw it to heat.png.

    python heat.py [MESH]

Without a file it makes a torus.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import cofacet as cf


def torus(long: int = 72, short: int = 36) -> cf.Complex:
    i, j = np.divmod(np.arange(long * short), short)
    around, tube = 2 * np.pi * i / long - 1, 2 * np.pi * j / short + 1
    radius = 2 + 0.8 * np.cos(tube)
    points = np.column_stack([radius * np.cos(around), radius * np.sin(around), 0.8 * np.sin(tube)])
    steps = (0, 0), (1, 0), (1, 1), (0, 1)
    squares = np.column_stack([(i + a) % long * short + (j + b) % short for a, b in steps])
    return cf.Complex(np.vstack([squares[:, [0, 1, 2]], squares[:, [0, 2, 3]]]), points)


mesh = cf.read_complex(sys.argv[1]) if sys.argv[1:] else torus()
masses = mesh.mass(0).diagonal()
start = np.zeros(len(masses))
start[0] = 1 / masses[0]
size = np.ptp(mesh.points, axis=0).max()

figure, axes = plt.subplots(
    1, 3, figsize=(15, 4.5), layout="constrained", subplot_kw={"projection": "3d"}
)
for ax, time in zip(axes, size**2 * np.array([0.002, 0.02, 0.2]), strict=True):
    state = mesh.heat(start, time)
    print(f"time {time:.3g}: peak {state.values.max():.3g}, total {masses @ state.values:.6f}")
    cf.plot.cochain(state, cmap="inferno", ax=ax).set_title(f"Time {time:.3g}")
figure.savefig("heat.png")
