"""The returns that the presets must reach: the final policy over 100 episodes, averaged over seeds 0 to 2."""

from statistics import fmean

import pytest

import surefoot


@pytest.mark.long
@pytest.mark.parametrize(
    ("algorithm", "env", "preset", "steps", "target"),
    [
        ("ppo", "CartPole-v1", "default", "100k", 475),
        ("sac", "CartPole-v1", "default", "100k", 475),
        ("vpg", "CartPole-v1", "default", "300k", 400),
        ("sac", "Pendulum-v1", "default", "20k", -200),
        ("td3", "Pendulum-v1", "default", "20k", -200),
        ("ddpg", "Pendulum-v1", "default", "20k", -200),
        ("sac", "HalfCheetah-v5", "hassan", "100k", 4000),
    ],
)
def test_return(algorithm, env, preset, steps, target):
    runs = [surefoot.train(algorithm, env, steps=steps, seed=seed, preset=preset, progress=False) for seed in range(3)]
    returns = [surefoot.evaluate(run, episodes=100).mean for run in runs]
    print(f"{algorithm} on {env}: {fmean(returns):.1f}, the mean of {[round(value, 1) for value in returns]}")
    assert fmean(returns) > target
