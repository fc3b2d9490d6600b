"""Vanilla policy gradient (Williams, 1992), with a learned baseline and generalised advantages."""

import jax.numpy as jnp

from surefoot.agents import on_policy
from surefoot.agents.interface import Agent
from surefoot.agents.on_policy import Samples
from surefoot.agents.settings import OnPolicySettings
from surefoot.policies.spaces import Array, Spaces


def actor_loss(settings: OnPolicySettings, batch: Samples, log_prob: Array) -> Array:
    assert log_prob.shape == batch.advantage.shape
    return -jnp.mean(log_prob * batch.advantage)


def critic_loss(settings: OnPolicySettings, batch: Samples, value: Array) -> Array:
    assert value.shape == batch.target.shape
    return 0.5 * jnp.mean((value - batch.target) ** 2)


def build(structure: OnPolicySettings, spaces: Spaces) -> Agent:
    return on_policy.build(structure, spaces, on_policy.Rules(actor_loss, critic_loss))
