"""Every formula against numbers worked by hand."""

from math import log, pi, tanh

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from surefoot.agents import (
    distributions,
    layers,
    moments,
    off_policy,
    on_policy,
    optimiser,
    ppo,
    returns,
    sac,
    td3,
    vpg,
)
from surefoot.agents.interface import Transitions
from surefoot.agents.replay import Batch
from surefoot.agents.settings import OnPolicySettings, PPOSettings, SACSettings, Settings, TD3Settings
from surefoot.policies.actor import Actor
from surefoot.policies.heads import MASKED
from surefoot.policies.spaces import Actions, Field, Spaces

CONTINUOUS = Spaces((Field((), (1,)),), Actions((1,), "float32", (-1.0,), (1.0,)))
DISCRETE = Spaces((Field((), (1,)),), Actions((), "int64", sizes=(3,), starts=(0,)))


def column(*values):
    return jnp.array(values)[:, None]


def linear(weight, bias):
    return {"output.weight": jnp.array(weight, jnp.float32), "output.bias": jnp.array(bias, jnp.float32)}


def networks(spaces, head):
    return off_policy.Networks(Actor(spaces, head), layers.backend("float32"), {})


@pytest.mark.parametrize(
    ("terminated", "truncated", "expected"),
    [
        # The errors are 1 + 0.5 * 4 - 2 = 1, 2 + 0.5 * 6 - 4 = 1 and 3 + 0.5 * 8 - 2 = 5; gamma * lambda is 0.25.
        (False, False, [1 + 0.25 * 2.25, 1 + 0.25 * 5, 5]),
        (False, True, [1.25, 1, 5]),  # bootstraps from 6, and takes nothing from the next episode
        (True, False, [0.5, -2, 5]),
        (True, True, [0.5, -2, 5]),
    ],
)
def test_advantages_need_two_masks(terminated, truncated, expected):
    flags = column(False, terminated, False), column(False, truncated, False)
    result = returns.advantages(column(1.0, 2, 3), column(2.0, 4, 2), column(4.0, 6, 8), *flags, 0.5, 0.5)
    assert result.ravel().tolist() == approx(expected)


def test_running_returns_restart_with_each_episode():
    totals, so_far = returns.running_returns(jnp.array([4.0]), column(1.0, 2, 3), column(False, True, False), 0.5)
    assert (totals.ravel().tolist(), so_far.tolist()) == ([3, 3.5, 3], [3])


def test_gaussian():
    log_std = jnp.log(jnp.array([2.0, 1]))
    expected = -0.5 * (1 + 0.25) - log(2) - log(2 * pi)
    assert distributions.gaussian_log_prob(jnp.array([[1.0, 0]]), log_std, jnp.array([[3, 0.5]]))[0] == approx(expected)
    assert distributions.gaussian_entropy(log_std) == approx(log(2) + 1 + log(2 * pi))


def test_squashed_gaussian_and_its_gradient():
    def log_prob(mean):
        return distributions.squashed_sample(jnp.array([[mean, log(0.5)]]), jnp.array([[1.0]]))[1][0]

    assert log_prob(0.3) == approx(-0.5 - log(0.5) - 0.5 * log(2 * pi) - log(1 - tanh(0.8) ** 2), abs=1e-6)
    assert jax.grad(log_prob)(0.3) == approx(2 * tanh(0.8))
    # Where tanh rounds to 1, a log-probability taken from the action would be infinite.
    assert log_prob(29.5) == approx(-0.5 - log(0.5) - 0.5 * log(2 * pi) + 60 - log(4))


def test_masked_actions_have_no_probability_entropy_or_gradient():
    logits = jnp.array([[log(3), MASKED, 0]])
    assert distributions.categorical_log_prob(logits, jnp.array([0.0]))[0] == approx(log(0.75))
    assert distributions.categorical_entropy(logits)[0] == approx(-0.75 * log(0.75) - 0.25 * log(0.25))
    gradient = jax.grad(lambda logits: distributions.categorical_entropy(logits)[0])(logits)
    assert gradient[0].tolist() == approx([-0.1875 * log(3), 0, 0.1875 * log(3)], abs=1e-6)


def samples(**given):
    return on_policy.Samples(**dict.fromkeys(on_policy.Samples._fields) | {k: jnp.array(v) for k, v in given.items()})


def test_ppo_clips_only_moves_that_would_gain():
    batch = samples(log_prob=[0.0] * 4, advantage=[1.0, 1, -1, -1])
    loss = ppo.actor_loss(PPOSettings(), batch, jnp.log(jnp.array([1.5, 0.5, 1.5, 0.5])))
    assert loss == approx(-(1.2 + 0.5 - 1.5 - 0.8) / 4)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, (0 + 4) / 4), ({"clip_value": True}, (0.64 + 4) / 4), ({"clip_value": True, "value_clip": 0.5}, 4.25 / 4)],
)
def test_ppo_value_clip(options, expected):
    batch = samples(value=[0.0, 0], target=[1.0, 1])
    assert ppo.critic_loss(PPOSettings(**options), batch, jnp.array([1.0, -1])) == approx(expected)


