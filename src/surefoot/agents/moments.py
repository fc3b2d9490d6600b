"""Running means and variances, and the observation normaliser made of them."""

import jax.numpy as jnp
import numpy as np

from surefoot.agents.interface import Tree
from surefoot.agents.settings import Settings
from surefoot.policies.spaces import Array, Spaces


def empty(shape: tuple[int, ...]) -> Tree:
    return {"count": np.int32(0), "mean": np.zeros(shape, np.float32), "variance": np.ones(shape, np.float32)}


def absorb(moments: Tree, values: Array) -> Tree:
    """Add [time, env, ...] values, by Chan's formula for merging two samples."""
    added = values.shape[0] * values.shape[1]
    count = moments["count"] + added
    share = added / count
    shift = values.mean((0, 1)) - moments["mean"]
    variance = (1 - share) * (moments["variance"] + share * shift**2) + share * values.var((0, 1))
    return {"count": count, "mean": moments["mean"] + share * shift, "variance": variance}


def inverse_deviation(moments: Tree) -> Array:
    return 1 / jnp.sqrt(moments["variance"] + 1e-8)


def init_normaliser(settings: Settings, spaces: Spaces) -> Tree:
    return empty((spaces.measured,)) if settings.normalize_observations and spaces.measured else {}


def update_normaliser(moments: Tree, spaces: Spaces, observations: Array) -> Tree:
    return absorb(moments, observations[..., : spaces.measured]) if moments else {}


def normaliser_weights(state: Tree) -> dict[str, Array]:
    """What `networks.encode` reads."""
    if not (moments := state["normaliser"]):
        return {}
    return {
        "normaliser.mean": moments["mean"],
        "normaliser.scale": inverse_deviation(moments),
        "normaliser.clip": state["numbers"]["observation_clip"],
    }
