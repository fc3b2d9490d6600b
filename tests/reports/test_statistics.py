from math import sqrt

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from surefoot.reports import metrics, statistics
from surefoot.reports.logs import RunLog, curve


def array(*values):
    return np.array(values, float)


def test_welch_by_hand():
    # Both variances are 2, so t = 4 / sqrt(2) on 2 degrees of freedom, where p = 1 - t / sqrt(2 + t^2).
    assert statistics.welch(array(1, 3), array(5, 7)) == approx(1 - sqrt(8) / sqrt(10))
    assert statistics.welch(array(1, 1, 1), array(0, 0, 0)) == 0
    assert statistics.welch(array(0.1, 0.1, 0.1), array(0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1)) == 1


@given(st.integers(0, 999), st.integers(2, 9), st.integers(2, 9))
def test_welch_agrees_with_scipy(seed, count, other_count):
    random = np.random.default_rng(seed)
    first, second = random.normal(1, 3, count), random.normal(0, 1, other_count)
    assert statistics.welch(first, second) == approx(scipy.stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_the_rest_by_hand():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6]) == approx([0.09, 0.04, 0.09, 0.6])
    assert statistics.holm([0.01, 0.2], family=10) == approx([0.1, 1])
    assert statistics.mean_interval(array(1, 2, 3)) == approx((2 - 4.3027 / sqrt(3), 2 + 4.3027 / sqrt(3)), abs=1e-4)
    assert statistics.interquartile_mean(array(100, 3, 2, -50, 5, 4, 1, 6)) == 3.5
    assert statistics.improvement(array(1, 2, 3), array(2, 0)) == approx(4.5 / 6)
    assert statistics.profile([array(0, 1), array(1, 1, 1, 0.6)], array(0.5, 0.8)) == approx([0.75, 0.625])
    assert statistics.seeds_needed(array(0, 1, 2), array(1, 2, 3)) == 18  # the textbook's 17, at our stricter level
    assert statistics.seeds_needed(array(0, 1, 2), array(0, 1, 2)) is None


def test_the_bootstrap_stays_within_strata():
    def mean(strata):
        return np.concatenate(strata, axis=-1).mean(-1)

    assert statistics.bootstrap(mean, [array(0, 0, 0), array(2, 2, 2)]) == (1, 1)
    assert statistics.bootstrap(mean, [array(0, 2), array(4, 4)]) == (2, 3)


def winners(samples):
    """For [trial, algorithm, seed], by the rule of `contest`: the winner's place, or -1."""
    leader = samples.mean(-1).argmax(-1)
    p = statistics.welch(samples[np.arange(len(samples)), leader][:, None], samples)
    found = np.where((p < statistics.VERDICT_LEVEL).sum(-1) == samples.shape[1] - 1, leader, -1)
    for trial, winner in zip(samples[:300], found, strict=False):
        result = statistics.contest(list(trial))
        assert winner == (-1 if result.unbeaten else result.leader)
    return found


@pytest.mark.parametrize("algorithms", [2, 3, 5])
@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize(("gap", "noise"), [(0, 1), (1, 0.2), (1, 0.03)])
def test_identical_algorithms_seldom_get_a_winner(algorithms, seeds, gap, noise):
    random, shape = np.random.default_rng(0), (60_000, algorithms, seeds)
    assert (winners(gap * (random.random(shape) < 0.5) + noise * random.normal(size=shape)) >= 0).mean() <= 0.05


@pytest.mark.parametrize("algorithms", [2, 3, 5])
def test_a_lead_of_three_deviations_is_found_with_five_seeds(algorithms):
    samples = np.random.default_rng(0).normal(size=(20_000, algorithms, 5))
    samples[:, 1] += 3
    assert (winners(samples) == 1).mean() >= 0.9


def variant(*runs):
    steps = 10 * np.arange(1, len(runs[0]) + 1)
    return metrics.Variant("eval", [RunLog(None, "", "", curves={"eval": curve(steps, run)}) for run in runs])


def test_curve_metrics_by_hand():
    both = variant([0, 20, 0, 4, 8, 10, 12, 8, 10, 10], [0, 4, 0, 4, 8, 10, 10, 10, 8, 12])
    assert (both.peak, both.converged) == (12, 10)
    assert both.convergence_step(floor=0) == 60  # the spike at step 20 does not hold
    assert both.stability(floor=0) == approx(sqrt(2))
    assert [both.steps_to(threshold) for threshold in (4, 11, 13)] == [40, np.inf, np.inf]
    assert both.convergence_step(floor=10) is None


def test_smoothing_is_centred_and_unbiased_at_the_ends():
    assert metrics.smooth(array(0, 3, 6, 0), 3) == approx([1.5, 3, 3, 3])
    assert metrics.smooth(array(2, 4), 11) == approx([3, 3])


def test_uneven_curves_meet_only_where_all_have_data():
    aligned = metrics.align([curve([10, 20, 30, 40], [1, 2, 3, 4]), curve([15, 35], [0, 20])])
    assert (aligned.steps.tolist(), aligned.values.tolist(), aligned.interpolated) == (
        [15, 35],
        [[1.5, 3.5], [0, 20]],
        True,
    )
