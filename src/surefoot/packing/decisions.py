"""What a packing policy is given, how much work it may do, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from surefoot.packing.boxes import Box
from surefoot.packing.geometry.features import RECENT
from surefoot.packing.geometry.layout import Record, Records
from surefoot.packing.geometry.pile import Option, Pile
from surefoot.packing.items import joined, sides_of

MOST_AHEAD = 48  # boxes that a search looks at
USUAL_EFFORT, MOST_EFFORT = 128, 100_000
_MOST_LISTED = 256
_ALIKE = 1.05  # the most that the sides of boxes of one size differ by, as they are measured


class Choice(NamedTuple):
    box: int  # its place in the buffer
    option: Option


@dataclass(frozen=True)
class Sight:
    """With `skips`, a box that has no place does not end the bin. With `ends`, none comes after `upcoming`."""

    buffer: Sequence[Record]
    upcoming: Sequence[Record] = ()
    seen: Sequence[Record] = ()
    catalogue: Records | None = None
    skips: bool = False
    ends: bool = False

    @cached_property
    def visible(self) -> Records:
        return joined([*self.buffer, *self.upcoming])

    @cached_property
    def known(self) -> Records:
        """The boxes that later ones are taken to be like."""
        if self.catalogue is not None:
            return self.catalogue
        return joined([*self.seen[-RECENT:], *self.buffer, *self.upcoming][-RECENT:])

    @cached_property
    def of_one_size(self) -> bool:
        sides = sides_of(self.known)
        sides[:, :2].sort()
        return bool((sides.max(axis=0) <= _ALIKE * sides.min(axis=0)).all())


def spread(catalogue: Sequence[Box]) -> list[Box]:
    """The catalogue, or a bounded sample that spans its range evenly, so that its size does not slow a decision."""
    ordered = sorted(catalogue, key=lambda box: (box.length * box.width, box.height))
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_LISTED)).round().astype(int)
    return [ordered[place] for place in places]


def futures(known: Records, count: int, length: int, seed: int) -> Records:
    """[future, box]. At each step the futures' boxes are spread evenly over the known ones, which lessens the noise."""
    random = np.random.default_rng(seed)
    ordered = np.lexsort((known["height"], known["length"].astype(float) * known["width"]))
    shares = (np.arange(count) + random.random((length, count))) / count
    return known.take(ordered[(random.permuted(shares, axis=1).T * len(known)).astype(int)])


class OutOfTime(Exception):
    """A search was given up."""


@dataclass
class Budget:
    """`effort` is about how many times a box is tried on a pile. At 0 there is no search."""

    effort: int
    until: float = inf
    _checked: float = field(default_factory=lambda: perf_counter())

    def check(self) -> None:
        """Give up unless there is time for twice the work since the last check."""
        before, self._checked = self._checked, perf_counter()
        if self._checked + 2 * (self._checked - before) > self.until:
            raise OutOfTime


class PackingPolicy(Protocol):
    @property
    def effort(self) -> int:
        """Its default."""

    def choose(self, pile: Pile, sight: Sight, budget: Budget) -> Choice | None:
        """None only if no buffered box has a place."""


def choose_by(until: float, policy: PackingPolicy, pile: Pile, sight: Sight) -> Choice | None:
    """The answer of the largest search that is done in time. The one without search always is."""
    choice, effort = policy.choose(pile, sight, Budget(0)), 8
    try:
        while choice and effort <= MOST_EFFORT:
            budget = Budget(effort, until)
            budget.check()
            choice, effort = policy.choose(pile, sight, budget), 2 * effort
    except OutOfTime:
        pass
    return choice
