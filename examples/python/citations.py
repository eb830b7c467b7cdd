"""Fill in missing citation counts of groups of coauthors, with networks on their complex.

    python citations.py coauthorship.npz

For each degree k the file has `simplices_k`, groups of k + 1 authors, `cochain_k`, the citations of
their joint papers, and `missing30_k`, a mask of the 30% to hide (Ebli et al. 2020).
"""

import sys

import numpy as np
from scipy import sparse

import cofacet as cf
from cofacet import nn

if len(sys.argv) != 2:
    sys.exit(__doc__)
data = np.load(sys.argv[1])
groups = [group for k in range(4) for group in data[f"simplices_{k}"].tolist()]
K = cf.Complex(groups)
rng = np.random.default_rng(0)


def inputs(values: np.ndarray, shown: np.ndarray) -> np.ndarray:
    return np.column_stack([values * shown, shown])


def learnt(net: nn.Para, logs: np.ndarray, known: np.ndarray, **contexts: object) -> np.ndarray:
    """To learn from the known counts the net must not see them, so each step covers some."""
    z = net(nn.input("x"))
    loss = nn.mae(z, logs[:, None], sample_weight=nn.input("covered"))
    trainer = nn.Trainer({"fit": nn.Objective(loss, nn.adam(0.01))}, contexts)
    for _ in range(500):
        covered = known & (rng.random(len(logs)) < 0.15)
        trainer.step("fit", x=inputs(logs, known & ~covered), covered=covered)
    return trainer.model(z)(inputs(logs, known), **contexts)[:, 0]


print("hidden counts that are guessed to within 10%, and the mean absolute error")
for k in (1, 2):
    truth, known = data[f"cochain_{k}"], ~data[f"missing30_{k}"].astype(bool)
    median = np.median(truth[known])
    logs = np.where(known, np.log(truth / median), 0)

    # Two groups are neighbours if they are parts of one larger group. A count has no orientation,
    # so the second net drops the signs of the Laplacian.
    neighbors = sparse.triu(abs(K.laplacian(k, "up").matrix), 1)
    mean = nn.gcn_operator(neighbors, scaling="mean", self_loops=False)
    A = cf.Operator.blocks([[K.identity(k), cf.Operator(K, mean, k, k)]])
    hidden, last = (nn.Lens.copy() >> nn.message_passing(A, n, bias=True) for n in (30, 1))
    unsigned = hidden >> nn.relu >> hidden >> nn.relu >> last
    nearby = [truth[row][known[row]] for row in sparse.lil_array(mean).rows]

    guesses = {
        "SNN": median * np.exp(learnt(nn.snn(k, [30, 30, 1]), logs, known, K=K)),
        "net without signs": median * np.exp(learnt(unsigned, logs, known, A=A)),
        "median of neighbours": [np.median(near) if len(near) else median for near in nearby],
        "median": median,
    }
    print(f"groups of {k + 1} authors, {np.sum(~known)} of {len(truth)} hidden")
    for name, guess in guesses.items():
        errors = np.abs(guess - truth)[~known]
        print(f"  {name:21}{np.mean(errors <= 0.1 * truth[~known]):6.1%} {errors.mean():6.2f}")
