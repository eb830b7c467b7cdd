"""What one input's runs say about us against the peers, and whether that meets a target."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from measure import Outcome, Status


@dataclass(frozen=True)
class Ratio:
    value: float
    lower_bound: bool = False

    def __str__(self) -> str:
        digits = f"{self.value:,.0f}" if self.value >= 10 else f"{self.value:.2g}"
        return f"{'≥ ' if self.lower_bound else ''}{digits}x"


def geometric_mean(ratios: Sequence[Ratio]) -> Ratio:
    mean = statistics.geometric_mean(ratio.value for ratio in ratios)
    return Ratio(mean, any(ratio.lower_bound for ratio in ratios))


@dataclass
class Row:
    name: str
    settings: str
    ours: Outcome
    peers: dict[str, Outcome]
    compared: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def compare(self, difference: Callable[[Any, Any], str | None]) -> None:
        """Hold our answer against that of every peer that finished."""
        if not self.ours.finished:
            return
        for name, peer in self.peers.items():
            if peer.finished:
                self.compared.append(name)
                if found := difference(self.ours.answer, peer.answer):
                    self.disagreements.append(f"cofacet against {name}: {found}")

    @property
    def faults(self) -> list[str]:
        """What fails the run: a wrong answer, or none from us."""
        if not self.ours.finished:
            return [f"cofacet {self.ours.status}. {self.ours.error}".strip()]
        return self.disagreements

    @property
    def fastest(self) -> str | None:
        finished = [name for name, peer in self.peers.items() if peer.finished]
        return min(finished, key=lambda name: self.peers[name].seconds, default=None)

    @property
    def rival(self) -> Outcome | None:
        """The fastest peer's run; if all were stopped, the least that any of them needs."""
        if self.fastest:
            return self.peers[self.fastest]
        stopped = [peer for peer in self.peers.values() if peer.status is not Status.FAILED]
        if not stopped:
            return None
        seconds = min(peer.seconds for peer in stopped)
        return Outcome(Status.TIMED_OUT, seconds, min(peer.peak_bytes for peer in stopped))

    @property
    def speedup(self) -> Ratio | None:
        if self.faults or not self.rival:
            return None
        return Ratio(self.rival.seconds / self.ours.seconds, not self.rival.finished)

    @property
    def memory_saving(self) -> Ratio | None:
        if self.faults or not self.rival:
            return None
        return Ratio(self.rival.peak_bytes / self.ours.peak_bytes, not self.rival.finished)


class Verdict(StrEnum):
    """From worst to best."""

    MISSED = "missed"
    UNDECIDED = "undecided"
    MET = "met"


def reaches(ratio: Ratio | None, goal: float) -> Verdict:
    """No ratio, as after a wrong answer, misses. A lower bound under the goal says nothing."""
    if ratio and ratio.value >= goal:
        return Verdict.MET
    return Verdict.UNDECIDED if ratio and ratio.lower_bound else Verdict.MISSED


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)
