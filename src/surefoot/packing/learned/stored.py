"""Packing policies in policy files: those that ship, and those that users train."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from surefoot.errors import BadInput
from surefoot.packing.decisions import Budget, Choice, Sight
from surefoot.packing.geometry import features
from surefoot.packing.geometry.pile import Option, Pile
from surefoot.packing.geometry.piles import bench
from surefoot.packing.items import joined
from surefoot.packing.learned.beam import Scorer
from surefoot.packing.learned.tasks import Task
from surefoot.packing.rules import SNUG
from surefoot.policies.policy import Policy, load, locate
from surefoot.registration import OUTCOMES_ENV, SPACES_ENV

SHIPPED = ("rs64", "rs125", "gopt", "mixed")
WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Pointer:
    """A policy that points at a space and a turn, as GOPT does. It does not search."""

    policy: Policy
    task: Task
    effort: int = 0

    def choose(self, pile: Pile, sight: Sight, budget: Budget) -> Choice | None:
        """If no corner of a space will do, a box can still have a place, and `snug` finds it."""
        piles = bench(1, pile)
        for place, item in enumerate(sight.buffer):
            seen, (options,) = piles.spaces(np.zeros(1, int), joined([item]), self.policy.actor.head.outputs // 2)
            if (mask := options["turn"] >= 0).any():
                (action,) = self.policy.act(seen, mask)
                return Choice(place, Option(*options[action].item()))
        return SNUG.choose(pile, sight, Budget(0))


def weights_of(name: str) -> Path:
    return WEIGHTS / f"{name}.safetensors"


@cache
def shipped(name: str) -> Scorer | Pointer:
    return read(weights_of(name))


def read(path: Path) -> Scorer | Pointer:
    file = locate(path).resolve()
    return _read(file, file.stat().st_mtime_ns)


@lru_cache(8)
def _read(file: Path, version: int) -> Scorer | Pointer:
    policy = load(file)
    origin, actor = policy.origin, policy.actor
    if origin.env != SPACES_ENV and (origin.env, actor.network) != (OUTCOMES_ENV, "outcomes"):
        raise BadInput(
            f"{file} is not a packing policy: it is {origin.algorithm} on {origin.env}. `surefoot fit` trains one."
        )
    task = Task(**{name: value for name, value in origin.env_args.items() if name != "places"})
    if origin.env == SPACES_ENV:
        return Pointer(policy, task)
    if actor.spaces.measured != actor.head.outputs * features.WIDTH:
        raise BadInput(f"{file} reads other features of a pile than this version of Surefoot computes.")
    return Scorer(policy, task)
