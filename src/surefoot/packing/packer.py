"""One bin, filled box by box."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from time import perf_counter
from typing import Any

from surefoot.errors import BadInput
from surefoot.packing import items, policies, units
from surefoot.packing.boxes import Box, Limits, Placement, check_number, check_size
from surefoot.packing.camera import HeightMap, Obstacle
from surefoot.packing.decisions import MOST_AHEAD, MOST_EFFORT, Budget, Sight, choose_by, spread
from surefoot.packing.geometry import heuristics, placing
from surefoot.packing.geometry.candidates import CORNERS
from surefoot.packing.geometry.features import RECENT
from surefoot.packing.geometry.layout import FRAGILE, Record, Records
from surefoot.packing.geometry.pile import Option, Pile
from surefoot.packing.units import LONGEST, Size, down, up
from surefoot.values import parse_count

_CAMERA_TOLERANCE_MM = Decimal(10)
_MOST_ANGLE = 20
_FAULTS = {
    placing.OUTSIDE: "reaches outside the bin",
    placing.NOT_RESTING: "does not stop at that height when it is lowered, or is within the gap of a higher box",
    placing.UNSTABLE: "could topple",
    placing.OVERLOADING: "is too much for a box under it",
    placing.TOO_HEAVY: "takes the bin over its weight limit",
}


@dataclass(frozen=True)
class Inspection:
    """`doubtful` gives the reason for each box, by its place in `placements`, that can no longer be trusted.

    Nothing more is put on those boxes, or on `obstacles`.
    """

    doubtful: dict[int, str]
    obstacles: list[Obstacle]

    @property
    def stable(self) -> bool:
        return not self.doubtful


class Packer:
    """Gives each box a place where it cannot topple, whatever the boxes weigh.

    `size` is three lengths, or text such as "120x80x200cm" or "euro". `policy` is a name, or a run folder.
    `effort` is the work of a search, or else `deadline` its seconds, for each box. Later boxes are taken to be
    like those of the `catalogue`, or else like those placed so far and those `seen` before.
    The other options are those of `Limits`: `weight_unit`, `cog_margin`, `placement_error`, `gap`, `overhang`
    and `max_weight`.
    """

    def __init__(
        self,
        size: Sequence[float] | str = (1200, 800, 2000),
        unit: str = "mm",
        policy: str | os.PathLike[str] = "auto",
        *,
        effort: int | str | None = None,
        deadline: float | None = None,
        catalogue: Iterable[Box] | None = None,
        seen: Iterable[Box] = (),
        **limits: Any,
    ) -> None:
        self.limits = Limits(unit=unit, **limits).settled()
        size = units.parse_bin(size, self.limits.unit) if isinstance(size, str) else size
        check_size("A bin", size)
        self.size: Size = (units.plain(size[0]), units.plain(size[1]), units.plain(size[2]))
        self.policy, self._policy = os.fspath(policy), policies.find(policy, self.size, self.limits)
        if effort is not None and deadline is not None:
            raise BadInput("Give an effort or a deadline, not both.")
        self.effort, self.deadline = self._policy.effort if effort is None else parse_count(effort, "effort"), deadline
        check_number("effort", self.effort, 0, MOST_EFFORT)
        self._frame = items.frame_of(self.size, self.limits)
        self._seen = [self._item(box, weighed=False) for box in seen]
        self._catalogue = None if catalogue is None else self._sample(catalogue)
        self.next_bin()
        if deadline is not None:
            check_number("deadline, in seconds,", deadline, 1e-4, 3600)
            self.warm_up()

    def _sample(self, catalogue: Iterable[Box]) -> Records:
        if not (listed := list(catalogue)):
            raise BadInput("The catalogue is empty.")
        return items.joined([self._item(box, weighed=False) for box in spread(listed)])

    @property
    def method(self) -> dict[str, object]:
        """How it chooses, for a plan to record."""
        return {"policy": self.policy} | ({"deadline": self.deadline} if self.deadline else {"effort": self.effort})

    @property
    def searches(self) -> bool:
        """Whether the boxes that follow can change a choice."""
        return bool(self.effort or self.deadline)

    @property
    def placements(self) -> tuple[Placement, ...]:
        """In loading order."""
        return tuple(self._placements)

    def next_bin(self) -> None:
        """Start on an empty bin."""
        del self._seen[:-RECENT]
        self._placements: list[Placement] = []
        self._missing: set[int] = set()
        self._obstacles: list[Obstacle] = []
        self._pile, self._weighs = Pile(self._frame), self.limits.max_weight is not None

    def place(self, box: Box, upcoming: Iterable[Box] = ()) -> Placement | None:
        """None, and no change, if the box has no stable place. `upcoming` are the boxes that follow, in order."""
        return self.choose([box], upcoming)

    def choose(
        self, boxes: Sequence[Box], upcoming: Iterable[Box] = (), *, skips: bool = False, ends: bool = False
    ) -> Placement | None:
        """Place one of `boxes`.

        With `skips`, a later box with no place will be set aside. With `ends`, no box comes after `upcoming`.
        """
        started = perf_counter()
        ahead = [self._item(box, weighed=False) for box in islice(upcoming, MOST_AHEAD * self.searches)]
        if not (buffer := [self._item(box) for box in boxes]):
            return None
        sight = Sight(buffer, ahead, self._seen, self._catalogue, skips, ends and len(ahead) < MOST_AHEAD)
        if self.deadline:
            choice = choose_by(started + self.deadline, self._policy, self._pile, sight)
        else:
            choice = self._policy.choose(self._pile, sight, Budget(self.effort))
        if choice is None:
            return None
        placement = items.placement_of(boxes[choice.box], choice.option)
        self._accept(placement, self._pile.put(buffer[choice.box], choice.option))
        return placement

    def put(self, box: Box, position: Sequence[float], rotation: str = "lwh") -> Placement:
        """Record a box that stands at `position` already. One that breaks a rule is refused."""
        item = self._item(box)
        if rotation not in placing.ROTATIONS[: item["turns"]]:
            raise BadInput(
                f"This box's rotation can be {' or '.join(placing.ROTATIONS[: item['turns']])}; got {rotation!r}."
            )
        x, y, z = self._point(position)
        option = Option(x, y, z, placing.ROTATIONS.index(rotation))
        placement = items.placement_of(box, option)
        self._accept(placement, self._pile.put(item, option))
        return placement

    def why_not(self, box: Box) -> str:
        """Why a box has no place: "too_large" or "too_heavy" for any bin, or else "no_room" in this one."""
        if (item := self._item(box))["weight"] > self._frame.max_weight:
            return "too_heavy"
        return (
            "no_room"
            if (Pile(self._frame) if len(self._pile) else self._pile).best_places(item, heuristics.LOWEST, CORNERS)
            else "too_large"
        )

    def warm_up(self) -> None:
        """Load or compile the geometry now, so that the first box is answered as fast as the rest."""
        frame = self._frame
        trial = [items.record(frame.length // 3 + 1, frame.width // 3 + 1, frame.height // 3 + 1, 2, 0, 0, 0, 0)] * 2
        policies.warm_up(self._policy, Pile(self._frame), Sight(trial[:1], trial[1:]), self.searches)

    def undo(self) -> Placement:
        """Take the last box out again."""
        if not self._placements:
            raise BadInput("This bin has no box to take out.")
        removed = self._placements.pop()
        self._seen.pop()
        self._missing.discard(len(self._placements))
        self._review()
        return removed

    def measure(self, position: Sequence[float], angle: float = 0, index: int = -1) -> Inspection:
        """Correct a box, by default the last, to where it really stands, and check the pile again.

        `position` is x and y, or x, y and z, of its minimum corner as if it were not turned by `angle` degrees.
        """
        if type(index) is not int or not -len(self._placements) <= index < len(self._placements):
            raise BadInput(f"This bin has {len(self._placements)} boxes, so there is none at {index!r} to measure.")
        check_number("angle", angle, -_MOST_ANGLE, _MOST_ANGLE)
        planned = self._placements[index]
        x, y, z = map(units.shown, self._point(position, planned.position[2]))
        z = planned.position[2] if abs(z - planned.position[2]) <= self._tolerance else z
        self._placements[index] = replace(planned, position=(x, y, z), angle=angle)
        return self._review()

    def observe(self, heights: Any, tolerance: float | None = None) -> Inspection:
        """Check the pile against a camera's height map, which spans the deck and any overhang.

        Height that no box explains becomes an obstacle, until a later map shows that it is gone.
        """
        tolerance = self._tolerance if tolerance is None else tolerance
        check_number("tolerance", tolerance, 0, LONGEST)
        seen, error = HeightMap(heights, self.size, self.limits.overhang), self.limits.placement_error or 0
        self._missing |= seen.missing(self._placements, error, tolerance)
        self._obstacles = seen.obstacles(self._placements, error, tolerance, self._obstacles)
        return self._review()

    @property
    def _tolerance(self) -> float:
        return float(_CAMERA_TOLERANCE_MM / units.LENGTHS[self.limits.unit])

    def _point(self, position: Any, z: float | None = None) -> tuple[int, int, int]:
        values = list(position) if isinstance(position, Iterable) else []
        values += [z] * (len(values) == 2 and z is not None)
        if len(values) != 3:
            raise BadInput(f"A position is x, y and z; got {position!r:.60}.")
        for value in values:
            check_number("A coordinate", value, -LONGEST, LONGEST)
        return round(values[0] * units.SCALE), round(values[1] * units.SCALE), round(values[2] * units.SCALE)

    def _item(self, box: Box, weighed: bool = True) -> Record:
        if not isinstance(box, Box):
            raise BadInput(f"Expected a surefoot.Box; got {box!r:.60}.")
        if weighed and self._weighs and box.weight is None:
            raise BadInput(f"The box {box.id!r} has no weight, and this bin has a limit on weight or load.")
        return items.item_of(box, self.limits)

    def _accept(self, placement: Placement, verdict: int) -> None:
        if verdict != placing.SOUND:
            raise BadInput(f"The box {placement.box.id!r} at {placement.position} {_FAULTS[verdict]}.")
        self._placements.append(placement)
        self._seen.append(items.item_of(placement.box, self.limits))
        self._weighs |= bool(placement.box.max_load)

    def _review(self) -> Inspection:
        """Build the pile again from what is now known."""
        self._pile = Pile(self._frame)
        verdicts = items.stand_all(self._pile, self._placements, self.limits, self._missing)
        doubtful = {index: _FAULTS[verdict] for index, verdict in enumerate(verdicts) if verdict != placing.SOUND}
        doubtful |= dict.fromkeys(sorted(self._missing), "is lower than it should be, or is gone")
        for x0, y0, x1, y1, top in self._obstacles:
            solid = items.record(up(x1) - down(x0), up(y1) - down(y0), up(top), 2, 0, LONGEST * units.SCALE, 0, FRAGILE)
            self._pile.find(solid, Option(down(x0), down(y0), 0, 0), 0)
        return Inspection(doubtful, list(self._obstacles))