def test_vpg_losses():
    batch = samples(advantage=[2.0, -1], target=[1.0, 3])
    assert vpg.actor_loss(None, batch, jnp.array([-1.0, -4])) == approx(-1)
    assert vpg.critic_loss(None, batch, jnp.array([2.0, 0])) == approx(2.5)


def test_a_column_of_values_is_refused_not_broadcast():
    with pytest.raises(AssertionError):
        vpg.critic_loss(None, samples(target=[1.0, 3]), column(2.0, 0))


CRITICS = {"0": linear([[1], [2]], [0]), "1": linear([[1], [-1]], [1])}  # s + 2a, and s - a + 1


def test_critic_loss():
    batch = Batch(column(1.0, 0), column(0.5, 1), jnp.array([1.0, 1]), jnp.array([0.5, 0]), None)
    loss, metrics = off_policy.critic_loss(CRITICS, networks(CONTINUOUS, "squashed"), batch, jnp.array([4.0, 9]))
    assert loss == approx((1 + 1) / 2 + (2.25 + 1) / 2)  # targets 3 and 1, against (2, 2) and (1.5, 0)
    assert metrics["q_value"] == approx(5.5 / 4)


def test_td3_smooths_clips_and_takes_the_lower_critic():
    arguments = networks(CONTINUOUS, "deterministic"), linear([[0]], [np.arctanh(0.7)]), CRITICS, column(1.0, 1, 1)
    values = td3.next_value(TD3Settings(), *arguments, column(0.5, -9, 9))  # actions 0.8, 0.2 and 1
    assert values.tolist() == approx([1.2, 1.4, 1], abs=1e-6)
    assert td3.actor_loss(arguments[1], TD3Settings(), arguments[0], *arguments[2:], None)[0] == approx(-2.4)


def test_sac_value_and_losses():
    nets, actor = networks(CONTINUOUS, "squashed"), linear([[0, 0]], [0, 0]) | {"log_alpha": jnp.log(0.5)}
    entropy = 0.5 * log(2 * pi)  # minus the log-probability of the mean
    assert sac.next_value(SACSettings(), nets, actor, CRITICS, column(1.0), column(0.0))[0] == approx(1 + 0.5 * entropy)
    arguments = nets, CRITICS, column(1.0), column(0.0)
    assert sac.actor_loss(actor, SACSettings(alpha=2.0), *arguments)[0] == approx(-1 - 2 * entropy)
    gradient, _ = jax.grad(sac.actor_loss, has_aux=True)(actor, SACSettings(), *arguments)
    assert gradient["log_alpha"] == approx(entropy + 1)


@pytest.mark.parametrize(("cautious", "value"), [(True, 1.5), (False, 2)])
def test_sacs_actor_climbs_the_lower_critic_or_the_first(cautious, value):
    settings, actor = SACSettings(alpha=0.0, cautious_actor=cautious), linear([[0, 0]], [np.arctanh(0.5), 0])
    loss, _ = sac.actor_loss(actor, settings, networks(CONTINUOUS, "squashed"), CRITICS, column(1.0), column(0.0))
    assert loss == approx(-value)


@pytest.mark.parametrize(("early", "left", "target"), [(1.0, 1, 0), (1.0, 0.25, -0.75), (1.0, 0, -1), (None, 1, -1)])
def test_early_entropy_falls_to_the_target(early, left, target):
    assert sac.schedule(SACSettings(early_entropy=early), left).target_entropy == approx(target)


def test_discrete_expectations_leave_out_masked_actions():
    nets, actor = networks(DISCRETE, "categorical"), linear([[0, 0, 0]], [log(3), 0, 0]) | {"log_alpha": 0.0}
    critics = {"0": linear([[0, 0, 0]], [4, 100, 8]), "1": linear([[0, 0, 0]], [5, 100, 0])}
    observation = jnp.array([[0.0, 1, 0, 1]])
    entropy = -0.75 * log(0.75) - 0.25 * log(0.25)
    assert td3.next_value(TD3Settings(), nets, actor, critics, observation, None)[0] == approx(3)
    assert sac.next_value(SACSettings(), nets, actor, critics, observation, None)[0] == approx(3)
    assert sac.next_value(SACSettings(alpha=2.0), nets, actor, critics, observation, None)[0] == approx(3 + 2 * entropy)
    assert td3.actor_loss(actor, TD3Settings(), nets, critics, observation, None)[0] == approx(0.75 - 0.05 * entropy)
    gradient, _ = jax.grad(sac.actor_loss, has_aux=True)(actor, SACSettings(), nets, critics, observation, None)
    assert gradient["log_alpha"] == approx(entropy - 0.7 * log(2))


