"""Predict where an ocean drifter goes next, with SCoNe and with two simple rules.

    python next_step.py ocean_drifters.json

The file is that of drifters.py. As Roddenberry et al. (2021) do, this removes steps that are undone
at once, and keeps the last 10 vertices of the paths that still have 5 or more.
"""

import json
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

import cofacet as cf

if len(sys.argv) != 2:
    sys.exit(__doc__)
data = json.loads(Path(sys.argv[1]).read_text())
xy = np.array(data["xy"])
sea = cf.Complex(data["triangles"] + data["edges"])
neighbors = defaultdict(list)
for a, b in data["edges"]:
    neighbors[a].append(b)
    neighbors[b].append(a)


def straightened(path: list[int]) -> list[int]:
    kept: list[int] = []
    for vertex in path:
        kept = kept[:-1] if kept[-2:-1] == [vertex] else [*kept, vertex]
    return kept


def straight_on(path: list[int]) -> int:
    ahead = 2 * xy[path[-1]] - xy[path[-2]]
    return min(neighbors[path[-1]], key=lambda vertex: float(np.linalg.norm(xy[vertex] - ahead)))


def most_travelled(path: list[int], steps: Counter[tuple[int, int]]) -> int:
    onward = [vertex for vertex in neighbors[path[-1]] if vertex != path[-2]]
    return max(onward, key=lambda vertex: steps[path[-1], vertex])


paths = [path[-10:] for path in map(straightened, data["trajectories"]) if len(path) >= 5]
hits = defaultdict(list)
for fold in range(5):
    test = paths[fold::5]
    train = [path for i, path in enumerate(paths) if i % 5 != fold]
    begun, ends = [path[:-1] for path in test], np.array([path[-1] for path in test])
    # Every step of a training path is an example, not only its last.
    examples = [path[:length] for path in train for length in range(3, len(path) + 1)]
    model = cf.PathPredictor(random_state=fold).fit(examples, sea)
    steps = Counter(step for path in train for step in pairwise(path))
    hits["SCoNe"] += list(model.predict(begun, sea) == ends)
    hits["straight on"] += list([straight_on(path) for path in begun] == ends)
    hits["most travelled step"] += list([most_travelled(path, steps) for path in begun] == ends)
    hits["any step but back"] += [1 / (len(neighbors[path[-1]]) - 1) for path in begun]

print(f"last steps predicted, in 5-fold cross-validation on {len(paths)} paths")
for name, found in hits.items():
    print(f"  {name:21}{np.mean(found):6.1%} +- {np.std(found) / len(found) ** 0.5:.1%}")
