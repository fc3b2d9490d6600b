"""Everything that a bin must satisfy, box by box."""

from collections.abc import Iterator
from math import radians, sin

from surefoot.packing.boxes import Limits, Placement
from surefoot.packing.plans import Bin
from surefoot.packing.proof import equilibrium
from surefoot.packing.proof.equilibrium import DECK
from surefoot.packing.proof.solids import Neighbours, Patch, exact, solid_of
from surefoot.packing.units import SCALE

Problem = tuple[str, str]  # its kind, and a sentence about the box


def box_name(place: int, placed: Placement) -> str:
    return f"box {place + 1}" + (f" ({placed.box.id})" if placed.box.id else "")


class Inspector:
    def __init__(self, bin: Bin, limits: Limits) -> None:
        self._limits, self._placements = limits, bin.placements
        self._solids = [solid_of(placed) for placed in self._placements]
        self._deck, self._height = Patch(0, 0, exact(bin.size[0]), exact(bin.size[1])), exact(bin.size[2])
        self._error, self._gap = exact(limits.placement_error or 0), exact(limits.gap)
        self._near = Neighbours(self._solids, self._gap)
        self._touching: list[list[tuple[int, Patch]]] = []
        self._bearing: list[list[tuple[int, Patch]]] = []  # what still touches, however far each box is off
        self._loads, self._weight = [0.0] * len(self._solids), 0.0
        self._limited = any(placed.box.max_load is not None for placed in self._placements)

    def first_problem(self) -> tuple[int, Problem] | None:
        """The first box at fault, by its place in the bin."""
        for box in range(len(self._solids)):
            for check in (self._bounds, self._collisions, self._weights, self._balance):
                if problem := next(check(box), None):
                    return box, problem
            self._near.add(box, self._solids[box].base)
        return None

    def _name(self, box: int) -> str:
        return box_name(box, self._placements[box])

    def _slack(self, box: int) -> int:
        """A box that was measured has used up its allowance for error."""
        return 0 if self._placements[box].angle is None else self._error

    def _bounds(self, box: int) -> Iterator[Problem]:
        solid, placed = self._solids[box], self._placements[box]
        if solid.top > self._height:
            yield "too_high", f"reaches {solid.top / SCALE:g}, above the bin's height of {self._height / SCALE:g}"
        if solid.bottom < 0 or not self._deck.inset(-exact(self._limits.overhang) - self._slack(box)).covers(
            *solid.base
        ):
            yield "outside", "reaches outside the bin"
        if placed.rotation[2] != "h" and not placed.box.tips:
            yield "tipped", "lies on its side, and must stay upright"

    def _sure(self, box: int) -> Patch:
        """The part of the floor that the box covers wherever it ends up."""
        placed = self._placements[box]
        swing = max(placed.size[:2]) / 2 * abs(sin(radians(placed.angle or 0)))
        return self._solids[box].base.inset(self._error + int(swing * SCALE))

    def _collisions(self, box: int) -> Iterator[Problem]:
        solid = self._solids[box]
        touching = [(DECK, patch)] if solid.bottom == 0 and (patch := solid.base.meet(self._deck)) else []
        for other in self._near.near(solid.base.inset(-self._gap)):
            earlier, slack = self._solids[other], max(self._slack(box), self._slack(other))
            if earlier.top == solid.bottom and (patch := solid.base.meet(earlier.base)):
                touching.append((other, patch))
            elif earlier.top > solid.bottom and solid.base.inset(slack).meet(earlier.base):
                if earlier.bottom < solid.top:
                    yield "overlap", f"overlaps {self._name(other)}"
                yield "blocked", f"cannot be lowered into place, since {self._name(other)} is in the way"
            elif earlier.top > solid.bottom and not slack and solid.base.inset(-self._gap).meet(earlier.base):
                yield "gap", f"is nearer to {self._name(other)} than the gap of {self._limits.gap:g}"
        if not touching:
            yield "floating", "rests on nothing"
        self._touching.append(touching)
        sure = (
            (other, self._sure(box).meet(self._deck if other == DECK else self._sure(other))) for other, _ in touching
        )
        self._bearing.append([(other, patch) for other, patch in sure if patch])

    def _weights(self, box: int) -> Iterator[Problem]:
        weight, most = self._placements[box].box.weight, self._limits.max_weight
        self._weight += weight or 0
        if most is not None and weight is None:
            yield "unweighed", "has no weight, and the bin has a limit"
        if most is not None and self._weight > most * (1 + 1e-9):
            yield "too_heavy", f"brings the weight to {self._weight:g}, over the limit of {most:g}"
        for other, _ in self._touching[box]:
            if other != DECK and (self._placements[other].box.fragile or self._placements[other].box.max_load == 0):
                yield "fragile", f"rests on {self._name(other)}, which must carry nothing"
        for other in equilibrium.under(self._touching, box)[1:] if self._limited else ():
            self._loads[other] += weight or 0
            if (limit := self._placements[other].box.max_load) is not None and weight is None:
                yield "unweighed", f"has no weight, and {self._name(other)} under it has a limit"
            if limit is not None and self._loads[other] > limit * (1 + 1e-9):
                yield (
                    "overloaded",
                    f"may bring the load on {self._name(other)} to {self._loads[other]:g}, over its {limit:g}",
                )

    def _balance(self, box: int) -> Iterator[Problem]:
        solid = self._solids[box]
        if solid.bottom == 0 and self._deck.covers(*solid.base):
            return
        if centre := equilibrium.unbalanced(
            self._bearing, box, self._extreme_centres(self._placements[box], solid.base)
        ):
            x, y = (f"{value / SCALE:g}" for value in centre)
            yield "unstable", f"can topple, or topple those under it, if its centre of gravity is at x = {x}, y = {y}"

    def _extreme_centres(self, placed: Placement, base: Patch) -> list[tuple[float, float]]:
        margin = self._limits.cog_margin if placed.box.cog_margin is None else placed.box.cog_margin
        x, y = (base.x0 + base.x1) / 2, (base.y0 + base.y1) / 2
        reach_x, reach_y = (round(margin * side, 6) + self._error for side in (base.x1 - base.x0, base.y1 - base.y0))
        return [(x + across * reach_x, y + along * reach_y) for across in (-1, 1) for along in (-1, 1)]
