"""A trained policy, and its file."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from surefoot.errors import BadInput
from surefoot.files import tensors
from surefoot.policies.actor import Actor
from surefoot.policies.networks import Weights

LAST = "policy.safetensors"
BEST = "best.safetensors"


@dataclass(frozen=True)
class Origin:
    """Where a policy came from. Acting does not depend on it."""

    algorithm: str
    env: str
    step: int
    env_args: dict[str, Any] = field(default_factory=dict)
    wrappers: tuple[str, ...] = ()
    max_episode_steps: int | None = None
    info_keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Header:
    actor: Actor
    origin: Origin


class Policy:
    """Maps the env's observations to the env's actions, in float32, with NumPy alone."""

    def __init__(self, actor: Actor, weights: Weights, origin: Origin) -> None:
        self.actor, self.weights, self.origin = actor, weights, origin
        self.seed(None)

    def seed(self, seed: int | None) -> None:
        """Make the actions drawn from now on repeatable."""
        self._random = np.random.default_rng(seed)

    def act(self, observation: Any, action_mask: Any = None, deterministic: bool = True) -> Any:
        """The action for one observation, or an array of actions for a batch."""
        spaces = self.actor.spaces
        single = spaces.is_single(observation)
        rows = spaces.flatten(observation, action_mask, single=single)
        if name := spaces.first_not_finite(rows):
            raise BadInput(f"{name} is not a finite number.")
        if action_mask is not None and not spaces.allows_an_action(rows):
            raise BadInput("The action mask allows no action.")
        actions = self.actor.act(self.weights, rows, self._random, deterministic)
        return actions[0] if single else actions

    def save(self, path: str | os.PathLike[str]) -> None:
        tensors.write(Path(path), self.weights, _Header(self.actor, self.origin))


def locate(path: str | os.PathLike[str], best: bool = False) -> Path:
    """The policy file that `path` is, or the last or best one in the run folder that it is."""
    path = Path(path)
    if not path.exists():
        raise BadInput(f"There is no run folder or policy file at {path}.")
    if not path.is_dir():
        return path
    file = path / (BEST if best else LAST)
    if not file.exists():
        cause = "has not been evaluated" if best else "has not reached its first checkpoint"
        raise BadInput(f"{path} holds no {file.name}: it is not a run folder, or the run {cause}.")
    return file


def load(path: str | os.PathLike[str], best: bool = False) -> Policy:
    """The policy in a policy file, or the last policy of a run folder (with `best`, its best)."""
    weights, header = tensors.read(_Header, locate(path, best))
    return Policy(header.actor, weights, header.origin)
