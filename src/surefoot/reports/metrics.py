"""Figures of merit of one variant on one task. docs/metrics.md defines each; none uses a smoothed curve."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import median_high

import numpy as np

from surefoot.reports.logs import Curve, Kind, RunLog

_IN_A_ROW = 3
_CONVERGED_SHARE = 0.1  # of the steps, at the end
_RISE = 0.9


def first_holding(steps: np.ndarray, values: np.ndarray, threshold: float) -> float:
    """The first of three points in a row at or above `threshold`, or of all that are left. Infinity if never."""
    above = np.append(values >= threshold, [True] * (_IN_A_ROW - 1))
    holding = np.flatnonzero(np.lib.stride_tricks.sliding_window_view(above, _IN_A_ROW).all(1))
    return float(steps[holding[0]]) if len(holding) else np.inf


def smooth(values: np.ndarray, width: int) -> np.ndarray:
    """A centred box filter, narrowed at the ends."""
    window, half = np.ones(width // 2 * 2 + 1), width // 2
    return (np.convolve(values, window) / np.convolve(np.ones(len(values)), window))[half : half + len(values)]


@dataclass(frozen=True)
class Aligned:
    """Several curves at the same steps. `values` and `seconds` are [seed, step]."""

    steps: np.ndarray
    values: np.ndarray
    seconds: np.ndarray
    interpolated: bool


def align(curves: list[Curve]) -> Aligned:
    """At the steps of the sparsest curve, within the range that all cover; nothing is extrapolated."""
    first, last = max(curve.steps[0] for curve in curves), min(curve.steps[-1] for curve in curves)
    sparsest = min((curve.steps for curve in curves), key=len)
    steps = np.union1d(sparsest[(sparsest >= first) & (sparsest <= last)], [last])
    values = np.array([np.interp(steps, curve.steps, curve.values) for curve in curves])
    seconds = np.array([np.interp(steps, curve.steps, curve.seconds) for curve in curves])
    return Aligned(steps, values, seconds, not all(np.isin(steps, curve.steps).all() for curve in curves))


@dataclass
class Variant:
    """`runs` are whole and count in every figure. `others` are failed, pruned, unfinished or left out."""

    kind: Kind
    runs: list[RunLog] = field(default_factory=list)
    others: list[RunLog] = field(default_factory=list)

    @property
    def example(self) -> RunLog:
        return (self.runs or self.others)[0]

    @property
    def label(self) -> str:
        return self.example.label

    def count(self, status: str) -> int:
        return sum(log.status == status for log in self.others)

    @cached_property
    def curves(self) -> list[Curve]:
        return [log.curves[self.kind] for log in self.runs]

    @cached_property
    def drawn(self) -> list[Curve]:
        """What the figures show: until a run is whole, those under way."""
        under_way = (log for log in self.others if log.status in ("unfinished", "pruned"))
        return self.curves or [log.curves[self.kind] for log in under_way if self.kind in log.curves]

    @cached_property
    def finals(self) -> np.ndarray:
        return np.array([curve.values[-1] for curve in self.curves])

    @cached_property
    def aligned(self) -> Aligned:
        return align(self.drawn)

    @property
    def steps(self) -> float:
        return float(np.median([curve.steps[-1] for curve in self.curves]))

    @property
    def seconds(self) -> float:
        return float(np.mean([curve.seconds[-1] for curve in self.curves]))

    @property
    def peak(self) -> float:
        return float(self.aligned.values.mean(0).max())

    @property
    def converged(self) -> float:
        steps = self.aligned.steps
        return float(self.aligned.values[:, steps >= steps[-1] * (1 - _CONVERGED_SHARE)].mean())

    def convergence_step(self, floor: float) -> float | None:
        """None if the variant ends no higher than `floor`."""
        if self.converged <= floor:
            return None
        step = first_holding(self.aligned.steps, self.aligned.values.mean(0), floor + _RISE * (self.converged - floor))
        return step if np.isfinite(step) else None

    def stability(self, floor: float) -> float | None:
        after = self.aligned.values[:, self.aligned.steps >= (self.convergence_step(floor) or np.inf)]
        return float(after.std(1, ddof=1).mean()) if after.shape[1] > 1 else None

    def steps_to(self, threshold: float) -> float:
        """That of the median seed, or of the slower of the middle two."""
        return median_high(first_holding(curve.steps, curve.values, threshold) for curve in self.curves)
