"""Gymnasium's spaces in Surefoot's terms."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces as gym

from surefoot.errors import BadInput
from surefoot.policies.spaces import Actions, Field, Spaces

MOST_FEATURES = 100_000
_NO_BOUND = 1e30  # envs write the largest float for a bound that they do not have


def convert(observations: gym.Space[Any], actions: gym.Space[Any]) -> Spaces:
    fields = sorted(_fields(observations, ()), key=lambda field: bool(field.sizes))
    spaces = Spaces(tuple(fields), _actions(actions))
    for kind, size in (("observation", spaces.features), ("action", spaces.actions.mask_width or spaces.actions.width)):
        if not 0 < size <= MOST_FEATURES:
            raise BadInput(f"The {kind} space has {size:,} values or options; it needs from 1 to {MOST_FEATURES:,}.")
    return spaces


def _fields(space: gym.Space[Any], path: tuple[str | int, ...]) -> Iterator[Field]:
    if isinstance(space, gym.Dict | gym.Tuple):
        for key, part in space.items() if isinstance(space, gym.Dict) else enumerate(space):
            yield from _fields(part, (*path, key))
    elif isinstance(space, gym.Box):
        field = Field(path, space.shape)
        if _is_image(space):
            raise BadInput(
                f"{field.name!r} is an image of shape {space.shape}, and images are not supported yet. "
                "Give the env a state vector to observe."
            )
        if prod(space.shape):
            yield field
    elif choices := _choices(space):
        yield Field(path, space.shape or (), *choices)
    else:
        raise BadInput(
            f"{type(space).__name__} observations are not supported. "
            "Use Box, Discrete, MultiDiscrete or MultiBinary, alone or in a Dict or Tuple."
        )


def _is_image(space: gym.Box) -> bool:
    pixels = space.dtype == np.uint8 and len(space.shape) >= 2 and bool(np.all(space.high == 255))
    return pixels or sum(side >= 32 for side in space.shape) >= 2


def _choices(space: gym.Space[Any]) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """The number of options and the first option of each choice in a discrete space."""
    if isinstance(space, gym.Discrete):
        return (int(space.n),), (int(space.start),)
    if isinstance(space, gym.MultiDiscrete):
        return tuple(space.nvec.ravel().tolist()), tuple(space.start.ravel().tolist())
    if isinstance(space, gym.MultiBinary):
        return (2,) * prod(space.shape), (0,) * prod(space.shape)
    return None


def _actions(space: gym.Space[Any]) -> Actions:
    if choices := _choices(space):
        return Actions(space.shape or (), str(space.dtype), sizes=choices[0], starts=choices[1])
    if isinstance(space, gym.Box) and np.issubdtype(space.dtype or float, np.floating):
        low, high = (
            tuple(bound if abs(bound) < _NO_BOUND else None for bound in bounds.ravel().tolist())
            for bounds in (space.low, space.high)
        )
        return Actions(space.shape, str(space.dtype), low, high)
    raise BadInput(
        f"The action space {space} is not supported. Use a Box of floats, Discrete, MultiDiscrete or MultiBinary."
    )
