"""Tests and intervals. A sample is one number a seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

LEVEL = 0.05
# On bimodal returns Welch's test errs a little more often than its level says: 5.2% at 5%, with ten seeds.
VERDICT_LEVEL = 0.045
LEAST_SEEDS = 3  # for a verdict
MOST_SEEDS_ADVISED = 1000
_RESAMPLES = 2000

Interval = tuple[float, float]


def deviation(sample: np.ndarray) -> float | None:
    return float(sample.std(ddof=1)) if len(sample) > 1 else None


def mean_interval(sample: np.ndarray) -> Interval | None:
    """Student's 95% interval."""
    if (spread := deviation(sample)) is None:
        return None
    reach = special.stdtrit(len(sample) - 1, 1 - LEVEL / 2) * spread / len(sample) ** 0.5
    return float(sample.mean() - reach), float(sample.mean() + reach)


def welch(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The two-sided p-value for equal means, over the last axis."""
    counts = first.shape[-1], second.shape[-1]
    errors = first.var(-1, ddof=1) / counts[0], second.var(-1, ddof=1) / counts[1]
    gap, error = np.abs(first.mean(-1) - second.mean(-1)), errors[0] + errors[1]
    with np.errstate(all="ignore"):
        freedom = error**2 / (errors[0] ** 2 / (counts[0] - 1) + errors[1] ** 2 / (counts[1] - 1))
        p = 2 * special.stdtr(freedom, -gap / np.sqrt(error))
    equal = gap <= 1e-9 * np.abs(first.mean(-1))  # apart only by rounding
    return np.where(equal, 1, np.where(error > 0, p, 0))


def holm(p_values: Sequence[float], family: int | None = None) -> np.ndarray:
    """P-values adjusted so that the chance of any false finding in their `family` is at most their level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * ((family or len(order)) - np.arange(len(order))))
    return np.minimum(adjusted, 1)


def seeds_needed(first: np.ndarray, second: np.ndarray) -> int | None:
    """Seeds a side that would show the observed gap, if it is real, four times in five."""
    gap, spread = abs(first.mean() - second.mean()), np.sqrt(first.var(ddof=1) + second.var(ddof=1))
    counts = np.arange(LEAST_SEEDS, MOST_SEEDS_ADVISED + 1)
    reach = special.stdtrit(2 * counts - 2, 1 - VERDICT_LEVEL / 2) + special.stdtrit(2 * counts - 2, 0.8)
    enough = counts[reach * spread < gap * np.sqrt(counts)]
    return int(enough[0]) if len(enough) else None


@dataclass(frozen=True)
class Contest:
    """Places among the samples: the one with the highest mean, and those that it does not clearly beat."""

    leader: int
    unbeaten: tuple[int, ...]


def contest(samples: Sequence[np.ndarray]) -> Contest:
    """A winner must beat every rival, so the tests need no correction for their number."""
    leader = int(np.argmax([sample.mean() for sample in samples]))

    def beaten(rival: np.ndarray) -> bool:
        return min(len(rival), len(samples[leader])) >= LEAST_SEEDS and bool(
            welch(samples[leader], rival) < VERDICT_LEVEL
        )

    return Contest(leader, tuple(place for place, rival in enumerate(samples) if place != leader and not beaten(rival)))


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    """The mean of the middle half, over the last axis."""
    quarter = scores.shape[-1] // 4
    return np.sort(scores)[..., quarter : scores.shape[-1] - quarter].mean(-1)


def improvement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The chance that a seed of `first` beats a seed of `second`, with half for a tie. Over the last axis."""
    return (np.sign(first[..., :, None] - second[..., None, :]).mean((-2, -1)) + 1) / 2


def profile(scores: Sequence[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """The share of runs above each threshold, with each task's scores weighing the same."""
    return np.mean([(task[:, None] > thresholds).mean(0) for task in scores], axis=0)


def bootstrap(statistic: Callable[[list[np.ndarray]], np.ndarray], strata: Sequence[np.ndarray]) -> Interval | None:
    """A 95% percentile interval, drawing seeds anew within each stratum. The same data gives the same one."""
    if min(map(len, strata)) < 2:
        return None
    random = np.random.default_rng(0)
    values = [
        statistic([random.choice(stratum, (100, len(stratum))) for stratum in strata]) for _ in range(_RESAMPLES // 100)
    ]
    low, high = np.quantile(np.concatenate(values), [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
