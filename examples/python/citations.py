"""Fill in missing citation counts of groups of coauthors, with a simplicial neural network.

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


print("hidden counts that are guessed to within 10%, and the mean absolute error")
for k in (1, 2):
    truth, hidden = data[f"cochain_{k}"], data[f"missing30_{k}"].astype(bool)
    median = np.median(truth[~hidden])
    logs = np.where(hidden, 0, np.log(truth / median))

    # To learn from the known counts, it must not see them: each round covers others.
    z = nn.snn(k, [30, 30, 1])(nn.input("x"))
    loss = nn.mae(z, logs[:, None], sample_weight=nn.input("covered"))
    trainer = nn.Trainer({"fit": nn.Objective(loss, nn.adam(0.003))}, {"K": K})
    for _ in range(1000):
        covered = ~hidden & (rng.random(len(truth)) < 0.2)
        trainer.step("fit", x=inputs(logs, ~hidden & ~covered), covered=covered)
    learnt = trainer.model(z)(inputs(logs, ~hidden), K=K)[:, 0]

    # Two groups are neighbours if they are parts of one larger group.
    neighbors = sparse.lil_array(
        abs(K.laplacian(k, "up").matrix) @ sparse.diags_array(1.0 * ~hidden)
    )
    nearby = [np.median(truth[row]) if row else median for row in neighbors.rows]

    print(f"groups of {k + 1} authors, {hidden.sum()} of {len(truth)} hidden")
    guesses = {"SNN": median * np.exp(learnt), "median of neighbours": nearby, "median": median}
    for name, guess in guesses.items():
        errors = np.abs(guess - truth)[hidden]
        print(f"  {name:21}{np.mean(errors <= 0.1 * truth[hidden]):6.1%} {errors.mean():6.2f}")
