"""The packing policies by name, and `auto`, which takes the best of them for the bin and boxes at hand."""

import os
from pathlib import Path

import numpy as np

from surefoot.errors import unknown
from surefoot.packing.boxes import Limits
from surefoot.packing.decisions import MOST_AHEAD, USUAL_EFFORT, Budget, Choice, PackingPolicy, Sight
from surefoot.packing.geometry.pile import Frame, Pile
from surefoot.packing.items import sides_of, volume_of
from surefoot.packing.learned import stored
from surefoot.packing.learned.beam import MOST_BUFFERED
from surefoot.packing.rules import RULES, SNUG
from surefoot.packing.units import SCALE, Size

NAMES = ("auto", *RULES, *stored.SHIPPED)

_GRID = Frame(10 * SCALE, 10 * SCALE, 10 * SCALE, grain=SCALE)
_ALIKE = 1.03  # the most that the sides of boxes of one size differ by, as they are measured
# What the scorer for any bin was trained on.
_MOST_IN_A_BIN, _MOST_IN_A_LAYER, _LAYERS, _MOST_ASPECT = 250, 50, (2, 20), 3


class Auto:
    effort = USUAL_EFFORT

    def choose(self, pile: Pile, sight: Sight, budget: Budget) -> Choice | None:
        sides = sides_of(sight.known)
        sides[:, :2].sort()
        if (sides.max(axis=0) <= _ALIKE * sides.min(axis=0)).all():
            return SNUG.choose(pile, sight, budget)
        scorer = scorer_for(pile.frame, sides) if len(sight.buffer) <= MOST_BUFFERED else None
        may_fit = sight.ends and volume_of(sight.visible).sum() < pile.frame.volume and len(sight.visible) <= MOST_AHEAD
        if not scorer or may_fit:
            # A scorer builds for the fullest bin. If the rest of the order fits anyway, the lowest pile is better.
            choice, fits = SNUG.search(pile, sight, budget, guesses=False)
            if not scorer or fits or len(sight.visible) == 1:
                return choice
        return stored.shipped(scorer).choose(pile, sight, budget)


def scorer_for(frame: Frame, sides: np.ndarray) -> str | None:
    """The shipped scorer that was trained on such a bin and boxes, if any was."""
    if frame == _GRID and not (sides % SCALE).any() and sides.max() <= 5 * SCALE:
        return "rs64" if sides.min() > SCALE else "rs125"
    in_a_layer = frame.length * frame.width / np.mean(sides[:, 0] * sides[:, 1])
    layers, aspect = frame.height / sides[:, 2].mean(), max(frame.length, frame.width) / min(frame.length, frame.width)
    familiar = in_a_layer <= _MOST_IN_A_LAYER and _LAYERS[0] <= layers <= _LAYERS[1] and aspect <= _MOST_ASPECT
    return "mixed" if familiar and in_a_layer * layers <= _MOST_IN_A_BIN else None


def find(name: str | os.PathLike[str], size: Size, limits: Limits) -> PackingPolicy:
    """The policy of this name, or in this run folder or policy file, once it is known to suit the bin."""
    if name == "auto":
        return Auto()
    if name in RULES:
        return RULES[str(name)]
    path = Path(name).expanduser()
    if name not in stored.SHIPPED and not path.exists() and len(path.parts) == 1 and not path.suffix:
        raise unknown("packing policy", name, NAMES)
    policy = stored.shipped(name) if name in stored.SHIPPED else stored.read(path)
    policy.task.check_bin(f"The policy {name}", size, limits)
    return policy


def warm_up(policy: PackingPolicy, pile: Pile, sight: Sight, searches: bool) -> None:
    """Take every path that the policy can, which loads or compiles it."""
    scorers = [stored.shipped(name) for name in ("rs64", "rs125", "mixed")] if isinstance(policy, Auto) else []
    for part in (policy, *scorers):
        if choice := part.choose(pile, sight, Budget(8 * searches)):
            Pile(pile.frame).put(sight.buffer[0], choice.option)
