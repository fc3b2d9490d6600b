"""Tasks that each need one ability, beside a control that must come out differently."""

import numpy as np
import pytest
from support import LEARNERS, ON_POLICY, rows, task, train

import surefoot

pytestmark = pytest.mark.parametrize("algorithm", LEARNERS)
each_kind = pytest.mark.parametrize("discrete", [False, True])
STEPS = 1920


def value(algorithm, name, env_args, out, **settings):
    """The critic's mean value at the end of training."""
    if algorithm == "sac":
        settings = {"initial_alpha": 1e-9, **settings}
    if algorithm in ON_POLICY:
        settings["gae_lambda"] = 0.0
    run = train(algorithm, task(name), STEPS, out, env_args=env_args, log_every=128, **settings)
    return float(rows(run.path / "train.csv")[-1]["value" if algorithm in ON_POLICY else "q_value"])


@each_kind
def test_value(algorithm, discrete):
    for pay in (1, -2):
        assert value(algorithm, "Constant", {"discrete": discrete, "pay": pay}, f"{pay}") == pytest.approx(
            pay, abs=0.05
        )


@each_kind
def test_discount(algorithm, discrete):
    for gamma in (0.9, 0.3):
        found = value(algorithm, "Delayed", {"discrete": discrete}, f"{gamma}", gamma=gamma)
        assert found == pytest.approx((gamma + 1) / 2, abs=0.07)


@each_kind
def test_a_time_limit_bootstraps_and_termination_wins(algorithm, discrete):
    for ending, expected in (("truncated", 2), ("both", 1)):
        found = value(algorithm, "Constant", {"discrete": discrete, "ending": ending}, ending, gamma=0.5)
        assert found == pytest.approx(expected, abs=0.15)


def test_the_switch_that_the_algorithm_has_for_endings(algorithm):
    if algorithm in ON_POLICY:  # the fault that the ablation brings back
        found = value(algorithm, "Constant", {"ending": "truncated"}, "run", gamma=0.5, bootstrap_timeouts=False)
    else:  # entropy, too, ends with the episode
        found = value(algorithm, "Constant", {}, "run", **({"initial_alpha": 50.0} if algorithm == "sac" else {}))
    assert found == pytest.approx(1, abs=0.05)


@each_kind
def test_action_choice(algorithm, discrete):
    def successes(blind):
        run = train(algorithm, task("Choice"), 2 * STEPS, f"{blind}", env_args={"discrete": discrete, "blind": blind})
        return surefoot.evaluate(run, task("Choice"), episodes=40).info["is_success"]

    assert successes(blind=False) == 1
    assert successes(blind=True) < 0.7


def test_masks_hold_in_training_evaluation_and_act(algorithm):
    policy = train(algorithm, task("Masked"), STEPS, eval_every=STEPS // 4, eval_episodes=8).policy
    assert policy.act([1.0], [1, 1, 1]) == 7
    assert policy.act([-1.0], [1, 1, 0]) == 6
    drawn = policy.act(np.ones((500, 1)), np.tile([1, 0, 0], (500, 1)), deterministic=False)
    assert set(drawn) == {5}
    with pytest.raises(PermissionError):
        train(algorithm, task("Masked"), STEPS, "control", env_args={"hide": True})
