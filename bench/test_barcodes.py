"""The comparison that guards the benchmark accepts rounding and nothing more: `pytest bench`."""

import runpy
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

difference = runpy.run_path(str(Path(__file__).with_name("barcodes.py")))["difference"]

BARS = [[0.1, 0.7], [0.1, 0.7], [0.3, 0.3001], [0.5, inf], [900.0, 1000.0]]


def test_rounding_order_and_vanishing_bars_are_accepted() -> None:
    bars = np.sort(np.random.default_rng(0).lognormal(sigma=3, size=(5000, 2)))
    short = [[1.0, 1.0 + 1e-9], [0.0, 1e-12]]
    assert difference([np.r_[bars, short]], [bars[::-1].astype(np.float32)]) is None


def test_an_edge_at_the_threshold_may_fall_either_side() -> None:
    assert difference([[[0.1, 0.3], [0.3, inf]]], [[[0.1, inf]]], threshold=0.3) is None
    assert difference([[[0.1, 0.29]]], [[[0.1, inf]]], threshold=0.3)


@pytest.mark.parametrize("index", range(len(BARS)))
def test_a_missing_bar_is_caught(index: int) -> None:
    fewer = BARS[:index] + BARS[index + 1 :]
    assert difference([BARS], [fewer])
    assert difference([fewer], [BARS])


@pytest.mark.parametrize("bar", [[0.1, 0.700001], [0.100001, 0.7], [0.1, inf], [0.1, nan]])
def test_a_moved_end_is_caught(bar: list[float]) -> None:
    assert difference([BARS], [[bar, *BARS[1:]]])


def test_swapped_deaths_and_degrees_are_caught() -> None:
    assert difference([[[1, 3], [2, 4]]], [[[1, 4], [2, 3]]])
    assert difference([BARS, []], [[], BARS])
    assert difference([BARS, []], [BARS])
