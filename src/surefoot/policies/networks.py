"""Networks as functions of named arrays."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from surefoot.policies.spaces import Array, Namespace, Spaces

Weights = Mapping[str, Array]


class Backend(NamedTuple):
    """An array library, and the two operations that learning replaces with faster ones."""

    xp: Namespace
    matmul: Callable[[Array, Array], Array]
    relu: Callable[[Array], Array]


def plain(xp: Namespace) -> Backend:
    zero = xp.asarray(0, dtype=xp.float32)
    return Backend(xp, xp.matmul, lambda values: xp.maximum(values, zero))


NUMPY = plain(np)


def encode(xp: Namespace, spaces: Spaces, weights: Weights, rows: Array) -> Array:
    """A network's input: the measured values, normalised if `weights` say how, then one-hot categories."""
    measured = rows if spaces.measured == spaces.width else rows[..., : spaces.measured]
    if "normaliser.mean" in weights:
        limit = weights["normaliser.clip"]
        measured = (measured - weights["normaliser.mean"]) * weights["normaliser.scale"]
        measured = xp.minimum(xp.maximum(measured, -limit), limit)
    if spaces.features == spaces.measured:
        return measured
    columns, values = spaces.one_hot
    lit = xp.astype(xp.take(rows, xp.asarray(columns), axis=rows.ndim - 1) == xp.asarray(values), xp.float32)
    return xp.concat([measured, lit], axis=-1) if spaces.measured else lit


def mlp(backend: Backend, activation: str, weights: Weights, values: Array) -> Array:
    """Layers `hidden0`, `hidden1`, ... and `output`. A hidden layer that has a gain has LayerNorm."""
    activate = backend.relu if activation == "relu" else backend.xp.tanh
    index = 0
    while (weight := weights.get(f"hidden{index}.weight")) is not None:
        # The first and last products are small, so they keep full precision.
        values = backend.matmul(values, weight) if index else values @ weight
        values = values + weights[f"hidden{index}.bias"]
        if (gain := weights.get(f"hidden{index}.gain")) is not None:
            values = standardise(backend.xp, values) * gain + weights[f"hidden{index}.shift"]
        values = activate(values)
        index += 1
    return values @ weights["output.weight"] + weights["output.bias"]


def outcome_values(backend: Backend, activation: str, weights: Weights, outcomes: Array, inputs: Array = None) -> Array:
    """[batch, feature] to [batch]. The first two features are the reward, and the most that can follow it."""
    share = 0.5 + 0.5 * backend.xp.tanh(mlp(backend, activation, weights, outcomes if inputs is None else inputs)[:, 0])
    return outcomes[:, 0] + outcomes[:, 1] * share


def standardise(xp: Namespace, values: Array) -> Array:
    centred = values - xp.mean(values, axis=-1, keepdims=True)
    return centred * (1 / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5))
