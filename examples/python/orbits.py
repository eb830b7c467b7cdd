"""Tells the parameter of a linked twist map from the holes in one of its orbits.

The task is that of Adams et al. (2017). The order of an orbit's points is not used.
"""

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import cofacet as cf

PARAMETERS = [2.5, 3.5, 4.0, 4.1, 4.3]


def orbits(r: np.ndarray, steps: int, seed: int = 0) -> np.ndarray:
    """One orbit from a random start for each value of `r`, in the shape (len(r), steps, 2)."""
    x, y = np.random.default_rng(seed).random((2, len(r)))
    points = np.empty((len(r), steps, 2))
    for step in range(steps):
        x = (x + r * y * (1 - y)) % 1
        y = (y + r * x * (1 - x)) % 1
        points[:, step] = np.column_stack([x, y])
    return points


def moments(clouds: np.ndarray) -> np.ndarray:
    """The mean and the covariance of each cloud."""
    return np.array([[*cloud.mean(axis=0), *np.cov(cloud.T).flat] for cloud in clouds])


labels = np.repeat(np.arange(len(PARAMETERS)), 80)
clouds = orbits(np.take(PARAMETERS, labels), steps=1000)
train, test, train_labels, test_labels = train_test_split(
    clouds, labels, stratify=labels, random_state=0
)

models = {
    "mean and covariance": make_pipeline(FunctionTransformer(moments), StandardScaler(), SVC()),
    "persistence images": make_pipeline(cf.RipsPersistence(), cf.PersistenceImage(), SVC()),
}
print(f"accuracy on {len(test)} held-out orbits, where guessing gets {1 / len(PARAMETERS):.2f}")
for name, model in models.items():
    print(f"{name}: {model.fit(train, train_labels).score(test, test_labels):.2f}")
