"""Slow, plain persistence that shares nothing with the engine."""

import math
from collections import Counter
from itertools import combinations

import numpy as np


def diameter(D, simplex):
    return max((D[a][b] for a, b in combinations(simplex, 2)), default=0.0)


def boundary(chain, field):
    total = Counter()
    for simplex, coefficient in chain.items():
        for i in range(len(simplex) if len(simplex) > 1 else 0):
            total[simplex[:i] + simplex[i + 1 :]] += (-1) ** i * coefficient
    return {face: value % field for face, value in total.items() if value % field}


def as_chain(representative):
    simplices, coefficients = representative
    return dict(zip(map(tuple, simplices.tolist()), coefficients.tolist(), strict=True))


class PlainReduction:
    """A boundary matrix, reduced column by column. `cells` has (value, degree, name) of each."""

    def __init__(self, cells, boundary, max_dim, field):
        self.field = field
        self.boundary = boundary
        cells = sorted(cell for cell in cells if cell[0] < math.inf)
        self.value = {simplex: value for value, _, simplex in cells}
        self.degree = {simplex: degree for _, degree, simplex in cells}
        self.place = {simplex: place for place, simplex in enumerate(self.value)}
        self.columns = {}
        self.death = {}
        starts = []
        for simplex, value in self.value.items():
            rest, _ = self._reduce(boundary({simplex: 1}, field))
            if rest:
                self.columns[self._pivot(rest)] = rest
                self.death[self._pivot(rest)] = value
            elif self.degree[simplex] <= max_dim:
                starts.append(simplex)
        self.bars = [[] for _ in range(max_dim + 1)]
        for simplex in starts:
            bar = [self.value[simplex], self.death.get(simplex, math.inf)]
            if bar[0] < bar[1]:
                self.bars[self.degree[simplex]].append(bar)

    def _pivot(self, chain):
        return max(chain, key=self.place.__getitem__)

    def _reduce(self, chain, until=math.inf):
        """Cancel with boundaries that exist before `until`. Return the rest and the last used."""
        chain, latest = dict(chain), -math.inf
        while chain and self.death.get(pivot := self._pivot(chain), math.inf) < until:
            column = self.columns[pivot]
            factor = chain[pivot] * pow(column[pivot], -1, self.field)
            for face, value in column.items():
                chain[face] = (chain.get(face, 0) - factor * value) % self.field
                if not chain[face]:
                    del chain[face]
            latest = max(latest, self.death[pivot])
        return chain, latest

    def check_cycle(self, cycle, birth, death):
        assert not self.boundary(cycle, self.field)
        assert max(self.value[simplex] for simplex in cycle) == birth
        rest, latest = self._reduce(cycle)
        assert (math.inf if rest else latest) == death
        # Until then it is homologous to nothing older.
        rest, _ = self._reduce(cycle, until=death)
        assert self.value[self._pivot(rest)] == birth

    def check_cocycle(self, cocycle, cycle, birth, death):
        degree = self.degree[next(iter(cocycle))]
        assert all(birth <= self.value[simplex] < death for simplex in cocycle)
        for simplex, value in self.value.items():
            if self.degree[simplex] == degree + 1 and value < death:
                assert self._evaluate(cocycle, self.boundary({simplex: 1}, self.field)) == 0
        assert self._evaluate(cocycle, cycle) == 1

    def _evaluate(self, cocycle, chain):
        return sum(cocycle.get(simplex, 0) * value for simplex, value in chain.items()) % self.field


class Reference(PlainReduction):
    """That of every simplex of the Rips filtration."""

    def __init__(self, D, max_dim, threshold=math.inf, field=2):
        D = np.asarray(D).tolist()
        cells = [
            (diameter(D, simplex), degree, simplex)
            for degree in range(max_dim + 2)
            for simplex in combinations(range(len(D)), degree + 1)
        ]
        super().__init__([cell for cell in cells if cell[0] <= threshold], boundary, max_dim, field)
