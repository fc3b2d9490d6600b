"""Choosing by a heuristic, alone or with a search that plays the coming boxes out under it."""

from dataclasses import dataclass

from surefoot.packing.decisions import MOST_AHEAD, USUAL_EFFORT, Budget, Choice, Sight
from surefoot.packing.geometry import heuristics
from surefoot.packing.geometry.candidates import CORNERS, EDGES
from surefoot.packing.geometry.layout import Record
from surefoot.packing.geometry.pile import Pile
from surefoot.packing.items import joined

_MOST_COMPARED = 12  # kinds of buffered box
_USUAL_TRIED, _MOST_TRIED = 12, 48  # places whose futures are played out
_SMALL_SURFACE = 150  # pieces, as a pallet has; a larger pile looks less far ahead, so that no decision takes long


@dataclass(frozen=True)
class Rule:
    heuristic: int
    richness: int
    effort: int = 0

    def choose(self, pile: Pile, sight: Sight, budget: Budget) -> Choice | None:
        return self.search(pile, sight, budget)[0]

    def search(self, pile: Pile, sight: Sight, budget: Budget) -> tuple[Choice | None, bool]:
        """The choice, and whether all the boxes in sight were seen to fit after it.

        Boxes of one size are taken to go on. Guessing at others would cost fill.
        """
        buffer, ahead, tried = sight.buffer, 0, 1
        repeats = bool(budget.effort) and not sight.ends and sight.of_one_size
        if budget.effort and (repeats or sight.upcoming or buffer[1:]):
            ahead = int(MOST_AHEAD * min(_SMALL_SURFACE / pile.surface, 1) ** 3)
            tried = min(max(_USUAL_TRIED * budget.effort // USUAL_EFFORT, 2), _MOST_TRIED) if ahead else 1
        order = sorted(range(len(buffer)), key=lambda place: _bulk(buffer[place])) if buffer[1:] else [0]
        choices = self._choices(pile, sight, order, -(-tried // 6) if buffer[1:] else tried)
        if not ahead or not choices:
            return min(choices, key=lambda choice: choice.option.score, default=None), False
        if repeats:  # layer by layer: the search is for their pattern
            floor = choices[0].option.z + buffer[0]["height"] // 2
            choices = [choice for choice in choices if choice.option.z <= floor]
        in_sight = len(buffer) - 1 + len(sight.upcoming)
        guessed = [sight.known[-1:]] * ahead if repeats else []

        def outcome(choice: Choice) -> tuple[float, bool]:
            budget.check()
            waiting = [buffer[place] for place in order[: ahead + 1] if place != choice.box]
            boxes = joined([*waiting, *sight.upcoming, *guessed][:ahead])
            return pile.cost_of(buffer[choice.box], choice.option, boxes, self.heuristic, sight.skips or bool(waiting))

        (_, fits), choice = min(zip(map(outcome, choices), choices, strict=True), key=lambda pair: pair[0][0])
        return choice, fits and in_sight <= ahead

    def _choices(self, pile: Pile, sight: Sight, order: list[int], count: int) -> list[Choice]:
        choices: list[Choice] = []
        tried, kinds = set(), 0
        for place in order:
            if (kind := sight.buffer[place].tobytes()) not in tried and kinds < _MOST_COMPARED:
                tried.add(kind)
                options = pile.best_places(sight.buffer[place], self.heuristic, self.richness, count, seed=len(pile))
                choices += [Choice(place, option) for option in options]
                kinds += bool(options)
        return choices


def _bulk(item: Record) -> tuple[int, ...]:
    """Boxes that can carry go first, and of those the ones with the largest base."""
    length, width, height, *_, max_load = item.item()
    return -max_load, -length * width, -height


SNUG = Rule(heuristics.SNUG, EDGES)
RULES = {
    "snug": SNUG,
    "lowest": Rule(heuristics.LOWEST, CORNERS),
    "least-growth": Rule(heuristics.LEAST_GROWTH, EDGES),
    "best-fit": Rule(heuristics.BEST_FIT, CORNERS),
    "random": Rule(heuristics.RANDOM, EDGES),
}
