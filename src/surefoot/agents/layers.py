"""The networks' first weights, and the operations that JAX runs them with."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from surefoot.agents.settings import OnPolicySettings, Settings
from surefoot.policies.networks import Backend
from surefoot.policies.spaces import Array
from surefoot.policies.transformer import SIDES

# The encoders' first layer starts with steep kinks spread over its inputs' range, since a cell's difference counts.
_ENCODER, _ENCODER_GAIN = 32, 12


def init_mlp(
    settings: Settings,
    random: np.random.Generator,
    inputs: int,
    outputs: int,
    output_gain: float,
    layer_norm: bool = False,
) -> dict[str, Array]:
    weights = {}
    for index, shape in enumerate(pairwise([inputs, *settings.hidden, outputs])):
        last = index == len(settings.hidden)
        name = "output" if last else f"hidden{index}"
        if settings.orthogonal_init:
            weights[f"{name}.weight"] = _orthogonal(random, shape) * (output_gain if last else settings.hidden_gain)
            weights[f"{name}.bias"] = np.zeros(shape[1])
        else:
            bound = shape[0] ** -0.5
            weights[f"{name}.weight"] = random.uniform(-bound, bound, shape)
            weights[f"{name}.bias"] = random.uniform(-bound, bound, shape[1])
        if layer_norm and not last:
            weights[f"{name}.gain"], weights[f"{name}.shift"] = np.ones(shape[1]), np.zeros(shape[1])
    return {name: array.astype(np.float32, order="C") for name, array in weights.items()}


def init_transformer(settings: OnPolicySettings, random: np.random.Generator, inputs: list[int]) -> dict[str, Array]:
    """`inputs` are the widths of a token of each side."""
    width, weights = settings.token_width, {}

    def dense(name: str, inputs: int, outputs: int, gain: float = 1) -> None:
        weights[f"{name}.weight"], weights[f"{name}.bias"] = (
            _orthogonal(random, (inputs, outputs)) * gain,
            np.zeros(outputs),
        )

    for side, given in zip(SIDES, inputs, strict=True):
        dense(f"{side}.encoder.in", given, _ENCODER, _ENCODER_GAIN)
        weights[f"{side}.encoder.in.bias"] = -np.einsum(
            "ij,ij->j", random.uniform(0, 0.6, (given, _ENCODER)), weights[f"{side}.encoder.in.weight"]
        )
        dense(f"{side}.encoder.out", _ENCODER, width)
        dense(f"{side}.pointer", width, width, (0.1 / width) ** 0.25)
        for block, kind in product(range(settings.blocks), ("self", "cross")):
            name = f"{side}.{block}.{kind}"
            for part in ("query", "key", "value"):
                dense(f"{name}.{part}", width, width)
                weights[f"{name}.{part}.bias"] = np.zeros((settings.heads, width // settings.heads))
            dense(f"{name}.merge", width, width, 0.5)
            dense(f"{name}.feed.in", width, 2 * width, settings.hidden_gain)
            dense(f"{name}.feed.out", 2 * width, width, 0.5)
            for norm in ("mixed", "fed"):
                weights[f"{name}.{norm}.gain"], weights[f"{name}.{norm}.shift"] = np.ones(width), np.zeros(width)
    return {name: array.astype(np.float32, order="C") for name, array in weights.items()}


def _orthogonal(random: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    basis, triangle = np.linalg.qr(random.standard_normal((max(shape), min(shape))))
    basis = basis * np.sign(np.diag(triangle))
    return basis if shape[0] >= shape[1] else basis.T


def shuffled(key: Array, total: int, size: int, passes: int) -> Array:
    """[minibatch, size]: indices below `total`, in a new order for each pass. What is left over sits a pass out."""
    order = jax.vmap(lambda key: jax.random.permutation(key, total)[: total // size * size])(
        jax.random.split(key, passes)
    )
    return order.reshape(-1, size)


def backend(precision: str) -> Backend:
    return Backend(jnp, _bfloat16_matmul if precision == "bfloat16" else jnp.matmul, _relu)


def elementwise(function: Callable[..., Any], *arrays: Array) -> Any:
    """`function` on arrays of one shape, flattened and fenced off.

    XLA's CPU compiler vectorises only the last axis, and an action's few values are too short for that.
    """
    flat = function(*jax.lax.optimization_barrier([array.ravel() for array in arrays]))
    return jax.tree.map(lambda result: result.reshape(arrays[0].shape), jax.lax.optimization_barrier(flat))


class Joined(NamedTuple):
    """A network's input in two parts side by side, so that a gradient through one costs nothing for the other."""

    left: Array
    right: Array

    def __matmul__(self, weight: Array) -> Array:
        return _joined_matmul(self.left, self.right, weight)


@jax.custom_vjp
def _joined_matmul(left: Array, right: Array, weight: Array) -> Array:
    return jnp.concat([left, right], axis=-1) @ weight


def _joined_backward(inputs: tuple[Array, Array, Array], gradient: Array) -> tuple[Array, Array, Array]:
    left, right, weight = inputs
    upper, lower = jnp.split(weight, [left.shape[-1]])
    return gradient @ upper.T, gradient @ lower.T, jnp.concat([left, right], axis=-1).T @ gradient


_joined_matmul.defvjp(lambda *inputs: (_joined_matmul(*inputs), inputs), _joined_backward)


@jax.custom_jvp
def _relu(values: Array) -> Array:
    return jnp.maximum(values, 0)


# Read off the output, which the next layer keeps anyway, so the input need not be stored.
_relu.defjvps(lambda tangent, output, values: jnp.where(output > 0, tangent, 0))


def _product(subscripts: str, left: Array, right: Array) -> Array:
    left, right = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    return jnp.einsum(subscripts, left, right, preferred_element_type=jnp.float32)


@jax.custom_vjp
def _bfloat16_matmul(values: Array, weight: Array) -> Array:
    """[batch, in] by [in, out]. This product and both of its gradient's take bfloat16 and sum in float32."""
    return _product("bi,io->bo", values, weight)


def _bfloat16_backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    values, weight = inputs
    return _product("bo,io->bi", gradient, weight), _product("bi,bo->io", values, gradient)


_bfloat16_matmul.defvjp(lambda *inputs: (_bfloat16_matmul(*inputs), inputs), _bfloat16_backward)
