"""Sums of rewards along time. Every array is [time, env]."""

import jax
import jax.numpy as jnp

from surefoot.policies.spaces import Array


def advantages(
    reward: Array, value: Array, next_value: Array, terminated: Array, truncated: Array, gamma: Array, decay: Array
) -> Array:
    """Generalised advantage estimation. Only termination stops bootstrapping; either ending stops the sum."""
    assert reward.shape == value.shape == next_value.shape == terminated.shape == truncated.shape
    errors = reward + gamma * jnp.where(terminated, 0, next_value) - value
    carried = jnp.where(terminated | truncated, 0, gamma * decay)

    def earlier(later: Array, row: tuple[Array, Array]) -> tuple[Array, Array]:
        total = row[0] + row[1] * later
        return total, total

    return jax.lax.scan(earlier, jnp.zeros_like(errors[0]), (errors, carried), reverse=True)[1]


def running_returns(so_far: Array, reward: Array, ended: Array, gamma: Array) -> tuple[Array, Array]:
    """The discounted sums of each episode's rewards up to each step, and what to pass as `so_far` next."""

    def later(before: Array, row: tuple[Array, Array]) -> tuple[Array, Array]:
        total = gamma * before + row[0]
        return jnp.where(row[1], 0, total), total

    so_far, totals = jax.lax.scan(later, so_far, (reward, ended))
    return totals, so_far
