"""The packing policies by name, and `auto`, which takes the best of them for the bin and boxes at hand."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from surefoot.errors import unknown
from surefoot.packing.boxes import Limits
from surefoot.packing.decisions import MOST_AHEAD, USUAL_EFFORT, Budget, Choice, PackingPolicy, Sight
from surefoot.packing.geometry.layout import Record
from surefoot.packing.geometry.pile import Frame, Pile
from surefoot.packing.items import joined, sides_of, volume_of
from surefoot.packing.learned import stored
from surefoot.packing.learned.beam import MOST_BUFFERED
from surefoot.packing.rules import RULES, SNUG
from surefoot.packing.units import SCALE, Size

NAMES = ("auto", *RULES, *stored.SHIPPED)

_GRID = Frame(10 * SCALE, 10 * SCALE, 10 * SCALE, grain=SCALE)
_LONG_PREVIEW = 20  # boxes; from here on, playing them all out fills more than a beam through the first few
# What the scorer for any bin was trained on.
_MOST_IN_A_BIN, _MOST_IN_A_LAYER, _LAYERS, _MOST_ASPECT = 250, 50, (2, 20), 3


class Auto:
    effort = USUAL_EFFORT

    def choose(self, pile: Pile, sight: Sight, budget: Budget) -> Choice | None:
        if sight.of_one_size and (choice := _in_rows(pile, sight.buffer)):
            return choice
        if sight.of_one_size or len(sight.buffer) > MOST_BUFFERED:
            return SNUG.choose(pile, sight, budget)
        scorer = scorer_for(pile.frame, sides_of(sight.known))
        sees_far = budget.effort and not sight.buffer[1:] and len(sight.upcoming) >= _LONG_PREVIEW
        if not scorer or (scorer == "mixed" and sees_far):
            return SNUG.choose(pile, sight, budget)
        if sight.ends and len(sight.visible) <= MOST_AHEAD and volume_of(sight.visible).sum() < pile.frame.volume:
            # A scorer builds for the fullest bin. If the rest of the order fits anyway, the lowest pile is better.
            choice, fits = SNUG.search(pile, sight, budget)
            if fits or len(sight.visible) == 1:
                return choice
        return stored.shipped(scorer).choose(pile, sight, budget)


def _in_rows(pile: Pile, buffer: Sequence[Record]) -> Choice | None:
    """A box's place in plain rows, if those hold as many as the deck has area for, so that no pattern is better."""
    frame = pile.frame
    length, width = (side + 2 * frame.overhang + frame.gap for side in (frame.length, frame.width))
    long, short, _, turns, *_ = buffer[0].item()
    across, along = long + frame.gap, short + frame.gap
    in_rows = max((length // across) * (width // along), (length // along) * (width // across))
    if turns > 2 or in_rows < length * width // (across * along):
        return None
    one_way = joined(buffer)
    one_way["turns"] = 1  # the turn that tiles the bin best is tried first
    return SNUG.choose(pile, Sight(list(one_way)), Budget(0))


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
    parts: list[PackingPolicy] = [policy]
    if isinstance(policy, Auto):
        parts = [SNUG, *map(stored.shipped, ("rs64", "rs125", "mixed"))]
    for part in parts:
        if choice := part.choose(pile, sight, Budget(8 * searches)):
            Pile(pile.frame).put(sight.buffer[0], choice.option)