def test_adam():
    state = optimiser.trainee({"w": np.float32(1)})
    state = optimiser.adam(state, {"w": 2.0}, 0.1, 0.5)
    assert state["weights"]["w"] == approx(1 - 0.1 * 2 / 2.5, abs=1e-5)
    state = optimiser.adam(state, {"w": -1.0}, 0.1, 0.5)
    mean, square = (0.18 - 0.1) / 0.19, (0.003996 + 0.001) / 0.001999
    assert state["weights"]["w"] == approx(0.92 - 0.1 * mean / (square**0.5 + 0.5), abs=1e-5)


def test_clipping_bounds_the_norm_and_keeps_the_direction():
    gradient = {"a": jnp.array([3.0]), "b": jnp.array([4.0])}
    assert [leaf[0] for leaf in optimiser.clip_norm(gradient, 1.0).values()] == approx([0.6, 0.8])
    assert [leaf[0] for leaf in optimiser.clip_norm(gradient, 9.0).values()] == [3, 4]


def test_rates_anneal_from_the_start_of_a_period():
    settings = OnPolicySettings(
        rollout_steps=100, learning_rate=1.0, critic_learning_rate=2.0, anneal_learning_rate=True
    )
    assert optimiser.rates(settings, 100, 400) == approx((1, 2))
    assert optimiser.rates(settings, 400, 400) == approx((0.25, 0.5))


@given(st.integers(0, 99), st.integers(1, 11))
def test_running_moments_equal_those_of_all_the_data(seed, split):
    data = np.random.default_rng(seed).normal(50, 3, (12, 2, 3)).astype(np.float32)
    merged = moments.absorb(moments.absorb(moments.empty((3,)), data[:split]), data[split:])
    assert merged["mean"] == approx(data.mean((0, 1)), rel=1e-5)
    assert merged["variance"] == approx(data.var((0, 1)), rel=1e-3)


def test_rewards_are_scaled_by_the_deviation_of_returns_and_then_clipped():
    flags = column(False, False)
    rollout = Transitions(None, None, column(2.0, 5), None, flags, flags)  # returns 2 and 6, deviation 2
    scaler = {"so_far": jnp.zeros(1), "moments": moments.empty(())}
    settings = OnPolicySettings(gamma=0.5, normalize_rewards=True, reward_clip=2.0)
    assert on_policy.scale_rewards(settings, scaler, rollout)[1].ravel().tolist() == approx([1, 2])


def test_orthogonal_layers_have_their_gains():
    weights = layers.init_mlp(Settings(orthogonal_init=True, hidden=(8,)), np.random.default_rng(0), 3, 2, 0.01)
    assert weights["hidden0.weight"] @ weights["hidden0.weight"].T == approx(2 * np.eye(3), abs=1e-6)
    assert weights["output.weight"].T @ weights["output.weight"] == approx(1e-4 * np.eye(2), abs=1e-9)


@pytest.mark.parametrize(
    ("product", "least", "most"),
    [(lambda x, w: layers.Joined(x[:, :3], x[:, 3:]) @ w, 0, 1e-5), (layers.backend("bfloat16").matmul, 1e-4, 0.3)],
)
def test_special_products_have_the_plain_gradient(product, least, most):
    x, w = (
        np.random.default_rng(seed).standard_normal(shape, np.float32) for seed, shape in enumerate([(4, 5), (5, 6)])
    )
    ours, plain = (jax.grad(lambda x, w, f=f: jnp.sin(f(x, w)).sum(), (0, 1))(x, w) for f in (product, jnp.matmul))
    for left, right in zip(ours, plain, strict=True):
        assert left.dtype == np.float32
        assert least <= abs(left - right).max() < most


def test_each_update_draws_fresh_standard_normal_noise():
    key = np.uint32([1, 2])
    (bits, noise), (other_bits, other) = (off_policy._randomness(key, np.uint32(n), 4096, 3) for n in (0, 1))
    assert (noise.mean(), noise.std(), (noise > 2).mean()) == approx((0, 1, 1 - 0.97725), abs=0.015)
    assert abs(np.corrcoef(noise.ravel(), other.ravel())[0, 1]) < 0.03
    assert not np.any(bits == other_bits)
    assert 5 < float(jnp.abs(off_policy._normal(np.uint32([0, 2**32 - 1]))).max()) < 6


@pytest.mark.parametrize(("output", "pull"), [(2.0, 0), (30.0, 55), (-30.0, -55)])
def test_only_a_saturated_actor_is_pulled_back(output, pull):
    nets, flat = networks(CONTINUOUS, "deterministic"), {"0": linear([[0], [0]], [0])}
    actor, settings = linear([[0]], [output]), TD3Settings(saturation_penalty=1.0)
    gradient, _ = jax.grad(td3.actor_loss, has_aux=True)(actor, settings, nets, flat, column(1.0), None)
    assert gradient["output.bias"].item() == approx(pull)
