"""How a place is chosen among the stable ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.errors import unknown
from surefoot.packing.geometry import heuristics
from surefoot.packing.geometry.candidates import CORNERS, EDGES
from surefoot.packing.geometry.layout import ITEM, Record
from surefoot.packing.geometry.pile import Option, Pile

MOST_AHEAD = 48  # boxes that a search looks at
_MOST_COMPARED = 12  # kinds of buffered box
_TRIED = 12  # places whose futures are played out
_SMALL_SURFACE = 150  # pieces, as a pallet has; a larger pile looks less far ahead, so that no decision takes long


class Choice(NamedTuple):
    box: int  # its place in the buffer
    option: Option


@dataclass(frozen=True)
class PackingPolicy:
    heuristic: int
    richness: int
    searches: bool = False

    def choose(self, pile: Pile, buffer: Sequence[Record], upcoming: Sequence[Record], skips: bool) -> Choice | None:
        """None only if no buffered box has a place. With `skips`, a box with none would not end the bin."""
        ahead = 0
        if self.searches and (upcoming or buffer[1:]):
            ahead = int(MOST_AHEAD * min(_SMALL_SURFACE / pile.surface, 1) ** 3)
        order = sorted(range(len(buffer)), key=lambda place: _bulk(buffer[place])) if buffer[1:] else [0]
        choices: list[Choice] = []
        tried, kinds = set(), 0
        for place in order:
            if (kind := buffer[place].tobytes()) not in tried and kinds < _MOST_COMPARED:
                tried.add(kind)
                count = 1 if not ahead else _TRIED if len(buffer) == 1 else 2
                options = pile.best_places(buffer[place], self.heuristic, self.richness, count, seed=len(pile))
                choices += [Choice(place, option) for option in options]
                kinds += bool(options)
        if not ahead or len(choices) < 2:
            return min(choices, key=lambda choice: choice.option.score, default=None)

        def cost(choice: Choice) -> float:
            waiting = [buffer[place] for place in order[: ahead + 1] if place != choice.box]
            following = np.frombuffer(b"".join(item.tobytes() for item in [*waiting, *upcoming][:ahead]), ITEM).copy()
            return pile.cost_of(buffer[choice.box], choice.option, following, self.heuristic, skips or bool(waiting))

        return min(choices, key=cost)


def _bulk(item: Record) -> tuple[int, ...]:
    """Boxes that can carry go first, and of those the ones with the largest base."""
    length, width, height, *_, max_load = item.item()
    return -max_load, -length * width, -height


POLICIES = {
    "auto": PackingPolicy(heuristics.SNUG, EDGES, searches=True),
    "snug": PackingPolicy(heuristics.SNUG, EDGES),
    "lowest": PackingPolicy(heuristics.LOWEST, CORNERS),
    "least-growth": PackingPolicy(heuristics.LEAST_GROWTH, EDGES),
    "best-fit": PackingPolicy(heuristics.BEST_FIT, CORNERS),
    "random": PackingPolicy(heuristics.RANDOM, EDGES),
}


def find(name: str) -> PackingPolicy:
    if name not in POLICIES:
        raise unknown("packing policy", name, POLICIES)
    return POLICIES[name]
