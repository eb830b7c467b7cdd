"""Find the two loops and the void of a torus, and draw them to torus.png."""

import matplotlib.pyplot as plt
import numpy as np

import cofacet as cf

around, tube = np.random.default_rng(0).uniform(0, 2 * np.pi, size=(2, 1500))
radius = 2 + np.cos(tube)
X = np.column_stack([radius * np.cos(around), radius * np.sin(around), np.sin(tube)])

p = cf.rips(X, max_dim=2)
print(p)
print("pieces, loops and voids:", [len(p.significant(k)) for k in range(3)])

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
cf.plot.diagram(p, ax=left)
cf.plot.barcode(p, ax=middle)
cf.plot.cycle(p, X, k=1, i=0, ax=right)
figure.savefig("torus.png")
