"""Log-probabilities and entropies. The last axis is the action's, and results have one value a row."""

from math import log, pi

import jax
import jax.numpy as jnp

from surefoot.agents.layers import elementwise
from surefoot.policies.heads import Squashed
from surefoot.policies.spaces import Array

_LOG_SQRT_TAU = 0.5 * log(2 * pi)


def _density(noise: Array, log_std: Array) -> Array:
    return -0.5 * noise**2 - log_std - _LOG_SQRT_TAU


def gaussian_log_prob(mean: Array, log_std: Array, action: Array) -> Array:
    return _density((action - mean) * jnp.exp(-log_std), log_std).sum(-1)


def gaussian_entropy(log_std: Array) -> Array:
    return jnp.sum(log_std + 0.5 + _LOG_SQRT_TAU, axis=-1)


@jax.custom_jvp
def _log_tanh_slope(raw: Array) -> Array:
    """log(1 - tanh(raw)^2), in a form that stays finite where tanh rounds to 1."""
    return 2 * (log(2) - jnp.abs(raw) - jnp.log(1 + jnp.exp(-2 * jnp.abs(raw))))


_log_tanh_slope.defjvps(lambda tangent, output, raw: -2 * jnp.tanh(raw) * tangent)


def squashed_sample(outputs: Array, noise: Array) -> tuple[Array, Array]:
    """An action of the `Squashed` head, and its log-probability."""

    def draw(mean: Array, log_std: Array, noise: Array) -> tuple[Array, Array]:
        raw = mean + jnp.exp(log_std) * noise
        return jnp.tanh(raw), _density(noise, log_std) - _log_tanh_slope(raw)

    action, log_prob = elementwise(draw, *Squashed.split(jnp, outputs), noise)
    return action, log_prob.sum(-1)


def select(values: Array, index: Array) -> Array:
    """values[row, index[row]]"""
    assert values.shape[:-1] == index.shape
    return jnp.where(jnp.arange(values.shape[-1]) == index[..., None], values, 0).sum(-1)


def expectation(logits: Array, values: Array) -> Array:
    assert logits.shape == values.shape
    return jnp.sum(jax.nn.softmax(logits) * values, axis=-1)


def categorical_entropy(logits: Array) -> Array:
    """A masked action adds nothing: its probability is exactly 0 and its logit is finite."""
    return -expectation(logits, jax.nn.log_softmax(logits))


def categorical_log_prob(logits: Array, index: Array) -> Array:
    return select(jax.nn.log_softmax(logits), index)
